package hookcell

import (
	"math/bits"
	"unsafe"
)

// Data crosses to and from the host in scratch memory outside the Go heap. The host allocates by
// calling cabi_realloc, which may call no import, and an allocation on the heap can start the
// collector, which reads the clock.

// Growing the memory behind the runtime's back would corrupt its heap.
//
//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

// A chunk is followed by its bytes. Chunks are reused, since memory cannot be given back.
type chunk struct{ next, used, end uint32 }

const (
	// A multiple of every alignment that the host asks for.
	chunkHeader = 16
	// One Wasm page, the least that sbrk gives.
	minChunk = 64 << 10
)

var firstChunk, lastChunk, currentChunk uint32

// The WASI adapter takes its stack and state while the runtime starts, and keeps them for good.
func init() { firstChunk, lastChunk, currentChunk = 0, 0, 0 }

//go:nosplit
func at(address uint32) unsafe.Pointer { return unsafe.Add(nil, address) }

//go:nosplit
func allocate(size, align uint32) uint32 {
	for ; currentChunk != 0; currentChunk = (*chunk)(at(currentChunk)).next {
		c := (*chunk)(at(currentChunk))
		if start := (c.used + align - 1) &^ (align - 1); size <= c.end-start {
			c.used = start + size
			return start
		}
	}
	// With powers of two, ever larger reads leave behind less than the largest takes.
	capacity := uintptr(max(minChunk, 1<<bits.Len32(size+chunkHeader-1)))
	address := uint32(uintptr(sbrk(capacity)))
	if address == 0 {
		panic("out of memory")
	}
	start := address + chunkHeader
	*(*chunk)(at(address)) = chunk{used: start + size, end: address + uint32(capacity)}
	if lastChunk == 0 {
		firstChunk = address
	} else {
		(*chunk)(at(lastChunk)).next = address
	}
	lastChunk, currentChunk = address, address
	return start
}

// release makes all scratch memory free for reuse.
func release() {
	for address := firstChunk; address != 0; address = (*chunk)(at(address)).next {
		(*chunk)(at(address)).used = address + chunkHeader
	}
	currentChunk = firstChunk
}

//go:wasmexport cabi_realloc
//go:nosplit
func realloc(old, oldSize, align, size uint32) uint32 {
	address := allocate(size, align)
	if old != 0 {
		copy(unsafe.Slice((*byte)(at(address)), size), unsafe.Slice((*byte)(at(old)), oldSize))
	}
	return address
}

// The types below are laid out as in the component model's canonical ABI.

// A span is a string or a list.
type span struct{ address, length uint32 }

type optionalSpan struct {
	present bool
	span
}

func items[T any](s span) []T {
	if s.length == 0 {
		return nil
	}
	return unsafe.Slice((*T)(at(s.address)), s.length)
}

func (s span) text() string { return string(items[byte](s)) }

func (o optionalSpan) text() (string, bool) {
	if !o.present {
		return "", false
	}
	return o.span.text(), true
}

// lower copies a list to scratch memory, converting each item.
func lower[T, Item any](list []T, convert func(T) Item) span {
	var item Item
	size := uint32(len(list)) * uint32(unsafe.Sizeof(item))
	s := span{allocate(size, uint32(unsafe.Alignof(item))), uint32(len(list))}
	for i, value := range list {
		items[Item](s)[i] = convert(value)
	}
	return s
}

func lowerText(text string) span {
	s := span{allocate(uint32(len(text)), 1), uint32(len(text))}
	copy(items[byte](s), text)
	return s
}

func lowerUnlessEmpty(text string) optionalSpan { return optionalSpan{text != "", lowerText(text)} }
