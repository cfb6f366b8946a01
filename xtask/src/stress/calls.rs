//! Holds a run's processes before each system call that changes a file, so that they can be killed there.
//!
//! A seccomp filter does this for a small part of the cost of a tracer, which would stop at every call.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc;
use std::{fmt, io, thread};

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use rustix::process::{Pid, Signal, kill_process};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Changes the names in a folder.
    Name,
    /// Changes a file if the flags in this argument say so.
    Open(usize),
    Write,
    Lock,
    Sync,
}

const HELD: &[(libc::c_long, Kind)] = &[
    (libc::SYS_openat, Kind::Open(2)),
    (libc::SYS_write, Kind::Write),
    (libc::SYS_writev, Kind::Write),
    (libc::SYS_pwrite64, Kind::Write),
    (libc::SYS_ftruncate, Kind::Write),
    (libc::SYS_flock, Kind::Lock),
    (libc::SYS_fsync, Kind::Sync),
    (libc::SYS_fdatasync, Kind::Sync),
    (libc::SYS_mkdirat, Kind::Name),
    (libc::SYS_unlinkat, Kind::Name),
    (libc::SYS_renameat2, Kind::Name),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (libc::SYS_renameat, Kind::Name),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Kind::Open(1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Kind::Name),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Kind::Name),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Kind::Name),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Kind::Name),
];

/// A system call that is about to be made.
pub(super) struct Call {
    pub kind: Kind,
    thread: u32,
    descriptor: u64,
}

impl Call {
    /// A path that opens the file which is written, locked or synced.
    pub(super) fn file(&self) -> Utf8PathBuf {
        format!("/proc/{}/fd/{}", self.thread, self.descriptor).into()
    }

    fn of(notice: &libc::seccomp_notif) -> Option<Self> {
        let kind = HELD.iter().find(|(number, _)| *number == libc::c_long::from(notice.data.nr))?.1;
        let call = Self { kind, thread: notice.pid, descriptor: notice.data.args[0] };
        let changes_a_file = match kind {
            Kind::Open(flags) => notice.data.args[flags] & (libc::O_CREAT | libc::O_TRUNC) as u64 != 0,
            Kind::Write => call.file().is_file(),
            Kind::Name | Kind::Lock | Kind::Sync => true,
        };
        changes_a_file.then_some(call)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Name => f.write_str("a change of a folder"),
            Kind::Open(_) => f.write_str("the creation of a file"),
            kind => write!(f, "a {kind:?} of {}", self.file().read_link_utf8().unwrap_or_default()),
        }
    }
}

pub(super) enum Fate {
    Proceed,
    Kill,
}

/// Does `run`, and asks `decide` before each call of the processes that it starts.
pub(super) fn watch<T: Send>(
    run: impl FnOnce() -> Result<T> + Send,
    mut decide: impl FnMut(&Call) -> Result<Fate>,
) -> Result<T> {
    let ((finished, running), (sender, receiver)) = (io::pipe()?, mpsc::channel());
    thread::scope(|scope| {
        // A filter binds the thread that sets it, and all that this thread starts.
        let runner = scope.spawn(move || {
            let _running = running;
            sender.send(set_filter().context("cannot set a seccomp filter")?)?;
            run()
        });
        if let Ok(listener) = receiver.recv() {
            while let Some(notice) = next_notice(&listener, &finished)? {
                match Call::of(&notice).map_or(Ok(Fate::Proceed), |call| decide(&call))? {
                    Fate::Proceed => proceed(&listener, &notice),
                    Fate::Kill => kill(notice.pid)?,
                }
            }
        }
        runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The thread is held, so its id cannot have gone to another.
fn kill(thread: u32) -> Result<()> {
    ensure!(!Utf8PathBuf::from(format!("/proc/self/task/{thread}")).exists(), "the check itself changed a file");
    Ok(kill_process(Pid::from_raw(thread.try_into()?).context("the call has no thread")?, Signal::KILL)?)
}

#[allow(unsafe_code)]
fn set_filter() -> io::Result<OwnedFd> {
    let step = |code: u32, k: u32, skip: usize| libc::sock_filter { code: code as u16, jt: skip as u8, jf: 0, k };
    // Loads the call's number, and jumps to the last step if it is one of those that are held.
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (index, (number, _)) in HELD.iter().enumerate() {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *number as u32, HELD.len() - index));
    }
    steps
        .extend([libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|verdict| step(libc::BPF_RET, verdict, 0)));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the program outlives the call, which returns a new descriptor unless it fails.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) {
            ..0 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as i32)),
        }
    }
}

/// `None` once the pipe `finished` is closed.
#[allow(unsafe_code)]
fn next_notice(listener: &OwnedFd, finished: &io::PipeReader) -> io::Result<Option<libc::seccomp_notif>> {
    loop {
        let waiting = |fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
        let mut both = [waiting(listener.as_raw_fd()), waiting(finished.as_raw_fd())];
        // SAFETY: both descriptors are open, all zeroes is a valid notice, and each call gets the type that it expects.
        unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            if libc::poll(both.as_mut_ptr(), 2, -1) < 0 {
                return Err(io::Error::last_os_error());
            } else if both[1].revents != 0 {
                return Ok(None);
            } else if both[0].revents & libc::POLLIN != 0
                // It fails if the caller has died meanwhile.
                && libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) == 0
            {
                return Ok(Some(notice));
            }
        }
    }
}

#[allow(unsafe_code)]
fn proceed(listener: &OwnedFd, notice: &libc::seccomp_notif) {
    let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
    let mut answer = libc::seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags };
    // SAFETY: the request takes this type. It fails only if the caller has died.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
}

/// Keeps this thread, and all that it starts, on the `nth` of its cores. There hooktrail starts no workers, so its
/// calls come in the same order each time.
#[allow(unsafe_code)]
pub(super) fn keep_to_core(nth: usize) -> Result<()> {
    // SAFETY: all zeroes is an empty set, its size is passed with it, and each core's number is within it.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        ensure!(libc::sched_getaffinity(0, size_of_val(&cores), &mut cores) == 0, "cannot list the cores");
        let core = (0..libc::CPU_SETSIZE as usize).filter(|core| libc::CPU_ISSET(*core, &cores)).nth(nth);
        libc::CPU_ZERO(&mut cores);
        libc::CPU_SET(core.context("there are fewer cores")?, &mut cores);
        ensure!(libc::sched_setaffinity(0, size_of_val(&cores), &cores) == 0, "cannot keep to one core");
    }
    Ok(())
}
