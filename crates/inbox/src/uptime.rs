//! A clock that nobody can set: the milliseconds since the machine started, sleep included.

#[cfg(unix)]
pub(crate) fn millis() -> i64 {
    use rustix::time::{ClockId, clock_gettime};

    #[cfg(target_os = "linux")]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(target_os = "linux"))]
    let time = clock_gettime(ClockId::Monotonic);
    std::time::Duration::try_from(time).map_or(0, |time| time.as_millis() as i64)
}

#[cfg(windows)]
#[allow(unsafe_code)]
pub(crate) fn millis() -> i64 {
    // SAFETY: it takes no arguments and cannot fail.
    unsafe { windows_sys::Win32::System::SystemInformation::GetTickCount64() as i64 }
}
