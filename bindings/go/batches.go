package cuckoo

// #include "shim.h"
import "C"

import "math"

// ContainsMany is Contains for each key, several times faster than a loop. It returns one result
// per key, in the memory of found if that has the capacity. found may be nil.
func (f *Filter) ContainsMany(keys [][]byte, found []bool) []bool {
	return lookUpMany(f, keys, found)
}

// ContainsManyStrings is ContainsMany for strings.
func (f *Filter) ContainsManyStrings(keys []string, found []bool) []bool {
	return lookUpMany(f, keys, found)
}

// ContainsManyUint64s is ContainsMany for integers.
func (f *Filter) ContainsManyUint64s(keys []uint64, found []bool) []bool {
	return lookUpMany(f, keys, found)
}

// ContainsManyPacked is ContainsMany for keys in one buffer.
func (f *Filter) ContainsManyPacked(keys PackedKeys, found []bool) []bool {
	return f.lookUpChunks(keys.Len(), keys.callWithChunk, found)
}

// CountMany is Count for each key, faster than a loop. It returns one count per key, in the memory
// of counts if that has the capacity. counts may be nil.
func (f *Filter) CountMany(keys [][]byte, counts []int) []int {
	return countMany(f, keys, counts)
}

// CountManyStrings is CountMany for strings.
func (f *Filter) CountManyStrings(keys []string, counts []int) []int {
	return countMany(f, keys, counts)
}

// CountManyUint64s is CountMany for integers.
func (f *Filter) CountManyUint64s(keys []uint64, counts []int) []int {
	return countMany(f, keys, counts)
}

// CountManyPacked is CountMany for keys in one buffer.
func (f *Filter) CountManyPacked(keys PackedKeys, counts []int) []int {
	return f.countChunks(keys.Len(), keys.callWithChunk, counts)
}

// AddMany is Add for each key, and returns the number that it added. It tries every key, and returns
// the most severe error. Unless added is nil, it needs an element for each key, which is set to
// whether that key was added.
func (f *Filter) AddMany(keys [][]byte, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD, keys, added)
}

// AddManyStrings is AddMany for strings.
func (f *Filter) AddManyStrings(keys []string, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD, keys, added)
}

// AddManyUint64s is AddMany for integers.
func (f *Filter) AddManyUint64s(keys []uint64, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD, keys, added)
}

// AddManyPacked is AddMany for keys in one buffer.
func (f *Filter) AddManyPacked(keys PackedKeys, added []bool) (int, error) {
	return f.writeChunks(C.OP_ADD, keys.Len(), keys.callWithChunk, added)
}

// AddManyIfAbsent is like AddMany, for AddIfAbsent. Only the first of equal keys is added, and a
// skipped key is not an error.
func (f *Filter) AddManyIfAbsent(keys [][]byte, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD_IF_ABSENT, keys, added)
}

// AddManyIfAbsentStrings is AddManyIfAbsent for strings.
func (f *Filter) AddManyIfAbsentStrings(keys []string, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD_IF_ABSENT, keys, added)
}

// AddManyIfAbsentUint64s is AddManyIfAbsent for integers.
func (f *Filter) AddManyIfAbsentUint64s(keys []uint64, added []bool) (int, error) {
	return writeMany(f, C.OP_ADD_IF_ABSENT, keys, added)
}

// AddManyIfAbsentPacked is AddManyIfAbsent for keys in one buffer.
func (f *Filter) AddManyIfAbsentPacked(keys PackedKeys, added []bool) (int, error) {
	return f.writeChunks(C.OP_ADD_IF_ABSENT, keys.Len(), keys.callWithChunk, added)
}

// RemoveMany is Remove for each key, and returns the number removed. A missing key is not an error.
// Unless removed is nil, it needs an element for each key, which is set to whether that key was
// present. It returns the errors of Remove before it removes any key.
func (f *Filter) RemoveMany(keys [][]byte, removed []bool) (int, error) {
	return writeMany(f, C.OP_REMOVE, keys, removed)
}

// RemoveManyStrings is RemoveMany for strings.
func (f *Filter) RemoveManyStrings(keys []string, removed []bool) (int, error) {
	return writeMany(f, C.OP_REMOVE, keys, removed)
}

// RemoveManyUint64s is RemoveMany for integers.
func (f *Filter) RemoveManyUint64s(keys []uint64, removed []bool) (int, error) {
	return writeMany(f, C.OP_REMOVE, keys, removed)
}

// RemoveManyPacked is RemoveMany for keys in one buffer.
func (f *Filter) RemoveManyPacked(keys PackedKeys, removed []bool) (int, error) {
	return f.writeChunks(C.OP_REMOVE, keys.Len(), keys.callWithChunk, removed)
}

type anyKey interface{ byteKey | uint64 }

// A chunkCall applies op to n keys from index start in one cgo call, and stores their results in b.
type chunkCall func(
	filter C.address, op C.operation, b *buffer, start int,
) (n int, code C.cuckoo_status)

// keySlice has the chunkCall for keys that must be copied into the buffer.
type keySlice[K anyKey] []K

func lookUpMany[K anyKey](f *Filter, keys []K, found []bool) []bool {
	return f.lookUpChunks(len(keys), keySlice[K](keys).callWithChunk, found)
}

func countMany[K anyKey](f *Filter, keys []K, counts []int) []int {
	return f.countChunks(len(keys), keySlice[K](keys).callWithChunk, counts)
}

