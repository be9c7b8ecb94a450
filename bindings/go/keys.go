package cuckoo

// #include "shim.h"
import "C"

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Add stores one copy of the key. Repeats do not count against the capacity. After an error, such
// as ErrFull, no copy was stored, and every other key is still present.
func (f *Filter) Add(key []byte) error { return f.AddString(asString(&key)) }

// AddString is Add for a string.
func (f *Filter) AddString(key string) error {
	_, err := f.writeKey(C.OP_ADD, key, 0)
	return err
}

// AddUint64 is Add for an integer.
func (f *Filter) AddUint64(key uint64) error {
	_, err := f.writeKey(C.OP_ADD_INTEGER, "", key)
	return err
}

// AddIfAbsent stores the key unless Contains is true for it, and reports whether it did. Of many
// goroutines with one key, only one gets true. Later removals return ErrUnsafeRemoval.
func (f *Filter) AddIfAbsent(key []byte) (bool, error) { return f.AddIfAbsentString(asString(&key)) }

// AddIfAbsentString is AddIfAbsent for a string.
func (f *Filter) AddIfAbsentString(key string) (bool, error) {
	return f.writeKey(C.OP_ADD_IF_ABSENT, key, 0)
}

// AddIfAbsentUint64 is AddIfAbsent for an integer.
func (f *Filter) AddIfAbsentUint64(key uint64) (bool, error) {
	return f.writeKey(C.OP_ADD_IF_ABSENT_INTEGER, "", key)
}

// Remove deletes one copy of the key, and reports whether there was one. Remove only keys that you
// added: removing a false positive deletes the key that it collides with. The error is
// ErrUnsafeRemoval after an add-if-absent or MergeUnion, and ErrIncompatible if the filter has a TTL.
func (f *Filter) Remove(key []byte) (bool, error) { return f.RemoveString(asString(&key)) }

// RemoveString is Remove for a string.
func (f *Filter) RemoveString(key string) (bool, error) { return f.writeKey(C.OP_REMOVE, key, 0) }

// RemoveUint64 is Remove for an integer.
func (f *Filter) RemoveUint64(key uint64) (bool, error) {
	return f.writeKey(C.OP_REMOVE_INTEGER, "", key)
}

// Contains is false if the key is definitely absent, and true if it may be present. A closed
// filter returns true.
func (f *Filter) Contains(key []byte) bool {
	// With asString, this method would exceed the inlining budget.
	return f.contains(*(*string)(unsafe.Pointer(&key)), 0, false)
}

// ContainsString is Contains for a string.
func (f *Filter) ContainsString(key string) bool { return f.contains(key, 0, false) }

// ContainsUint64 is Contains for an integer.
func (f *Filter) ContainsUint64(key uint64) bool { return f.contains("", key, true) }

// Count is the number of copies of the key. It can be too high, but is never too low unless it
// exceeds a 32-bit int. A closed filter returns math.MaxInt32. Unlike Contains, Count may briefly take
// a lock.
func (f *Filter) Count(key []byte) int { return f.CountString(asString(&key)) }

// CountString is Count for a string.
func (f *Filter) CountString(key string) int {
	ref, err := f.acquireRead()
	if err == ErrClosed {
		return math.MaxInt32
	} else if err != nil {
		return clampToInt(math.MaxUint32)
	}
	count := C.shim_apply_to_key(ref.getAddress(), C.OP_COUNT, getKeyPointer(key), C.size_t(len(key)), 0)
	ref.release()
	return clampToInt(uint64(count))
}

// CountUint64 is Count for an integer.
func (f *Filter) CountUint64(key uint64) int { return f.Count(encodeLittleEndian(key)) }

// encodeLittleEndian can be inlined, so its result is allocated on the caller's stack.
func encodeLittleEndian(key uint64) []byte {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], key)
	return bytes[:]
}

// getKeyPointer returns the address of the key's bytes, and hides it from escape analysis, so that
// a key on the caller's stack stays there. `#cgo noescape` does the same, but needs Go 1.24 and
// adds two calls.
//
// The result is a typed pointer, so the runtime keeps the key alive and adjusts the pointer if the
// stack moves before the C call. During that call, only a callback into Go could move the stack.
// The directives keep instrumentation, which could move it too, from between the two statements.
//
//go:nocheckptr
//go:norace
func getKeyPointer(key string) *C.char {
	address := *(*uintptr)(unsafe.Pointer(&key))
	return *(**C.char)(unsafe.Pointer(&address))
}

// contains looks up integer if isInteger is true, and otherwise key. It inlines the uncontended
// case of acquireRead and release, so that cgo is its only function call.
func (f *Filter) contains(key string, integer uint64, isInteger bool) bool {
	h := f.getHandle()
	if h == nil {
		return true
	}
	ref := handleRef{h, h.getRefCount(), 1}
	if !ref.increment() {
		ref.release()
		var err error
		if ref, err = f.acquireRead(); err != nil {
			return true
		}
	}
	var found C.bool
	if isInteger {
		found = C.shim_contains_integer(ref.getAddress(), C.uint64_t(integer))
	} else {
		found = C.shim_contains(ref.getAddress(), getKeyPointer(key), C.size_t(len(key)))
	}
	if ref.decrement() {
		ref.freeIfUnused()
	}
	return bool(found)
}

// writeKey applies op to integer if op ends in INTEGER, and otherwise to key. It inlines the
// uncontended case of acquireWrite and release.
func (f *Filter) writeKey(op C.operation, key string, integer uint64) (isChanged bool, err error) {
	h := f.getHandle()
	if h == nil {
		return false, ErrClosed
	}
	ref, isAcquired := handleRef{h, h.getRefCount(), 0}, false
	if !h.unsynchronized {
		ref.refCountDelta = 1
		isAcquired = ref.increment() && h.storingThread.Load() == 0
	} else if ref.refCount.CompareAndSwap(0, exclusiveBit) {
		ref.refCountDelta = exclusiveBit
		isAcquired = !h.retired.Load()
	}
	if !isAcquired {
		ref.release()
		if ref, err = f.acquireWrite(); err != nil {
			return false, err
		}
	}
	code := C.cuckoo_status(
		C.shim_apply_to_key(ref.getAddress(), op, getKeyPointer(key), C.size_t(len(key)), C.uint64_t(integer)))
	if code == C.CUCKOO_INCOMPATIBLE {
		err = ref.newRemovalError()
	} else {
		err = convertWriteStatus(code)
	}
	if ref.decrement() {
		ref.freeIfUnused()
	}
	return code == C.CUCKOO_OK, err
}

// convertWriteStatus returns nil for a skipped or missing key, which is not an error.
func convertWriteStatus(code C.cuckoo_status) error {
	if code == C.CUCKOO_NOT_FOUND || code == C.CUCKOO_ALREADY_PRESENT {
		return nil
	}
	return convertStatus(code)
}
