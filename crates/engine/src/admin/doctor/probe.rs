//! Runs an installed command as its harness would, against a scratch store.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use inbox::{Inbox, LogId};
use setup::TestCall;

use crate::store::Faults;

/// What harnesses allow a hook.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 4 << 10;

/// Sends one event, and finds it in the log. The error says what happened instead.
pub(super) fn send(test_call: &TestCall, source: &str) -> Result<(), String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("cannot make a scratch store: {error}"))?;
    let store = Utf8Path::from_path(scratch.path()).ok_or("the temporary folder's path is not UTF-8")?;
    let mut command = test_call.hook();
    command.current_dir(store).env("HOOKTRAIL_HOME", store);
    // The gate has a finding of its own.
    command.env_remove("HOOKTRAIL_DISABLE").env_remove("HOOKTRAIL_INTERNAL");
    let (status, output) = std::fs::write(store.join("config.toml"), "capture_events = true\n")
        .and_then(|()| run(command, &test_call.payload()))
        .map_err(|error| error.to_string())?;
    if !status.success() {
        let said = output.lines().next().map(|line| format!(" and said {line:?}")).unwrap_or_default();
        return Err(format!("it ended with {status}{said}"));
    }
    let mut is_stored = false;
    let log = LogId::new(source, TestCall::SESSION);
    Inbox::open(store).and_then(|inbox| inbox.read(&log, |_| is_stored = true)).map_err(|error| error.to_string())?;
    let fault = || Faults::of(&capture::Home::at(store)).list().pop().map(|fault| fault.cause);
    if is_stored { Ok(()) } else { Err(fault().unwrap_or_else(|| "it ran, but stored nothing".into())) }
}

/// The version of the program that the command runs.
pub(super) fn version(test_call: &TestCall) -> Option<String> {
    let (_, output) = run(test_call.version(), "").ok().filter(|(status, _)| status.success())?;
    Some(output.lines().next()?.strip_prefix("hooktrail ")?.to_owned())
}

/// Files stand in for pipes, which a process that the command leaves behind would hold open.
fn run(mut command: Command, input: &str) -> io::Result<(ExitStatus, String)> {
    let (mut stdin, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child =
        command.stdin(Stdio::from(stdin)).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
    let began = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if began.elapsed() > PATIENCE {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::other(format!("it did not end within {} seconds", PATIENCE.as_secs())));
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    let mut said = Vec::new();
    output.rewind()?;
    output.take(MAX_OUTPUT_BYTES).read_to_end(&mut said)?;
    Ok((status, String::from_utf8_lossy(&said).into_owned()))
}
