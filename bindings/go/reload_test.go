package cuckoo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
)

// saveToNewFile saves f in a temporary directory, and returns the path.
func saveToNewFile(t *testing.T, f *Filter) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "filter.cuckoo")
	assertError(t, f.Save(path), nil)
	return path
}

// writeNewFile writes data in a temporary directory, and returns the path.
func writeNewFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "filter.cuckoo")
	assertError(t, os.WriteFile(path, data, 0o600), nil)
	return path
}

func mapFile(t *testing.T, path string, options ...Option) *Filter {
	f := must(Map(path, options...))
	t.Cleanup(func() { f.Close() })
	return f
}

func TestRemapMakesAnyOpenFilterReadOnly(t *testing.T) {
	old, source := newFilledFilter(t, []string{"old"}), newFilledFilter(t, generateKeys("k", 100))
	path := saveToNewFile(t, source)
	for _, f := range []*Filter{
		new(Filter), must(old.Clone()), must(old.Clone(Unsynchronized())),
		mapFile(t, saveToNewFile(t, old)), must(View(must(old.MarshalBinary()))),
	} {
		oldHandle := f.getHandle()
		assertError(t, f.Remap(path), nil)
		assertEqual(t, f.Equal(source), true)
		assertEqual(t, f.ContainsString("old"), false)
		assertError(t, f.AddString("new"), ErrReadOnly)
		assertEqual(t, must(f.Stats()).Unsynchronized, false)
		assertEqual(t, oldHandle == nil || oldHandle.freed.Load(), true)
		f.Close()
		assertError(t, f.Remap(path), ErrClosed)
	}
	assertError(t, (*Filter)(nil).Remap(path), ErrClosed)
}

func TestFailedRemapLeavesTheOldMapping(t *testing.T) {
	source := newFilledFilter(t, generateKeys("k", 100))
	path := saveToNewFile(t, source)
	data := must(newFilter(t, 1000).MarshalBinary())
	truncatedPath := writeNewFile(t, data[:len(data)-1])
	data[len(data)/2] ^= 1
	damagedPath := writeNewFile(t, data)

	// SkipVerify must not carry over to Remap.
	f := mapFile(t, path, SkipVerify())
	for _, testCase := range []struct{ actual, expected error }{
		{f.Remap(path + ".missing"), fs.ErrNotExist},
		{f.Remap(t.TempDir()), ErrIO},
		{f.Remap(writeNewFile(t, nil)), ErrCorrupt},
		{f.Remap(truncatedPath), ErrCorrupt},
		{f.Remap(damagedPath), ErrCorrupt},
		{f.Remap(path + "\x00"), ErrInvalidArgument},
		{f.Remap(path, Unsynchronized()), ErrInvalidArgument},
	} {
		assertError(t, testCase.actual, testCase.expected)
	}
	assertEqual(t, f.Equal(source), true)
	assertEqual(t, must(f.Stats()).ReadOnly, true)

	assertError(t, f.Remap(damagedPath, SkipVerify()), nil)
	assertEqual(t, f.Len(), 0)
}

func TestRemapKeepsOrSelectsTheClock(t *testing.T) {
	source := newExpiringFilter(t)
	assertError(t, source.AddString("key"), nil)
	path := saveToNewFile(t, source)

	var f Filter
	defer f.Close()
	assertError(t, f.Remap(path, ManualClock()), nil)
	assertManualTime(t, &f, startTime)
	assertEqual(t, f.ContainsString("key"), true)

	laterTime := startTime.Add(testTTL + testTick)
	assertError(t, f.SetTime(laterTime), nil)
	assertError(t, f.Remap(path), nil)
	assertManualTime(t, &f, laterTime)
	assertEqual(t, f.ContainsString("key"), false)

	assertError(t, f.Remap(path, SystemClock()), nil)
	assertError(t, f.SetTime(laterTime), ErrIncompatible)
}

func TestReadFromAndUnmarshalMakeAMappedFilterAWritableCopy(t *testing.T) {
	source := newFilledFilter(t, generateKeys("k", 100))
	path, data := saveToNewFile(t, source), must(source.MarshalBinary())
	for _, reload := range []func(*Filter) error{
		func(f *Filter) error { return getError(f.ReadFrom(bytes.NewReader(data))) },
		func(f *Filter) error { return f.UnmarshalBinary(data) },
		func(f *Filter) error { return f.UnmarshalText(must(source.MarshalText())) },
	} {
		f := mapFile(t, path)
		mappedHandle := f.getHandle()
		assertError(t, reload(f), nil)
		assertEqual(t, mappedHandle.freed.Load(), true)
		assertEqual(t, must(f.Stats()).ReadOnly, false)
		assertError(t, f.AddString("private"), nil)
		assertEqual(t, bytes.Equal(must(os.ReadFile(path)), data), true)
	}
}

func TestRemapDuringLookups(t *testing.T) {
	const keyCount, readerCount, remapCount = 1500, 3, 200
	// Both versions have the first key. A batch spans several cgo calls.
	keys := generateKeys("k", 2*keyCount-1)
	paths := []string{
		saveToNewFile(t, newFilledFilter(t, append(keys[:1:1], keys[keyCount:]...))),
		saveToNewFile(t, newFilledFilter(t, keys[:keyCount])),
	}
	f := mapFile(t, paths[1])
	var retiredHandles []*handle
	var lookupCount atomic.Int64
	var isDone atomic.Bool
	runInParallel(1+readerCount, func(id int) {
		for id != 0 && !isDone.Load() {
			if foundCount := countTrue(f.ContainsManyStrings(keys, nil)); foundCount != keyCount {
				t.Errorf("a batch found %d keys, expected %d", foundCount, keyCount)
			}
			if !f.ContainsString(keys[0]) || f.CountString(keys[0]) != 1 || f.ContainsUint64(1) {
				t.Error("a single lookup matched neither version")
			}
			lookupCount.Add(1)
			runtime.Gosched()
		}
		for index := 0; id == 0 && !isDone.Load(); index++ {
			retiredHandles = append(retiredHandles, f.getHandle())
			if err := f.Remap(paths[index%2]); err != nil {
				t.Error(err)
			}
			isDone.Store(index >= remapCount && lookupCount.Load() >= remapCount)
			runtime.Gosched()
		}
	})
	for _, h := range retiredHandles {
		assertEqual(t, h.freed.Load(), true)
	}
}

func TestConcurrentRemapsNeverRestoreAnOlderFile(t *testing.T) {
	const versionCount = 50
	source := newFilter(t, 10_000)
	path := saveToNewFile(t, source)
	f := mapFile(t, path)
	remapAtLeast := func(minVersion uint64) {
		if err := f.Remap(path); err != nil {
			t.Error(err)
		}
		if version := must(f.Stats()).UserData; version < minVersion {
			t.Errorf("version %d replaced version %d", version, minVersion)
		}
	}
	var isDone atomic.Bool
	runInParallel(4, func(id int) {
		if id != 0 {
			for !isDone.Load() {
				remapAtLeast(must(f.Stats()).UserData)
				runtime.Gosched()
			}
			return
		}
		defer isDone.Store(true)
		for version := uint64(1); version <= versionCount; version++ {
			if source.SetUserData(version) != nil || source.Save(path) != nil {
				t.Errorf("cannot save version %d", version)
			}
			remapAtLeast(version)
		}
	})
	assertEqual(t, must(f.Stats()).UserData, versionCount)
}
