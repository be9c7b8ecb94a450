//! Replies. The server turns booleans into 0 and 1, and maps into arrays, for RESP2.

use std::ffi::{CStr, CString};

use redis_module::raw::RedisModuleCtx;

pub enum Reply {
    Ok,
    Bool(bool),
    Integer(u64),
    Text(String),
    Bools(Vec<bool>),
    Codes(Vec<i8>),
    /// For each code, a boolean that tells whether it is positive.
    PositiveCodes(Vec<i8>),
    Fields(Vec<(&'static CStr, FieldValue)>),
    /// An iterator, and its data.
    Chunk(u64, Option<Vec<u8>>),
}

pub enum FieldValue {
    Integer(u64),
    Name(&'static CStr),
}

/// # Safety
/// `context` must be that of the running command.
#[inline(always)]
pub(super) unsafe fn send_reply(context: *mut RedisModuleCtx, result: Result<Reply, String>) {
    // SAFETY: the context is live, the server copies what it is given, and each array or map gets
    // as many elements as its header states.
    unsafe {
        let send_bool = |value: bool| _ = api!(RedisModule_ReplyWithBool)(context, value.into());
        let send_signed = |value: i64| _ = api!(RedisModule_ReplyWithLongLong)(context, value);
        let send_unsigned = |value: u64| send_signed(value.try_into().unwrap_or(i64::MAX));
        let send_status =
            |text: &CStr| _ = api!(RedisModule_ReplyWithSimpleString)(context, text.as_ptr());
        let send_bytes = |bytes: &[u8]| {
            api!(RedisModule_ReplyWithStringBuffer)(context, bytes.as_ptr().cast(), bytes.len());
        };
        let begin_array = |len: usize| _ = api!(RedisModule_ReplyWithArray)(context, len as _);
        match result {
            Ok(Reply::Ok) => send_status(c"OK"),
            Ok(Reply::Bool(value)) => send_bool(value),
            Ok(Reply::Integer(value)) => send_unsigned(value),
            Ok(Reply::Text(text)) => send_bytes(text.as_bytes()),
            Ok(Reply::Bools(values)) => {
                begin_array(values.len());
                values.into_iter().for_each(send_bool);
            }
            Ok(Reply::Codes(codes)) => {
                begin_array(codes.len());
                codes.into_iter().map(i64::from).for_each(send_signed);
            }
            Ok(Reply::PositiveCodes(codes)) => {
                begin_array(codes.len());
                codes.into_iter().map(i8::is_positive).for_each(send_bool);
            }
            Ok(Reply::Fields(fields)) => {
                api!(RedisModule_ReplyWithMap)(context, fields.len() as _);
                for (name, value) in fields {
                    send_status(name);
                    match value {
                        FieldValue::Integer(value) => send_unsigned(value),
                        FieldValue::Name(value) => send_bytes(value.to_bytes()),
                    }
                }
            }
            Ok(Reply::Chunk(iterator, data)) => {
                begin_array(2);
                send_unsigned(iterator);
                match data {
                    Some(data) => send_bytes(&data),
                    None => _ = api!(RedisModule_ReplyWithNull)(context),
                }
            }
            Err(message) => {
                let message = CString::new(message).unwrap_or_else(|_| c"ERR".into());
                api!(RedisModule_ReplyWithError)(context, message.as_ptr());
            }
        }
    }
}
