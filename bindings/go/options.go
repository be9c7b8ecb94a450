package cuckoo

// #include "shim.h"
import "C"

import (
	"math"
	"time"
)

// An Option adjusts a call that creates a Filter. One that does not apply to the call causes
// ErrInvalidArgument. For every number except a TTL, 0 means the default.
type Option struct {
	name         string
	allowedCalls callKind
	apply        func(*config)
	err          error
}

type callKind int

const (
	buildCall callKind = 1 << iota
	createCall
	writableCall
	readOnlyCall
)

type config struct {
	options        C.cuckoo_options
	unsynchronized bool
	readOnly       bool
	overrides      overrides
}

// overrides holds the options that replace a saved setting. Copies and reloads inherit them.
type overrides struct {
	// clockFlag is CUCKOO_MANUAL_CLOCK, CUCKOO_SYSTEM_CLOCK, or 0 for the saved clock.
	clockFlag           C.uint64_t
	allowsUnsafeRemoval bool
}

// inheritOverrides takes each override of source, unless an option has set it.
func (c *config) inheritOverrides(source *handle) {
	if c.overrides.clockFlag == 0 {
		c.overrides.clockFlag = source.overrides.clockFlag
	}
	if source.overrides.allowsUnsafeRemoval {
		c.overrides.allowsUnsafeRemoval = true
	}
}

func (c *config) getFlags() C.uint64_t {
	flags := c.options.flags | c.overrides.clockFlag
	if !c.unsynchronized && !c.readOnly {
		flags |= C.CUCKOO_THREAD_SAFE
	}
	if c.overrides.allowsUnsafeRemoval {
		flags |= C.CUCKOO_ALLOW_UNSAFE_REMOVAL
	}
	return flags
}

func (c *config) buildOptions(rate float64) C.cuckoo_options {
	options := c.options
	options.struct_size = C.sizeof_cuckoo_options
	options.false_positive_rate = C.double(rate)
	// A new filter has the system clock by default, and does not accept its flag.
	options.flags = c.getFlags() &^ C.CUCKOO_SYSTEM_CLOCK
	return options
}

func applyOptions(call callKind, options []Option) (config, error) {
	c := config{readOnly: call == readOnlyCall}
	for _, option := range options {
		switch {
		case option.err != nil:
			return c, option.err
		case option.apply == nil:
			// The zero Option changes nothing.
		case option.allowedCalls&call == 0:
			return c, newInvalidArgumentError("%s does not apply to this call", option.name)
		default:
			option.apply(&c)
		}
	}
	return c, nil
}

func newIntegerOption(name string, allowedCalls callKind, value, limit int, apply func(*config)) Option {
	if value < 0 || value > limit {
		return Option{err: newInvalidArgumentError("%s(%d) is out of range", name, value)}
	}
	return Option{name: name, allowedCalls: allowedCalls, apply: apply}
}

// WithCapacity sizes a filter from FromKeys, FromStrings or FromUint64s for this many distinct
// keys. By default it is sized for those given.
func WithCapacity(keyCount int) Option {
	return newIntegerOption("WithCapacity", buildCall, keyCount, math.MaxInt, func(c *config) {
		c.options.capacity = C.uint64_t(keyCount)
	})
}

// WithThreadCount lets FromKeys, FromStrings, FromUint64s or FromPacked use up to this many
// operating-system threads. It does not change the result. The default is 1.
func WithThreadCount(threadCount int) Option {
	return newIntegerOption("WithThreadCount", buildCall, threadCount, math.MaxInt, func(c *config) {
		c.options.thread_count = C.uint64_t(threadCount)
	})
}

// WithMaxCapacity lets a new filter grow as needed up to this many distinct keys, and keep its
// false-positive rate. By default it never grows.
func WithMaxCapacity(keyCount int) Option {
	return newIntegerOption("WithMaxCapacity", createCall, keyCount, math.MaxInt, func(c *config) {
		c.options.max_capacity = C.uint64_t(keyCount)
	})
}

// Unlimited is WithMaxCapacity for as many keys as the hash can support at the filter's rate. The
// capacity may then be 0.
func Unlimited() Option {
	return Option{name: "Unlimited", allowedCalls: createCall, apply: func(c *config) {
		c.options.max_capacity = C.CUCKOO_UNLIMITED
	}}
}

// WithFingerprintBits sets a new filter's fingerprint width, from 4 to 32, or to 28 with a TTL.
// The rate must then be 0.
func WithFingerprintBits(bits int) Option {
	return newIntegerOption("WithFingerprintBits", createCall, bits, math.MaxInt32, func(c *config) {
		c.options.fingerprint_bits = C.uint32_t(bits)
	})
}

// WithBucketSize sets the slots in each of a new filter's buckets: 2, 4 or 8. The default is 4.
func WithBucketSize(slotCount int) Option {
	return newIntegerOption("WithBucketSize", createCall, slotCount, math.MaxInt32, func(c *config) {
		c.options.bucket_size = C.uint32_t(slotCount)
	})
}

