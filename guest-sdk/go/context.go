package hookcell

import "fmt"

// A Context is what is being judged. It stays in the host, and a read copies only the part asked
// for. Pointers are RFC 6901, as in "/target/command"; a malformed one fails the call.
type Context struct {
	Point     Point
	SessionID string
	Sequence  uint64
	Tool      string // Set at PreToolCall and PostToolCall.
}

// An Entry is a string of the context, and where it is.
type Entry struct{ Pointer, Text string }

// Get decodes the value at pointer with encoding/json, and says whether there is one. A null is
// found, and leaves a number, a string or a struct as it was.
//
// That package matches a struct's fields whatever the case of the keys, so "Amount" can overwrite
// "amount". Read each value that you judge by its own pointer, or decode into a map.
func (c *Context) Get(pointer string, into any) (found bool, err error) {
	raw, found := c.Raw(pointer)
	if !found {
		return false, nil
	}
	if err := newDecoder(raw).Decode(into); err != nil {
		return true, fmt.Errorf("`%s`: %w", pointer, err)
	}
	return true, nil
}

// Raw returns the value at pointer as JSON text.
func (*Context) Raw(pointer string) (json string, found bool) { return hostGet(pointer) }

// Text returns the string at pointer. A value of another type is not found.
func (*Context) Text(pointer string) (text string, found bool) { return hostGetText(pointer) }

// Children returns the pointers of an object's members or an array's items, in document order.
func (*Context) Children(pointer string) []string { return hostChildren(pointer) }

// Strings returns every string value at or below pointer, in document order.
func (*Context) Strings(pointer string) []Entry { return hostStrings(pointer) }

// Labels returns the labels of this session's earlier actions that proceeded.
func (c *Context) Labels() []string {
	var labels []string
	for _, entry := range c.Strings("/extensions/hookcell/source_labels") {
		labels = append(labels, entry.Text)
	}
	return labels
}

// RewriteStrings shows rewrite each string in the target, at any depth and under any key. It
// returns the transform that puts the answers in place, which needs [NeedTransform], or an allow
// and false if nothing changed.
func (c *Context) RewriteStrings(rewrite func(pointer, text string) string) (verdict Verdict, changed bool) {
	var changes []Entry
	for _, entry := range c.Strings("/target") {
		if text := rewrite(entry.Pointer, entry.Text); text != entry.Text {
			changes = append(changes, Entry{entry.Pointer, text})
		}
	}
	if len(changes) == 0 {
		return Allow(), false
	}
	path, json := hostReplaceStrings(changes)
	return TransformRaw(path, json), true
}
