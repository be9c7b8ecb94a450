package cuckoo

import "testing"

func assertRemovalIsRejected(t *testing.T, f *Filter) {
	t.Helper()
	before := must(f.Stats())
	assertEqual(t, before.RemovalUnsafe && !before.AllowsUnsafeRemoval, true)
	for _, err := range []error{
		getError(f.RemoveString("key")), getError(f.RemoveUint64(1)), getError(f.RemoveManyUint64s([]uint64{1}, nil)),
	} {
		assertError(t, err, ErrUnsafeRemoval)
		assertErrorMessage(t, err, ErrIncompatible, "add-if-absent or a union")
	}
	assertEqual(t, uint64(f.Len()), before.Len)
	assertError(t, f.Clear(), nil)
	assertEqual(t, must(f.RemoveString("key")), false)
}

func TestUnionLosesNoKey(t *testing.T) {
	keys, options := generateKeys("k", 4000), []Option{WithCapacity(4000), WithFingerprintBits(8), WithSeed(1)}
	f := must(FromStrings(keys[:2000], 0, options...))
	assertError(t, f.MergeUnion(must(FromStrings(keys[2000:], 0, options...))), nil)
	assertEqual(t, f.Len() < len(keys), true)
	assertError(t, getError(f.RemoveManyStrings(keys[:2000], nil)), ErrUnsafeRemoval)
	assertContainsAll(t, f, keys)
	assertRemovalIsRejected(t, must(f.Clone(Unsynchronized())))
	assertRemovalIsRejected(t, must(Load(saveToNewFile(t, f))))
}

func TestAllowUnsafeRemoval(t *testing.T) {
	source := newFilter(t, 100)
	must(source.AddIfAbsentString("key"))
	path, reloaded := saveToNewFile(t, source), newFilter(t, 1, AllowUnsafeRemoval())
	assertError(t, reloaded.UnmarshalBinary(must(source.MarshalBinary())), nil)
	for _, f := range []*Filter{
		must(source.Clone(AllowUnsafeRemoval())), must(Load(path, AllowUnsafeRemoval())),
		must(must(Map(path, AllowUnsafeRemoval())).Clone()), must(Load(saveToNewFile(t, reloaded))), reloaded,
	} {
		assertEqual(t, must(f.Stats()).AllowsUnsafeRemoval, true)
		assertEqual(t, must(f.RemoveString("key")), true)
	}
	assertRemovalIsRejected(t, source)
}
