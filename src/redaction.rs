//! `Debug` output that omits secrets, because it is often logged.

/// Implements `Debug` with the listed fields. Every other field must be listed as omitted.
macro_rules! implement_redacted_debug {
    ($type:ident { $($field:ident),* } omitting { $($omitted:ident),* }) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let Self { $($field,)* $($omitted: _,)* } = self;
                formatter
                    .debug_struct(stringify!($type))
                    $(.field(stringify!($field), $field))*
                    .finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use implement_redacted_debug;
