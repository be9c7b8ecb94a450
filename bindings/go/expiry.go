package cuckoo

// #include "shim.h"
import "C"

import (
	"fmt"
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
	_, err := f.addWithTTL(C.OP_ADD, key, ttl)
	return err
}

// AddWithTTLUint64 is AddWithTTL for an integer.
func (f *Filter) AddWithTTLUint64(key uint64, ttl time.Duration) error {
	return f.AddWithTTL(encodeLittleEndian(key), ttl)
}

// AddIfAbsentWithTTL is like AddIfAbsent, but a stored key expires after ttl, as for AddWithTTL.
// It never extends the TTL of a key that is present.
func (f *Filter) AddIfAbsentWithTTL(key []byte, ttl time.Duration) (bool, error) {
	return f.AddIfAbsentWithTTLString(asString(&key), ttl)
}

// AddIfAbsentWithTTLString is AddIfAbsentWithTTL for a string.
func (f *Filter) AddIfAbsentWithTTLString(key string, ttl time.Duration) (bool, error) {
	return f.addWithTTL(C.OP_ADD_IF_ABSENT, key, ttl)
}

// AddIfAbsentWithTTLUint64 is AddIfAbsentWithTTL for an integer.
func (f *Filter) AddIfAbsentWithTTLUint64(key uint64, ttl time.Duration) (bool, error) {
	return f.AddIfAbsentWithTTL(encodeLittleEndian(key), ttl)
}

func (f *Filter) addWithTTL(op C.operation, key string, ttl time.Duration) (bool, error) {
	milliseconds, err := convertTTL(ttl)
	if err != nil {
		return false, err
	}
	ref, err := f.acquireWrite()
	if err != nil {
		return false, err
	}
	defer ref.release()
	result := C.shim_add_with_ttl(ref.getAddress(), op, getKeyPointer(key), C.size_t(len(key)), milliseconds)
	if result.status == C.CUCKOO_OK || result.status == C.CUCKOO_ALREADY_PRESENT {
		return result.status == C.CUCKOO_OK, nil
	}
	return false, convertResult(result)
}

// SetTime advances a manual clock to now, rounded down to whole milliseconds. An earlier time than
// the current one has no effect. It also works on a mapped or viewed filter. The error is
// ErrInvalidArgument for a time before 1970, and ErrIncompatible unless the filter has both a TTL
// and ManualClock.
func (f *Filter) SetTime(now time.Time) error {
	if now.Before(time.UnixMilli(0)) || now.After(time.UnixMilli(math.MaxInt64)) {
		return newInvalidArgumentError("time %v is not between 1970 and 2^63 - 1 ms later", now)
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
	return convertResult(C.shim_set_time(ref.ptr, C.uint64_t(now.UnixMilli())))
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

// copyTimeTo advances replacement to f's time, if replacement has a manual clock and a TTL. A zero
// Filter has no time to copy.
func (f *Filter) copyTimeTo(replacement *handle) error {
	if f.current.Load() == nil || !replacement.manualClock || replacement.getStats().ttl_ms == 0 {
		return nil
	}
	ref, err := f.acquireRead()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertResult(C.shim_set_time(replacement.ptr, ref.getStats().time_ms))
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

// newRemovalError describes CUCKOO_INCOMPATIBLE from a remove function, whose fast path does not
// collect the library's message.
func (h *handle) newRemovalError() error {
	const format = "keys cannot be removed from a filter with TTL %v: they can only expire"
	message := fmt.Sprintf(format, clampToDuration(h.getStats().ttl_ms))
	return &callError{status: C.CUCKOO_INCOMPATIBLE, message: message}
}
