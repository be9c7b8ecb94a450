package cuckoo

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"
)

const testTTL, testTick = 15 * time.Second, time.Second

var startTime = time.UnixMilli(7_000_500)

func newExpiringFilter(t *testing.T, options ...Option) *Filter {
	f := must(New(1000, 1e-7, append(options, WithSeed(1), WithTTL(testTTL), ManualClock())...))
	t.Cleanup(func() { f.Close() })
	assertError(t, f.SetTime(startTime), nil)
	return f
}

func assertManualTime(t *testing.T, f *Filter, expected time.Time) {
	t.Helper()
	if stats := must(f.Stats()); !stats.ManualClock || !stats.Time.Equal(expected) {
		t.Fatalf("got ManualClock %v and Time %v, expected true and %v", stats.ManualClock, stats.Time, expected)
	}
}

func assertErrorMessage(t *testing.T, err, expected error, substring string) {
	t.Helper()
	assertError(t, err, expected)
	if !strings.Contains(err.Error(), substring) {
		t.Fatalf("error %q does not contain %q", err, substring)
	}
}

func TestKeysExpireAfterTheirTTL(t *testing.T) {
	f := newExpiringFilter(t)
	assertError(t, f.AddString("long"), nil)
	assertError(t, f.AddWithTTL(nil, testTick), nil)
	assertError(t, f.AddWithTTLUint64(1, testTick), nil)
	assertEqual(t, must(f.AddIfAbsentWithTTLUint64(2, testTick)), true)
	assertEqual(t, must(f.AddIfAbsentWithTTLUint64(2, testTTL)), false)
	shortKeys := [][]byte{nil, encodeLittleEndian(1), encodeLittleEndian(2)}

	assertError(t, f.SetTime(startTime.Add(testTick)), nil)
	assertEqual(t, countTrue(f.ContainsMany(shortKeys, nil)), 3)
	assertError(t, f.SetTime(startTime.Add(2*testTick+time.Microsecond)), nil)
	assertError(t, f.SetTime(startTime), nil)
	assertManualTime(t, f, startTime.Add(2*testTick))
	assertEqual(t, countTrue(f.ContainsMany(shortKeys, nil)), 0)
	assertEqual(t, f.ContainsString("long"), true)
	assertEqual(t, testing.AllocsPerRun(10, func() { f.ContainsString("long") }), 0)

	assertEqual(t, f.Len(), 4)
	assertError(t, f.SweepExpired(), nil)
	assertEqual(t, f.Len(), 1)
	assertError(t, f.Clear(), nil)
	assertManualTime(t, f, time.UnixMilli(0))
}

func TestTTLIsRoundedUp(t *testing.T) {
	for ttl, expected := range map[time.Duration]time.Duration{
		1:                    time.Millisecond,
		time.Millisecond:     time.Millisecond,
		time.Millisecond + 1: 2 * time.Millisecond,
		math.MaxInt64:        math.MaxInt64,
	} {
		assertEqual(t, must(must(New(1, 0, WithTTL(ttl))).Stats()).TTL, expected)
	}
}

func TestInvalidTTLsAndTimesAreNamed(t *testing.T) {
	f := newExpiringFilter(t)
	for _, ttl := range []time.Duration{0, -1, -time.Hour} {
		assertErrorMessage(t, getError(New(1, 0, WithTTL(ttl))), ErrInvalidArgument, ttl.String())
		assertErrorMessage(t, f.AddWithTTLString("key", ttl), ErrInvalidArgument, ttl.String())
	}
	assertErrorMessage(t, f.AddWithTTLString("key", testTTL+1), ErrInvalidArgument, "15001")
	for _, now := range []time.Time{{}, time.Unix(0, -1), time.Unix(1<<60, 0)} {
		assertErrorMessage(t, f.SetTime(now), ErrInvalidArgument, now.String())
	}
	assertError(t, getError(f.Clone(WithTTL(testTTL))), ErrInvalidArgument)
	assertEqual(t, f.Len(), 0)
	assertManualTime(t, f, startTime)
}

func TestCallsThatDoNotApplyToTheTTL(t *testing.T) {
	expiring, plain := newExpiringFilter(t), newFilter(t, 1)
	assertError(t, expiring.AddString("key"), nil)
	assertErrorMessage(t, getError(expiring.RemoveString("key")), ErrIncompatible, "TTL 15s")
	assertErrorMessage(t, getError(expiring.RemoveManyStrings([]string{"key"}, nil)), ErrIncompatible, "TTL 15s")
	assertEqual(t, expiring.ContainsString("key"), true)

	assertError(t, plain.AddWithTTLString("key", 1), ErrIncompatible)
	assertError(t, plain.SetTime(startTime), ErrIncompatible)
	assertError(t, plain.SweepExpired(), ErrIncompatible)
	stats := must(plain.Stats())
	assertEqual(t, stats.TTL == 0 && stats.Time.IsZero(), true)
	assertError(t, (*Filter)(nil).SetTime(startTime), ErrClosed)
}

