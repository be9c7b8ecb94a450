package cuckoo

// #include "shim.h"
import "C"

import "fmt"

// A KeyFormat tells other programs, such as the cuckoo command, how a filter's keys were converted
// to bytes. The first add records it, and Clear resets it. No lookup depends on it.
type KeyFormat uint64

const (
	// KeyFormatUnknown means that no key has been added, or that the keys are from a file in format
	// version 1 or 2.
	KeyFormatUnknown KeyFormat = C.CUCKOO_KEY_FORMAT_UNKNOWN
	// KeyFormatBytes means strings or other bytes.
	KeyFormatBytes KeyFormat = C.CUCKOO_KEY_FORMAT_BYTES
	// KeyFormatInteger means uint64 values, or fixed-width keys of 8 bytes.
	KeyFormatInteger KeyFormat = C.CUCKOO_KEY_FORMAT_INTEGER
	// KeyFormatHex means bytes that were decoded from hexadecimal text.
	KeyFormatHex KeyFormat = C.CUCKOO_KEY_FORMAT_HEX
	// KeyFormatComposite means keys that consist of several parts.
	KeyFormatComposite KeyFormat = C.CUCKOO_KEY_FORMAT_COMPOSITE
)

// String returns the format's name, such as "integer".
func (format KeyFormat) String() string {
	names := [...]string{"unknown", "bytes", "integer", "hex", "composite"}
	if format < KeyFormat(len(names)) {
		return names[format]
	}
	return fmt.Sprintf("KeyFormat(%d)", uint64(format))
}

// SetKeyFormat replaces the format that the first add implies. It may precede that add.
func (f *Filter) SetKeyFormat(format KeyFormat) error {
	ref, err := f.acquireWrite()
	if err != nil {
		return err
	}
	defer ref.release()
	return convertResult(C.shim_set_key_format(ref.ptr, C.uint64_t(format)))
}
