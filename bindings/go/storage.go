package cuckoo

// #include "shim.h"
import "C"

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"unsafe"
)

// Save replaces the file at path, atomically and durably. A crash or a failure leaves the old file
// intact, and a process that has it mapped keeps it. For a device, a pipe or a descriptor path such
// as /dev/stdout, use WriteTo instead.
//
// Concurrent saves of one Filter run one at a time, so older contents never replace newer ones,
// even if Remap, ReadFrom or an Unmarshal method runs between them.
func (f *Filter) Save(path string) error {
	cPath, err := toCPath(path)
	if err != nil {
		return err
	}
	for {
		err := f.runStoreCall(func(h *handle) error { return f.saves.saveHandle(h, cPath) })
		if err != errStaleHandle {
			return err
		}
	}
}

// Load reads a file that Save wrote, in any language. A missing file returns fs.ErrNotExist.
func Load(path string, options ...Option) (*Filter, error) {
	c, err := applyOptions(writableCall, options)
	if err != nil {
		return nil, err
	}
	cPath, err := toCPath(path)
	if err != nil {
		return nil, err
	}
	return wrapResult(C.shim_load(cPath, c.getFlags()), c)
}

// Map opens a file read-only and without a copy, so that processes share its memory. Remap
// switches the filter to a newer file.
//
// Until Close, nothing may write to the file or truncate it, as cp onto it does: lookups could
// then be wrong, or raise SIGBUS. Save, renaming over it and deleting it are safe.
func Map(path string, options ...Option) (*Filter, error) {
	c, err := applyOptions(readOnlyCall, options)
	if err != nil {
		return nil, err
	}
	cPath, err := toCPath(path)
	if err != nil {
		return nil, err
	}
	return wrapResult(C.shim_map(cPath, c.getFlags()), c)
}

// View opens the filter at the start of data read-only, such as a file that go:embed provides. The
// data must not change until Close. It is used in place from Go 1.22, and copied before that.
func View(data []byte, options ...Option) (*Filter, error) {
	c, err := applyOptions(readOnlyCall, options)
	if err != nil {
		return nil, err
	}
	retained, release, err := retainForC(data)
	if err != nil {
		return nil, err
	}
	f, err := wrapResultWithCleanup(C.shim_view(toCBytes(retained), C.size_t(len(retained)), c.getFlags()), c, release)
	if err != nil {
		release()
		return nil, err
	}
	return f, nil
}

// SerializedSize is the number of bytes that the filter takes when stored, or 0 if it is closed.
// Any add or remove can change it.
func (f *Filter) SerializedSize() int {
	ref, err := f.acquireRead()
	if err != nil {
		return 0
	}
	defer ref.release()
	return int(C.cuckoo_serialized_size(ref.ptr))
}

// MarshalBinary returns the bytes that Save would write.
func (f *Filter) MarshalBinary() ([]byte, error) {
	ref, err := f.acquireSnapshot()
	if err != nil {
		return nil, err
	}
	defer ref.release()
	size := C.cuckoo_serialized_size(ref.ptr)
	for {
		data := make([]byte, size)
		result := C.shim_serialize(ref.ptr, toCBytes(data), size)
		if size = result.size; result.status == C.CUCKOO_BUFFER_TOO_SMALL {
			// Concurrent adds can increase the size before every retry of an exact allocation.
			size += size / 8
			continue
		}
		if err := convertResult(result); err != nil {
			return nil, err
		}
		return data[:size], nil
	}
}

// UnmarshalBinary replaces the contents with a private, writable copy, as ReadFrom does, even if f
// was mapped or viewed. data must hold one filter and no more.
func (f *Filter) UnmarshalBinary(data []byte) error {
	return f.replaceContents(config{}, func(flags C.uint64_t) (C.call_result, error) {
		result := C.shim_deserialize(toCBytes(data), C.size_t(len(data)), flags)
		if result.filter != nil && C.shim_has_trailing_data(toCBytes(data), C.size_t(len(data))) {
			return rejectTrailingData(result)
		}
		return result, nil
	})
}

// MarshalText returns MarshalBinary's bytes in standard base64, so that JSON holds them as a string.
func (f *Filter) MarshalText() ([]byte, error) {
	encoded := bytes.NewBuffer(make([]byte, 0, base64.StdEncoding.EncodedLen(f.SerializedSize())))
	encoder := base64.NewEncoder(base64.StdEncoding, encoded)
	if _, err := f.WriteTo(encoder); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return encoded.Bytes(), nil
}

// UnmarshalText is UnmarshalBinary for what MarshalText returns.
func (f *Filter) UnmarshalText(encoded []byte) error {
	return f.replaceContents(config{}, func(flags C.uint64_t) (C.call_result, error) {
		decoder := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded))
		result, _, err := readFilter(decoder, flags)
		if errors.As(err, new(base64.CorruptInputError)) {
			// The decoder's error has an offset into its own buffer, not into encoded.
			return result, newCorruptError("the input has illegal base64 data", err)
		}
		if result.filter != nil {
			if _, err := io.ReadFull(decoder, make([]byte, 1)); err != io.EOF {
				return rejectTrailingData(result)
			}
		}
		return result, err
	})
}

func rejectTrailingData(result C.call_result) (C.call_result, error) {
	C.cuckoo_free(result.filter)
	return C.call_result{}, newCorruptError("the input has trailing data after its filter", nil)
}

func toCPath(path string) (*C.char, error) {
	if strings.IndexByte(path, 0) >= 0 {
		return nil, newInvalidArgumentError("the path %q contains a NUL byte", path)
	}
	return toCBytes(append([]byte(path), 0)), nil
}

func toCBytes(data []byte) *C.char {
	if len(data) == 0 {
		return nil
	}
	return (*C.char)(unsafe.Pointer(&data[0]))
}
