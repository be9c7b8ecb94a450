package cuckoo

import (
	"math"
	"math/rand"
	"testing"
)

func TestCopiesAreCounted(t *testing.T) {
	f, key := newFilter(t, 1000, AllowUnsafeRemoval()), []byte("key")
	assertEqual(t, must(f.AddIfAbsent(key)), true)
	assertEqual(t, must(f.AddIfAbsentString("key")), false)
	assertError(t, f.Add(key), nil)
	assertEqual(t, f.Count(key), 2)
	assertEqual(t, must(f.Remove(key)), true)
	assertEqual(t, f.Contains(key), true)
	assertEqual(t, must(f.RemoveString("key")), true)
	assertEqual(t, must(f.Remove(key)), false)
	assertEqual(t, f.Contains(key), false)
}

func TestRepeatsDoNotConsumeCapacity(t *testing.T) {
	for _, options := range [][]Option{nil, {Unsynchronized()}} {
		f, keys := newFilter(t, 100, options...), generateKeys("k", 100)
		for round := 0; round < 50; round++ {
			assertEqual(t, must(f.AddManyStrings(keys, nil)), 100)
		}
		stats := must(f.Stats())
		assertEqual(t, stats.Len, 5000)
		assertEqual(t, stats.UsedSlots >= 100 && stats.UsedSlots <= stats.Slots, true)
		assertEqual(t, stats.CurrentLoadFactor, float64(stats.UsedSlots)/float64(stats.Slots))
		var restored Filter
		assertError(t, restored.UnmarshalBinary(must(f.MarshalBinary())), nil)
		for count := 50; count > 0; count-- {
			assertEqual(t, restored.CountString(keys[count]), count)
			assertEqual(t, must(restored.RemoveManyStrings(keys, nil)), 100)
		}
		assertEqual(t, must(restored.Stats()).UsedSlots, 0)
	}
}

func TestCountReachesTheMaximum(t *testing.T) {
	f := newSaturatedFilter(t, 100, "key")
	assertError(t, f.AddString("key"), ErrTooManyCopies)
	assertEqual(t, f.CountString("key"), clampToInt(math.MaxUint32))
	assertEqual(t, must(f.RemoveString("key")), true)
	assertEqual(t, f.CountString("key"), clampToInt(math.MaxUint32-1))
	assertEqual(t, f.Len(), f.CountString("key"))
}

func TestAnIntegerIsItsLittleEndianBytes(t *testing.T) {
	f := newFilter(t, 1000, AllowUnsafeRemoval())
	assertError(t, f.AddUint64(42), nil)
	assertEqual(t, f.ContainsUint64(42) && f.Contains([]byte{42, 0, 0, 0, 0, 0, 0, 0}), true)
	assertEqual(t, f.ContainsString("42"), false)
	assertEqual(t, must(f.AddIfAbsentUint64(42)), false)
	assertEqual(t, must(f.RemoveUint64(42)), true)
	assertEqual(t, f.ContainsUint64(42), false)

	keys := make([]uint64, 3*maxChunkKeyCount+1)
	for i := range keys {
		keys[i] = math.MaxUint64 - uint64(i)
	}
	f = newFilter(t, len(keys), AllowUnsafeRemoval())
	assertEqual(t, must(f.AddManyUint64s(keys[:1500], nil)), 1500)
	assertEqual(t, must(f.AddManyIfAbsentUint64s(keys, nil)), len(keys)-1500)
	assertEqual(t, must(f.RemoveManyUint64s(keys[2000:], nil)), len(keys)-2000)
	for i, found := range f.ContainsManyUint64s(keys, nil) {
		assertEqual(t, found, i < 2000)
		assertEqual(t, f.ContainsUint64(keys[i]), found)
	}
}

