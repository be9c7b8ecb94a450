//! The description of a command, and its registration with the server.

use std::ffi::{CStr, CString, c_int};
use std::mem::zeroed;
use std::ptr;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::argument::Arg;
use super::call::Call;
use super::key::Key;
use super::reply::Reply;
use super::status::OK;

/// Receives the key that the first argument names, and the remaining arguments.
pub type Handler<V, E> = fn(&Call<'_>, &mut Key<'_, V>, &[Arg]) -> Result<Reply, E>;

pub(super) type EntryPoint =
    unsafe extern "C" fn(*mut RedisModuleCtx, *mut *mut RedisModuleString, c_int) -> c_int;

/// A command whose first argument is a key that holds a `V`.
pub struct Command<V, E> {
    pub name: &'static CStr,
    /// The number of arguments, including the name. A negative one is a minimum.
    pub arity: i32,
    pub access: Access,
    /// Whether its amortized time is constant.
    pub is_fast: bool,
    pub summary: &'static CStr,
    pub complexity: &'static CStr,
    /// The module's release that added the command.
    pub since: &'static CStr,
    pub arguments: &'static [ArgumentDoc],
    /// Whether every argument after the first key is declared as a key that the command reads.
    ///
    /// Key positions must be static. The server can call a `getkeys-api` callback on an I/O thread,
    /// where it corrupts the state of the command that the main thread is running.
    pub has_source_keys: bool,
    pub handler: Handler<V, E>,
}

/// What a command does to its first key.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Insert,
    /// Unlike the other writes, it is permitted above `maxmemory`.
    Delete,
    Overwrite,
}

/// An argument, as `COMMAND DOCS` describes it.
#[derive(Clone, Copy)]
pub struct ArgumentDoc {
    name: &'static CStr,
    kind: ArgumentKind,
    token: Option<&'static CStr>,
    flags: u32,
}

