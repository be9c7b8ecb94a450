package cuckoo

// #include "shim.h"
import "C"

import (
	"math/bits"
	"unsafe"
)

// PackedKeys is a batch of keys that are contiguous in one buffer, which the C library reads
// without a copy. It refers to the slices that it was created from, so they must not change during
// a call. The zero value has no keys.
type PackedKeys struct {
	layout   C.size_t
	keyCount int
	data     []byte
	// Only the offsets layouts have offsets.
	offsets unsafe.Pointer
	// elementSize is the size in bytes of one offset, or of one key in the fixed-width layout.
	elementSize int
}

// NewFixedWidthKeys describes data as keys of keyWidth bytes each. A key of width 8 equals the
// uint64 with those little-endian bytes, and is recorded as KeyFormatInteger. It returns
// ErrInvalidArgument unless keyWidth is a positive divisor of len(data).
func NewFixedWidthKeys(data []byte, keyWidth int) (PackedKeys, error) {
	if keyWidth <= 0 || len(data)%keyWidth != 0 {
		return PackedKeys{}, newInvalidArgumentError(
			"keyWidth %d must be a positive divisor of len(data) %d", keyWidth, len(data))
	}
	return describeFixedWidth(data, keyWidth), nil
}

// NewOffsetKeys describes the keys data[offsets[i]:offsets[i+1]], as in an Arrow column. It returns
// ErrInvalidArgument if an offset is negative, is less than the previous one, or exceeds len(data).
func NewOffsetKeys[O ~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64](
	data []byte, offsets []O,
) (PackedKeys, error) {
	var previous O
	for i, offset := range offsets {
		if offset < previous || uint64(offset) > uint64(len(data)) {
			return PackedKeys{}, newInvalidArgumentError(
				"offsets[%d] is %d, but must be from %d to len(data) %d", i, offset, previous, len(data))
		}
		previous = offset
	}
	if len(offsets) == 0 {
		return PackedKeys{}, nil
	}
	return describeOffsets(data, offsets), nil
}

// Len returns the number of keys.
func (keys PackedKeys) Len() int { return keys.keyCount }

func describeFixedWidth(data []byte, keyWidth int) PackedKeys {
	return PackedKeys{C.CUCKOO_LAYOUT_FIXED_WIDTH, len(data) / keyWidth, data, nil, keyWidth}
}

// describeOffsets needs at least one offset, of 4 or 8 bytes.
func describeOffsets[O any](data []byte, offsets []O) PackedKeys {
	layout, size := C.size_t(C.CUCKOO_LAYOUT_OFFSETS_64), int(unsafe.Sizeof(offsets[0]))
	if size == 4 {
		layout = C.CUCKOO_LAYOUT_OFFSETS_32
	}
	return PackedKeys{layout, len(offsets) - 1, data, unsafe.Pointer(&offsets[0]), size}
}

var isLittleEndian = func() bool {
	probe := uint16(1)
	return *(*byte)(unsafe.Pointer(&probe)) == 1
}()

// describeIntegers needs each of keys to be little-endian.
func describeIntegers(keys []uint64) PackedKeys {
	if len(keys) == 0 {
		return PackedKeys{}
	}
	return describeFixedWidth(unsafe.Slice((*byte)(unsafe.Pointer(&keys[0])), 8*len(keys)), 8)
}

func reverseBytes(keys []uint64) {
	for i, key := range keys {
		keys[i] = bits.ReverseBytes64(key)
	}
}

// getArguments returns the parts of a cuckoo_batch in the form that the shim takes.
func (keys PackedKeys) getArguments() (shape C.batch_shape, data, offsets *C.char) {
	if len(keys.data) > 0 {
		data = (*C.char)(unsafe.Pointer(&keys.data[0]))
	}
	return C.batch_shape{
		layout:    keys.layout,
		key_count: C.size_t(keys.keyCount),
		data_len:  C.size_t(len(keys.data)),
		key_width: C.size_t(keys.elementSize),
	}, data, (*C.char)(keys.offsets)
}

// callWithChunk is the chunkCall for keys.
func (keys PackedKeys) callWithChunk(
	filter C.address, op C.operation, b *buffer, start int,
) (int, C.cuckoo_status) {
	if keys.layout == C.CUCKOO_LAYOUT_FIXED_WIDTH {
		keys.data = keys.data[start*keys.elementSize:]
	} else {
		keys.offsets = unsafe.Add(keys.offsets, start*keys.elementSize)
	}
	if keys.keyCount -= start; keys.keyCount > maxChunkKeyCount {
		keys.keyCount = maxChunkKeyCount
	}
	shape, data, offsets := keys.getArguments()
	return keys.keyCount, C.shim_apply_to_batch(filter, op, shape, data, offsets, &b.counts[0])
}
