//! Serialization, saving and loading.

use std::fs;
use std::io::{self, Read};

use cuckoo::{Corruption, Error, Filter, FilterView, Verify};

use crate::golden::GOLDEN_DIRECTORY;
use crate::{
    HEADER_SIZE, assert_contains_all, collect_keys, create_filled_filter, create_growing_options,
    create_options,
};

#[test]
fn a_reloaded_filter_behaves_like_the_original() {
    let mut original = create_filled_filter(&create_growing_options(1000, 400_000), 100_000);
    let mut reloaded = Filter::read_from(&original.to_bytes().unwrap()[..]).unwrap();
    assert_eq!(reloaded.stats(), original.stats());
    for filter in [&mut original, &mut reloaded] {
        filter.add_many(&collect_keys(100_000..400_000), None).unwrap();
    }
    assert!(reloaded.to_bytes().unwrap() == original.to_bytes().unwrap());
}

/// Alternates between a short read and an `Interrupted` error.
struct ShortReader<'a>(&'a [u8], bool);

impl Read for ShortReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        assert!(!buffer.is_empty(), "a zero-length read is indistinguishable from EOF");
        self.1 = !self.1;
        if self.1 {
            Err(io::ErrorKind::Interrupted.into())
        } else {
            (&mut self.0).take(7).read(buffer)
        }
    }
}

#[test]
fn read_from_consumes_exactly_one_filter() {
    let filters = [
        create_filled_filter(&create_options(5000), 5000),
        create_filled_filter(&create_options(10), 3),
    ];
    let mut bytes = Vec::new();
    filters.iter().for_each(|filter| filter.write_to(&mut bytes).unwrap());
    assert!(Filter::from_bytes(&bytes).unwrap() == filters[0]);
    let mut stream = ShortReader(&bytes, false);
    assert!(filters.iter().all(|filter| Filter::read_from(&mut stream).unwrap() == *filter));
    assert!(matches!(Filter::read_from(stream), Err(Error::Corrupt(Corruption::Empty))));
}

#[test]
fn a_failing_stream_reports_an_io_error() {
    let directory = tempfile::tempdir().unwrap();
    let write_only_file = fs::File::create(directory.path().join("file")).unwrap();
    assert!(matches!(Filter::read_from(write_only_file), Err(Error::Io(_))));
}

#[test]
fn serialize_rejects_a_buffer_that_is_too_small() {
    let filter = create_filled_filter(&create_options(100), 100);
    let (size, mut buffer) = (filter.serialized_size(), [0; 1000]);
    let error = filter.serialize(&mut buffer[..size - 1]).unwrap_err();
    assert!(matches!(error, Error::BufferTooSmall { needed, .. } if needed == size));
    assert_eq!(filter.serialize(&mut buffer[1..=size]).unwrap(), size);
    assert_contains_all(
        &FilterView::view(&buffer[1..], Verify::All).unwrap(),
        &collect_keys(0..100),
    );
}

#[test]
fn chunks_of_any_size_concatenate_to_the_serialized_bytes() {
    let filter = create_filled_filter(&create_options(500), 500);
    let bytes = filter.to_bytes().unwrap();
    for size in [1, 100, HEADER_SIZE, HEADER_SIZE + 1, bytes.len(), bytes.len() + 1] {
        let mut chunk = vec![0; size];
        for (index, expected) in bytes.chunks(size).enumerate() {
            let len = filter.serialize_at(index * size, &mut chunk);
            assert_eq!(&chunk[..len], expected, "chunks of {size} bytes");
        }
    }
    for out_of_range_offset in [bytes.len(), usize::MAX] {
        assert_eq!(filter.serialize_at(out_of_range_offset, &mut [0; 8]), 0);
    }
}

#[test]
fn a_valid_header_gives_the_serialized_size() {
    let mut bytes = create_filled_filter(&create_options(500), 500).to_bytes().unwrap();
    assert_eq!(Filter::serialized_size_of(&bytes[..128]).unwrap(), bytes.len() as u64);
    let short = Filter::serialized_size_of(&bytes[..127]);
    assert!(matches!(short, Err(Error::Corrupt(Corruption::Truncated { needed: 128 }))));
    bytes[72] ^= 8;
    let corrupted = Filter::serialized_size_of(&bytes);
    assert!(matches!(corrupted, Err(Error::Corrupt(Corruption::HeaderChecksum))));
}

#[test]
fn views_and_mappings_report_their_stats() {
    let path = format!("{GOLDEN_DIRECTORY}/grown.cuckoo");
    let (bytes, loaded) = (fs::read(&path).unwrap(), Filter::load(&path).unwrap().stats());
    let viewed = FilterView::view(&bytes, Verify::All).unwrap().stats();
    #[allow(unsafe_code)]
    // SAFETY: nothing writes to the golden files.
    let mapped = unsafe { FilterView::map(&path, Verify::All) }.unwrap().stats();
    // A view of a growing filter owns only its segment directory.
    assert!((1..=64).contains(&(viewed.memory_bytes - size_of::<FilterView>() as u64)));
    assert_eq!(mapped.memory_bytes, viewed.memory_bytes + bytes.len() as u64 - 128);
    for stats in [viewed, mapped] {
        assert_eq!((stats.len, stats.user_data), (loaded.len, 7));
        assert_eq!(stats.current_load_factor, loaded.len as f64 / loaded.slots as f64);
    }
}

