//! Creating a filter, with `CF.RESERVE` or for a first add.

use cuckoo::Filter;

use crate::failure::Failure;
use crate::filter_options::FilterOptions;
use crate::host::{Arg, Call, Reply};
use crate::limits;
use crate::value::{FilterKey, LoadedFilter, Value};

pub fn reserve_filter(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let options = FilterOptions::parse(args);
    for [name, value] in args.array_windows() {
        // In an invalid command, a secret can be at any index.
        if options.is_err() || name.is_keyword("HASHKEY") || name.is_keyword("SEED") {
            call.redact_argument(value);
        }
    }
    let options = options?;
    if key.get_value()?.is_some() {
        return Err(Failure::Exists);
    }
    create_filter(call, key, &options).map(|()| Reply::Ok)
}

#[cold]
pub fn create_filter(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    options: &FilterOptions,
) -> Result<(), Failure> {
    let server = call.get_server();
    // This rejects a huge table before any of its segments is allocated.
    limits::check_allocation(server, options.options.estimate()?.initial_table_bytes)?;
    let filter = limits::build_filter(server, || Filter::with_options(&options.options))?;
    let arguments = options.to_replication_arguments(filter.stats().seed);
    let mut loaded = LoadedFilter::new(filter, options.metadata);
    loaded.omits_empty_dump = !options.has_extension;
    key.set_value(Value::Loaded(loaded))?;
    call.replicate_as(c"CF.RESERVE", arguments.iter().map(String::as_bytes));
    Ok(())
}
