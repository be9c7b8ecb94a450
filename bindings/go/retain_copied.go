//go:build !go1.22

package cuckoo

// #include "shim.h"
import "C"

import (
	"fmt"
	"unsafe"
)

// retainForC returns the same bytes in memory that C may point to until release is called. Before
// Go 1.22, not every slice can be pinned, so that takes a copy.
func retainForC(data []byte) (retained []byte, release func(), err error) {
	block := C.shim_allocate(C.size_t(len(data)))
	if block == nil {
		message := fmt.Sprintf("out of memory: cannot allocate %d bytes for a copy of data", len(data))
		return nil, nil, &callError{status: C.CUCKOO_OUT_OF_MEMORY, message: message}
	}
	retained = unsafe.Slice((*byte)(block), len(data))
	copy(retained, data)
	return retained, func() { C.free(block) }, nil
}
