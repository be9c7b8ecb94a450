//! Reading and writing the ACL of a file, in a form that is opaque to the caller.

std::cfg_select! {
    target_os = "linux" => {
        mod linux;
        pub use linux::{read_acl, write_acl};
    }
    target_os = "macos" => {
        mod macos;
        pub use macos::{read_acl, write_acl};
    }
    _ => {
        mod unsupported;
        pub use unsupported::{read_acl, write_acl};
    }
}
