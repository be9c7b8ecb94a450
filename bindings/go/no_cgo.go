//go:build !cgo

package cuckoo

// The compiler prints this name, which is the only way to explain why the build fails.
var _ = cuckoo_needs_a_C_compiler_and_CGO_ENABLED_set_to_1
