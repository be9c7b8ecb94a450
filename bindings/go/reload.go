package cuckoo

// #include "shim.h"
import "C"

// Remap maps the file at path as Map does, and then replaces f's contents in one step. Each call,
// even a batch, sees the old contents or the new, and no lookup waits. After an error, f is
// unchanged. The old mapping or table is released when the last call that uses it returns.
//
// f may be a zero Filter or any open one, and is read-only afterwards. Publish the new file with
// Save or by renaming it over path, and never by writing into the mapped file.
//
// The options are those of Map. SkipVerify applies to this call only. The other options
// also apply to later reloads, as do those that f was created with. Without a clock option, f takes
// the saved clock. A manual clock continues from the later of its own time and the saved time.
//
// Concurrent Remap calls on one Filter run one at a time, so an older file never replaces a newer one.
func (f *Filter) Remap(path string, options ...Option) error {
	c, err := applyOptions(readOnlyCall, options)
	if err != nil {
		return err
	}
	cPath, err := toCPath(path)
	if err != nil {
		return err
	}
	if f == nil {
		return ErrClosed
	}
	f.remapMutex.Lock()
	defer f.remapMutex.Unlock()
	return f.replaceContents(c, func(flags C.uint64_t) (C.call_result, error) {
		return C.shim_map(cPath, flags), nil
	})
}

// replaceContents gives f the C filter that open creates, in one step. The new filter keeps f's
// overrides unless c replaces them, and stays unsynchronized unless c is read-only.
func (f *Filter) replaceContents(c config, open func(flags C.uint64_t) (C.call_result, error)) error {
	if f == nil {
		return ErrClosed
	}
	old := f.current.Load()
	if old == closed {
		return ErrClosed
	}
	if old != nil {
		c.unsynchronized = old.unsynchronized && !c.readOnly
		c.inheritOverrides(old)
	}
	result, err := open(c.getFlags())
	if err != nil {
		return err
	}
	h, err := newHandle(result, c, nil)
	if err != nil {
		return err
	}
	if err := f.swapHandle(h); err != nil {
		h.free()
		return err
	}
	return nil
}

// swapHandle makes h the current handle, and retires the previous one.
func (f *Filter) swapHandle(h *handle) error {
	f.timeMutex.Lock()
	defer f.timeMutex.Unlock()
	if err := f.copyTimeTo(h); err != nil {
		return err
	}
	old := f.current.Load()
	if old != nil {
		h.generation = old.generation + 1
	}
	// While timeMutex is locked, only Close can change the current handle.
	if old == closed || !f.current.CompareAndSwap(old, h) {
		return ErrClosed
	}
	if old != nil {
		old.retire()
	}
	return nil
}
