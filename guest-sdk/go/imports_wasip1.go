package hookcell

import (
	"bytes"
	"sync"
	"unsafe"
)

// The imports of wit/interceptor.wit. A string parameter is passed as its address and length.

//go:wasmimport hookcell:interceptor/context@0.1.0 get
func importGet(pointer string, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/context@0.1.0 get-text
func importGetText(pointer string, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/context@0.1.0 children
func importChildren(pointer string, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/context@0.1.0 strings
func importStrings(pointer string, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/context@0.1.0 replace-strings
func importReplaceStrings(address, length uint32, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/log@0.1.0 write
func hostLog(message string)

//go:wasmimport hookcell:interceptor/state@0.1.0 get
func importStateGet(global bool, key string, result unsafe.Pointer)

//go:wasmimport hookcell:interceptor/state@0.1.0 increment
func importIncrement(global bool, key string, by int64, expires bool, ttlMs uint64) int64

//go:wasmimport hookcell:interceptor/state@0.1.0 compare-and-swap
func importCompareAndSwap(global bool, key string, hasExpected bool, expected string,
	hasValue bool, value string, expires bool, ttlMs uint64) bool

//go:wasmimport hookcell:interceptor/files@0.1.0 read
func importRead(path string, result unsafe.Pointer)

var scratch sync.Mutex

// receive runs an import, and lifts its result to the Go heap before the scratch memory is reused.
// The result is never on the stack, which may move while the host calls cabi_realloc.
func receive[Result any](call func(result unsafe.Pointer), lift func(*Result)) {
	// Lifting allocates, so another goroutine may run meanwhile.
	scratch.Lock()
	defer scratch.Unlock()
	defer release()
	result := (*Result)(at(allocate(uint32(unsafe.Sizeof(*new(Result))), 4)))
	call(unsafe.Pointer(result))
	lift(result)
}

func receiveText(call func(result unsafe.Pointer)) (text string, found bool) {
	receive(call, func(result *optionalSpan) { text, found = result.text() })
	return text, found
}

func hostGet(pointer string) (string, bool) {
	return receiveText(func(result unsafe.Pointer) { importGet(pointer, result) })
}

func hostGetText(pointer string) (string, bool) {
	return receiveText(func(result unsafe.Pointer) { importGetText(pointer, result) })
}

func hostChildren(pointer string) (children []string) {
	receive(func(result unsafe.Pointer) { importChildren(pointer, result) }, func(list *span) {
		children = make([]string, list.length)
		for i, child := range items[span](*list) {
			children[i] = child.text()
		}
	})
	return children
}

func hostStrings(pointer string) (entries []Entry) {
	receive(func(result unsafe.Pointer) { importStrings(pointer, result) }, func(list *span) {
		entries = make([]Entry, list.length)
		for i, pair := range items[[2]span](*list) {
			entries[i] = Entry{pair[0].text(), pair[1].text()}
		}
	})
	return entries
}

func hostReplaceStrings(changes []Entry) (path, json string) {
	receive(func(result unsafe.Pointer) {
		list := lower(changes, func(e Entry) [2]span { return [2]span{lowerText(e.Pointer), lowerText(e.Text)} })
		importReplaceStrings(list.address, list.length, result)
	}, func(rewrite *[2]span) { path, json = rewrite[0].text(), rewrite[1].text() })
	return path, json
}

func hostStateGet(s State, key string) (string, bool) {
	return receiveText(func(result unsafe.Pointer) { importStateGet(s.global, key, result) })
}

func hostIncrement(s State, key string, by int64) int64 {
	return importIncrement(s.global, key, by, s.expires, s.ttlMs)
}

func hostCompareAndSwap(s State, key string, expected, value *string) bool {
	var before, after string
	if expected != nil {
		before = *expected
	}
	if value != nil {
		after = *value
	}
	return importCompareAndSwap(s.global, key, expected != nil, before, value != nil, after, s.expires, s.ttlMs)
}

func hostReadFile(path string) (content []byte, err error) {
	type outcome struct {
		failed  bool
		payload span
	}
	receive(func(result unsafe.Pointer) { importRead(path, result) }, func(result *outcome) {
		if result.failed {
			// The error's one byte lies where the list would start.
			err = [...]error{ErrNotFound, ErrRefused, ErrTooLarge}[uint8(result.payload.address)]
		} else {
			content = bytes.Clone(items[byte](result.payload))
		}
	})
	return content, err
}