#[test]
fn every_truncation_and_bit_flip_is_rejected() {
    let bytes = create_filled_filter(&create_options(30), 30).to_bytes().unwrap();
    let get_error_message = |input: &[u8]| {
        let errors = [Filter::from_bytes(input).err(), Filter::read_from(input).err()];
        let viewed = FilterView::view(input, Verify::All).unwrap_err().to_string();
        assert!(errors.into_iter().all(|error| error.unwrap().to_string() == viewed));
        viewed
    };
    for len in 1..bytes.len() {
        let needed = [128, HEADER_SIZE, bytes.len()].into_iter().find(|&end| len < end).unwrap();
        assert!(get_error_message(&bytes[..len]).ends_with(&format!("ends before byte {needed}")));
    }
    for bit in 0..bytes.len() * 8 {
        let mut corrupted = bytes.clone();
        corrupted[bit / 8] ^= 1 << (bit % 8);
        let expected = match bit / 8 {
            0..8 => "magic",
            8..12 if !matches!(corrupted[8..12], [1 | 2, 0, 0, 0]) => "format version",
            8..HEADER_SIZE => "header is damaged",
            _ => "table is damaged",
        };
        assert!(get_error_message(&corrupted).contains(expected));
        assert_eq!(
            FilterView::view(&corrupted, Verify::HeaderOnly).is_ok(),
            bit / 8 >= HEADER_SIZE
        );
    }
}

#[test]
fn every_truncation_and_bit_flip_of_a_filter_with_counters_is_rejected() {
    let mut filter = create_filled_filter(&create_options(30), 30);
    filter.add_many(&collect_keys(0..5).repeat(40), None).unwrap();
    let bytes = filter.to_bytes().unwrap();
    let is_rejected = |input: &[u8]| {
        Filter::read_from(input).is_err() && FilterView::view(input, Verify::All).is_err()
    };
    assert!(
        filter.stats().used_slots < filter.len()
            && (0..bytes.len()).all(|len| is_rejected(&bytes[..len]))
    );
    for bit in 0..bytes.len() * 8 {
        let mut corrupted = bytes.clone();
        corrupted[bit / 8] ^= 1 << (bit % 8);
        assert!(is_rejected(&corrupted), "bit {bit}");
    }
}

#[test]
fn a_file_must_contain_exactly_one_filter() {
    let directory = tempfile::tempdir().unwrap();
    let (path, bytes) = (
        directory.path().join("filter"),
        create_filled_filter(&create_options(30), 30).to_bytes().unwrap(),
    );
    let cases = [
        (&bytes[..bytes.len() - 1], "truncated"),
        (&[&bytes[..], b"\n"].concat(), "trailing data"),
    ];
    for (contents, expected) in cases {
        fs::write(&path, contents).unwrap();
        assert!(Filter::load(&path).unwrap_err().to_string().contains(expected));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_loaded() {
    let bytes = create_filled_filter(&create_options(30), 30).to_bytes().unwrap();
    for extra in [0, 1] {
        let (reader, mut writer) = io::pipe().unwrap();
        io::Write::write_all(&mut writer, &[&bytes[..], &b"\n"[..extra]].concat()).unwrap();
        drop(writer);
        let loaded = Filter::load(format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&reader)));
        assert_eq!(loaded.is_ok(), extra == 0);
    }
}

#[cfg(unix)]
#[test]
fn saving_follows_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [link, real, cycle, socket] =
        ["link", "real", "cycle", "socket"].map(|name| directory.path().join(name));
    let filter = create_filled_filter(&create_options(30), 30);
    symlink("real", &link).unwrap();
    filter.new_like().unwrap().save(&link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    filter.save(&link).unwrap();
    assert!(link.is_symlink() && Filter::load(&real).unwrap() == filter);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::remove_file(&link).unwrap();
    symlink(&real, &link).unwrap();
    filter.new_like().unwrap().save(&link).unwrap();
    assert!(link.is_symlink() && Filter::load(&real).unwrap().is_empty());

    symlink("cycle", &cycle).unwrap();
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let invalid_paths = [
        (&*cycle, if cfg!(target_env = "musl") { "Symbolic link loop" } else { "symbolic links" }),
        (&socket, "not a regular file"),
        (directory.path(), "Is a directory"),
        (&real.join("below"), "Not a directory"),
        (&directory.path().join("missing/"), "No such file"),
        (&directory.path().join("a\0b"), "Invalid argument"),
        (&directory.path().join("x".repeat(5000)), "too long"),
    ];
    for (path, expected) in invalid_paths {
        assert!(filter.save(path).unwrap_err().to_string().contains(expected));
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 4);
}