// WithLoadFactor sets the fraction of a new filter's slots that are in use at capacity.
func WithLoadFactor(loadFactor float64) Option {
	return Option{name: "WithLoadFactor", allowedCalls: createCall, apply: func(c *config) {
		c.options.load_factor = C.double(loadFactor)
	}}
}

// WithSeed sets a new filter's hash seed. Filters that will be merged need the same one. The
// default is random.
func WithSeed(seed uint64) Option {
	return Option{name: "WithSeed", allowedCalls: createCall, apply: func(c *config) {
		c.options.seed = C.uint64_t(seed)
	}}
}

// WithTTL makes a new filter expire each key ttl after its last add. ttl must be positive, and is
// rounded up to whole milliseconds. The capacity is then the number of distinct keys that are added
// per ttl at a steady rate, and keys cannot be removed. By default keys never expire.
func WithTTL(ttl time.Duration) Option {
	milliseconds, err := convertTTL(ttl)
	return Option{name: "WithTTL", allowedCalls: createCall, err: err, apply: func(c *config) {
		c.options.ttl_ms = milliseconds
	}}
}

// WithStartTime sets the time at which the ManualClock of a new filter starts, and to which Clear
// resets it. It is rounded down to whole milliseconds. The default is the Unix epoch.
func WithStartTime(start time.Time) Option {
	milliseconds, err := convertTime(start)
	return Option{name: "WithStartTime", allowedCalls: createCall, err: err, apply: func(c *config) {
		c.options.time_ms = milliseconds
	}}
}

// ManualClock lets only SetTime and merges advance the time of an expiring filter. A new filter
// starts at the time from WithStartTime, and an opened one at its saved time. The clock is saved
// with the filter, so a call that opens or copies one needs this option only to override it.
func ManualClock() Option {
	return Option{name: "ManualClock", allowedCalls: writableCall | readOnlyCall, apply: func(c *config) {
		c.overrides.clockFlag = C.CUCKOO_MANUAL_CLOCK
	}}
}

// SystemClock makes an expiring filter use the system's time, which is the default for a new one.
// In a call that opens or copies a filter, it overrides a saved manual clock.
func SystemClock() Option {
	return Option{name: "SystemClock", allowedCalls: writableCall | readOnlyCall, apply: func(c *config) {
		c.overrides.clockFlag = C.CUCKOO_SYSTEM_CLOCK
	}}
}

// AllowUnsafeRemoval permits removals after an add-if-absent or MergeUnion, although they can lose
// other keys. It applies to a new, copied or opened filter, and is saved with it.
func AllowUnsafeRemoval() Option {
	return Option{name: "AllowUnsafeRemoval", allowedCalls: writableCall | readOnlyCall, apply: func(c *config) {
		c.overrides.allowsUnsafeRemoval = true
	}}
}

// KeyedHash makes a new filter hash with SipHash-1-3 under a secret key, for keys that attackers
// choose. The hash key is random unless WithHashKey sets it, and is saved. The seed is then unused.
func KeyedHash() Option {
	return Option{name: "KeyedHash", allowedCalls: createCall, apply: func(c *config) {
		c.options.flags |= C.CUCKOO_KEYED_HASH
	}}
}

// WithHashKey is KeyedHash with the given key, which must not be all zeros. Filters that will be
// merged need the same one.
func WithHashKey(hashKey [16]byte) Option {
	if hashKey == [16]byte{} {
		return Option{err: newInvalidArgumentError("the key of WithHashKey is all zeros: use 16 random bytes")}
	}
	return Option{name: "WithHashKey", allowedCalls: createCall, apply: func(c *config) {
		c.options.flags |= C.CUCKOO_KEYED_HASH
		for i, value := range hashKey {
			c.options.hash_key[i] = C.uint8_t(value)
		}
	}}
}

// SemiSorted makes a new filter store one bit less per slot, at some cost in speed.
func SemiSorted() Option {
	return Option{name: "SemiSorted", allowedCalls: createCall, apply: func(c *config) {
		c.options.flags |= C.CUCKOO_SEMI_SORTED
	}}
}

// Unsynchronized makes a new, cloned or loaded filter faster, but a call that changes it then needs
// exclusive access. If calls overlap, the later one returns ErrBusy, or true if it is a lookup.
func Unsynchronized() Option {
	return Option{name: "Unsynchronized", allowedCalls: writableCall, apply: func(c *config) {
		c.unsynchronized = true
	}}
}

// SkipVerify makes Map, Remap and View check the header only. A corrupt table then causes wrong
// results, but no crash.
func SkipVerify() Option {
	return Option{name: "SkipVerify", allowedCalls: readOnlyCall, apply: func(c *config) {
		c.options.flags |= C.CUCKOO_SKIP_VERIFY
	}}
}
