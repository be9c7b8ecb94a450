//! The types that can be keys.

use super::hasher::{HashFunction, SharedKeys};
use crate::usage::KeyFormat;

/// A value that represents a byte string. Two keys are the same if their bytes are equal.
///
/// A string is its UTF-8 bytes, and a `u64` is its eight little-endian bytes. No other integer type
/// is a key, so that a number is the same key in every program: convert it to `u64`.
pub trait Key {
    /// Returns the bytes of this key.
    fn key_bytes(&self) -> impl AsRef<[u8]>;

    /// The format that a filter records if its first key has this type.
    #[doc(hidden)]
    const FORMAT: KeyFormat = KeyFormat::Bytes;

    /// Lets a batch of integers be hashed with vector instructions.
    #[doc(hidden)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn as_integers(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }

    /// Lets a batch prefetch bytes that are stored outside the value.
    #[doc(hidden)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn prefetch_address(&self) -> Option<*const u8> {
        None
    }

    /// Lets other threads hash a batch, which only a type that is `Sync` can allow.
    #[doc(hidden)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn share_batch<'a>(_keys: &'a &'a [Self]) -> Option<SharedKeys<'a>>
    where
        Self: Sized,
    {
        None
    }

    /// The same for a batch of references.
    #[doc(hidden)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn share_references<'a>(_keys: &'a &'a [&'a Self]) -> Option<SharedKeys<'a>> {
        None
    }
}

impl HashFunction {
    #[inline(always)]
    pub(crate) fn hash_key(&self, key: &impl Key) -> u64 {
        self.hash_bytes(key.key_bytes())
    }
}

/// Implements the method `$name` of [`Key`] for a batch of `$item`, which must be `Sync`.
macro_rules! implement_sharing {
    ($name:ident, $item:ty) => {
        fn $name<'a>(keys: &'a &'a [$item]) -> Option<SharedKeys<'a>> {
            Some(keys)
        }
    };
}

impl Key for u64 {
    const FORMAT: KeyFormat = KeyFormat::Integer;

    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        self.to_le_bytes()
    }

    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn as_integers(keys: &[Self]) -> Option<&[u64]> {
        Some(keys)
    }
}

macro_rules! implement_byte_keys {
    ($($type:ty $(: $sized_method:ident)?),*) => {$(
        impl Key for $type {
            #[inline(always)]
            fn key_bytes(&self) -> impl AsRef<[u8]> {
                self
            }

            #[inline(always)]
            fn prefetch_address(&self) -> Option<*const u8> {
                Some(self.as_ptr())
            }

            implement_sharing!(share_references, &'a Self);
            $(implement_sharing!($sized_method, Self);)?
        }
    )*};
}
implement_byte_keys!([u8], str, Vec<u8>: share_batch, String: share_batch);

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        self
    }

    implement_sharing!(share_batch, Self);
    implement_sharing!(share_references, &'a Self);
}

impl<K: Key + ?Sized> Key for &K {
    const FORMAT: KeyFormat = K::FORMAT;

    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        (**self).key_bytes()
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn prefetch_address(&self) -> Option<*const u8> {
        (**self).prefetch_address()
    }

    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn share_batch<'a>(keys: &'a &'a [Self]) -> Option<SharedKeys<'a>> {
        K::share_references(keys)
    }
}
