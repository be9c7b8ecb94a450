//! The arguments of each command, for `COMMAND DOCS`.

use std::ffi::CStr;

use crate::host::ArgumentDoc;
use crate::host::ArgumentKind::{
    self, Block, Double, Integer, Key, OneOf, SourceKey, String, Token,
};

const fn create_option(
    token: &'static CStr,
    name: &'static CStr,
    kind: ArgumentKind,
) -> ArgumentDoc {
    ArgumentDoc::new(name, kind).with_token(token).into_optional()
}

const KEY: ArgumentDoc = ArgumentDoc::new(c"key", Key);
const ITEM: ArgumentDoc = ArgumentDoc::new(c"item", String);
const ITERATOR: ArgumentDoc = ArgumentDoc::new(c"iterator", Integer);
const TTL: ArgumentDoc = create_option(c"TTL", c"milliseconds", Integer);
const ALLOW_UNSAFE_REMOVAL: ArgumentDoc =
    create_option(c"ALLOWUNSAFEREMOVAL", c"allowunsaferemoval", Token);

pub const KEY_ONLY: &[ArgumentDoc] = &[KEY];
pub const SINGLE_ITEM: &[ArgumentDoc] = &[KEY, ITEM];
pub const MANY_ITEMS: &[ArgumentDoc] = &[KEY, ITEM.into_repeated()];

pub const RESERVE: &[ArgumentDoc] = &[
    KEY,
    ArgumentDoc::new(c"capacity", Integer),
    create_option(c"BUCKETSIZE", c"bucketsize", Integer),
    create_option(c"MAXITERATIONS", c"maxiterations", Integer),
    create_option(c"EXPANSION", c"expansion", Integer),
    create_option(c"ERRORRATE", c"errorrate", Double),
    create_option(c"MAXCAPACITY", c"maxcapacity", Integer),
    create_option(c"SEMISORTED", c"semisorted", Token),
    create_option(c"SEED", c"seed", Integer),
    create_option(c"KEYEDHASH", c"keyedhash", Token),
    create_option(c"HASHKEY", c"hashkey", String),
    TTL,
    ALLOW_UNSAFE_REMOVAL,
];

pub const INSERT: &[ArgumentDoc] = &[
    KEY,
    create_option(c"CAPACITY", c"capacity", Integer),
    create_option(c"NOCREATE", c"nocreate", Token),
    TTL,
    ArgumentDoc::new(c"items", Token).with_token(c"ITEMS"),
    ITEM.into_repeated(),
];

pub const INFO: &[ArgumentDoc] = &[KEY, create_option(c"FULL", c"full", Token)];

pub const SCANDUMP: &[ArgumentDoc] =
    &[KEY, ITERATOR, create_option(c"WITHEMPTY", c"withempty", Token)];

const INFO_VALUES: &[ArgumentDoc] = &[
    ArgumentDoc::new(c"deleted", Integer),
    ArgumentDoc::new(c"expansion", Integer),
    ArgumentDoc::new(c"maxiterations", Integer),
];
const CHUNK: &[ArgumentDoc] = &[
    ITERATOR,
    ArgumentDoc::new(c"data", String),
    create_option(c"INFO", c"info", Block(INFO_VALUES)),
    ALLOW_UNSAFE_REMOVAL,
];
const LOAD_ACTIONS: &[ArgumentDoc] = &[
    ArgumentDoc::new(c"chunk", Block(CHUNK)),
    ArgumentDoc::new(c"abort", Token).with_token(c"ABORT"),
];
pub const LOADCHUNK: &[ArgumentDoc] = &[KEY, ArgumentDoc::new(c"action", OneOf(LOAD_ACTIONS))];

const DESTINATION: ArgumentDoc = ArgumentDoc::new(c"destination", Key);
const SOURCES: ArgumentDoc = ArgumentDoc::new(c"source", SourceKey).into_repeated();
pub const MERGE: &[ArgumentDoc] = &[DESTINATION, SOURCES, create_option(c"UNION", c"union", Token)];
pub const MERGE_KEYS: &[ArgumentDoc] = &[DESTINATION, SOURCES];

pub const SWEEP: &[ArgumentDoc] =
    &[KEY, ArgumentDoc::new(c"unix-time-milliseconds", Integer).into_optional()];
