//! Atomic and durable replacement of a file.
//!
//! The `tempfile` crate is not used, because it allocates and registers a thread-local destructor
//! that would run after `dlclose`.

use std::fmt::{self, Write};
use std::fs::File;
use std::io;
use std::path::Path;

use arrayvec::ArrayString;
use rustix::fs::{AtFlags, CWD, Mode, OFlags};

use super::path::StackPath;
use super::permissions::{clear_permissions, copy_permissions};
use super::symlinks::resolve_symlinks;
use super::sync::sync_file;
use crate::error::Error;
use crate::sys::process::generate_random_u64;

/// A new file that replaces the one at a path when it is committed. Dropping it discards the file.
pub struct FileReplacement {
    target: StackPath,
    directory: File,
    file: File,
    temporary_name: ArrayString<32>,
    /// Whether `temporary_name` exists in `directory`.
    is_linked: bool,
}

impl FileReplacement {
    /// Creates an empty file in the directory of `path`, with the permissions of the existing file.
    pub fn create(path: &Path) -> Result<Self, Error> {
        Self::create_with(path, create_anonymous_file)
    }

    fn create_with(
        path: &Path,
        create_anonymous_file: impl Fn(&File, Mode) -> Option<File>,
    ) -> Result<Self, Error> {
        let mut target = StackPath::new(path)?;
        let old_status = resolve_symlinks(&mut target)?;
        let directory = target.get_parent_directory()?.open(OFlags::DIRECTORY)?;
        let temporary_name =
            format_on_stack(format_args!(".cuckoo-{:016x}.tmp", generate_random_u64()?));

        let mode = Mode::from_raw_mode(if old_status.is_some() { 0o600 } else { 0o666 });
        let (file, is_linked) = match create_anonymous_file(&directory, mode) {
            Some(file) => (file, false),
            None => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let file = rustix::fs::openat(&directory, &*temporary_name, flags, mode);
                (file.map_err(io::Error::from)?.into(), true)
            }
        };
        let replacement = Self { target, directory, file, temporary_name, is_linked };
        if let Some(old_status) = old_status {
            copy_permissions(replacement.target.as_c_str(), &old_status, &replacement.file)?;
        }
        Ok(replacement)
    }

    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// Syncs the new file, and renames it over the target.
    pub fn commit(&mut self) -> io::Result<()> {
        sync_file(&self.file)?;
        let (directory, name) = (&self.directory, &*self.temporary_name);
        if !self.is_linked {
            // `linkat` cannot replace an entry, so the complete file gets a temporary name first.
            let source = get_descriptor_path(&self.file);
            rustix::fs::linkat(CWD, &*source, directory, name, AtFlags::SYMLINK_FOLLOW)?;
            self.is_linked = true;
        }
        rustix::fs::renameat(directory, name, directory, self.target.get_file_name())?;
        self.is_linked = false;
        Ok(())
    }

    /// Makes the rename of [`Self::commit`] durable.
    pub fn sync_directory(&self) -> io::Result<()> {
        sync_file(&self.directory)
    }
}

impl Drop for FileReplacement {
    fn drop(&mut self) {
        let unlink_file =
            || rustix::fs::unlinkat(&self.directory, &*self.temporary_name, AtFlags::empty());
        if self.is_linked && unlink_file().is_err() && clear_permissions(&self.file).is_ok() {
            let _ = unlink_file();
        }
    }
}

/// Creates a file without a name, which the kernel deletes if the process dies. Returns `None` if
/// the file system lacks `O_TMPFILE`, or if procfs, through which the file is linked, is missing.
fn create_anonymous_file(directory: &File, mode: Mode) -> Option<File> {
    std::cfg_select! {
        target_os = "linux" => {
            let flags = OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC;
            let file = rustix::fs::openat(directory, c".", flags, mode).ok()?.into();
            rustix::fs::stat(&*get_descriptor_path(&file)).is_ok().then_some(file)
        }
        _ => {
            let _ = (directory, mode);
            None
        }
    }
}

fn get_descriptor_path(file: &File) -> ArrayString<32> {
    format_on_stack(format_args!("/proc/thread-self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)))
}

fn format_on_stack(arguments: fmt::Arguments<'_>) -> ArrayString<32> {
    let mut text = ArrayString::new();
    text.write_fmt(arguments).expect("the text has at most 32 bytes");
    text
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_named_temporary_file_is_renamed_or_deleted() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        let count_entries = || fs::read_dir(&directory).unwrap().count();
        for (contents, is_committed) in [("committed", true), ("discarded", false)] {
            let entry_count = count_entries();
            let mut replacement = FileReplacement::create_with(&path, |_, _| None).unwrap();
            replacement.as_file().write_all(contents.as_bytes()).unwrap();
            assert_eq!(count_entries(), entry_count + 1);
            if is_committed {
                replacement.commit().unwrap();
            }
            drop(replacement);
            assert_eq!(
                (fs::read_to_string(&path).unwrap(), count_entries()),
                ("committed".into(), 1)
            );
        }
    }

    #[cfg(target_os = "macos")]
    #[test]
    fn a_replacement_has_exactly_the_extended_acl_of_the_old_file() {
        use std::process::Command;

        let add_entry = |path: &Path, entry: &str| {
            assert!(
                Command::new("/bin/chmod")
                    .args(["+a", entry])
                    .arg(path)
                    .status()
                    .unwrap()
                    .success()
            );
        };
        let list_entries = |path: &Path| -> Vec<String> {
            let output = Command::new("/bin/ls").arg("-le").arg(path).output().unwrap().stdout;
            String::from_utf8(output).unwrap().lines().skip(1).map(String::from).collect()
        };
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        fs::write(&path, "").unwrap();
        add_entry(directory.path(), "everyone allow read,file_inherit");
        FileReplacement::create(&path).unwrap().commit().unwrap();
        assert_eq!(list_entries(&path), [""; 0]);

        add_entry(&path, "everyone deny execute");
        let expected = list_entries(&path);
        assert_eq!(expected.len(), 1);
        FileReplacement::create(&path).unwrap().commit().unwrap();
        assert_eq!(list_entries(&path), expected);

        add_entry(&path, "everyone deny delete");
        drop(FileReplacement::create(&path).unwrap());
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
        clear_permissions(&File::open(&path).unwrap()).unwrap();
    }
}
