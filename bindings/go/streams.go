package cuckoo

// #include "shim.h"
import "C"

import (
	"io"
	"runtime/cgo"
	"unsafe"
)

// WriteTo streams the bytes that Save would write. Lookups continue, but writers block, so
// for a slow peer write a Clone. If w itself changes, stores or clones f, that call returns ErrBusy.
func (f *Filter) WriteTo(w io.Writer) (int64, error) {
	if w == nil {
		return 0, newInvalidArgumentError("the writer is nil")
	}
	var writtenCount int64
	err := f.runStoreCall(func(h *handle) error {
		call := func(stream C.uintptr_t) C.call_result { return C.shim_write(h.ptr, stream) }
		result, err := runStream(call, func(chunk, scratch []byte) error {
			copy(scratch, chunk)
			n, err := w.Write(scratch)
			writtenCount += int64(n)
			if err == nil && n < len(scratch) {
				return io.ErrShortWrite
			}
			return err
		})
		if err != nil {
			return err
		}
		return convertResult(result)
	})
	return writtenCount, err
}

// ReadFrom reads one filter, and no byte more, and then replaces f's contents in one step. Until
// then, and after an error, calls see the old contents. Changes to those are lost with them.
// The clock and its time are selected as for Remap.
//
// The new contents are always a private, writable copy. A mapped or viewed f therefore stops being
// read-only, and no longer shares memory with other processes. Use Remap to stay mapped.
//
// Truncated input returns ErrCorrupt. That error also matches io.EOF if there was no input at
// all, and else io.ErrUnexpectedEOF.
func (f *Filter) ReadFrom(r io.Reader) (int64, error) {
	if r == nil {
		return 0, newInvalidArgumentError("the reader is nil")
	}
	var readCount int64
	err := f.replaceContents(config{}, func(flags C.uint64_t) (result C.call_result, err error) {
		result, readCount, err = readFilter(r, flags)
		return result, err
	})
	return readCount, err
}

// readFilter reads one filter from r, and also returns the number of bytes that it consumed.
func readFilter(r io.Reader, flags C.uint64_t) (result C.call_result, readCount int64, err error) {
	call := func(stream C.uintptr_t) C.call_result { return C.shim_read(stream, flags) }
	result, err = runStream(call, func(chunk, scratch []byte) error {
		n, err := io.ReadFull(r, scratch)
		readCount += int64(copy(chunk, scratch[:n]))
		switch {
		case err == io.EOF && readCount == 0:
			return newCorruptError("the input is empty", io.EOF)
		case err == io.EOF || err == io.ErrUnexpectedEOF:
			return newCorruptError("the input ends before the filter does", io.ErrUnexpectedEOF)
		}
		return err
	})
	return result, readCount, err
}

// A stream carries chunks of C memory from the library's callback to the caller's goroutine.
type stream struct {
	chunks chan []byte
	// acknowledgements receives a value per transferred chunk, and is closed to abort the call.
	acknowledgements chan struct{}
}

// runStream makes the C call on a new goroutine, and transfers each chunk on this one. A panic or
// runtime.Goexit in the caller's code thus never unwinds through the library. transfer receives a Go
// scratch buffer of the chunk's size, because a reader or writer that retained C memory could crash.
func runStream(
	call func(C.uintptr_t) C.call_result, transfer func(chunk, scratch []byte) error,
) (result C.call_result, err error) {
	s := &stream{chunks: make(chan []byte), acknowledgements: make(chan struct{})}
	context := cgo.NewHandle(s)
	var callResult C.call_result
	go func() {
		callResult = call(C.uintptr_t(context))
		close(s.chunks)
	}()
	defer func() {
		close(s.acknowledgements)
		for range s.chunks {
		}
		context.Delete()
	}()
	var scratch []byte
	for chunk := range s.chunks {
		if len(scratch) < len(chunk) {
			scratch = make([]byte, len(chunk))
		}
		if err := transfer(chunk, scratch[:len(chunk)]); err != nil {
			return C.call_result{}, err
		}
		s.acknowledgements <- struct{}{}
	}
	return callResult, nil
}

//export cuckooTransferChunk
func cuckooTransferChunk(context C.uintptr_t, data *C.char, size C.size_t) C.int {
	s := cgo.Handle(context).Value().(*stream)
	s.chunks <- unsafe.Slice((*byte)(unsafe.Pointer(data)), size)
	if _, ok := <-s.acknowledgements; !ok {
		return -1
	}
	return 0
}