func TestCopiesKeepTheClock(t *testing.T) {
	f := newExpiringFilter(t)
	assertError(t, f.AddString("key"), nil)
	assertManualTime(t, must(f.Clone(Unsynchronized())), startTime)
	merged := must(NewLike(f))
	assertManualTime(t, merged, startTime)
	assertError(t, merged.Merge(f), nil)
	assertManualTime(t, merged, startTime)
	assertEqual(t, merged.ContainsString("key"), true)

	withSystemClock := must(f.Clone(SystemClock()))
	assertEqual(t, withSystemClock.ContainsString("key"), false)
	assertError(t, must(withSystemClock.Clone()).SetTime(startTime), ErrIncompatible)
	assertEqual(t, must(must(NewLike(withSystemClock, ManualClock())).Stats()).ManualClock, true)
}

func TestReloadKeepsTheClockAndTheLaterTime(t *testing.T) {
	source := newExpiringFilter(t)
	assertError(t, source.AddString("key"), nil)
	data, encoded := must(source.MarshalBinary()), must(source.MarshalText())
	for _, reload := range []func(*Filter) error{
		func(f *Filter) error { return f.UnmarshalBinary(data) },
		func(f *Filter) error { return f.UnmarshalText(encoded) },
		func(f *Filter) error { return getError(f.ReadFrom(bytes.NewReader(data))) },
	} {
		for _, f := range []*Filter{
			newFilter(t, 1, ManualClock()), newExpiringFilter(t, Unsynchronized()), must(View(data, ManualClock())),
		} {
			assertError(t, reload(f), nil)
			assertManualTime(t, f, startTime)
			assertEqual(t, f.ContainsString("key"), true)

			laterTime := startTime.Add(testTTL + testTick)
			assertError(t, f.SetTime(laterTime), nil)
			assertError(t, reload(f), nil)
			assertManualTime(t, f, laterTime)
			assertEqual(t, f.ContainsString("key"), false)

			assertError(t, f.UnmarshalBinary(must(newFilter(t, 1).MarshalBinary())), nil)
			assertError(t, reload(f), nil)
			assertManualTime(t, f, startTime)
		}
		for _, f := range []*Filter{new(Filter), newFilter(t, 1), must(New(1, 0, WithTTL(testTTL)))} {
			assertError(t, reload(f), nil)
			assertManualTime(t, f, startTime)
			assertEqual(t, f.ContainsString("key"), true)
		}
		overridden := newFilter(t, 1, SystemClock())
		assertError(t, reload(overridden), nil)
		assertEqual(t, must(overridden.Stats()).ManualClock, false)
	}
}

func TestSetTimeIsNotLostInAConcurrentReload(t *testing.T) {
	f := newExpiringFilter(t)
	data, result := must(f.MarshalBinary()), make(chan error, 1)
	go func() {
		var err error
		for count := 0; count < 2000 && err == nil; count++ {
			err = f.UnmarshalBinary(data)
		}
		result <- err
	}()
	for now := startTime; len(result) == 0; now = now.Add(time.Millisecond) {
		assertError(t, f.SetTime(now), nil)
		assertManualTime(t, f, now)
	}
	assertError(t, <-result, nil)
}

func TestOpeningKeepsOrOverridesTheSavedClock(t *testing.T) {
	source := newExpiringFilter(t)
	assertError(t, source.AddString("key"), nil)
	path := saveToNewFile(t, source)
	for _, open := range []func(string, ...Option) (*Filter, error){
		Load, Map,
		func(_ string, options ...Option) (*Filter, error) {
			return View(must(source.MarshalBinary()), options...)
		},
		func(path string, options ...Option) (*Filter, error) {
			f := new(Filter)
			return f, f.Remap(path, options...)
		},
	} {
		f := must(must(open(path)).Clone())
		assertManualTime(t, f, startTime)
		assertEqual(t, f.ContainsString("key"), true)
		assertError(t, must(open(path, SystemClock())).SetTime(startTime), ErrIncompatible)
	}
}

func TestStartTime(t *testing.T) {
	now, keys := time.UnixMilli(1_800_000_000_000), []string{"key"}
	unset := must(FromStrings(keys, 0, WithTTL(time.Hour), ManualClock()))
	data := must(unset.MarshalBinary())
	assertErrorMessage(t, unset.SetTime(now), ErrIncompatible, "manual clock was unset")
	assertError(t, unset.Clear(), nil)
	assertError(t, unset.AddString("key"), nil)
	assertError(t, unset.SetTime(now), ErrIncompatible)
	assertContainsAll(t, unset, keys)

	f := must(FromStrings(keys, 0, WithTTL(time.Hour), ManualClock(), WithStartTime(now)))
	assertError(t, f.SetTime(now.Add(time.Minute)), nil)
	assertErrorMessage(t, f.UnmarshalBinary(data), ErrIncompatible, "manual clock was unset")
	assertContainsAll(t, f, keys)
	assertError(t, f.Clear(), nil)
	assertManualTime(t, f, now)

	assertErrorMessage(t, getError(New(1, 0, WithTTL(time.Hour), WithStartTime(now))), ErrInvalidArgument, "manual clock")
	assertErrorMessage(t, getError(New(1, 0, WithStartTime(time.Time{}))), ErrInvalidArgument, "1970")
}
