package cuckoo

import (
	"math"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

const presentKey, absentKey = 1, 2

// runWithEachFilterKind passes test a function that opens a new filter containing presentKey.
func runWithEachFilterKind(t *testing.T, test func(t *testing.T, openFilter func() *Filter)) {
	source, path := newFilter(t, 1000, AllowUnsafeRemoval()), filepath.Join(t.TempDir(), "filter")
	assertError(t, source.AddUint64(presentKey), nil)
	assertError(t, source.Save(path), nil)
	for name, openFilter := range map[string]func() *Filter{
		"thread-safe":    func() *Filter { return must(Load(path)) },
		"Unsynchronized": func() *Filter { return must(Load(path, Unsynchronized())) },
		"mapped":         func() *Filter { return must(Map(path)) },
	} {
		t.Run(name, func(t *testing.T) { test(t, openFilter) })
	}
}

// countMatches looks up key as an integer, a slice and a string, and counts the true results.
func countMatches(f *Filter, key uint64) int {
	bytes := encodeLittleEndian(key)
	return countTrue([]bool{f.ContainsUint64(key), f.Contains(bytes), f.ContainsString(string(bytes))})
}

func TestSingleCallsDoNotAllocate(t *testing.T) {
	runWithEachFilterKind(t, func(t *testing.T, openFilter func() *Filter) {
		f := openFilter()
		defer f.Close()
		assertEqual(t, testing.AllocsPerRun(100, func() {
			var key [200]byte
			countMatches(f, presentKey)
			f.Contains(key[:])
			f.Count(key[:])
			_, _ = f.Add(key[:]), f.AddUint64(absentKey)
			_, _ = f.AddIfAbsent(key[:])
			_, _ = f.AddIfAbsentUint64(absentKey)
			_, _ = f.Remove(key[:])
			_, _ = f.RemoveUint64(absentKey)
		}), 0)
	})
	expiring := must(New(100, 0, WithTTL(time.Hour)))
	defer expiring.Close()
	assertEqual(t, testing.AllocsPerRun(100, func() {
		_ = expiring.AddWithTTLUint64(presentKey, time.Minute)
		_, _ = expiring.AddIfAbsentWithTTLUint64(presentKey, time.Minute)
	}), 0)
}

func TestCloseDuringSingleCalls(t *testing.T) {
	runWithEachFilterKind(t, func(t *testing.T, openFilter func() *Filter) {
		for round := 0; round < 200; round++ {
			f := openFilter()
			h := f.current.Load()
			runInParallel(4, func(id int) {
				for i := 0; i < 100; i++ {
					if id == round%4 && i == round/2 {
						f.Close()
					}
					if countMatches(f, presentKey) != 3 || f.CountUint64(presentKey) == 0 {
						t.Error("presentKey was not found")
					}
					err := f.AddUint64(absentKey)
					if err == nil {
						_, err = f.Remove(encodeLittleEndian(absentKey))
					}
					if err != nil && err != ErrClosed && err != ErrBusy && err != ErrReadOnly {
						t.Error(err)
					}
				}
			})
			assertEqual(t, h.freed.Load(), true)
			assertEqual(t, countActiveCalls(h), 0)
			assertEqual(t, countMatches(f, absentKey), 3)
		}
	})
}

// A call that loses the race with a reload must use the new handle, not report a closed filter.
func TestReloadDuringSingleCalls(t *testing.T) {
	runInBothModes(t, func(t *testing.T, mode Option) {
		f := newFilter(t, 100, mode)
		data := must(f.MarshalBinary())
		var isDone atomic.Bool
		runInParallel(2, func(id int) {
			if id == 0 {
				defer isDone.Store(true)
				for i := 0; i < 2000; i++ {
					if err := f.UnmarshalBinary(data); err != nil {
						t.Error(err)
					}
				}
			}
			for id != 0 && !isDone.Load() {
				if err := f.AddUint64(presentKey); err != nil || countMatches(f, absentKey) != 0 {
					t.Errorf("absentKey was found, or the add failed: %v", err)
					return
				}
			}
		})
	})
}

func TestSingleCallsOnUnsynchronizedFilterExcludeEachOther(t *testing.T) {
	f := newFilter(t, 20000, Unsynchronized())
	writer := must(f.acquireWrite())
	assertEqual(t, countMatches(f, absentKey), 3)
	assertEqual(t, f.CountUint64(absentKey), clampToInt(math.MaxUint32))
	assertError(t, f.AddUint64(absentKey), ErrBusy)
	writer.release()

	runInParallel(4, func(id int) {
		for key := uint64(id); key < 20000; key += 4 {
			err := retryWhileBusy(func() error { return f.AddUint64(key) })
			if err != nil || countMatches(f, key) != 3 {
				t.Errorf("key %d was not found: %v", key, err)
			}
		}
	})
	assertEqual(t, f.Len(), 20000)
}

func TestReentrantWritesDuringWriteToReturnErrBusy(t *testing.T) {
	f := newFilter(t, 100)
	runDuringWriteTo(f, func() {
		assertError(t, f.AddUint64(presentKey), ErrBusy)
		assertError(t, getError(f.RemoveString("key")), ErrBusy)
	})
	assertEqual(t, countActiveCalls(f.current.Load()), 0)
}

// callAtDepth calls action below depth small stack frames.
//
//go:noinline
func callAtDepth(depth int, action func()) {
	if depth == 0 {
		action()
	} else {
		callAtDepth(depth-1, action)
	}
}

// Over the range of depths, the stack grows in each function between the caller and C.
// `make test-go` also runs this test with GODEBUG=efence=1, which unmaps the old stack.
func TestStackKeysSurviveStackGrowth(t *testing.T) {
	f := must(New(10000, 1e-6, WithTTL(time.Hour)))
	defer f.Close()
	assertError(t, f.AddUint64(presentKey), nil)
	for name, call := range map[string]func() bool{
		"Contains":   func() bool { return f.Contains(encodeLittleEndian(presentKey)) },
		"Count":      func() bool { return f.CountUint64(presentKey) == 1 },
		"Add":        func() bool { return f.Add(encodeLittleEndian(presentKey)) == nil },
		"AddWithTTL": func() bool { return f.AddWithTTLUint64(presentKey, time.Hour) == nil },
	} {
		for depth := 0; depth < 500; depth++ {
			result := make(chan bool)
			go callAtDepth(depth, func() { result <- call() })
			if !<-result || f.Len() != 1 {
				t.Fatalf("%s used the wrong key at depth %d", name, depth)
			}
		}
	}
}
