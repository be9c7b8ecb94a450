package cuckoo

// #include "shim.h"
import "C"

import (
	"fmt"
	"time"
)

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

// The values of handle.formatState.
const (
	formatUnchecked = iota
	formatClearing
	formatCleared
	formatChecked
)

// recordIntegerFormat precedes an add whose C function takes an integer only as bytes, and would
// therefore record KeyFormatBytes. keyTTL is the TTL of that add, or 0 if it has none.
func (f *Filter) recordIntegerFormat(keyTTL time.Duration) {
	if h := f.getHandle(); h == nil || h.formatState.Load() == formatChecked {
		return
	}
	ref, err := f.acquireWrite()
	if err != nil {
		return
	}
	defer ref.release()
	state, stats := ref.formatState.Load(), ref.getStats()
	if keyTTL > clampToDuration(stats.ttl_ms) {
		return // The add will be rejected.
	}
	// The keys of an older file keep their unknown format. After Clear, any key is from an add that
	// overlapped it.
	if stats.key_format == C.CUCKOO_KEY_FORMAT_UNKNOWN && (stats.len == 0 || state != formatUnchecked) {
		C.cuckoo_set_key_format(ref.ptr, C.CUCKOO_KEY_FORMAT_INTEGER)
	}
	if state != formatClearing {
		ref.formatState.CompareAndSwap(state, formatChecked)
	}
}

// clear calls cuckoo_clear, which resets the format.
func (h *handle) clear() error {
	h.formatState.Store(formatClearing)
	defer h.formatState.Store(formatCleared)
	return convertStatus(C.cuckoo_clear(h.ptr))
}
