package cuckoo

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
)

// Errors to test for with errors.Is. The error returned may add details, such as the invalid value.
var (
	// ErrFull means that the table has no free slot for the key, and may not grow.
	ErrFull = convertStatus(C.CUCKOO_FULL)
	// ErrTooManyCopies means that an add or a merge would raise a key's count above 2^32 - 1.
	ErrTooManyCopies = convertStatus(C.CUCKOO_TOO_MANY_COPIES)
	// ErrInvalidArgument means that an option or argument is not allowed.
	ErrInvalidArgument = convertStatus(C.CUCKOO_INVALID_ARGUMENT)
	// ErrOutOfMemory means that C memory could not be allocated for a table, an overflow counter or
	// a copy of the input.
	ErrOutOfMemory = convertStatus(C.CUCKOO_OUT_OF_MEMORY)
	// ErrIO means that a file could not be read or written. The error also matches its cause,
	// such as fs.ErrNotExist.
	ErrIO = convertStatus(C.CUCKOO_IO_ERROR)
	// ErrCorrupt means that the input is not a complete, valid filter. Storing, cloning or
	// merging a mapped or viewed filter also returns it if the bytes are corrupt.
	ErrCorrupt = convertStatus(C.CUCKOO_CORRUPT)
	// ErrUnsupportedVersion means that the input has a format that this library does not know.
	ErrUnsupportedVersion = convertStatus(C.CUCKOO_UNSUPPORTED_VERSION)
	// ErrIncompatible means that two filters cannot be merged, or that the call does not apply to
	// the filter's TTL or clock.
	ErrIncompatible = convertStatus(C.CUCKOO_INCOMPATIBLE)
	// ErrUnsafeRemoval means that a removal was rejected because an add-if-absent or MergeUnion has
	// been used. It also matches ErrIncompatible.
	ErrUnsafeRemoval error = &callError{
		status: C.CUCKOO_INCOMPATIBLE,
		message: "keys cannot be removed after add-if-absent or a union, because a removal could also " +
			"delete a different key: rebuild the filter from its keys, or use AllowUnsafeRemoval",
	}
	// ErrReadOnly means that the filter is mapped or viewed. Clone makes a writable copy.
	ErrReadOnly = convertStatus(C.CUCKOO_READ_ONLY)
	// ErrInternal means that the library detected an internal error.
	ErrInternal = convertStatus(C.CUCKOO_INTERNAL_ERROR)
	// ErrClosed means that the filter is closed, nil, or a zero Filter that was never loaded.
	ErrClosed = errors.New("cuckoo: the filter is closed or was never opened")
	// ErrBusy means that a write overlapped another call on an Unsynchronized filter, or that the
	// writer given to WriteTo made a call that would have waited for that WriteTo.
	ErrBusy = errors.New("cuckoo: the filter is busy with another call")
)

// A status is its own sentinel error, so that a rejected add allocates nothing.
type status int32

func (s status) Error() string {
	return "cuckoo: " + C.GoString(C.cuckoo_status_message(C.cuckoo_status(s)))
}

func convertStatus(code C.cuckoo_status) error {
	if code == C.CUCKOO_OK {
		return nil
	}
	return status(code)
}

// A callError is a status with the details of one call.
type callError struct {
	status  status
	message string
	cause   error
}

func (e *callError) Error() string        { return "cuckoo: " + e.message }
func (e *callError) Is(target error) bool { return target == error(e.status) }
func (e *callError) Unwrap() error        { return e.cause }

func convertResult(result C.call_result) error {
	if result.status == C.CUCKOO_OK {
		return nil
	}
	err := &callError{status: status(result.status), message: C.GoString(&result.message[0])}
	if result.status == C.CUCKOO_IO_ERROR {
		err.cause = convertErrno(int(result.error_number))
	}
	return err
}

func newInvalidArgumentError(format string, args ...any) error {
	return &callError{status: C.CUCKOO_INVALID_ARGUMENT, message: fmt.Sprintf(format, args...)}
}

func newAllocationError(keyCount int) error {
	message := fmt.Sprintf("out of memory: cannot allocate a copy of the keys (count %d)", keyCount)
	return &callError{status: C.CUCKOO_OUT_OF_MEMORY, message: message}
}

func newCorruptError(message string, cause error) error {
	return &callError{status: C.CUCKOO_CORRUPT, message: message, cause: cause}
}

// newRemovalError describes CUCKOO_INCOMPATIBLE from a remove function, whose fast path does not
// collect the library's message.
func (h *handle) newRemovalError() error {
	ttl := clampToDuration(h.getStats().ttl_ms)
	if ttl == 0 {
		return ErrUnsafeRemoval
	}
	message := fmt.Sprintf("keys cannot be removed from a filter with TTL %v: they can only expire", ttl)
	return &callError{status: C.CUCKOO_INCOMPATIBLE, message: message}
}
