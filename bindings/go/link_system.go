package cuckoo

// This file links the installed library. `make go-module` replaces it with static archives.
//
// Go prints this pkg-config command when it fails, so the unused variable carries the fix.

// #cgo pkg-config: "--define-variable=if_missing=run make install in the cuckoo source tree" cuckoo
import "C"