// Each copy path handles a range of key lengths, and a chunk can end at any key.
func TestBatchesAgreeWithSingleCallsAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	lengths := []int{0, 1, 2, 3, maxChunkBytes - 1, maxChunkBytes, maxChunkBytes + 1, 5 * maxChunkBytes}
	for i := 0; i < 5000; i++ {
		lengths = append(lengths, 4+i%140)
	}
	random.Shuffle(len(lengths), func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	keys, texts := make([][]byte, len(lengths)), make([]string, len(lengths))
	looped, batched := newFilter(t, len(keys)), newFilter(t, len(keys), AllowUnsafeRemoval())
	for i, length := range lengths {
		keys[i] = make([]byte, length)
		random.Read(keys[i])
		texts[i] = string(keys[i])
		assertError(t, looped.Add(keys[i]), nil)
	}
	assertEqual(t, must(batched.AddMany(keys, nil)), len(keys))
	assertEqual(t, batched.Equal(looped), true)
	assertContainsAll(t, looped, texts)
	assertEqual(t, must(batched.AddManyIfAbsent(keys, nil)), 0)
	assertEqual(t, must(batched.RemoveMany(keys[3000:], nil)), len(keys)-3000)
	for i, found := range batched.ContainsMany(keys, nil) {
		assertEqual(t, found, i < 3000)
	}
}

func TestBatchesReportEachKey(t *testing.T) {
	f, results := newFilter(t, 100, AllowUnsafeRemoval()), make([]bool, 3)
	assertEqual(t, must(f.AddManyIfAbsentStrings([]string{"a", "a", "b"}, results)), 2)
	assertEqual(t, *(*[3]bool)(results), [3]bool{true, false, true})
	assertEqual(t, must(f.RemoveManyStrings([]string{"c", "a", "a"}, results)), 1)
	assertEqual(t, *(*[3]bool)(results), [3]bool{false, true, false})
	assertError(t, getError(f.AddManyStrings(generateKeys("k", 4), results)), ErrInvalidArgument)
	assertEqual(t, f.Len(), 1)
	assertEqual(t, &f.ContainsManyStrings([]string{"b"}, results[:0])[0], &results[0])
	assertEqual(t, len(f.ContainsMany(nil, results)), 0)
}

func TestRejectionsLoseNoKey(t *testing.T) {
	f, keys := newFilter(t, 1500), generateKeys("k", 5000)
	added := make([]bool, len(keys))
	n, err := f.AddManyStrings(keys, added)
	assertError(t, err, ErrFull)
	assertEqual(t, n, f.Len())
	for i, key := range keys {
		assertEqual(t, f.ContainsString(key), added[i])
	}
	assertError(t, f.AddString("one more"), ErrFull)

	// A later chunk that succeeds must not hide an earlier one's error.
	repeats := append([]string{"same"}, generateKeys("k", 2*maxChunkKeyCount)...)
	n, err = newSaturatedFilter(t, 10000, "same").AddManyStrings(repeats, nil)
	assertError(t, err, ErrTooManyCopies)
	assertEqual(t, n, len(repeats)-1)
}

func TestCallsDoNotAllocate(t *testing.T) {
	f, keys, results := newFilter(t, 1000), generateKeys("k", 100), make([]bool, 100)
	integers, counts := make([]uint64, 100), make([]int, 100)
	packed := packWithOffsets[int32](keys)
	for name, call := range map[string]func(){
		"key on the stack":      func() { var key [16]byte; f.Contains(key[:]) },
		"long key on the stack": func() { var key [200]byte; f.Contains(key[:]) },
		"joined string":         func() { f.ContainsString("user:" + keys[7]) },
		"integer":               func() { f.ContainsUint64(1); f.CountUint64(1) },
		"add and remove":        func() { _ = f.AddUint64(1); _, _ = f.RemoveUint64(1) },
		"batch":                 func() { f.ContainsManyStrings(keys, results) },
		"batch of integers":     func() { f.ContainsManyUint64s(integers, results) },
		"batch on the stack":    func() { f.ContainsManyUint64s([]uint64{1, 2}, results) },
		"batch of counts":       func() { f.CountManyStrings(keys, counts) },
		"packed batch":          func() { f.ContainsManyPacked(packed, results) },
	} {
		if allocations := testing.AllocsPerRun(200, call); allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}
