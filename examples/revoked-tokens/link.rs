//! The program, `main` included, is the C in `src/`. Cargo only fetches SQLite and links.

#![no_main]

use cuckoo as _;
use libsqlite3_sys as _;

#[link(name = "revoked_tokens", kind = "static", modifiers = "+whole-archive")]
unsafe extern "C" {}
