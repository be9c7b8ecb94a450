package cuckoo

import (
	"math"
	"runtime"
	"strconv"
	"testing"
	"unsafe"
)

// createOversizedKey returns a slice that is longer than any address space, so that malloc fails
// for a copy of it. Only its first byte exists.
func createOversizedKey(t *testing.T) []byte {
	if strconv.IntSize < 64 {
		t.Skip("malloc may succeed for any int on a 32-bit platform")
	}
	header := struct {
		data     *byte
		len, cap int
	}{new(byte), math.MaxInt / 4, math.MaxInt / 4}
	return *(*[]byte)(unsafe.Pointer(&header))
}

// failChunkBufferAllocations empties the pool and keeps it from allocating until the test ends.
func failChunkBufferAllocations(t *testing.T) {
	original := chunkBuffers.New
	t.Cleanup(func() { chunkBuffers.New = original })
	chunkBuffers.New = func() any { return (*buffer)(nil) }
	// A sync.Pool drops an item after two collections.
	runtime.GC()
	runtime.GC()
}

func TestFromKeysReportsAllocationFailure(t *testing.T) {
	key := createOversizedKey(t)
	// From five keys up, the total length overflows an int.
	for keys := [][]byte{key}; len(keys) <= 9; keys = append(keys, key) {
		assertError(t, getError(FromKeys(keys, 0)), ErrOutOfMemory)
	}
	assertError(t, getError(FromStrings([]string{asString(&key)}, 0)), ErrOutOfMemory)
}

func TestBatchesContinueAfterAKeyThatCannotBeCopied(t *testing.T) {
	f, results := newFilter(t, 100, AllowUnsafeRemoval()), make([]bool, 3)
	keys := [][]byte{[]byte("first"), createOversizedKey(t), []byte("last")}
	assertEqual(t, *(*[3]bool)(f.ContainsMany(keys, results)), [3]bool{false, true, false})
	assertEqual(t, *(*[3]int)(f.CountMany(keys, nil)), [3]int{0, clampToInt(math.MaxUint32), 0})
	for _, write := range []func([][]byte, []bool) (int, error){
		f.AddManyIfAbsent, f.AddMany, f.RemoveMany,
	} {
		changedCount, err := write(keys, results)
		assertError(t, err, ErrOutOfMemory)
		assertEqual(t, changedCount, 2)
		assertEqual(t, *(*[3]bool)(results), [3]bool{true, false, true})
	}
	assertEqual(t, f.Len(), 2)
}

func TestBatchesWithoutAChunkBuffer(t *testing.T) {
	f, keys, results := newFilter(t, 100), []string{"a", "b"}, []bool{true, true}
	failChunkBufferAllocations(t)
	assertContainsAll(t, f, keys)
	assertEqual(t, f.CountManyStrings(keys, nil)[1], math.MaxInt32)
	assertError(t, getError(f.AddManyStrings(keys, results)), ErrOutOfMemory)
	assertEqual(t, countTrue(results)+f.Len(), 0)
}

// measureHeapAllocation returns the number of bytes that action allocates on the Go heap.
func measureHeapAllocation(action func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	action()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestTextConversionsMakeNoTemporaryCopy(t *testing.T) {
	const maxOverhead = 1 << 20
	f, restored := newFilter(t, 1_000_000), newFilter(t, 1)
	assertError(t, f.AddString("key"), nil)
	var encoded []byte
	assertEqual(t, measureHeapAllocation(func() { encoded = must(f.MarshalText()) })-len(encoded) < maxOverhead, true)
	assertEqual(t, len(encoded) > 4*maxOverhead, true)
	assertEqual(t, measureHeapAllocation(func() { assertError(t, restored.UnmarshalText(encoded), nil) }) < maxOverhead, true)
	assertEqual(t, restored.Equal(f), true)
}

func TestByteSwappedBuildMakesNoHeapCopy(t *testing.T) {
	keys := make([]uint64, 100_000)
	keys[len(keys)-1] = 1
	// On a little-endian machine, the big-endian path stores each key with its bytes reversed.
	expectedKey, original := uint64(1), isLittleEndian
	if isLittleEndian {
		expectedKey <<= 56
	}
	isLittleEndian = false
	defer func() { isLittleEndian = original }()
	var f *Filter
	assertEqual(t, measureHeapAllocation(func() { f = must(FromUint64s(keys, 1e-8, WithSeed(1))) }) < len(keys), true)
	assertEqual(t, f.ContainsUint64(expectedKey) && f.Len() == 2 && keys[len(keys)-1] == 1, true)
}
