package main

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"
)

// One number, the level, sets how much stays: so many bytes of each string, and a share of that in
// items and members. Whatever is small next to the rest, such as an exit code, thus stays whole.
const (
	// An array item costs about as much as a short word and its punctuation.
	levelPerItem = 16
	// A record's members are not alike, as items are, so they are the last to go.
	levelPerMember = 2
	leastMembers   = 32
	// Ids and dates are no use in part.
	leastStringBytes = 40
)

// fit shortens valid JSON to at most maxBytes, if it can. It works on the text, which keeps the
// order of keys and the digits of numbers, and takes no memory for what it drops.
func fit(json string, maxBytes int) (short string, ok bool) {
	// At this level no cut is left to make in anything that could fit.
	top := min(maxBytes, len(json)) * levelPerItem
	sort.Search(top, func(step int) bool {
		c := cutter{json: json, level: step + 1, maxBytes: maxBytes}
		c.value()
		if c.full() {
			return true
		}
		short, ok = string(c.out), true
		return false
	})
	return short, ok
}

// A cutter copies JSON at one level, and gives up once it is full.
type cutter struct {
	json            string
	at              int
	level, maxBytes int
	out             []byte
}

func (c *cutter) full() bool { return len(c.out) > c.maxBytes }

func (c *cutter) skipSpace() {
	for c.json[c.at] <= ' ' {
		c.at++
	}
}

func (c *cutter) copyTo(end int) {
	// One byte too many shows that it is full.
	c.out = append(c.out, c.json[c.at:min(end, c.at+c.maxBytes+1)]...)
	c.at = end
}

func (c *cutter) value() {
	c.skipSpace()
	switch c.json[c.at] {
	case '"':
		c.text()
	case '[':
		c.container(']', max(1, c.level/levelPerItem), `,"[… %d more items cut]"`)
	case '{':
		c.container('}', max(leastMembers, c.level/levelPerMember), `,"[… %d more members cut]":null`)
	default:
		length := strings.IndexAny(c.json[c.at:], ",]} \t\r\n")
		if length < 0 {
			length = len(c.json) - c.at
		}
		c.copyTo(c.at + length)
	}
}

func (c *cutter) text() {
	end := closingQuote(c.json, c.at)
	limit := c.at + 1 + min(max(leastStringBytes, c.level), c.maxBytes)
	if limit < end {
		cut := c.at + 1
		for next := cut; next <= limit; next += characterLength(c.json[next:]) {
			cut = next
		}
		if note := fmt.Sprintf("[… %d more bytes cut]", end-cut); len(note) < end-cut {
			c.copyTo(cut)
			c.out = append(c.out, note...)
			c.at = end
		}
	}
	c.copyTo(end + 1)
}

func (c *cutter) container(closer byte, keep int, noteFormat string) {
	c.copyTo(c.at + 1)
	for kept := 0; !c.full(); kept++ {
		if c.skipSpace(); c.json[c.at] == closer {
			c.copyTo(c.at + 1)
			return
		}
		if kept == keep {
			count, end := rest(c.json, c.at)
			if note := fmt.Sprintf(noteFormat, count); len(note) < end-c.at {
				c.out = append(c.out, note...)
				c.at = end
				continue
			}
		}
		if kept > 0 {
			c.copyTo(c.at + len(","))
		}
		if closer == '}' {
			c.skipSpace()
			c.copyTo(closingQuote(c.json, c.at) + 1)
			c.skipSpace()
			c.copyTo(c.at + len(":"))
		}
		c.value()
	}
}

// rest counts the items or members from the comma at start, and finds the bracket that ends them.
func rest(json string, start int) (count, end int) {
	for at, depth := start, 0; ; at++ {
		switch json[at] {
		case '"':
			at = closingQuote(json, at)
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return count, at
			}
		case ',':
			if depth == 0 {
				count++
			}
		}
	}
}

func closingQuote(json string, opening int) int {
	at := opening + 1
	for ; json[at] != '"'; at++ {
		if json[at] == '\\' {
			at++
		}
	}
	return at
}

// characterLength measures the first character of a JSON string's text, as it is written.
func characterLength(text string) int {
	switch {
	case text[0] != '\\':
		_, length := utf8.DecodeRuneInString(text)
		return length
	case text[1] != 'u':
		return len(`\n`)
	case strings.Contains("dD", text[2:3]) && strings.Contains("89abAB", text[3:4]):
		return len(`\ud83d\ude00`)
	default:
		return len(`\u00e9`)
	}
}
