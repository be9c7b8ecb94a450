//! Giving a new file the access rights of the file that it replaces.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_SUCCESS, HANDLE, WIN32_ERROR,
};
use windows_sys::Win32::Security::{
    ACL, ACL_SIZE_INFORMATION, AclSizeInformation, DACL_SECURITY_INFORMATION, GetAclInformation,
    GetKernelObjectSecurity, GetSecurityDescriptorControl, GetSecurityDescriptorDacl,
    OBJECT_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION, PSID, SE_DACL_PROTECTED,
    UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::core::BOOL;

use crate::alloc;
use crate::error::Error;

/// An ACL has at most 64 KiB, and its descriptor has a short header.
const MAX_DESCRIPTOR_WORDS: usize = (64 << 10) / 4 + 16;
const SE_FILE_OBJECT: i32 = 1;

#[link(name = "advapi32", kind = "raw-dylib")]
unsafe extern "system" {
    fn SetSecurityInfo(
        handle: HANDLE,
        object_type: i32,
        information: OBJECT_SECURITY_INFORMATION,
        owner: PSID,
        group: PSID,
        dacl: *const ACL,
        sacl: *const ACL,
    ) -> WIN32_ERROR;
}

/// Copies the discretionary ACL, unless the file system has none. `new_file` needs `READ_CONTROL`
/// and `WRITE_DAC` access.
///
/// It uses handles, because a concurrent save can rename the old file.
pub fn copy_permissions(old_file: &File, new_file: &File) -> Result<(), Error> {
    let is_unsupported = |error: &io::Error| {
        let code = error.raw_os_error().map(i32::cast_unsigned);
        matches!(code, Some(ERROR_NOT_SUPPORTED | ERROR_INVALID_FUNCTION))
    };
    match copy_dacl(old_file, new_file) {
        Err(Error::Io(error)) if is_unsupported(&error) => Ok(()),
        result => result,
    }
}

fn copy_dacl(old_file: &File, new_file: &File) -> Result<(), Error> {
    let old = Dacl::read_from(old_file)?;
    let is_copied = || Dacl::read_from(new_file).map(|new| new.get_entries() == old.get_entries());
    if !old.is_protected {
        if is_copied()? {
            return Ok(());
        }
        // This replaces the inherited entries with those of the directory. They differ if the old
        // file was moved from another directory, and inheritance must then be disabled.
        old.write_to(new_file, UNPROTECTED_DACL_SECURITY_INFORMATION)?;
        if is_copied()? {
            return Ok(());
        }
    }
    Ok(old.write_to(new_file, PROTECTED_DACL_SECURITY_INFORMATION)?)
}

/// The discretionary ACL of a file.
struct Dacl {
    /// A self-relative security descriptor.
    descriptor: Box<[u32]>,
    /// The bytes of the ACL within `descriptor`. A null ACL, which grants all rights, is `None`.
    byte_range: Option<std::ops::Range<usize>>,
    /// Whether the file inherits no entries from its directory.
    is_protected: bool,
}

impl Dacl {
    fn read_from(file: &File) -> Result<Self, Error> {
        let mut descriptor = alloc::collect_boxed(MAX_DESCRIPTOR_WORDS, std::iter::repeat(0u32))?;
        let (size, pointer) = (size_of_val(&*descriptor) as u32, descriptor.as_mut_ptr().cast());
        let (mut control, mut is_present, mut acl) = (0, 0, ptr::null_mut());
        // SAFETY: the handle is open, and `pointer` is aligned and has `size` bytes. The first call
        // writes a valid descriptor there.
        unsafe {
            let (handle, information) = (file.as_raw_handle(), DACL_SECURITY_INFORMATION);
            check_result(GetKernelObjectSecurity(handle, information, pointer, size, &mut 0))?;
            check_result(GetSecurityDescriptorControl(pointer, &mut control, &mut 0))?;
            check_result(GetSecurityDescriptorDacl(pointer, &mut is_present, &mut acl, &mut 0))?;
        }
        let mut byte_range = None;
        if is_present != 0 && !acl.is_null() {
            let mut sizes = ACL_SIZE_INFORMATION::default();
            let (output, output_size) = ((&raw mut sizes).cast(), size_of_val(&sizes) as u32);
            // SAFETY: `acl` is a valid ACL, and `output` has `output_size` bytes.
            check_result(unsafe {
                GetAclInformation(acl, output, output_size, AclSizeInformation)
            })?;
            let offset = acl.addr() - pointer.addr();
            byte_range = Some(offset..offset + sizes.AclBytesInUse as usize);
        }
        Ok(Self { descriptor, byte_range, is_protected: control & SE_DACL_PROTECTED != 0 })
    }

    /// Returns the bytes of the entries. It omits the header, whose size includes unused space.
    fn get_entries(&self) -> Option<&[u8]> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.descriptor);
        self.byte_range.clone().map(|range| &bytes[range][size_of::<ACL>()..])
    }

    fn write_to(&self, file: &File, protection: OBJECT_SECURITY_INFORMATION) -> io::Result<()> {
        let acl = self.byte_range.as_ref().map_or(ptr::null(), |range| {
            self.descriptor.as_ptr().wrapping_byte_add(range.start).cast()
        });
        // SAFETY: the handle is open, and `acl` is null or a valid ACL. The other pointers are
        // ignored, because the flags do not select them.
        let code = unsafe {
            SetSecurityInfo(
                file.as_raw_handle(),
                SE_FILE_OBJECT,
                DACL_SECURITY_INFORMATION | protection,
                ptr::null_mut(),
                ptr::null_mut(),
                acl,
                ptr::null(),
            )
        };
        (code == ERROR_SUCCESS).ok_or_else(|| io::Error::from_raw_os_error(code.cast_signed()))
    }
}

fn check_result(result: BOOL) -> io::Result<()> {
    (result != 0).ok_or_else(io::Error::last_os_error)
}

#[cfg(test)]
mod tests {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::GENERIC_WRITE;
    use windows_sys::Win32::Storage::FileSystem::WRITE_DAC;

    use super::*;

    #[test]
    fn the_new_file_gets_the_entries_of_the_old_file() {
        let directory = tempfile::tempdir().unwrap();
        let mut options = File::options();
        options.write(true).create_new(true).access_mode(GENERIC_WRITE | WRITE_DAC).share_mode(0);
        let read_entries =
            |file: &File| Dacl::read_from(file).unwrap().get_entries().map(<[u8]>::to_vec);
        // A null ACL grants all rights to everyone, unlike the inherited one.
        let null_dacl = Dacl { descriptor: Box::default(), byte_range: None, is_protected: true };
        for null_index in 0..2 {
            let files = ["old", "new"].map(|name| {
                options.open(directory.path().join(format!("{name}-{null_index}"))).unwrap()
            });
            null_dacl.write_to(&files[null_index], PROTECTED_DACL_SECURITY_INFORMATION).unwrap();
            let expected = read_entries(&files[0]);
            assert_ne!(read_entries(&files[1]), expected);
            copy_permissions(&files[0], &files[1]).unwrap();
            assert_eq!(read_entries(&files[1]), expected);
        }
    }
}
