//! Loading a module, and dispatching its commands.

use std::ffi::{CStr, c_int};
use std::fmt::Display;
use std::slice;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::argument::Arg;
use super::call::Call;
use super::command::{Access, Command, EntryPoint};
use super::data_type::{self, DataType};
use super::key::Key;
use super::server::Server;
use super::setting::Setting;
use super::status::{ERR, OK, catch_panic};
use super::{reply, slot_import};

/// Valkey's `HANDLE_ATOMIC_SLOT_MIGRATION`. It moves a slot as a rewritten AOF and later writes.
const HANDLE_ATOMIC_SLOT_MIGRATION: u32 = 1 << 5;

/// The package version, with two decimal digits per component, as `MODULE LIST` shows versions.
const VERSION: c_int = parse_component(env!("CARGO_PKG_VERSION_MAJOR")) * 10_000
    + parse_component(env!("CARGO_PKG_VERSION_MINOR")) * 100
    + parse_component(env!("CARGO_PKG_VERSION_PATCH"));

const fn parse_component(digits: &str) -> c_int {
    match c_int::from_str_radix(digits, 10) {
        Ok(value) => value,
        Err(_) => panic!("a version component is not a number"),
    }
}

pub trait Module {
    type Value: DataType + 'static;
    /// Its text is the error reply.
    type Error: Display + 'static;

    /// Also the prefix of the settings, and the name of the ACL category.
    const NAME: &CStr;
    const COMMANDS: &[Command<Self::Value, Self::Error>];
    /// The log message if the name of a command is already in use.
    const CONFLICT_WARNING: &CStr;

    fn list_settings() -> impl IntoIterator<Item = &'static Setting>;

    /// Runs once, after the commands and settings are registered.
    fn initialize(server: Server<'_>);

    /// Runs after a write command has failed, while its key is still open.
    fn handle_write_error(call: &Call<'_>, key: &mut Key<'_, Self::Value>, error: &Self::Error);
}

/// Defines the entry point that loads a [`Module`]. Valkey looks for this name too.
macro_rules! export_module {
    ($module:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            context: *mut redis_module::raw::RedisModuleCtx,
            _argv: *mut *mut redis_module::raw::RedisModuleString,
            argc: std::ffi::c_int,
        ) -> std::ffi::c_int {
            // SAFETY: the context is this callback's, and the symbol can be defined only once.
            unsafe { $crate::host::load_module::<$module>(context, argc) }
        }
    };
}
pub(crate) use export_module;

/// # Safety
/// `context` must be that of the module's loading.
pub unsafe fn load_module<M: Module>(context: *mut RedisModuleCtx, argc: c_int) -> c_int {
    let api_version = raw::REDISMODULE_APIVER_1 as c_int;
    // SAFETY: the context is the right one. The first call finds the API, which the rest need.
    unsafe {
        if raw::Export_RedisModule_Init(context, M::NAME.as_ptr(), VERSION, api_version) != OK {
            return ERR;
        }
        let Err(reason) = register_module::<M>(context, argc) else { return OK };
        Server::new(context).log_warning_without_allocating(reason);
        ERR
    }
}

/// # Safety
/// `context` must be that of the module's loading.
unsafe fn register_module<M: Module>(
    context: *mut RedisModuleCtx,
    argc: c_int,
) -> Result<(), &'static CStr> {
    // The server passes no user data to a command, so each one needs its own function.
    #[rustfmt::skip]
    let entry_points: [EntryPoint; 18] = [
        run_command::<M, 0>, run_command::<M, 1>, run_command::<M, 2>, run_command::<M, 3>,
        run_command::<M, 4>, run_command::<M, 5>, run_command::<M, 6>, run_command::<M, 7>,
        run_command::<M, 8>, run_command::<M, 9>, run_command::<M, 10>, run_command::<M, 11>,
        run_command::<M, 12>, run_command::<M, 13>, run_command::<M, 14>, run_command::<M, 15>,
        run_command::<M, 16>, run_command::<M, 17>,
    ];
    const { assert!(M::COMMANDS.len() == 18) };

    // SAFETY: the context is the right one. Functions newer than Redis 7.0 are tested for first.
    unsafe {
        let is_recent = { raw::RedisModule_TryAlloc }.and(raw::RedisModule_LoadConfigs).is_some();
        is_recent.ok_or(c"this module needs Redis 7.0 or later, or Valkey")?;
        (argc == 0).ok_or(c"this module takes no arguments: use its settings instead")?;

        let mut options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
            | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD
            | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED;
        if Server::new(context).find_valkey_api()
            && slot_import::subscribe_to_valkey_imports(context)
        {
            options |= HANDLE_ATOMIC_SLOT_MIGRATION;
        }
        api!(RedisModule_SetModuleOptions)(context, options as c_int);

        data_type::register::<M::Value>(context).ok_or(c"could not register the data type")?;
        let has_category = { raw::RedisModule_AddACLCategory }
            .is_some_and(|add_category| add_category(context, M::NAME.as_ptr()) == OK);
        let category = if has_category { M::NAME.to_str().unwrap_or_default() } else { "" };
        for (command, entry_point) in M::COMMANDS.iter().zip(entry_points) {
            command.register(context, entry_point, category).ok_or(M::CONFLICT_WARNING)?;
        }
        let has_settings = M::list_settings().into_iter().all(|setting| setting.register(context))
            && api!(RedisModule_LoadConfigs)(context) == OK;
        has_settings.ok_or(c"a module setting is not valid")?;
        M::initialize(Server::new(context));
        Ok(())
    }
}

/// The entry point of `M::COMMANDS[INDEX]`.
unsafe extern "C" fn run_command<M: Module, const INDEX: usize>(
    context: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    let command = const { &M::COMMANDS[INDEX] };
    // SAFETY: the server passes its context and `argc` strings, which outlive this function.
    let (server, arguments) =
        unsafe { (Server::new(context), slice::from_raw_parts(argv.cast::<Arg>(), argc as usize)) };
    // The server has checked the arity.
    let [_, key_name, arguments @ ..] = arguments else { return ERR };
    let result = catch_panic(|| {
        let is_write = command.access != Access::Read;
        // SAFETY: this is the only key that the command opens for writing, and it is closed before
        // other modules are notified.
        let (call, mut key) =
            unsafe { (Call::new(server, key_name), Key::open(server, key_name, is_write)) };
        let result = (command.handler)(&call, &mut key, arguments);
        if is_write && let Err(error) = &result {
            M::handle_write_error(&call, &mut key, error);
        }
        drop(key);
        call.notify_if_modified(command.name);
        result
    });
    // SAFETY: the context is that of the running command.
    unsafe { reply::send_reply(context, result) };
    OK
}
