//go:build go1.22

package cuckoo

import "runtime"

// retainForC returns the same bytes in memory that C may point to until release is called.
func retainForC(data []byte) (retained []byte, release func(), err error) {
	pinner := new(runtime.Pinner)
	if len(data) > 0 {
		pinner.Pin(&data[0])
	}
	// A Pinner that is collected while it pins panics. The handle's finalizer keeps this one alive.
	return data, pinner.Unpin, nil
}
