package cuckoo

// #include <errno.h>
import "C"

import (
	"fmt"
	"syscall"
)

// convertErrno returns the Go error for a value of C's errno. On Windows, a syscall.Errno is a
// Win32 error code, whose numbering differs from that of the C runtime.
func convertErrno(errorNumber int) error {
	switch errorNumber {
	case C.ENOENT:
		return syscall.ERROR_FILE_NOT_FOUND
	case C.EACCES, C.EPERM:
		return syscall.ERROR_ACCESS_DENIED
	case C.EEXIST:
		return syscall.ERROR_FILE_EXISTS
	}
	return fmt.Errorf("errno %d", errorNumber)
}
