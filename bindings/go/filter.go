package cuckoo

// #include "shim.h"
import "C"

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Filter stores each key as a short fingerprint. It must not be copied; use Clone.
//
// The zero Filter acts as a closed one until Remap, ReadFrom or an Unmarshal method loads it.
type Filter struct {
	current atomic.Pointer[handle]
	saves   saveSequencer
	// timeMutex serializes SetTime and the swap of a reload, so that the swap loses no update.
	timeMutex sync.Mutex
	// remapMutex serializes Remap from opening the file through the swap. It precedes timeMutex.
	remapMutex sync.Mutex
}

func wrapResult(result C.call_result, c config) (*Filter, error) {
	return wrapResultWithCleanup(result, c, nil)
}

// wrapResultWithCleanup is like wrapResult, and calls afterFree once the filter has been freed.
func wrapResultWithCleanup(result C.call_result, c config, afterFree func()) (*Filter, error) {
	h, err := newHandle(result, c, afterFree)
	if err != nil {
		return nil, err
	}
	f := new(Filter)
	f.current.Store(h)
	return f, nil
}

// NewUnlimited creates an empty filter that starts small and grows as needed, and reports at most
// 0.1% of absent keys as present. It is New(0, 0, Unlimited()), followed by the given options.
func NewUnlimited(options ...Option) (*Filter, error) {
	return New(0, 0, append([]Option{Unlimited()}, options...)...)
}

// New creates an empty filter for capacity distinct keys, which reports at most the given fraction
// of absent keys as present. A rate of 0 means 0.001. It takes less memory than an unlimited filter.
func New(capacity int, rate float64, options ...Option) (*Filter, error) {
	if capacity < 0 {
		return nil, newInvalidArgumentError("capacity %d is negative", capacity)
	}
	c, err := applyOptions(createCall|writableCall, options)
	if err != nil {
		return nil, err
	}
	c.options.capacity = C.uint64_t(capacity)
	return wrapResult(C.shim_new(c.buildOptions(rate)), c)
}

// FromKeys creates a filter with one copy of each distinct key, so that each can be removed safely.
// It is sized for them, unless WithCapacity or WithMaxCapacity requests more capacity. It
// temporarily copies all keys into C memory, and returns ErrOutOfMemory if that allocation fails.
func FromKeys(keys [][]byte, rate float64, options ...Option) (*Filter, error) {
	return fromKeys(keys, rate, options)
}

// FromStrings is FromKeys for strings.
func FromStrings(keys []string, rate float64, options ...Option) (*Filter, error) {
	return fromKeys(keys, rate, options)
}

// FromUint64s is FromKeys for integers. On a little-endian machine it does not copy them.
func FromUint64s(keys []uint64, rate float64, options ...Option) (*Filter, error) {
	if isLittleEndian {
		return FromPacked(describeIntegers(keys), rate, options...)
	}
	b := newBuffer(0, 8*len(keys))
	if b == nil {
		return nil, newAllocationError(len(keys))
	}
	defer b.free()
	return FromPacked(packIntegers(b, keys), rate, options...)
}

// FromPacked is FromKeys for keys in one buffer, which it does not copy.
func FromPacked(keys PackedKeys, rate float64, options ...Option) (*Filter, error) {
	c, err := applyOptions(buildCall|createCall|writableCall, options)
	if err != nil {
		return nil, err
	}
	shape, data, offsets := keys.getArguments()
	return wrapResult(C.shim_from_batch(c.buildOptions(rate), shape, data, offsets), c)
}

func fromKeys[K byteKey](keys []K, rate float64, options []Option) (*Filter, error) {
	size := 0
	for _, key := range keys {
		// Keys can share memory, so the sum of their lengths can overflow.
		if len(key) > math.MaxInt-size {
			return nil, newAllocationError(len(keys))
		}
		size += len(key)
	}
	b := newBuffer(len(keys), size)
	if b == nil {
		return nil, newAllocationError(len(keys))
	}
	defer b.free()
	return FromPacked(packKeys(b, keys), rate, options...)
}

// Clone creates a writable copy, also of a mapped filter. By default it keeps f's clock and time.
func (f *Filter) Clone(options ...Option) (*Filter, error) {
	c, err := applyOptions(writableCall, options)
	if err != nil {
		return nil, err
	}
	ref, err := f.acquireSnapshot()
	if err != nil {
		return nil, err
	}
	defer ref.release()
	c.inheritOverrides(ref.handle)
	return wrapResult(C.shim_clone(ref.ptr, c.getFlags()), c)
}

