//! The public methods that change a filter. Each is written once, for `&mut self` and for `&self`.

use std::time::Duration;

use super::merge::{self, MergeMode, MergeSource};
use super::types::{Filter, SyncFilter};
use super::write::{self, InsertOptions};
use crate::access::{Storage, WriteAccess};
use crate::error::{Error, InsertError, Refusal};
use crate::key::{Key, Keys, PackedKeys};

/// Defines every method. `$access` is the [`WriteAccess`] to the storage of `$self`.
macro_rules! define_write_methods {
    ($self:ident: $receiver:ty, $access:expr) => {
        /// Stores one copy of a key, or extends its life if the filter has a TTL. An error changes nothing.
        #[inline]
        pub fn add($self: $receiver, key: impl Key) -> Result<(), Refusal> {
            Ok($self.insert_key(key, InsertOptions::ALWAYS).map(drop)?)
        }

        /// Stores a key unless it appears to be present, and returns whether it was stored.
        ///
        /// A skipped key may be a false positive, which disappears with the key that it collides with.
        /// The filter therefore refuses removals afterwards: see [`Error::UnsafeRemoval`].
        #[inline]
        pub fn add_if_absent($self: $receiver, key: impl Key) -> Result<bool, Refusal> {
            Ok($self.insert_key(key, InsertOptions::IF_ABSENT)?)
        }

        /// Like [`Self::add`], with a `ttl` that is positive and at most the filter's own. It never
        /// shortens the life of a key that is present.
        pub fn add_with_ttl($self: $receiver, key: impl Key, ttl: Duration) -> Result<(), Error> {
            $self.insert_key_with_ttl(key, ttl, InsertOptions::ALWAYS).map(drop)
        }

        /// Like [`Self::add_if_absent`], with a `ttl` that is positive and at most the filter's own.
        pub fn add_if_absent_with_ttl(
            $self: $receiver,
            key: impl Key,
            ttl: Duration,
        ) -> Result<bool, Error> {
            $self.insert_key_with_ttl(key, ttl, InsertOptions::IF_ABSENT)
        }

        /// Like [`Self::add`], for replaying a log of adds that another filter accepted.
        ///
        /// Past its capacity, a filter accepts a key only if a short search finds a slot, which depends
        /// on the layout of its table. Another release can have another layout, so this method searches
        /// as far as possible instead. A rejection then takes up to a few milliseconds.
        pub fn add_accepted($self: $receiver, key: impl Key) -> Result<(), Refusal> {
            let result = match $self.insert_key(&key, InsertOptions::ALWAYS) {
                Err(InsertError::FULL) => $self.insert_key(&key, InsertOptions::TRANSFER),
                result => result,
            };
            Ok(result.map(drop)?)
        }

        /// Like [`Self::add_accepted`], for [`Self::add_with_ttl`].
        pub fn add_accepted_with_ttl(
            $self: $receiver,
            key: impl Key,
            ttl: Duration,
        ) -> Result<(), Error> {
            match $self.add_with_ttl(&key, ttl) {
                Err(Error::Refused(Refusal::Full)) => {
                    $self.insert_key_with_ttl(&key, ttl, InsertOptions::TRANSFER).map(drop)
                }
                result => result,
            }
        }

        /// Deletes one copy of a key, and returns whether there was one.
        ///
        /// Remove only keys that you added, once for each add. Otherwise another key can be lost.
        ///
        /// # Panics
        /// If [`Self::try_remove`] would fail.
        #[inline(always)]
        #[track_caller]
        pub fn remove($self: $receiver, key: impl Key) -> bool {
            $self.try_remove(key).unwrap_or_else(|error| panic!("{error}"))
        }

        /// Like [`Self::remove`], but fails with [`Error::NotRemovable`] if the filter has a TTL,
        /// and with [`Error::UnsafeRemoval`] after add-if-absent or a union.
        #[inline(always)]
        pub fn try_remove($self: $receiver, key: impl Key) -> Result<bool, Error> {
            write::remove(&$self.context, $access, $self.context.get_entry(key))
        }

        /// Applies [`Self::add`] to each key, faster than a loop, and sets `added` for the stored ones.
        /// It tries every key, and returns the most severe error.
        ///
        /// # Panics
        /// If `added` and `keys` differ in length.
        pub fn add_many<K: Key>(
            $self: $receiver,
            keys: &[K],
            added: Option<&mut [bool]>,
        ) -> Result<(), Refusal> {
            Ok($self.insert_keys(&keys, InsertOptions::ALWAYS, added).map(drop)?)
        }

        /// Like [`Self::add_many`], for [`Self::add_if_absent`]. Returns the number of stored keys.
        pub fn add_many_if_absent<K: Key>(
            $self: $receiver,
            keys: &[K],
            added: Option<&mut [bool]>,
        ) -> Result<usize, Refusal> {
            Ok($self.insert_keys(&keys, InsertOptions::IF_ABSENT, added)?)
        }

        /// Applies [`Self::remove`] to each key, faster than a loop. Returns the number of removed keys.
        ///
        /// # Panics
        /// If `removed` and `keys` differ in length, or if [`Self::try_remove_many`] would fail.
        #[track_caller]
        pub fn remove_many<K: Key>(
            $self: $receiver,
            keys: &[K],
            removed: Option<&mut [bool]>,
        ) -> usize {
            $self.try_remove_many(keys, removed).unwrap_or_else(|error| panic!("{error}"))
        }

        /// Like [`Self::remove_many`], but fails as [`Self::try_remove`] does.
        pub fn try_remove_many<K: Key>(
            $self: $receiver,
            keys: &[K],
            removed: Option<&mut [bool]>,
        ) -> Result<usize, Error> {
            $self.remove_keys(&keys, removed)
        }

        /// Like [`Self::add_many`], for keys in one buffer.
        pub fn add_packed(
            $self: $receiver,
            keys: &PackedKeys<'_>,
            added: Option<&mut [bool]>,
        ) -> Result<(), Refusal> {
            Ok($self.insert_keys(keys, InsertOptions::ALWAYS, added).map(drop)?)
        }

        /// Like [`Self::add_many_if_absent`], for keys in one buffer.
        pub fn add_packed_if_absent(
            $self: $receiver,
            keys: &PackedKeys<'_>,
            added: Option<&mut [bool]>,
        ) -> Result<usize, Refusal> {
            Ok($self.insert_keys(keys, InsertOptions::IF_ABSENT, added)?)
        }

        /// Like [`Self::try_remove_many`], for keys in one buffer.
        pub fn remove_packed(
            $self: $receiver,
            keys: &PackedKeys<'_>,
            removed: Option<&mut [bool]>,
        ) -> Result<usize, Error> {
            $self.remove_keys(keys, removed)
        }

        /// Frees the slots of expired keys now, so that a later add does not have to. Lookups never
        /// depend on it. It fails if the filter has no TTL.
        pub fn sweep_expired($self: $receiver) -> Result<(), Error> {
            $self.context.parameters.require_expiring()?;
            $access.with_exclusive(|access| {
                write::sweep(&$self.context.parameters, access, $self.context.clock.read_time_ms());
            });
            Ok(())
        }

        /// Removes every key. The table keeps its size, and the user data keeps its value. A manual
        /// clock returns to its starting time, the key format is forgotten, and removal is safe again.
        pub fn clear($self: $receiver) {
            $access.with_exclusive(|access| write::clear(&$self.context, access));
        }

        /// Adds every copy of every key in `other`, or none of them, and grows if necessary and allowed.
        /// If `other` is small, the time is proportional to its size.
        ///
        /// Both filters need the same seed, final capacity, rate or width, load factor, bucket size and
        /// TTL. [`Self::new_like`] creates such a filter. With a TTL, each key keeps its later expiry,
        /// this filter advances to the later time, and its table is always rebuilt.
        pub fn merge<S: Storage>($self: $receiver, other: &Filter<S>) -> Result<(), Error> {
            $self.merge_sources(&[Some(other)], MergeMode::Sum)
        }

        /// Merges all of `sources` in one pass, or changes nothing. Each must be compatible with this
        /// filter, as for [`Self::merge`].
        ///
        /// ```
        /// use cuckoo::{Filter, MergeMode};
        ///
        /// let mut all = Filter::new(1_000, 0.001)?;
        /// let mut shards = [all.new_like()?, all.new_like()?];
        /// for shard in &mut shards {
        ///     shard.add("ada")?;
        /// }
        /// all.merge_many(&shards, MergeMode::Union)?;
        /// assert_eq!(all.count("ada"), 1);
        /// # Ok::<(), cuckoo::Error>(())
        /// ```
        pub fn merge_many<'a, S: Storage + 'a>(
            $self: $receiver,
            sources: impl IntoIterator<Item = &'a Filter<S>>,
            mode: MergeMode,
        ) -> Result<(), Error> {
            $self.merge_sources(&merge::collect_sources(sources)?, mode)
        }

        /// Releases memory that growth allocated, down to the initial size at most, and compacts the
        /// overflow counters.
        pub fn shrink_to_fit($self: $receiver) -> Result<(), Error> {
            Ok($access.with_exclusive(|access| merge::shrink_to_fit(&$self.context, access))?)
        }

        /// Sets a value that is saved with the filter, such as the log position that it reflects.
        pub fn set_user_data($self: $receiver, value: u64) {
            $self.storage.set_user_data(value);
        }

        #[inline(always)]
        pub(crate) fn insert_key<K: Key>(
            $self: $receiver,
            key: K,
            options: InsertOptions,
        ) -> Result<bool, InsertError> {
            let (context, entry) = (&$self.context, $self.context.get_entry(key));
            write::add(context, $access, entry, K::FORMAT, None, options)
        }

        pub(crate) fn insert_key_with_ttl<K: Key>(
            $self: $receiver,
            key: K,
            ttl: Duration,
            options: InsertOptions,
        ) -> Result<bool, Error> {
            let (context, entry) = (&$self.context, $self.context.get_entry(key));
            let ttl_ms = write::validate_ttl(&context.parameters, ttl)?;
            Ok(write::add(context, $access, entry, K::FORMAT, Some(ttl_ms), options)?)
        }

        #[inline(always)]
        pub(crate) fn insert_keys(
            $self: $receiver,
            keys: &impl Keys,
            options: InsertOptions,
            results: Option<&mut [bool]>,
        ) -> Result<usize, InsertError> {
            let batch = $self.context.get_batch(keys);
            let format = (batch.len() > 0).then(|| keys.get_format());
            write::insert_batch(&$self.context, $access, &batch, format, options, results)
        }

        #[inline(always)]
        pub(crate) fn remove_keys(
            $self: $receiver,
            keys: &impl Keys,
            mut results: Option<&mut [bool]>,
        ) -> Result<usize, Error> {
            let clear_results = |_: &_| results.iter_mut().for_each(|it| it.fill(false));
            $self.context.require_removable().inspect_err(clear_results)?;
            let keys = $self.context.get_batch(keys);
            write::remove_batch(&$self.context, $access, &keys, results)
        }

        pub(crate) fn merge_sources(
            $self: $receiver,
            sources: &[Option<&dyn MergeSource>],
            mode: MergeMode,
        ) -> Result<(), Error> {
            let rank = $self.get_lock_rank();
            merge::merge(&$self.context, $access, rank, sources, mode)
        }
    };
}

impl Filter {
    define_write_methods!(self: &mut Self, &mut self.storage);
}

/// Each method is atomic, except that a batch takes effect key by key, and that a lookup can observe
/// a `clear` or a merge in progress. If several threads add a key with `add_if_absent`, exactly one
/// gets `true`. A merge's sources may include this filter.
impl SyncFilter {
    define_write_methods!(self: &Self, &mut &self.storage);
}