#[derive(Clone, Copy)]
pub enum ArgumentKind {
    Key,
    SourceKey,
    String,
    Integer,
    Double,
    /// A keyword without a value.
    Token,
    Block(&'static [ArgumentDoc]),
    OneOf(&'static [ArgumentDoc]),
}

impl ArgumentDoc {
    pub const fn new(name: &'static CStr, kind: ArgumentKind) -> Self {
        Self { name, kind, token: None, flags: 0 }
    }

    /// Sets the keyword that precedes the argument.
    pub const fn with_token(self, token: &'static CStr) -> Self {
        Self { token: Some(token), ..self }
    }

    pub const fn into_optional(self) -> Self {
        Self { flags: self.flags | raw::REDISMODULE_CMD_ARG_OPTIONAL, ..self }
    }

    pub const fn into_repeated(self) -> Self {
        Self { flags: self.flags | raw::REDISMODULE_CMD_ARG_MULTIPLE, ..self }
    }
}

static INFO_VERSION: raw::RedisModuleCommandInfoVersion = raw::RedisModuleCommandInfoVersion {
    version: 1,
    sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
    sizeof_keyspec: size_of::<raw::RedisModuleCommandKeySpec>(),
    sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
};

impl<V, E> Command<V, E> {
    /// # Safety
    /// `context` must be that of the module's loading.
    pub(super) unsafe fn register(
        &self,
        context: *mut RedisModuleCtx,
        entry_point: EntryPoint,
        module_category: &str,
    ) -> bool {
        let (access_flags, access_category) = match self.access {
            Access::Read => ("readonly", "read"),
            Access::Delete => ("write", "write"),
            Access::Insert | Access::Overwrite => ("write deny-oom", "write"),
        };
        let (speed_flag, speed_category) =
            if self.is_fast { ("fast", "fast") } else { ("", "slow") };
        let flags = join_flags(&[access_flags, speed_flag]);
        let categories = join_flags(&[access_category, speed_category, module_category]);
        let (mut key_specs, mut argument_lists) = (self.create_key_specs(), Vec::new());
        let name = self.name.as_ptr();

        // SAFETY: the context is the right one, and the server copies the description, in which
        // zero means "not given". `SetCommandACLCategories` is newer than Redis 7.0.
        unsafe {
            let info = raw::RedisModuleCommandInfo {
                version: &INFO_VERSION,
                summary: self.summary.as_ptr(),
                complexity: self.complexity.as_ptr(),
                since: self.since.as_ptr(),
                arity: self.arity,
                key_specs: key_specs.as_mut_ptr(),
                args: convert_arguments(self.arguments, &mut argument_lists),
                ..zeroed()
            };
            let create_command = api!(RedisModule_CreateCommand);
            if create_command(context, name, Some(entry_point), flags.as_ptr(), 1, 1, 1) != OK {
                return false;
            }
            let handle = api!(RedisModule_GetCommand)(context, name);
            let set_categories = raw::RedisModule_SetCommandACLCategories;
            api!(RedisModule_SetCommandInfo)(handle, &info) == OK
                && set_categories.is_none_or(|set| set(handle, categories.as_ptr()) == OK)
        }
    }

    fn create_key_specs(&self) -> [raw::RedisModuleCommandKeySpec; 3] {
        // SAFETY: all zeros is a valid specification, which ends the list.
        let terminator: raw::RedisModuleCommandKeySpec = unsafe { zeroed() };
        let create_spec = |flags: u32, first_index, last_offset| {
            let mut spec = terminator;
            spec.flags = flags.into();
            spec.begin_search_type =
                raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
            spec.bs.index.pos = first_index;
            spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_RANGE;
            (spec.fk.range.lastkey, spec.fk.range.keystep) = (last_offset, 1);
            spec
        };
        let read_flags = Access::Read.get_key_flags();
        let source_spec =
            if self.has_source_keys { create_spec(read_flags, 2, -1) } else { terminator };
        [create_spec(self.access.get_key_flags(), 1, 0), source_spec, terminator]
    }
}

impl Access {
    fn get_key_flags(self) -> u32 {
        match self {
            Self::Read => raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS,
            Self::Insert => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_INSERT,
            Self::Delete => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_DELETE,
            Self::Overwrite => raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE,
        }
    }
}

fn join_flags(flags: &[&str]) -> CString {
    let flags: Vec<_> = flags.iter().copied().filter(|flag| !flag.is_empty()).collect();
    CString::new(flags.join(" ")).unwrap_or_default()
}

/// Returns a zero-terminated array, which lives as long as `lists`.
fn convert_arguments(
    arguments: &[ArgumentDoc],
    lists: &mut Vec<Vec<raw::RedisModuleCommandArg>>,
) -> *mut raw::RedisModuleCommandArg {
    // SAFETY: the structure holds integers and pointers, for which zero is valid.
    let terminator: raw::RedisModuleCommandArg = unsafe { zeroed() };
    let mut list = Vec::new();
    for argument in arguments {
        let (type_, key_spec_index) = match argument.kind {
            ArgumentKind::Key => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY, 0),
            ArgumentKind::SourceKey => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY, 1),
            ArgumentKind::String => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING, -1)
            }
            ArgumentKind::Integer => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER, -1)
            }
            ArgumentKind::Double => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE, -1)
            }
            ArgumentKind::Token => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN, -1)
            }
            ArgumentKind::Block(_) => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK, -1)
            }
            ArgumentKind::OneOf(_) => {
                (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF, -1)
            }
        };
        let subargs = match argument.kind {
            ArgumentKind::Block(parts) | ArgumentKind::OneOf(parts) => {
                convert_arguments(parts, lists)
            }
            _ => ptr::null_mut(),
        };
        list.push(raw::RedisModuleCommandArg {
            name: argument.name.as_ptr(),
            type_,
            key_spec_index,
            token: argument.token.map_or(ptr::null(), CStr::as_ptr),
            flags: argument.flags as c_int,
            subargs,
            ..terminator
        });
    }
    list.push(terminator);
    lists.push_mut(list).as_mut_ptr()
}