// NewLike creates an empty filter that can be merged with f. By default it keeps f's clock
// and time.
func NewLike(f *Filter, options ...Option) (*Filter, error) {
	c, err := applyOptions(writableCall, options)
	if err != nil {
		return nil, err
	}
	ref, err := f.acquireRead()
	if err != nil {
		return nil, err
	}
	defer ref.release()
	c.inheritOverrides(ref.handle)
	return wrapResult(C.shim_new_like(ref.ptr, c.getFlags()), c)
}

// Close frees the filter's memory, as soon as the calls in progress have finished. Later lookups
// return true, and other calls return ErrClosed. Close never waits or fails, and may be repeated.
//
// The garbage collector frees an unreachable filter, but does not know its size, and so may be late.
func (f *Filter) Close() error {
	if f == nil {
		return nil
	}
	if old := f.current.Swap(closed); old != nil && old != closed {
		old.retire()
	}
	return nil
}

// Len is the total number of copies of all keys, which can exceed the capacity. It is 0 if the
// filter is closed, and at most math.MaxInt. It includes expired keys until they are swept.
func (f *Filter) Len() int {
	ref, err := f.acquireRead()
	if err != nil {
		return 0
	}
	defer ref.release()
	return clampToInt(uint64(C.cuckoo_len(ref.ptr)))
}

func clampToInt(count uint64) int {
	if count > math.MaxInt {
		return math.MaxInt
	}
	return int(count)
}

// Clear removes every key. The table keeps its size, and the user data its value. A manual clock
// returns to its starting time, the key format is reset, and removals are permitted again.
func (f *Filter) Clear() error {
	ref, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertStatus(C.cuckoo_clear(ref.ptr))
}

// ShrinkToFit releases memory that growth allocated, down to the initial size at most, and
// compacts the overflow counters.
func (f *Filter) ShrinkToFit() error {
	ref, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertResult(C.shim_shrink_to_fit(ref.ptr))
}

// SetUserData sets a value that is saved with the filter, and shown by Stats. Keep your log
// position there, so that a replay after a crash removes nothing twice.
func (f *Filter) SetUserData(value uint64) error {
	ref, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertStatus(C.cuckoo_set_user_data(ref.ptr, C.uint64_t(value)))
}

// Merge adds every copy of every key in other, or none. Both need the same seed and settings, as
// NewLike gives, or else the error is ErrIncompatible.
func (f *Filter) Merge(other *Filter) error { return f.MergeMany(other) }

// MergeMany is Merge for any number of sources. It merges them in one pass, or changes nothing.
// A filter may appear more than once and may be f itself, and each appearance adds its counts.
func (f *Filter) MergeMany(sources ...*Filter) error { return f.mergeSources(sources, 0) }

// MergeUnion is like MergeMany, but gives each key the largest of its counts in f and the sources
// instead of their sum. Two colliding keys are then stored once, so later removals return
// ErrUnsafeRemoval.
func (f *Filter) MergeUnion(sources ...*Filter) error {
	return f.mergeSources(sources, C.CUCKOO_MERGE_UNION)
}

// mergeSources cannot deadlock with another merge: a handleRef is a reference count, not a lock, and
// the C library locks the filters in a global order.
func (f *Filter) mergeSources(sources []*Filter, flags C.uint64_t) error {
	target, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer target.release()
	// Each Filter is acquired once. A second reference could see the contents after a reload, and
	// would return ErrBusy for an unsynchronized target.
	acquired := map[*Filter]*C.cuckoo_filter{f: target.ptr}
	list := (**C.cuckoo_filter)(C.shim_allocate_zeroed(C.size_t(len(sources)), C.size_t(unsafe.Sizeof(target.ptr))))
	if list == nil {
		return ErrOutOfMemory
	}
	defer C.free(unsafe.Pointer(list))
	pointers := unsafe.Slice(list, len(sources))
	for index, source := range sources {
		if acquired[source] == nil {
			ref, err := source.acquireSnapshot()
			if err != nil {
				return err
			}
			defer ref.release()
			acquired[source] = ref.ptr
		}
		pointers[index] = acquired[source]
	}
	return convertResult(C.shim_merge_many(target.ptr, list, C.size_t(len(sources)), flags))
}

// Equal reports whether the two could be merged and hold the same copies of the same keys, in
// whatever order those were added. A closed filter equals nothing.
func (f *Filter) Equal(other *Filter) bool {
	a, err := f.acquireSnapshot()
	if err != nil {
		return false
	}
	defer a.release()
	b, err := other.acquireSnapshot()
	if err != nil {
		return false
	}
	defer b.release()
	return bool(C.cuckoo_equals(a.ptr, b.ptr))
}

// Version is the version of the C library in use, such as "1.1.0".
func Version() string {
	return C.GoString(C.cuckoo_version())
}
