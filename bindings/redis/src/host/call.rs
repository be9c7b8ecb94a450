//! One execution of a command: its source keys, its replication and its notifications.

use std::cell::Cell;
use std::collections::{HashSet, TryReserveError};
use std::ffi::{CStr, c_int};
use std::ptr;

use redis_module::raw;

use super::argument::{Arg, ArgumentVector};
use super::data_type::DataType;
use super::key::{Key, WrongType};
use super::server::Server;
use super::vector::allocate_vec;

pub struct Call<'a> {
    server: Server<'a>,
    key_name: &'a Arg,
    has_modified_key: Cell<bool>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// `server` must be that of the running command, which opens only `key_name` by other means.
    #[inline(always)]
    pub(super) unsafe fn new(server: Server<'a>, key_name: &'a Arg) -> Self {
        Self { server, key_name, has_modified_key: Cell::new(false) }
    }

    pub fn get_server(&self) -> Server<'a> {
        self.server
    }

    /// Passes the values of other keys to `action`, with `None` for a missing key. It omits repeated
    /// names and the command's own key.
    pub fn read_other_keys<V: DataType, R, E: From<WrongType> + From<TryReserveError>>(
        &self,
        names: &[Arg],
        action: impl FnOnce(&[Option<&V>]) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut seen_names = HashSet::new();
        seen_names.try_reserve(names.len() + 1)?;
        seen_names.insert(self.key_name.as_bytes());
        let mut keys: Vec<Key<'_, V>> = allocate_vec(names.len())?;
        for name in names.iter().filter(|name| seen_names.insert(name.as_bytes())) {
            // SAFETY: the command's own key is excluded, and only shared references leave this call.
            keys.push(unsafe { Key::open(self.server, name, false) });
        }
        let mut values = allocate_vec(keys.len())?;
        for key in &keys {
            values.push(key.get_value()?);
        }
        action(&values)
    }

    /// Hides one of the command's arguments from the slow log and `MONITOR`. Replicas and the AOF
    /// still receive it.
    pub fn redact_argument(&self, arg: &Arg) {
        // The AOF loader does not reset the redacted argument list between commands, so an index
        // could exceed the list of an earlier command.
        if self.server.is_loading() {
            return;
        }
        let offset = ptr::from_ref(arg).addr() - ptr::from_ref(self.key_name).addr();
        let index = (1 + offset / size_of::<Arg>()) as c_int;
        // SAFETY: the context is that of the running command, and the server validates the index.
        unsafe { api!(RedisModule_RedactClientCommandArgument)(self.server.context, index) };
    }

    /// Records that the key changed, and sends this command to the replicas and the AOF.
    pub fn replicate(&self) {
        self.has_modified_key.set(true);
        // SAFETY: the context is that of the running command.
        unsafe { api!(RedisModule_ReplicateVerbatim)(self.server.context) };
    }

    /// Like [`Self::replicate`], but sends `command` with the key and then copies of `options`.
    pub fn replicate_as<'b>(&self, command: &CStr, options: impl IntoIterator<Item = &'b [u8]>) {
        self.replicate_with_items(command, options, []);
    }

    /// Like [`Self::replicate_as`], but appends `items` without copying their bytes. The caller must
    /// bound their number, because a failure to allocate their list aborts the server.
    pub fn replicate_with_items<'b>(
        &self,
        command: &CStr,
        options: impl IntoIterator<Item = &'b [u8]>,
        items: impl IntoIterator<Item = &'b Arg>,
    ) {
        self.has_modified_key.set(true);
        let options = ArgumentVector::new(options);
        let item_strings = items.into_iter().map(|item| item.0);
        let strings: Vec<_> = options.0.iter().copied().chain(item_strings).collect();
        // SAFETY: the context is that of the running command, and the arguments match the format.
        // The server takes its own reference to each string.
        unsafe {
            api!(RedisModule_Replicate)(
                self.server.context,
                command.as_ptr(),
                c"sv".as_ptr(),
                self.key_name.0,
                strings.as_ptr(),
                strings.len(),
            );
        }
    }

    /// If the key changed, notifies `WATCH`, client-side caches and keyspace subscribers.
    #[inline(always)]
    pub(super) fn notify_if_modified(&self, event: &CStr) {
        if !self.has_modified_key.get() {
            return;
        }
        let (context, key_name) = (self.server.context, self.key_name.0);
        // SAFETY: the context and the name are those of the running command.
        unsafe {
            api!(RedisModule_SignalModifiedKey)(context, key_name);
            let class = raw::REDISMODULE_NOTIFY_MODULE;
            api!(RedisModule_NotifyKeyspaceEvent)(context, class, event.as_ptr(), key_name);
        }
    }
}
