//go:build !windows

package cuckoo

import "syscall"

// convertErrno returns the Go error for a value of C's errno.
func convertErrno(errorNumber int) error { return syscall.Errno(errorNumber) }
