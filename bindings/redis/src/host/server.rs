//! The state of the server, and its log.

use std::ffi::{CStr, CString, c_int};
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::{ptr, slice};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::slot_import;

type MustObey = unsafe extern "C" fn(*mut RedisModuleCtx) -> c_int;

/// Valkey's own test, which also knows the link that brings a migrating slot.
static MUST_OBEY_CLIENT: OnceLock<MustObey> = OnceLock::new();

/// The server, as one command or callback sees it.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    /// Null in callbacks that have no context. Each function that is called here allows that.
    pub(super) context: *mut RedisModuleCtx,
    /// Whether a callback without a context is creating a key for an atomic slot migration.
    is_importing_key: bool,
    callback: PhantomData<&'a ()>,
}

impl Server<'_> {
    /// # Safety
    /// The server must be running one of the module's callbacks on its main thread for as long as
    /// the result lives, and `context` must be that callback's, or null.
    pub(super) unsafe fn new(context: *mut RedisModuleCtx) -> Self {
        Self { context, is_importing_key: false, callback: PhantomData }
    }

    /// The server in a callback that has no context and creates the value of `key_name`.
    ///
    /// # Safety
    /// As for `new`, and `key_name` must be a live string or null.
    pub(super) unsafe fn for_key(key_name: *const RedisModuleString) -> Self {
        // SAFETY: the caller meets the requirements of both functions.
        unsafe {
            let is_importing_key = slot_import::is_importing_key(key_name);
            Self { is_importing_key, ..Self::new(ptr::null_mut()) }
        }
    }

    /// Looks for what only Valkey has, and returns whether it is there.
    pub(super) fn find_valkey_api(self) -> bool {
        let mut function: Option<MustObey> = None;
        // SAFETY: the server stores its function of that name, which has this type, or nothing.
        unsafe {
            api!(RedisModule_GetApi)(
                c"ValkeyModule_MustObeyClient".as_ptr(),
                (&raw mut function).cast(),
            );
        }
        function.map(|function| MUST_OBEY_CLIENT.get_or_init(|| function)).is_some()
    }

    fn has_any_flag(self, flags: u32) -> bool {
        // SAFETY: see `new`.
        unsafe { api!(RedisModule_GetContextFlags)(self.context) as u32 & flags != 0 }
    }

    /// Whether the server is loading an RDB file or the AOF.
    pub(super) fn is_loading(self) -> bool {
        self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_LOADING)
    }

    pub fn uses_resp3(self) -> bool {
        self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_RESP3)
    }

    /// Returns the Unix time in milliseconds at which the current command started. In a script or a
    /// transaction, that is the outermost command, as it is for the expiry of keys.
    pub fn read_time_ms(self) -> u64 {
        let nested_flags = raw::REDISMODULE_CTX_FLAGS_LUA | raw::REDISMODULE_CTX_FLAGS_MULTI;
        // SAFETY: these functions have no preconditions.
        unsafe {
            match raw::RedisModule_CachedMicroseconds {
                Some(read_cached_time_us) => read_cached_time_us().max(0).cast_unsigned() / 1000,
                // Redis 7.0 reports its cached time only in `INFO`, which is slow.
                None if self.has_any_flag(nested_flags) => {
                    let [time_us] = self.read_info_fields(c"server", [c"server_time_usec"]);
                    time_us / 1000
                }
                None => api!(RedisModule_Milliseconds)().max(0).cast_unsigned(),
            }
        }
    }

    /// Whether the server's setting `name` is `value`. It is false if `CONFIG` has been renamed.
    pub fn has_config_value(self, name: &CStr, value: &[u8]) -> bool {
        if self.context.is_null() {
            return false;
        }
        // SAFETY: the context is live, and the arguments match the format. The reply is freed once,
        // after the last use of its element.
        unsafe {
            let (command, format) = (c"CONFIG".as_ptr(), c"cc".as_ptr());
            let reply = api!(RedisModule_Call)(
                self.context,
                command,
                format,
                c"GET".as_ptr(),
                name.as_ptr(),
            );
            if reply.is_null() {
                return false;
            }
            let element = api!(RedisModule_CallReplyArrayElement)(reply, 1);
            let has_value = !element.is_null() && {
                let mut len = 0;
                let start = api!(RedisModule_CallReplyStringPtr)(element, &mut len);
                !start.is_null() && slice::from_raw_parts(start.cast::<u8>(), len) == value
            };
            api!(RedisModule_FreeCallReply)(reply);
            has_value
        }
    }

    /// Whether the command comes from a primary, the AOF or the source of a slot migration, and so
    /// was already acknowledged.
    pub fn is_replicated_command(self) -> bool {
        let must_obey = MUST_OBEY_CLIENT.get().filter(|_| !self.context.is_null());
        self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_REPLICATED | raw::REDISMODULE_CTX_FLAGS_LOADING)
            // SAFETY: see `new`, and the context is not null.
            || must_obey.is_some_and(|must_obey| unsafe { must_obey(self.context) } != 0)
    }

    /// Whether the data at hand was already accepted: by a primary, by the source of a slot
    /// migration, or before a restart.
    pub fn is_replaying(self) -> bool {
        // A callback cannot see who sent `RESTORE` or `COPY`. On a replica, it is the primary.
        let flags = raw::REDISMODULE_CTX_FLAGS_SLAVE | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING;
        self.is_importing_key
            || self.is_replicated_command()
            || (self.context.is_null() && self.has_any_flag(flags))
    }

    /// Whether `maxmemory` is set and more than 75% used.
    pub fn is_near_maxmemory(self) -> bool {
        self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_OOM_WARNING)
    }

    /// Whether the server evicts keys at `maxmemory`.
    pub fn can_evict(self) -> bool {
        self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_EVICT)
    }

    /// The largest allocation that `maxmemory` has room for, if it is set. This uses none of Rust's
    /// memory, so the allocator may ask.
    pub fn get_memory_headroom(self) -> Option<u64> {
        if !self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY) {
            return None;
        }
        let [limit, used, uncounted] = self.read_info_fields(
            c"memory",
            [c"maxmemory", c"used_memory", c"mem_not_counted_for_evict"],
        );
        // A server that evicts is always about full, and makes room after the command.
        let evicts = self.can_evict();
        Some(if evicts { limit } else { limit.saturating_sub(used.saturating_sub(uncounted)) })
    }

    /// Whether a server that evicts could have to evict a value of `bytes`, even if it were the only one.
    pub fn must_evict(self, bytes: u64) -> bool {
        if !(self.has_any_flag(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY) && self.can_evict()) {
            return false;
        }
        let [limit, startup_bytes] =
            self.read_info_fields(c"memory", [c"maxmemory", c"used_memory_startup"]);
        // The server's allocator rounds a large block up by at most a quarter.
        startup_bytes.saturating_add(bytes).saturating_add(bytes / 4) > limit
    }

    fn read_info_fields<const N: usize>(self, section_name: &CStr, names: [&CStr; N]) -> [u64; N] {
        // SAFETY: see `new`. The section is freed once, after its last use.
        unsafe {
            let section = api!(RedisModule_GetServerInfo)(self.context, section_name.as_ptr());
            let field = api!(RedisModule_ServerInfoGetFieldUnsigned);
            let values = names.map(|name| field(section, name.as_ptr(), ptr::null_mut()));
            api!(RedisModule_FreeServerInfo)(self.context, section);
            values
        }
    }

    pub fn log_warning(self, message: &str) {
        self.log_warning_without_allocating(&CString::new(message).unwrap_or_default());
    }

    pub(super) fn log_warning_without_allocating(self, message: &CStr) {
        // SAFETY: see `new`. The format takes one C string.
        unsafe {
            let log = api!(RedisModule_Log);
            log(self.context, c"warning".as_ptr(), c"%s".as_ptr(), message.as_ptr());
        }
    }
}
