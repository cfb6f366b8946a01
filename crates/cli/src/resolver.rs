//! Keeps a statically linked glibc to its built-in ways of finding a host.
//!
//! It would otherwise load the modules that `nsswitch.conf` names, which belong to another glibc and can crash it.

/// Call before any thread starts.
#[allow(unsafe_code)]
pub(crate) fn use_only_files_and_dns() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: both strings are terminated and static, and no other thread is looking up a name.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
