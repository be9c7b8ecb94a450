//! The `CF.*` commands for Redis and Valkey. `docs/redis.md` is the manual.
//!
//! One rule keeps replicas and the AOF exact: a primary replicates only what took effect, with every
//! default and every time made explicit, and a server that replays it applies no limits of its own.

// `cargo test --lib` runs this crate too, and without a server it could not allocate.
#![cfg(not(test))]

// Each module imports only from the groups above its own.
mod host;

mod failure;
mod metadata;
mod settings;
mod ticks;

mod arguments;
mod limits;
mod max_capacity;

mod filter_options;
mod upload;

mod value;

mod persist;

mod commands;

use std::ffi::CStr;

use crate::failure::Failure;
use crate::host::{Call, Command, Key, Module, Server, Setting};
use crate::value::Value;

struct Cuckoo;

impl Module for Cuckoo {
    type Value = Value;
    type Error = Failure;

    const NAME: &CStr = c"cuckoo";
    const COMMANDS: &[Command<Value, Failure>] = commands::COMMANDS;
    const CONFLICT_WARNING: &CStr =
        c"could not register the CF commands: another module has them. \
        If that is RedisBloom, which Redis 8 distributions bundle, remove its loadmodule directive";

    fn list_settings() -> impl IntoIterator<Item = &'static Setting> {
        [&settings::MAX_FILTER_SIZE, &settings::DEFAULT_CAPACITY]
    }

    fn initialize(server: Server<'_>) {
        // Huge pages make copy-on-write after a fork more expensive. The setting is immutable, and
        // its default is `yes`.
        cuckoo::set_huge_pages_enabled(server.has_config_value(c"disable-thp", b"no"));
    }

    fn handle_write_error(call: &Call<'_>, key: &mut Key<'_, Value>, failure: &Failure) {
        commands::diverge_if_replicated(call, key, failure);
    }
}

host::export_module!(Cuckoo);
