//go:build !go1.22

package cuckoo

import "testing"

func TestViewReportsAllocationFailure(t *testing.T) {
	assertError(t, getError(View(createOversizedKey(t))), ErrOutOfMemory)
}
