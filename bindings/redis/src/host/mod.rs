//! Safe wrappers for the server's C interface, and all of the module's `unsafe` code.
//!
//! This layer imports nothing from the rest of the crate, which plugs into it by implementing
//! [`Module`] and [`DataType`].
//!
//! It calls `redis_module::raw`. That crate's own wrappers copy the argument list of every command,
//! and its allocator aborts the server when memory runs out.
#![allow(unsafe_code)]

/// A function of the server's API. Use it inside `unsafe`: the pointers are mutable statics,
/// written only as the module loads.
macro_rules! api {
    ($name:ident) => {
        redis_module::raw::$name.expect(concat!("the server has ", stringify!($name)))
    };
}

pub mod allocator;
mod argument;
mod call;
mod command;
mod data_type;
mod defragmenter;
mod key;
mod module;
mod reply;
mod server;
mod setting;
mod slot_import;
mod status;
mod stream;
mod vector;

pub use argument::Arg;
pub use call::Call;
pub use command::{Access, ArgumentDoc, ArgumentKind, Command};
pub use data_type::DataType;
pub use defragmenter::Defragmenter;
pub use key::{Key, WrongType};
pub(crate) use module::export_module;
pub use module::{Module, load_module};
pub use reply::{FieldValue, Reply};
pub use server::Server;
pub use setting::Setting;
pub use stream::{LoadedBytes, ReadError, Stream};
pub use vector::{allocate_filled_vec, allocate_vec};
