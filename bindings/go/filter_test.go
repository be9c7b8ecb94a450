package cuckoo

import (
	"math"
	"strings"
	"testing"
)

func TestOptionsArePassedToTheLibrary(t *testing.T) {
	f := must(New(100, 0, WithMaxCapacity(5000), WithFingerprintBits(12), WithSeed(9),
		WithLoadFactor(0.5), SemiSorted(), Unsynchronized(), Option{}))
	assertError(t, f.SetUserData(7), nil)
	assertError(t, f.AddString("a"), nil)
	s := must(f.Stats())
	assertEqual(t, s, Stats{
		Len: 1, UsedSlots: 1, Capacity: 100, MaxCapacity: 5000, Seed: 9, UserData: 7, FingerprintBits: 12,
		BucketSize: 4, SemiSorted: true, Unsynchronized: true, CurrentLoadFactor: 1 / float64(s.Slots),
		Slots: s.Slots, MemoryBytes: s.MemoryBytes,
		CurrentFalsePositiveRate: s.CurrentFalsePositiveRate, MaxFalsePositiveRate: s.MaxFalsePositiveRate,
		KeyFormat: KeyFormatBytes,
	})
	assertEqual(t, s.Slots >= 200 && s.MemoryBytes > 0 && s.CurrentFalsePositiveRate > 0, true)
	assertEqual(t, s.MaxFalsePositiveRate > s.CurrentFalsePositiveRate, true)
	assertEqual(t, must(must(New(100, 0.01, WithBucketSize(8))).Stats()).BucketSize, 8)
	assertEqual(t, strings.HasPrefix(f.String(), "cuckoo.Filter(1 of 5000 keys"), true)
	assertEqual(t, strings.HasPrefix(Version(), "1."), true)
}

func TestInvalidArgumentsNameTheirCause(t *testing.T) {
	for cause, err := range map[string]error{
		"capacity":     getError(New(0, 0.01)),
		"-5":           getError(New(-5, 0.01)),
		"1.5":          getError(New(10, 1.5)),
		"NaN":          getError(New(10, math.NaN())),
		"3":            getError(New(10, 0.01, WithBucketSize(3))),
		"-1":           getError(New(10, 0.01, WithMaxCapacity(-1))),
		"SkipVerify":   getError(New(10, 0.01, SkipVerify())),
		"WithCapacity": getError(New(10, 0.01, WithCapacity(20))),
		"WithSeed":     getError(Load("unread", WithSeed(1))),
		"NUL":          getError(Map("a\x00b")),
		"all zeros":    getError(New(10, 0.01, WithHashKey([16]byte{}))),
		"KeyedHash":    getError(Load("unread", KeyedHash())),
		"nil":          getError(newFilter(t, 1).WriteTo(nil)),
	} {
		assertError(t, err, ErrInvalidArgument)
		if !strings.Contains(err.Error(), cause) {
			t.Errorf("%q does not mention %s", err, cause)
		}
	}
}

func TestFromStoresEachDistinctKeyOnce(t *testing.T) {
	f := must(FromStrings([]string{"a", "", "a", "\x01\x00\x00\x00\x00\x00\x00\x00"}, 0, WithSeed(1)))
	assertEqual(t, f.Len(), 3)
	actual := must(FromKeys([][]byte{nil, {'a'}, encodeLittleEndian(1)}, 0, WithSeed(1)))
	assertEqual(t, f.Equal(actual), true)

	integers := must(FromUint64s([]uint64{5, 6, 5}, 0, WithCapacity(50), WithSeed(1)))
	assertEqual(t, integers.CountUint64(5), 1)
	assertEqual(t, must(integers.Stats()).Capacity, 50)
	assertEqual(t, must(FromStrings(nil, 0)).Len(), 0)
	assertError(t, getError(FromStrings(generateKeys("k", 100), 0, WithCapacity(10))), ErrFull)
}

func TestCloneAndMerge(t *testing.T) {
	for _, options := range [][]Option{nil, {Unsynchronized()}} {
		f := newFilledFilter(t, generateKeys("k", 50), options...)
		clone, shard := must(f.Clone(options...)), must(NewLike(f))
		assertEqual(t, clone.Equal(f) && f.Equal(f), true)
		assertError(t, shard.AddString("new"), nil)
		assertError(t, clone.Merge(shard), nil)
		assertEqual(t, clone.ContainsString("new"), true)
		assertEqual(t, f.ContainsString("new") || f.Equal(clone), false)
		assertError(t, f.Merge(must(New(100, 0.1))), ErrIncompatible)
		assertError(t, f.Merge(nil), ErrClosed)

		small := must(NewLike(f, options...))
		assertError(t, small.AddString("twice"), nil)
		assertError(t, small.Merge(small), nil)
		assertEqual(t, small.CountString("twice"), 2)
	}
}

func TestGrowClearAndShrink(t *testing.T) {
	f := must(New(100, 0.01, WithMaxCapacity(50000), WithSeed(1)))
	initialSlotCount, keys := must(f.Stats()).Slots, generateKeys("k", 20000)
	assertEqual(t, must(f.AddManyStrings(keys, nil)), len(keys))
	assertContainsAll(t, f, keys)
	assertError(t, f.Clear(), nil)
	assertEqual(t, f.Len(), 0)
	assertError(t, f.ShrinkToFit(), nil)
	assertEqual(t, must(f.Stats()).Slots, initialSlotCount)
}

func TestKeyedHash(t *testing.T) {
	random := must(FromStrings([]string{"key"}, 0, KeyedHash(), WithSeed(1)))
	stats := must(random.Stats())
	assertEqual(t, stats.KeyedHash && stats.Seed == 0, true)
	assertEqual(t, must(View(must(random.MarshalBinary()))).ContainsString("key"), true)
	assertError(t, random.Merge(must(NewLike(random))), nil)
	assertError(t, random.Merge(must(FromStrings([]string{"key"}, 0, KeyedHash()))), ErrIncompatible)

	f := newFilter(t, 2, WithHashKey([16]byte{1}))
	assertError(t, f.Merge(newFilledFilter(t, []string{"key"}, WithHashKey([16]byte{1}))), nil)
	assertEqual(t, f.ContainsString("key"), true)
	assertErrorMessage(t, f.Merge(newFilter(t, 2, WithHashKey([16]byte{0: 1, 15: 1}))), ErrIncompatible, "hash_key")
}

func TestUnlimitedFilter(t *testing.T) {
	f, keys := must(NewUnlimited(WithSeed(1))), generateKeys("k", 50_000)
	initial := must(f.Stats())
	assertEqual(t, initial.MemoryBytes < 100_000 && initial.Seed == 1, true)
	assertEqual(t, initial.MaxCapacity > 10e9 && initial.MaxFalsePositiveRate <= 0.001, true)
	assertEqual(t, must(f.AddManyStrings(keys, nil)), len(keys))
	assertContainsAll(t, f, keys)
	assertEqual(t, must(f.Stats()).Slots > initial.Slots, true)

	for _, f := range []*Filter{must(New(0, 1e-9, Unlimited())), must(FromStrings(keys[:1], 1e-9, Unlimited()))} {
		stats := must(f.Stats())
		assertEqual(t, stats.MaxCapacity > 1e9 && stats.MaxFalsePositiveRate <= 1e-9, true)
	}
	assertError(t, getError(f.Clone(Unlimited())), ErrInvalidArgument)
}
