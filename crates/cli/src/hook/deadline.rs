//! Ends the hook, with status 0, if it takes too long.

/// Gives the hook `seconds` from now, in place of any earlier deadline.
///
/// When they are up, a system call that is blocked fails as interrupted, so that the fault can be noted. A second
/// later the process ends whatever it is doing. A signal does this because a thread would slow every hook.
#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn set(seconds: u32) {
    use std::sync::atomic::{AtomicBool, Ordering};

    static EXPIRED: AtomicBool = AtomicBool::new(false);
    static HANDLER: std::sync::Once = std::sync::Once::new();

    extern "C" fn on_alarm(_: libc::c_int) {
        // SAFETY: `_exit` and `alarm` are async-signal-safe, and take no pointers.
        unsafe {
            if EXPIRED.swap(true, Ordering::Relaxed) {
                libc::_exit(0);
            }
            libc::alarm(1);
        }
    }

    // SAFETY: all zeroes is a valid `sigaction` and `sigset_t`, both outlive the calls, and the handler is safe at any
    // point. Without `SA_RESTART`, the signal interrupts a blocked call.
    HANDLER.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_alarm as extern "C" fn(libc::c_int) as libc::sighandler_t;
        libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
        // The harness may have left the signal blocked.
        let mut alarm: libc::sigset_t = std::mem::zeroed();
        libc::sigaddset(&mut alarm, libc::SIGALRM);
        libc::sigprocmask(libc::SIG_UNBLOCK, &alarm, std::ptr::null_mut());
    });
    // SAFETY: it takes no pointers.
    unsafe { libc::alarm(seconds) };
}

/// Gives the hook `seconds` from now, in place of any earlier deadline.
#[cfg(not(unix))]
pub(super) fn set(seconds: u32) {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::time::Duration;

    static LATEST: AtomicU32 = AtomicU32::new(0);

    let own = LATEST.fetch_add(1, Ordering::Relaxed) + 1;
    // With no thread to spare, the harness's own time-out is the deadline.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds.into()));
        if LATEST.load(Ordering::Relaxed) == own {
            std::process::exit(0);
        }
    });
}
