//! `CF.ADD`, `CF.ADDNX`, `CF.INSERT` and `CF.INSERTNX`.

use std::slice;
use std::time::Duration;

use cuckoo::{Error, Filter, Refusal};

use super::divergence::diverge_if_replicated;
use super::expiry::{read_write_time, replicate_sweep, sweep_at};
use super::reserve::create_filter;
use crate::arguments::{get_single_argument, parse_positive, parse_ttl};
use crate::failure::Failure;
use crate::filter_options::FilterOptions;
use crate::host::{Arg, Call, Reply, allocate_vec};
use crate::limits;
use crate::value::FilterKey;

const ADDED: i8 = 1;
const SKIPPED: i8 = 0;
const REJECTED: i8 = -1;
const ITEMS_PER_PREFETCH: usize = 256;
const MAX_ITEMS_PER_REPLICATED_COMMAND: usize = 1024;
const MIN_ITEMS_TO_PREFETCH: usize = 16;

pub fn add_item(call: &Call<'_>, key: &mut FilterKey<'_>, args: &[Arg]) -> Result<Reply, Failure> {
    Insertion::new(false).add_single_item(call, key, get_single_argument(args)?)
}

pub fn add_absent_item(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    Insertion::new(true).add_single_item(call, key, get_single_argument(args)?)
}

pub fn insert_items(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let (insertion, items) = Insertion::parse(args, false)?;
    let codes = insertion.add_batch(call, key, items)?;
    // A rejected item is `false` in RESP3, where clients would treat -1 as true.
    Ok(if call.get_server().uses_resp3() {
        Reply::PositiveCodes(codes)
    } else {
        Reply::Codes(codes)
    })
}

pub fn insert_absent_items(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let (insertion, items) = Insertion::parse(args, true)?;
    insertion.add_batch(call, key, items).map(Reply::Codes)
}

/// The options of one command.
#[derive(Clone, Copy)]
struct Insertion {
    skips_present_items: bool,
    may_create: bool,
    capacity: Option<u64>,
    ttl: Option<Duration>,
}

impl Insertion {
    fn new(skips_present_items: bool) -> Self {
        Self { skips_present_items, may_create: true, capacity: None, ttl: None }
    }

    /// Returns the options and the items of a batch.
    fn parse(mut args: &[Arg], skips_present_items: bool) -> Result<(Self, &[Arg]), Failure> {
        let mut insertion = Self::new(skips_present_items);
        loop {
            args = match args {
                [name] if name.is_keyword("ITEMS") => return Err(Failure::Arity),
                [name, items @ ..] if name.is_keyword("ITEMS") => return Ok((insertion, items)),
                [name, value, rest @ ..] if name.is_keyword("CAPACITY") => {
                    insertion.capacity = Some(parse_positive("CAPACITY", value)?);
                    rest
                }
                [name, value, rest @ ..] if name.is_keyword("TTL") => {
                    insertion.ttl = Some(parse_ttl(value)?);
                    rest
                }
                [name, rest @ ..] if name.is_keyword("NOCREATE") => {
                    insertion.may_create = false;
                    rest
                }
                _ => return Err(Failure::Syntax),
            };
        }
    }

    #[inline(always)]
    fn add_single_item(
        self,
        call: &Call<'_>,
        key: &mut FilterKey<'_>,
        item: &Arg,
    ) -> Result<Reply, Failure> {
        let Some(filter) = self.prepare_filter(call, key, slice::from_ref(item))? else {
            return Ok(Reply::Bool(false));
        };
        let is_added = limits::update_filter(call.get_server(), filter, |filter| {
            self.store_item(call, filter, item)
        })
        .inspect_err(|_| replicate_implicit_sweep(call, filter))?;
        if is_added {
            call.replicate();
        }
        Ok(Reply::Bool(is_added))
    }

