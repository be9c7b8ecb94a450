package cuckoo

// #include "shim.h"
import "C"

import (
	"math"
	"time"
)

// AddWithTTL is like Add, but the key expires after ttl, which is rounded up to whole milliseconds.
// It never shortens the TTL of a key that is present. The error is ErrInvalidArgument if ttl is
// not positive or exceeds the filter's TTL, and ErrIncompatible if the filter has none.
func (f *Filter) AddWithTTL(key []byte, ttl time.Duration) error {
	return f.AddWithTTLString(asString(&key), ttl)
}

// AddWithTTLString is AddWithTTL for a string.
func (f *Filter) AddWithTTLString(key string, ttl time.Duration) error {
	_, err := f.addWithTTL(C.OP_ADD, key, 0, ttl)
	return err
}

// AddWithTTLUint64 is AddWithTTL for an integer.
func (f *Filter) AddWithTTLUint64(key uint64, ttl time.Duration) error {
	_, err := f.addWithTTL(C.OP_ADD_INTEGER, "", key, ttl)
	return err
}

// AddIfAbsentWithTTL is like AddIfAbsent, but a stored key expires after ttl, as for AddWithTTL.
// It never extends the TTL of a key that is present.
func (f *Filter) AddIfAbsentWithTTL(key []byte, ttl time.Duration) (bool, error) {
	return f.AddIfAbsentWithTTLString(asString(&key), ttl)
}

// AddIfAbsentWithTTLString is AddIfAbsentWithTTL for a string.
func (f *Filter) AddIfAbsentWithTTLString(key string, ttl time.Duration) (bool, error) {
	return f.addWithTTL(C.OP_ADD_IF_ABSENT, key, 0, ttl)
}

// AddIfAbsentWithTTLUint64 is AddIfAbsentWithTTL for an integer.
func (f *Filter) AddIfAbsentWithTTLUint64(key uint64, ttl time.Duration) (bool, error) {
	return f.addWithTTL(C.OP_ADD_IF_ABSENT_INTEGER, "", key, ttl)
}

// addWithTTL applies op to integer if op ends in INTEGER, and otherwise to key.
func (f *Filter) addWithTTL(op C.operation, key string, integer uint64, ttl time.Duration) (bool, error) {
	milliseconds, err := convertTTL(ttl)
	if err != nil {
		return false, err
	}
	ref, err := f.acquireWrite()
	if err != nil {
		return false, err
	}
	defer ref.release()
	result := C.shim_add_with_ttl(
		ref.getAddress(), op, getKeyPointer(key), C.size_t(len(key)), C.uint64_t(integer), milliseconds)
	if result.status == C.CUCKOO_OK || result.status == C.CUCKOO_ALREADY_PRESENT {
		return result.status == C.CUCKOO_OK, nil
	}
	return false, convertResult(result)
}

// SetTime advances a manual clock to now, rounded down to whole milliseconds. An earlier time than
// the current one has no effect. It also works on a mapped or viewed filter. The error is
// ErrInvalidArgument for a time before 1970, and ErrIncompatible unless the filter has both a TTL
// and a manual clock. It is also ErrIncompatible if keys were added at the Unix epoch and now is over
// ten years later, because they would all expire: see WithStartTime.
func (f *Filter) SetTime(now time.Time) error {
	milliseconds, err := convertTime(now)
	if err != nil {
		return err
	}
	if f == nil {
		return ErrClosed
	}
	f.timeMutex.Lock()
	defer f.timeMutex.Unlock()
	// The library updates the time atomically, so this call needs no exclusive access.
	ref, err := f.acquireRead()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertResult(C.shim_set_time(ref.ptr, milliseconds))
}

// SweepExpired frees the slots of the expired keys now, so that a later add does not have to.
// Lookups never depend on it. The error is ErrIncompatible if the filter has no TTL.
func (f *Filter) SweepExpired() error {
	ref, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertResult(C.shim_sweep_expired(ref.ptr))
}

// copyTimeTo advances the manual clock of replacement to f's time. The time of a system clock is
// copied only if ManualClock was given, because a saved manual clock can be far behind it.
func (f *Filter) copyTimeTo(replacement *handle) error {
	if f.current.Load() == nil {
		return nil
	}
	if stats := replacement.getStats(); stats.flags&C.CUCKOO_MANUAL_CLOCK == 0 || stats.ttl_ms == 0 {
		return nil
	}
	ref, err := f.acquireRead()
	if err != nil {
		return err
	}
	defer ref.release()
	stats := ref.getStats()
	if (stats.flags|replacement.overrides.clockFlag)&C.CUCKOO_MANUAL_CLOCK == 0 {
		return nil
	}
	return convertResult(C.shim_set_time(replacement.ptr, stats.time_ms))
}

// convertTime rounds value down to whole milliseconds since the Unix epoch.
func convertTime(value time.Time) (C.uint64_t, error) {
	if value.Before(time.UnixMilli(0)) || value.After(time.UnixMilli(math.MaxInt64)) {
		return 0, newInvalidArgumentError("time %v is not between 1970 and 2^63 - 1 ms later", value)
	}
	return C.uint64_t(value.UnixMilli()), nil
}

// convertTTL rounds ttl up to whole milliseconds, because the library reads 0 as "never expire".
func convertTTL(ttl time.Duration) (C.uint64_t, error) {
	if ttl <= 0 {
		return 0, newInvalidArgumentError("ttl %v is not positive", ttl)
	}
	return C.uint64_t((ttl-1)/time.Millisecond + 1), nil
}

func clampToDuration(milliseconds C.uint64_t) time.Duration {
	if milliseconds > C.uint64_t(math.MaxInt64/time.Millisecond) {
		return math.MaxInt64
	}
	return time.Duration(milliseconds) * time.Millisecond
}
