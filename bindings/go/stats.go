package cuckoo

// #include "shim.h"
import "C"

import (
	"fmt"
	"time"
)

// Stats holds a filter's settings and current state.
type Stats struct {
	Len                      uint64  // total copies of all keys; can exceed Capacity
	Capacity                 uint64  // as requested
	MaxCapacity              uint64  // as requested, or as resolved for Unlimited, or else Capacity
	Slots                    uint64  // in the table at its current size
	MemoryBytes              uint64  // outside the Go heap, including overflow counters and a mapped file
	Seed                     uint64  // of the hash, or 0 with KeyedHash
	UserData                 uint64  // see SetUserData
	CurrentLoadFactor        float64 // UsedSlots / Slots
	CurrentFalsePositiveRate float64 // expected fraction of absent keys that are reported as present
	FingerprintBits          int
	BucketSize               int
	SemiSorted               bool
	ReadOnly                 bool // mapped or viewed
	Unsynchronized           bool
	UsedSlots                uint64        // occupied slots; less than Len if copies are in overflow counters
	TTL                      time.Duration // 0 if keys never expire; saturates at the maximum Duration
	Time                     time.Time     // the current time of an expiring filter, or else the zero Time
	ManualClock              bool
	MaxFalsePositiveRate     float64   // CurrentFalsePositiveRate at MaxCapacity
	KeyFormat                KeyFormat // of the first add, or from SetKeyFormat
	KeyedHash                bool
	RemovalUnsafe            bool // an add-if-absent or MergeUnion has been used since the last Clear
	AllowsUnsafeRemoval      bool
}

// Stats describes the filter.
func (f *Filter) Stats() (Stats, error) {
	ref, err := f.acquireRead()
	if err != nil {
		return Stats{}, err
	}
	defer ref.release()
	s := C.cuckoo_stats{struct_size: C.sizeof_cuckoo_stats}
	if err := convertStatus(C.cuckoo_get_stats(ref.ptr, &s)); err != nil {
		return Stats{}, err
	}
	var now time.Time
	if s.ttl_ms != 0 {
		now = time.UnixMilli(int64(s.time_ms))
	}
	return Stats{
		Len:                      uint64(s.len),
		Capacity:                 uint64(s.capacity),
		MaxCapacity:              uint64(s.max_capacity),
		Slots:                    uint64(s.slots),
		MemoryBytes:              uint64(s.memory_bytes),
		Seed:                     uint64(s.seed),
		UserData:                 uint64(s.user_data),
		CurrentLoadFactor:        float64(s.current_load_factor),
		CurrentFalsePositiveRate: float64(s.current_false_positive_rate),
		FingerprintBits:          int(s.fingerprint_bits),
		BucketSize:               int(s.bucket_size),
		SemiSorted:               s.flags&C.CUCKOO_SEMI_SORTED != 0,
		ReadOnly:                 s.flags&C.CUCKOO_IS_READ_ONLY != 0,
		Unsynchronized:           ref.unsynchronized,
		UsedSlots:                uint64(s.used_slots),
		TTL:                      clampToDuration(s.ttl_ms),
		Time:                     now,
		ManualClock:              s.flags&C.CUCKOO_MANUAL_CLOCK != 0,
		MaxFalsePositiveRate:     float64(s.max_false_positive_rate),
		KeyFormat:                KeyFormat(s.key_format),
		KeyedHash:                s.flags&C.CUCKOO_KEYED_HASH != 0,
		RemovalUnsafe:            s.flags&C.CUCKOO_IS_REMOVAL_UNSAFE != 0,
		AllowsUnsafeRemoval:      s.flags&C.CUCKOO_ALLOW_UNSAFE_REMOVAL != 0,
	}, nil
}

// String returns a one-line summary. It omits the seed, which should not appear in logs.
func (f *Filter) String() string {
	s, err := f.Stats()
	if err != nil {
		return fmt.Sprintf("cuckoo.Filter(%v)", err)
	}
	return fmt.Sprintf("cuckoo.Filter(%d of %d keys, %d bytes)", s.Len, s.MaxCapacity, s.MemoryBytes)
}
