//! Storing and opening filters.

use std::ffi::{c_char, c_void};

use super::boundary::{catch_panic, catch_status};
use super::handle::{
    Handle, OPEN_FLAGS, apply_flags, check_flags, create_handle, create_writable_handle,
    cuckoo_filter, get_handle, get_handle_or_set_error, with_filter,
};
use super::last_error::{report_invalid_argument, report_path_error, report_stream_error};
use super::pointers::{path_from_raw, report_invalid_slice, slice_from_raw, write_out_parameter};
use super::streams::{Buffer, Callback};
use super::types::*;
use crate::{Error, Filter, FilterView, Verify};

/// Returns the size of `f` in bytes when it is serialized, or 0 if `f` is NULL. A buffer, a stream
/// and a file hold the same bytes, which every later release reads on every platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_serialized_size(f: *const cuckoo_filter) -> usize {
    // SAFETY: the caller's handle.
    let f = unsafe { get_handle(f) };
    catch_panic(0, || f.map_or(0, |f| with_filter!(f, |f| f.serialized_size())))
}

/// Serializes `f` at the start of the `buf_len` bytes at `buf`. Unless `written` is NULL, `*written`
/// is set to the size used or, after CUCKOO_BUFFER_TOO_SMALL, to the size needed.
///
/// Returns CUCKOO_OK, CUCKOO_BUFFER_TOO_SMALL, CUCKOO_INVALID_ARGUMENT, or CUCKOO_CORRUPT if `f` is
/// mapped or viewed and its bytes are damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_serialize(
    f: *const cuckoo_filter,
    buf: *mut c_void,
    buf_len: usize,
    written: *mut usize,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    catch_status(|| unsafe {
        write_out_parameter(written, 0);
        let buffer =
            Buffer::new(buf, buf_len).ok_or_else(|| report_invalid_slice(buf, buf_len, "buf"))?;
        let size =
            with_filter!(get_handle_or_set_error(f)?, |f| f.write_with_limit(buf_len, buffer));
        if let Ok(needed) | Err(Error::BufferTooSmall { needed, .. }) = size {
            write_out_parameter(written, needed);
        }
        Ok(size.map(drop)?)
    })
}

/// Copies the filter at the start of the `len` bytes at `buf`, and stores its handle in `*out`. The
/// buffer may have more bytes after the filter. `flags` is as for cuckoo_clone.
///
/// Returns CUCKOO_OK, CUCKOO_CORRUPT, CUCKOO_UNSUPPORTED_VERSION, CUCKOO_OUT_OF_MEMORY or
/// CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_deserialize(
    buf: *const c_void,
    len: usize,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_writable_handle(flags, out, || {
            Ok(Filter::from_bytes(slice_from_raw(buf.cast(), len, "buf")?)?)
        })
    }
}

/// Serializes `f` by calling `write` with `context` and one chunk at a time. Other threads' writes
/// to `f` wait meanwhile. The callback may look up keys in `f`, but must not change, serialize,
/// clone, merge or compare it.
///
/// Returns CUCKOO_OK, CUCKOO_IO_ERROR if the callback fails, CUCKOO_INVALID_ARGUMENT, or
/// CUCKOO_CORRUPT if `f` is mapped or viewed and its bytes are damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_write(
    f: *const cuckoo_filter,
    write: cuckoo_write_fn,
    context: *mut c_void,
) -> cuckoo_status {
    // SAFETY: the caller's handle and callback.
    catch_status(|| unsafe {
        let writer =
            Callback::new(write.ok_or_else(|| report_invalid_argument("write is NULL"))?, context);
        with_filter!(get_handle_or_set_error(f)?, |f| f.write_to(writer))
            .map_err(report_stream_error)
    })
}

/// Reads exactly one filter by calling `read` with `context`, and stores its handle in `*out`. It
/// allocates at most about twice the number of bytes read so far. `flags` is as for
/// cuckoo_clone.
///
/// Returns the statuses of cuckoo_deserialize, or CUCKOO_IO_ERROR if the callback fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_read(
    read: cuckoo_read_fn,
    context: *mut c_void,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's callback and pointer.
    unsafe {
        create_writable_handle(flags, out, || {
            let reader = Callback::new(
                read.ok_or_else(|| report_invalid_argument("read is NULL"))?,
                context,
            );
            Filter::read_from(reader).map_err(report_stream_error)
        })
    }
}

/// Saves `f` by replacing the file at `path`, atomically and durably, with a new file in the same
/// directory. A crash or a failure leaves the old file intact, and a process that has mapped it
/// keeps it. The new file gets the old one's permissions. A symbolic link is followed. Concurrent
/// saves of one filter take effect in order. For a device, a pipe or a descriptor path such as
/// /dev/stdout, use cuckoo_write instead.
///
/// Returns CUCKOO_OK, CUCKOO_IO_ERROR, CUCKOO_OUT_OF_MEMORY, CUCKOO_INVALID_ARGUMENT, or
/// CUCKOO_CORRUPT if `f` is mapped or viewed and its bytes are damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_save(
    f: *const cuckoo_filter,
    path: *const c_char,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's pointers.
        let (f, path) = unsafe { (get_handle_or_set_error(f)?, path_from_raw(path)?) };
        with_filter!(f, |f| f.save(path)).map_err(|error| report_path_error(path, &error))
    })
}

/// Reads the file at `path`, which must hold one filter and nothing else, and stores the handle in
/// `*out`. `flags` is as for cuckoo_clone.
///
/// Returns the statuses of cuckoo_deserialize, or CUCKOO_IO_ERROR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_load(
    path: *const c_char,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_writable_handle(flags, out, || {
            let path = path_from_raw(path)?;
            Filter::load(path).map_err(|error| report_path_error(path, &error))
        })
    }
}

/// Opens the regular file at `path` read-only and without a copy, so that processes share its
/// memory, and stores the handle in `*out`. `flags` can have CUCKOO_SKIP_VERIFY and
/// the flags of cuckoo_clone.
///
/// Until cuckoo_free, nothing may write to the file or truncate it, as `cp` onto it does. Lookups
/// could then be wrong, or raise SIGBUS. cuckoo_save, renaming over it and deleting it are safe.
///
/// Returns the statuses of cuckoo_load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_map(
    path: *const c_char,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers, and the caller's promise about the file.
    unsafe {
        create_handle(out, || {
            let path = path_from_raw(path)?;
            FilterView::map(path, convert_verify_flags(flags)?)
                .map(|filter| Handle::Stored(apply_flags(filter, flags)))
                .map_err(|error| report_path_error(path, &error))
        })
    }
}

/// Opens the filter at the start of the `len` bytes at `buf` read-only and without a copy, and
/// stores its handle in `*out`. The buffer may have any alignment, and must not change until
/// cuckoo_free. `flags` can have CUCKOO_SKIP_VERIFY and the flags of cuckoo_clone.
///
/// Returns the statuses of cuckoo_deserialize.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_view(
    buf: *const c_void,
    len: usize,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers, and the caller's promise that the buffer outlives the handle.
    unsafe {
        create_handle(out, || {
            let buffer = slice_from_raw(buf.cast(), len, "buf")?;
            let filter = FilterView::view(buffer, convert_verify_flags(flags)?)?;
            Ok(Handle::Stored(apply_flags(filter, flags)))
        })
    }
}

fn convert_verify_flags(flags: u64) -> Result<Verify, cuckoo_status> {
    check_flags(flags, CUCKOO_SKIP_VERIFY | OPEN_FLAGS)?;
    Ok(if flags & CUCKOO_SKIP_VERIFY == 0 { Verify::All } else { Verify::HeaderOnly })
}
