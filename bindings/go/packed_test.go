package cuckoo

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
)

func packWithOffsets[O int | int32 | uint32 | uint64](keys []string) PackedKeys {
	data := []byte("prefix")
	offsets := []O{O(len(data))}
	for _, key := range keys {
		data = append(data, key...)
		offsets = append(offsets, O(len(data)))
	}
	return must(NewOffsetKeys(append(data, "suffix"...), offsets))
}

// checkPackedCalls requires that packed describes keys, and that those are distinct.
func checkPackedCalls(t *testing.T, packed PackedKeys, keys []string) {
	assertEqual(t, packed.Len(), len(keys))
	f, results := newFilter(t, len(keys), AllowUnsafeRemoval()), make([]bool, len(keys))
	for i := 0; i < len(keys); i += 3 {
		assertError(t, f.AddString(keys[i]), nil)
	}
	for i, found := range f.ContainsManyPacked(packed, nil) {
		assertEqual(t, found, i%3 == 0)
	}
	assertEqual(t, must(f.AddManyIfAbsentPacked(packed, results)), countTrue(results))
	for i, added := range results {
		assertEqual(t, added, i%3 != 0)
	}
	built := must(FromPacked(packed, 1e-8, WithSeed(1)))
	defer built.Close()
	assertEqual(t, built.Equal(f), true)

	assertEqual(t, must(f.AddManyPacked(packed, nil)), len(keys))
	assertError(t, f.AddString(keys[maxChunkKeyCount]), nil)
	counts := f.CountManyPacked(packed, nil)
	for i, key := range keys {
		assertEqual(t, counts[i], f.CountString(key))
	}
	assertEqual(t, must(f.RemoveManyPacked(packed, nil)), len(keys))
	assertEqual(t, f.Len(), len(keys)+1)
}

func TestOffsetKeysAgreeWithSingleCalls(t *testing.T) {
	keys := append(generateKeys("k", 2*maxChunkKeyCount), "")
	checkPackedCalls(t, packWithOffsets[int](keys), keys)
	checkPackedCalls(t, packWithOffsets[int32](keys), keys)
	checkPackedCalls(t, packWithOffsets[uint32](keys), keys)
	checkPackedCalls(t, packWithOffsets[uint64](keys), keys)
}

func TestFixedWidthKeysAgreeWithSingleCalls(t *testing.T) {
	for _, keyWidth := range []int{5, 8, 16} {
		keys := make([]string, 2*maxChunkKeyCount+1)
		for i := range keys {
			keys[i] = fmt.Sprintf("%0*d", keyWidth, i)
		}
		checkPackedCalls(t, must(NewFixedWidthKeys([]byte(strings.Join(keys, "")), keyWidth)), keys)
	}
}

func TestIntegersEqualPackedKeysOfWidth8(t *testing.T) {
	f := must(FromUint64s([]uint64{0x201, 7, 7}, 1e-8, WithSeed(1)))
	defer f.Close()
	assertEqual(t, f.Len(), 2)
	data := binary.BigEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, 0x201), 0x201)
	assertEqual(t, fmt.Sprint(f.CountManyPacked(must(NewFixedWidthKeys(data, 8)), nil)), "[1 0]")
}

func TestEmptyPackedKeysAreValid(t *testing.T) {
	for _, keys := range []PackedKeys{
		{},
		must(NewFixedWidthKeys(nil, 16)),
		must(NewOffsetKeys(nil, []int{})),
		must(NewOffsetKeys(nil, []int{0})),
		describeIntegers(nil),
	} {
		f := must(FromPacked(keys, 0))
		assertEqual(t, must(f.AddManyPacked(keys, nil)), 0)
		assertEqual(t, keys.Len()+f.Len()+len(f.CountManyPacked(keys, nil)), 0)
		f.Close()
	}
}

func TestInvalidPackedKeysAreRejected(t *testing.T) {
	data := []byte("abc")
	for _, keyWidth := range []int{-1, 0, 2} {
		assertError(t, getError(NewFixedWidthKeys(data, keyWidth)), ErrInvalidArgument)
	}
	for _, offsets := range [][]int32{{-1, 2}, {2, 1}, {0, 4}} {
		assertError(t, getError(NewOffsetKeys(data, offsets)), ErrInvalidArgument)
	}

	// The library validates offsets that change after NewOffsetKeys.
	f, offsets := newFilter(t, 100), []int32{0, 3}
	keys := must(NewOffsetKeys(data, offsets))
	offsets[1] = 4
	assertError(t, getError(f.AddManyPacked(keys, nil)), ErrInvalidArgument)
	assertError(t, getError(FromPacked(keys, 0)), ErrInvalidArgument)
	assertEqual(t, f.ContainsManyPacked(keys, nil)[0], true)
	assertEqual(t, f.Len(), 0)
}

func TestCountManyAgreesWithCount(t *testing.T) {
	f, counts := newSaturatedFilter(t, 100, "key"), make([]int, 3)
	must(f.AddManyUint64s([]uint64{7, 9, 7}, nil))
	assertEqual(t, fmt.Sprint(f.CountManyUint64s([]uint64{7, 8, 9}, nil)), "[2 0 1]")
	assertEqual(t, fmt.Sprint(f.CountMany([][]byte{nil, encodeLittleEndian(7)}, nil)), "[0 2]")
	assertEqual(t, len(f.CountManyStrings([]string{"absent", "key"}, counts)), 2)
	assertEqual(t, *(*[3]int)(counts), [3]int{0, f.CountString("key"), 0})
	f.Close()
	assertEqual(t, f.CountManyStrings([]string{"absent"}, nil)[0], math.MaxInt32)
}
