package cuckoo

// #include "shim.h"
import "C"

import (
	"errors"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	maxShardCount = 64
	// exclusiveBit is set in the reference count of an unsynchronized filter during a write.
	exclusiveBit = 1 << 30
)

// A handle owns one C filter. Once it is retired, the last active call frees it, so that
// neither Close nor a reload has to wait, and no call is left with a dangling pointer.
type handle struct {
	ptr *C.cuckoo_filter
	// The reference count is sharded, so that cores do not contend for one cache line.
	shards         []shard
	unsynchronized bool
	overrides      overrides
	retired, freed atomic.Bool
	// afterFree releases the buffer of a view.
	afterFree func()
	// generation counts the handles that the Filter had before this one.
	generation uint64

	// storeMutex is held by WriteTo and Save. Writers block on it, because each one that waited
	// inside the library would occupy an OS thread for the duration of the I/O.
	storeMutex sync.Mutex
	// storingThread is the thread of the goroutine that holds storeMutex, or 0.
	storingThread atomic.Uintptr
}

type shard struct {
	refCount atomic.Int32
	_        [60]byte
}

// closed is the handle of a Filter after Close. Unlike nil, it is never replaced.
var closed = new(handle)

// liveHandleCount lets the tests verify that C filters are freed.
var liveHandleCount atomic.Int64

// newHandle takes ownership of the filter in result. afterFree may be nil. Every field that the
// finalizer reads is written before SetFinalizer, which is the only synchronization with it.
func newHandle(result C.call_result, c config, afterFree func()) (*handle, error) {
	if err := convertResult(result); err != nil {
		return nil, err
	}
	shardCount := 1
	if !c.unsynchronized {
		shardCount = 4 << bits.Len(uint(runtime.GOMAXPROCS(0)-1))
	}
	if shardCount > maxShardCount {
		shardCount = maxShardCount
	}
	h := &handle{
		ptr:            result.filter,
		shards:         make([]shard, shardCount),
		unsynchronized: c.unsynchronized,
		overrides:      c.overrides,
		afterFree:      afterFree,
	}
	liveHandleCount.Add(1)
	runtime.SetFinalizer(h, (*handle).free)
	return h, nil
}

func (h *handle) getAddress() C.address { return C.address(uintptr(unsafe.Pointer(h.ptr))) }

// getStats needs h to be acquired or not yet shared. The C call cannot fail with these arguments.
func (h *handle) getStats() C.cuckoo_stats {
	stats := C.cuckoo_stats{struct_size: C.sizeof_cuckoo_stats}
	C.cuckoo_get_stats(h.ptr, &stats)
	return stats
}

func (h *handle) free() {
	if h.freed.Swap(true) {
		return
	}
	C.cuckoo_free(h.ptr)
	if h.afterFree != nil {
		h.afterFree()
	}
	liveHandleCount.Add(-1)
}

func (h *handle) retire() {
	h.retired.Store(true)
	h.freeIfUnused()
}

func (h *handle) freeIfUnused() {
	for i := range h.shards {
		if h.shards[i].refCount.Load() != 0 {
			return
		}
	}
	h.free()
}

// getRefCount selects a shard by the address of the goroutine's stack, which is the cheapest value
// that differs between goroutines.
func (h *handle) getRefCount() *atomic.Int32 {
	var onStack byte
	hash := uint32(uintptr(unsafe.Pointer(&onStack))>>11) * 0x9e3779b1
	return &h.shards[int(hash>>26)&(len(h.shards)-1)].refCount
}

// getHandle returns the current handle without acquiring it, or nil if there is none.
func (f *Filter) getHandle() *handle {
	if f != nil {
		if h := f.current.Load(); h != closed {
			return h
		}
	}
	return nil
}

// A handleRef keeps a handle's C filter alive until it is released.
type handleRef struct {
	*handle
	refCount      *atomic.Int32
	refCountDelta int32
}

// increment reports whether the C filter may be used. The caller must release ref either way.
func (ref handleRef) increment() bool {
	// Either this sees the handle retired, or the goroutine that retires it sees the count.
	return ref.refCount.Add(1) < exclusiveBit && !ref.retired.Load()
}

// decrement is the inlinable part of release. If it returns true, call freeIfUnused.
func (ref handleRef) decrement() (isRetired bool) {
	ref.refCount.Add(-ref.refCountDelta)
	return ref.retired.Load()
}

func (ref handleRef) release() {
	if ref.decrement() {
		ref.freeIfUnused()
	}
}

// acquireRead acquires the current handle for a call that never waits.
func (f *Filter) acquireRead() (handleRef, error) {
	for h := f.getHandle(); h != nil; h = f.getHandle() {
		ref := handleRef{h, h.getRefCount(), 1}
		if ref.increment() {
			return ref, nil
		}
		ref.release()
		if !h.retired.Load() {
			return handleRef{}, ErrBusy
		}
		if f.current.Load() == h {
			// f is a copy of a Filter that has since been closed or reloaded.
			break
		}
	}
	return handleRef{}, ErrClosed
}

// acquireSnapshot acquires the current handle for a call that blocks writers.
func (f *Filter) acquireSnapshot() (handleRef, error) {
	ref, err := f.acquireRead()
	if err != nil || ref.unsynchronized {
		return ref, err
	}
	if thread := ref.storingThread.Load(); thread != 0 {
		if thread == uintptr(C.shim_get_thread_id()) {
			ref.release()
			return handleRef{}, ErrBusy
		}
		ref.storeMutex.Lock()
		defer ref.storeMutex.Unlock()
	}
	return ref, nil
}

// acquireWrite acquires the current handle for a call that changes the filter.
func (f *Filter) acquireWrite() (handleRef, error) {
	ref, err := f.acquireSnapshot()
	if err != nil || !ref.unsynchronized {
		return ref, err
	}
	if !ref.refCount.CompareAndSwap(1, exclusiveBit) {
		ref.release()
		return handleRef{}, ErrBusy
	}
	ref.refCountDelta = exclusiveBit
	return ref, nil
}

// runStoreCall runs a call that blocks writers while it performs I/O.
func (f *Filter) runStoreCall(store func(*handle) error) error {
	ref, err := f.acquireSnapshot()
	if err != nil {
		return err
	}
	defer ref.release()
	if !ref.unsynchronized {
		ref.storeMutex.Lock()
		defer ref.storeMutex.Unlock()
		// Locking the thread lets acquireSnapshot detect a reentrant call by its thread id.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		ref.storingThread.Store(uintptr(C.shim_get_thread_id()))
		defer ref.storingThread.Store(0)
	}
	return store(ref.handle)
}

// A saveSequencer orders a Filter's saves, from snapshot through rename. The C library orders only
// those of one handle, but a save can still be running on a handle that a reload has replaced.
type saveSequencer struct {
	// mutex is locked after handle.storeMutex, so its owner never waits for the writer of a WriteTo.
	mutex sync.Mutex
	// lastGeneration is the generation of the handle that was saved last.
	lastGeneration uint64
}

// errStaleHandle means that a save must be retried on the Filter's current handle.
var errStaleHandle = errors.New("cuckoo: a newer handle has already been saved")

// saveHandle saves h to path, unless a newer handle has been saved since the caller acquired h.
func (s *saveSequencer) saveHandle(h *handle, path *C.char) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if h.generation < s.lastGeneration {
		return errStaleHandle
	}
	s.lastGeneration = h.generation
	return convertResult(C.shim_save(h.ptr, path))
}