    /// Returns the reply code of each item. The items are added one at a time, because the bytes of
    /// a batch depend on all its keys, and a replica receives only the accepted ones.
    fn add_batch(
        self,
        call: &Call<'_>,
        key: &mut FilterKey<'_>,
        items: &[Arg],
    ) -> Result<Vec<i8>, Failure> {
        let mut codes = allocate_vec(items.len())?;
        let Some(filter) = self.prepare_filter(call, key, items)? else {
            codes.resize(items.len(), SKIPPED);
            return Ok(codes);
        };
        let result = limits::update_filter(call.get_server(), filter, |filter| {
            let mut most_severe_refusal = None;
            for items in items.chunks(ITEMS_PER_PREFETCH) {
                // A batch lookup loads the buckets into the cache, with overlapping misses.
                if items.len() >= MIN_ITEMS_TO_PREFETCH {
                    filter.contains_many(items, &mut [false; ITEMS_PER_PREFETCH][..items.len()]);
                }
                for item in items {
                    let result = self.store_item(call, filter, item);
                    most_severe_refusal = most_severe_refusal.max(result.err());
                    codes.push(result.map_or(REJECTED, i8::from));
                }
            }
            most_severe_refusal.map_or(Ok(()), Err)
        });
        match result {
            Ok(()) if codes.contains(&ADDED) => call.replicate(),
            Ok(()) => {}
            Err(failure) => {
                replicate_implicit_sweep(call, filter);
                self.replicate_accepted_items(call, items, &codes);
                diverge_if_replicated(call, key, &failure);
            }
        }
        Ok(codes)
    }

    /// Creates the filter if necessary, and advances its time. Returns `None` instead if the command
    /// would change nothing but that time.
    #[inline(always)]
    fn prepare_filter<'k>(
        self,
        call: &Call<'_>,
        key: &'k mut FilterKey<'_>,
        items: &[Arg],
    ) -> Result<Option<&'k mut Filter>, Failure> {
        if self.may_create && key.get_value()?.is_none() {
            create_filter(call, key, &FilterOptions::for_first_add(self.capacity, self.ttl))?;
        }
        let filter = &mut key.get_filter_mut()?.ok_or(Failure::NotFound)?.filter;
        if let Some(ttl) = self.ttl {
            let max_ttl = filter.get_ttl().ok_or(Failure::NotExpiring)?;
            let max = max_ttl.as_millis() as u64;
            (ttl <= max_ttl).ok_or(Failure::Integer { name: "TTL", min: 1, max })?;
        }
        if let Some(time_ms) = read_write_time(call, filter) {
            if self.skips_present_items
                && items.iter().all(|item| filter.contains_at(item, time_ms))
            {
                return Ok(None);
            }
            if time_ms > filter.stats().time_ms {
                sweep_at(filter, time_ms)?;
                replicate_sweep(call, time_ms);
            }
        }
        Ok(Some(filter))
    }

    /// Returns whether the item was stored.
    ///
    /// A replicated item was accepted elsewhere. If another release did that, its table had a
    /// different layout, so the item can need an exhaustive search here.
    #[inline(always)]
    fn store_item(self, call: &Call<'_>, filter: &mut Filter, item: &Arg) -> Result<bool, Refusal> {
        // `add_if_absent` would forbid removals, but RedisBloom's clients combine `CF.ADDNX` with
        // `CF.DEL`.
        if self.skips_present_items && filter.contains(item) {
            return Ok(false);
        }
        let result = match self.ttl {
            Some(ttl) => filter.add_with_ttl(item, ttl).map_err(to_refusal),
            None => filter.add(item),
        };
        match result {
            Err(Refusal::Full) if call.get_server().is_replicated_command() => match self.ttl {
                Some(ttl) => filter.add_accepted_with_ttl(item, ttl).map_err(to_refusal),
                None => filter.add_accepted(item),
            },
            result => result,
        }?;
        Ok(true)
    }

    /// A replica might find a slot for a rejected item, so it never receives one.
    fn replicate_accepted_items(self, call: &Call<'_>, items: &[Arg], codes: &[i8]) {
        let ttl_ms = self.ttl.map(|ttl| ttl.as_millis().to_string());
        let options = ttl_ms.iter().flat_map(|ttl_ms| ["TTL", ttl_ms]).chain(["NOCREATE", "ITEMS"]);
        let mut accepted_items = items
            .iter()
            .zip(codes)
            .filter_map(|(item, &code)| (code == ADDED).then_some(item))
            .peekable();
        // The server wraps these commands in one transaction.
        while accepted_items.peek().is_some() {
            let batch = accepted_items.by_ref().take(MAX_ITEMS_PER_REPLICATED_COMMAND);
            call.replicate_with_items(c"CF.INSERT", options.clone().map(str::as_bytes), batch);
        }
    }
}

/// The TTL has been validated, so the only other error is a failed allocation.
fn to_refusal(error: Error) -> Refusal {
    if let Error::Refused(refusal) = error { refusal } else { Refusal::OutOfMemory }
}

/// A loaded file can be due for a sweep at its own time, which even a rejected add performs.
#[cold]
fn replicate_implicit_sweep(call: &Call<'_>, filter: &Filter) {
    if filter.get_ttl().is_some() {
        replicate_sweep(call, filter.stats().time_ms);
    }
}