func writeMany[K anyKey](f *Filter, op C.operation, keys []K, results []bool) (int, error) {
	return f.writeChunks(op, len(keys), keySlice[K](keys).callWithChunk, results)
}

func (f *Filter) lookUpChunks(keyCount int, call chunkCall, found []bool) []bool {
	found = resizeSlice(found, keyCount)
	if !f.queryChunks(C.OP_CONTAINS, keyCount, call, func(b *buffer, start, n int) {
		copy(found[start:], b.results[:n])
	}) {
		fillSlice(found, true)
	}
	return found
}

func (f *Filter) countChunks(keyCount int, call chunkCall, counts []int) []int {
	counts = resizeSlice(counts, keyCount)
	if !f.queryChunks(C.OP_COUNT, keyCount, call, func(b *buffer, start, n int) {
		for i, count := range b.counts[:n] {
			counts[start+i] = clampToInt(uint64(count))
		}
	}) {
		fillSlice(counts, math.MaxInt32)
	}
	return counts
}

// queryChunks calls copyResults after each chunk. It returns false if it could not run any chunk.
func (f *Filter) queryChunks(
	op C.operation, keyCount int, call chunkCall, copyResults func(b *buffer, start, n int),
) bool {
	ref, err := f.acquireRead()
	if err != nil {
		return false
	}
	defer ref.release()
	b := chunkBuffers.Get().(*buffer)
	if b == nil {
		return false
	}
	defer chunkBuffers.Put(b)
	for offset := 0; offset < keyCount; {
		n, _ := call(ref.getAddress(), op, b, offset)
		copyResults(b, offset, n)
		offset += n
	}
	return true
}

func (f *Filter) writeChunks(
	op C.operation, keyCount int, call chunkCall, results []bool,
) (int, error) {
	if results != nil {
		if len(results) < keyCount {
			return 0, newInvalidArgumentError("len(results) is %d, but there are %d keys", len(results), keyCount)
		}
		fillSlice(results[:keyCount], false)
	}
	ref, err := f.acquireWrite()
	if err != nil {
		return 0, err
	}
	defer ref.release()
	b := chunkBuffers.Get().(*buffer)
	if b == nil {
		return 0, ErrOutOfMemory
	}
	defer chunkBuffers.Put(b)
	changedCount, mostSevereStatus := 0, C.cuckoo_status(C.CUCKOO_OK)
	for offset := 0; offset < keyCount; {
		n, code := call(ref.getAddress(), op, b, offset)
		if code == C.CUCKOO_INCOMPATIBLE {
			return changedCount, ref.newRemovalError()
		}
		if getSeverity(code) == fatalSeverity {
			return changedCount, convertStatus(code)
		}
		if getSeverity(code) > getSeverity(mostSevereStatus) {
			mostSevereStatus = code
		}
		if code == C.CUCKOO_OK && op != C.OP_ADD_IF_ABSENT {
			changedCount += n
		} else {
			changedCount += countTrue(b.results[:n])
		}
		if results != nil {
			copy(results[offset:], b.results[:n])
		}
		offset += n
	}
	return changedCount, convertStatus(mostSevereStatus)
}

const fatalSeverity = 4

// getSeverity ranks the statuses of chunks as the library ranks those of keys.
func getSeverity(code C.cuckoo_status) int {
	switch code {
	case C.CUCKOO_OK, C.CUCKOO_NOT_FOUND, C.CUCKOO_ALREADY_PRESENT:
		return 0
	case C.CUCKOO_TOO_MANY_COPIES:
		return 1
	case C.CUCKOO_FULL:
		return 2
	case C.CUCKOO_OUT_OF_MEMORY:
		return 3
	}
	return fatalSeverity
}

func (keys keySlice[K]) callWithChunk(
	filter C.address, op C.operation, b *buffer, start int,
) (int, C.cuckoo_status) {
	remaining := any([]K(keys[start:]))
	switch remaining := remaining.(type) {
	case []string:
		return callWithByteKeys(filter, op, b, remaining)
	case [][]byte:
		return callWithByteKeys(filter, op, b, remaining)
	}
	integers := remaining.([]uint64)
	if len(integers) > maxChunkKeyCount {
		integers = integers[:maxChunkKeyCount]
	}
	return packIntegers(b, integers).callWithChunk(filter, op, b, 0)
}

func callWithByteKeys[K byteKey](
	filter C.address, op C.operation, b *buffer, keys []K,
) (int, C.cuckoo_status) {
	packed := packKeys(b, keys)
	if packed.Len() == 0 {
		// This one key is longer than a whole chunk.
		source := newBuffer(1, len(keys[0]))
		if source == nil {
			// A lookup reports this key as present, and a write reports that it was not applied.
			if op == C.OP_COUNT {
				b.counts[0] = math.MaxUint32
			} else {
				b.results[0] = op == C.OP_CONTAINS
			}
			return 1, C.CUCKOO_OUT_OF_MEMORY
		}
		defer source.free()
		packed = packKeys(source, keys)
	}
	return packed.callWithChunk(filter, op, b, 0)
}

// resizeSlice allocates only if the capacity of results is less than length.
func resizeSlice[T any](results []T, length int) []T {
	if cap(results) < length {
		return make([]T, length)
	}
	return results[:length]
}

func fillSlice[T any](results []T, value T) {
	for i := range results {
		results[i] = value
	}
}

func countTrue(results []bool) (count int) {
	for _, result := range results {
		if result {
			count++
		}
	}
	return count
}
