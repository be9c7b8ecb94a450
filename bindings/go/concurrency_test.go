package cuckoo

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func runInParallel(goroutineCount int, work func(id int)) {
	var group sync.WaitGroup
	for id := 0; id < goroutineCount; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			work(id)
		}(id)
	}
	group.Wait()
}

func TestClosedFiltersReportEveryKeyAsPresent(t *testing.T) {
	closedFilter := newFilter(t, 10)
	data := must(closedFilter.MarshalBinary())
	var copied Filter
	copied.current.Store(closedFilter.current.Load())
	assertError(t, closedFilter.Close(), nil)
	for _, f := range []*Filter{closedFilter, &copied, new(Filter), nil} {
		assertEqual(t, f.ContainsString("a") && f.ContainsUint64(1), true)
		assertContainsAll(t, f, generateKeys("k", 3))
		assertEqual(t, f.CountString("a"), math.MaxInt32)
		assertEqual(t, f.Len()+f.SerializedSize(), 0)
		assertEqual(t, f.Equal(f), false)
		assertError(t, f.Close(), nil)
		for _, err := range []error{
			f.AddString("a"), f.Clear(), f.Merge(f), f.MergeMany(), f.MergeUnion(f),
			f.ShrinkToFit(), f.SetUserData(1),
			f.Save(t.TempDir()), f.UnmarshalBinary(data), getError(f.RemoveString("a")),
			getError(f.AddMany(nil, nil)), getError(f.Clone()), getError(NewLike(f)), getError(f.Stats()),
			getError(f.MarshalText()), getError(f.WriteTo(io.Discard)),
			getError(f.ReadFrom(bytes.NewReader(data))),
		} {
			assertError(t, err, ErrClosed)
		}
	}
}

func TestCloseDuringCalls(t *testing.T) {
	keys := generateKeys("k", 2000)
	for round := 0; round < 100; round++ {
		f := newFilledFilter(t, keys)
		h := f.current.Load()
		runInParallel(4, func(id int) {
			for i := 0; i < 4; i++ {
				if id == 0 && i == round%4 {
					f.Close()
				}
				_ = f.AddUint64(uint64(4*id + i))
				if !f.ContainsString(keys[i]) || countTrue(f.ContainsManyStrings(keys, nil)) < len(keys) {
					t.Error("a key was lost")
				}
			}
		})
		assertEqual(t, h.freed.Load(), true)
	}
}

func TestReloadDuringLookups(t *testing.T) {
	keys := generateKeys("k", 3000)
	f := newFilledFilter(t, keys[:1500])
	versions := [][]byte{must(newFilledFilter(t, keys[1500:]).MarshalBinary()), must(f.MarshalBinary())}
	var done atomic.Bool
	runInParallel(3, func(id int) {
		if id == 0 {
			defer done.Store(true)
			for i := 0; i < 40; i++ {
				must(f.ReadFrom(bytes.NewReader(versions[i%2])))
			}
		}
		for !done.Load() && id != 0 {
			if found := countTrue(f.ContainsManyStrings(keys, nil)); found != 1500 {
				t.Errorf("a batch found %d keys, so it saw neither version", found)
			}
			runtime.Gosched()
		}
	})
}

func TestWritersGrowAFilterWhileItIsStored(t *testing.T) {
	f := must(New(100, 1e-6, WithMaxCapacity(20000), WithSeed(1)))
	runInParallel(4, func(id int) {
		for i, key := range generateKeys(fmt.Sprint(id, "-"), 3000) {
			if err := f.AddString(key); err != nil || !f.ContainsString(key) {
				t.Errorf("%s is missing: %v", key, err)
			}
			if i%500 == 0 {
				must(View(must(f.MarshalBinary()))).Close()
				must(f.WriteTo(io.Discard))
			}
		}
	})
	assertEqual(t, f.Len(), 12000)
}

func TestMarshalWhileCountersChange(t *testing.T) {
	f := newFilter(t, 1000)
	const addCount = 20000
	runInParallel(2, func(id int) {
		for index := 0; id == 0 && index < addCount; index++ {
			if err := f.AddUint64(uint64(index / 20)); err != nil {
				panic(err)
			}
		}
		var restored Filter
		defer restored.Close()
		for restored.Len() < addCount {
			// UnmarshalBinary rejects both truncated input and trailing bytes.
			if err := restored.UnmarshalBinary(must(f.MarshalBinary())); err != nil {
				t.Error(err)
				return
			}
		}
	})
}

func TestEachErrorHasItsOwnMessage(t *testing.T) {
	directory := t.TempDir()
	runInParallel(16, func(id int) {
		for _, path := range generateKeys(fmt.Sprint(directory, "/", id, "-"), 50) {
			if _, err := Load(path); !strings.Contains(err.Error(), path+":") {
				t.Errorf("Load(%q) returned %v", path, err)
			}
		}
	})
}

func TestUnsynchronizedFiltersRejectOverlappingCalls(t *testing.T) {
	f := newFilter(t, 100, Unsynchronized())
	must(f.ReadFrom(bytes.NewReader(must(f.MarshalBinary()))))
	must(f.WriteTo(writerFunc(func(data []byte) (int, error) {
		assertEqual(t, f.ContainsString("a"), false)
		assertError(t, f.AddString("a"), ErrBusy)
		return len(data), nil
	})))
	writeRef := must(f.acquireWrite())
	assertEqual(t, f.ContainsString("a"), true)
	assertError(t, f.Clear(), ErrBusy)
	writeRef.release()
	assertError(t, f.AddString("a"), nil)
}

func TestUnreachableFiltersAreFreed(t *testing.T) {
	data := must(newFilter(t, 10).MarshalBinary())
	for i := 0; i < 100; i++ {
		must(New(1000, 0))
		must(View(data))
	}
	// Earlier tests also leave unreachable filters. Only the first filter above is still open.
	for attempts := 0; liveHandleCount.Load() > 1; attempts++ {
		if attempts == 2000 {
			t.Fatalf("%d filters are still alive", liveHandleCount.Load())
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}
