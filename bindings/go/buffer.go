package cuckoo

// #include "shim.h"
import "C"

import (
	"math"
	"runtime"
	"sync"
	"unsafe"
)

const (
	// A chunk is long enough to amortize the cost of a cgo call, and short enough to stay in cache.
	maxChunkKeyCount = 1024
	maxChunkBytes    = 64 << 10
)

type byteKey interface{ string | []byte }

// asString reads either kind of key in place: a slice starts with the two words of a string.
func asString[K byteKey](key *K) string {
	return *(*string)(unsafe.Pointer(key))
}

// A buffer holds copies of keys in C memory, because cgo forbids passing an array of Go pointers.
type buffer struct {
	block   unsafe.Pointer
	offsets []uint64
	// counts and results share their memory, since a call writes only one of them.
	counts  []C.uint32_t
	results []bool
	bytes   []byte
}

// newBuffer allocates a buffer for keyCount keys, whose lengths add up to size. It returns nil if
// the allocation fails or its size overflows an int.
func newBuffer(keyCount, size int) *buffer {
	const offsetSize, countSize = 8, 4
	// The extra byte keeps a pointer to the end of bytes inside the block.
	const fixedSize = offsetSize + 1
	if size < 0 || size > math.MaxInt-fixedSize ||
		keyCount > (math.MaxInt-fixedSize-size)/(offsetSize+countSize) {
		return nil
	}
	block := C.shim_allocate(C.size_t(keyCount*(offsetSize+countSize) + size + fixedSize))
	if block == nil {
		return nil
	}
	counts := unsafe.Add(block, (keyCount+1)*offsetSize)
	return &buffer{
		block:   block,
		offsets: unsafe.Slice((*uint64)(block), keyCount+1),
		counts:  unsafe.Slice((*C.uint32_t)(counts), keyCount),
		results: unsafe.Slice((*bool)(counts), keyCount),
		bytes:   unsafe.Slice((*byte)(unsafe.Add(counts, keyCount*countSize)), size+1)[:size],
	}
}

func (b *buffer) free()                          { C.free(b.block) }
func (b *buffer) getDataPointer() unsafe.Pointer { return unsafe.Pointer(&b.bytes[:1][0]) }

// chunkBuffers.Get returns a nil *buffer if the pool is empty and the allocation fails.
var chunkBuffers = sync.Pool{New: func() any {
	b := newBuffer(maxChunkKeyCount, maxChunkBytes)
	if b != nil {
		runtime.SetFinalizer(b, (*buffer).free)
	}
	return b
}}

// packKeys copies as many of the keys as fit into b, and describes those copies.
func packKeys[K byteKey](b *buffer, keys []K) PackedKeys {
	return describeOffsets(b.bytes, b.offsets[:copyKeys(b, keys)+1])
}

// copyKeys fills b.bytes and b.offsets, and returns the number of keys that fit.
func copyKeys[K byteKey](b *buffer, keys []K) int {
	if len(keys) > len(b.results) {
		keys = keys[:len(b.results)]
	}
	b.offsets[0] = 0
	ends, size := b.offsets[1:][:len(keys)], len(b.bytes)
	target, remainingSize := b.getDataPointer(), size
	for i := 0; i < len(keys); i++ {
		// Nothing in this loop is a call, so its variables stay in registers. Two moves that may
		// overlap copy a key of the usual lengths.
		for ; i < len(keys); i++ {
			source, n := *(*unsafe.Pointer)(unsafe.Pointer(&keys[i])), len(keys[i])
			if n > remainingSize {
				return i
			}
			if uint(n-8) <= 8 {
				*(*[8]byte)(target) = *(*[8]byte)(source)
				*(*[8]byte)(unsafe.Add(target, n-8)) = *(*[8]byte)(unsafe.Add(source, n-8))
			} else if uint(n-16) <= 16 {
				head, tail := *(*[16]byte)(source), *(*[16]byte)(unsafe.Add(source, n-16))
				*(*[16]byte)(target), *(*[16]byte)(unsafe.Add(target, n-16)) = head, tail
			} else {
				break
			}
			target, remainingSize = unsafe.Add(target, n), remainingSize-n
			ends[i] = uint64(size - remainingSize)
		}
		if i < len(keys) {
			n := copy(unsafe.Slice((*byte)(target), remainingSize), keys[i])
			target, remainingSize = unsafe.Add(target, n), remainingSize-n
			ends[i] = uint64(size - remainingSize)
		}
	}
	return len(keys)
}

// packIntegers is packKeys for integers. The copy lets keys stay on the caller's stack.
func packIntegers(b *buffer, keys []uint64) PackedKeys {
	integers := unsafe.Slice((*uint64)(b.getDataPointer()), len(b.bytes)/8)
	n := copy(integers, keys)
	if !isLittleEndian {
		reverseBytes(integers[:n])
	}
	return describeFixedWidth(b.bytes[:8*n], 8)
}
