package cuckoo

import (
	"errors"
	"io"
	"testing"
)

func newFilterWithKeys(t *testing.T, keys []string, options ...Option) *Filter {
	f := newFilter(t, 1000, options...)
	must(f.AddManyStrings(keys, nil))
	return f
}

func TestMergeManySumsAndMergeUnionKeepsTheLargestCount(t *testing.T) {
	var shards []*Filter
	keys := generateKeys("k", 20)
	for index, key := range keys {
		shard := newFilterWithKeys(t, []string{key})
		for count := 0; count <= index; count++ {
			assertError(t, shard.AddString("shared"), nil)
		}
		shards = append(shards, shard)
	}
	sum, union := newFilter(t, 1000), newFilter(t, 1000)
	assertError(t, sum.MergeMany(), nil)
	assertError(t, sum.MergeMany(shards...), nil)
	assertError(t, union.MergeUnion(shards...), nil)
	assertEqual(t, [2]int{sum.CountString("shared"), sum.Len()}, [2]int{210, 230})
	assertEqual(t, [2]int{union.CountString("shared"), union.Len()}, [2]int{20, 40})
	assertContainsAll(t, sum, keys)
	assertContainsAll(t, union, keys)
}

func TestMergeAcceptsRepeatedAndMixedSources(t *testing.T) {
	shared := newFilterWithKeys(t, []string{"source"})
	unsynchronized := must(shared.Clone(Unsynchronized()))
	viewed := must(View(must(shared.MarshalBinary())))
	for _, options := range [][]Option{nil, {Unsynchronized()}} {
		f := newFilterWithKeys(t, []string{"target"}, options...)
		sources := []*Filter{shared, f, unsynchronized, viewed, f, unsynchronized, shared}
		assertError(t, f.MergeMany(sources...), nil)
		assertError(t, f.MergeUnion(sources...), nil)
		assertEqual(t, [2]int{f.CountString("target"), f.CountString("source")}, [2]int{3, 5})
	}
	assertError(t, viewed.MergeMany(shared), ErrReadOnly)
}

func TestFailedMergeChangesNothingAndReleasesItsSources(t *testing.T) {
	f := newFilterWithKeys(t, []string{"key"}, Unsynchronized())
	original, source := must(f.Clone()), must(f.Clone(Unsynchronized()))
	closedFilter, busy := must(f.Clone()), must(f.Clone(Unsynchronized()))
	closedFilter.Close()
	defer must(busy.acquireWrite()).release()
	damaged := must(f.MarshalBinary())
	damaged[len(damaged)/2] ^= 1
	for invalidSource, expected := range map[*Filter]error{
		nil:                                ErrClosed,
		new(Filter):                        ErrClosed,
		closedFilter:                       ErrClosed,
		busy:                               ErrBusy,
		newFilter(t, 50):                   ErrIncompatible,
		newSaturatedFilter(t, 1000, "key"): ErrTooManyCopies,
		must(View(damaged, SkipVerify())):  ErrCorrupt,
		newFilterWithKeys(t, generateKeys("k", 1000)): ErrFull,
	} {
		assertError(t, f.MergeMany(source, invalidSource, newFilterWithKeys(t, generateKeys("x", 900))), expected)
		assertEqual(t, f.Equal(original), true)
		// This returns ErrBusy if a reference remains.
		assertError(t, source.SetUserData(1), nil)
	}
}

func TestMutualMergesDoNotDeadlock(t *testing.T) {
	keys := generateKeys("k", 3)
	filters := make([]*Filter, len(keys))
	for index := range filters {
		filters[index] = newFilterWithKeys(t, keys[index:index+1])
	}
	runInParallel(6, func(id int) {
		for round := 0; round < 200; round++ {
			if err := filters[id%3].MergeUnion(filters[(id+2)%3], filters[(id+1)%3]); err != nil {
				t.Error(err)
			}
			if round%20 == 0 {
				must(filters[id%3].WriteTo(io.Discard))
			}
		}
	})
	for _, f := range filters {
		assertEqual(t, f.Equal(newFilterWithKeys(t, keys)), true)
	}
}

func TestCloseOfASourceDuringAMerge(t *testing.T) {
	keys := generateKeys("k", 500)
	for round := 0; round < 100; round++ {
		f, source := newFilter(t, 1000), newFilterWithKeys(t, keys)
		sourceHandle := source.current.Load()
		var err error
		runInParallel(2, func(id int) {
			if id == round%2 {
				source.Close()
			} else {
				err = f.MergeMany(source, source)
			}
		})
		expectedLen := 0
		if !errors.Is(err, ErrClosed) {
			assertError(t, err, nil)
			expectedLen = 2 * len(keys)
		}
		assertEqual(t, f.Len(), expectedLen)
		assertEqual(t, sourceHandle.freed.Load(), true)
	}
}
