//! A scratch home, and the binary run in it with a cleared environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

const DEADLINE: Duration = Duration::from_secs(300);
/// Whatever a run starts inherits descriptor 3, so its output ends only when all of them have.
const WITH_DESCENDANTS: [&str; 3] = ["-c", r#"exec "$@" 3>&1"#, "sh"];

/// Contents by relative path.
pub(crate) type Files = BTreeMap<Utf8PathBuf, Vec<u8>>;

/// One run of the binary.
pub(crate) struct Invocation {
    args: Vec<String>,
    input: String,
}

impl Invocation {
    pub(crate) fn of(args: &str) -> Self {
        Self::with_input(args, "")
    }

    pub(crate) fn with_input(args: &str, input: &str) -> Self {
        Self { args: args.split(' ').map(Into::into).collect(), input: input.into() }
    }
}

#[derive(Clone)]
pub(crate) struct Home {
    _folder: Arc<tempfile::TempDir>,
    binary: Utf8PathBuf,
    pub path: Utf8PathBuf,
    pub store: Utf8PathBuf,
}

impl Home {
    pub(crate) fn new(binary: &Utf8Path) -> Result<Self> {
        Self::within(&Utf8PathBuf::try_from(std::env::temp_dir())?, binary)
    }

    pub(crate) fn within(parent: &Utf8Path, binary: &Utf8Path) -> Result<Self> {
        let folder = Arc::new(tempfile::tempdir_in(parent)?);
        let path = Utf8PathBuf::try_from(folder.path().canonicalize()?)?;
        let home = Self { _folder: folder, binary: binary.into(), store: path.join("store"), path };
        home.turn_capture_on()?;
        Ok(home)
    }

    /// The same home, with another store.
    pub(crate) fn with_store(&self, name: &str) -> Self {
        Self { store: self.path.join(name), ..self.clone() }
    }

    pub(crate) fn turn_capture_on(&self) -> Result<()> {
        write(&self.store.join("config.toml"), b"capture_events = true\n")
    }

    /// Runs the binary under the command `wrapper`, and waits for every process that it starts.
    pub(crate) fn run_under(&self, wrapper: &[&str], invocation: &Invocation) -> Result<Output> {
        let mut command = Command::new("sh");
        command.args(WITH_DESCENDANTS).args(wrapper).arg(&self.binary).args(&invocation.args);
        command.env_clear().envs([("PATH", "/usr/bin:/bin"), ("TZ", "UTC")]).current_dir(&self.path);
        command.envs([("HOME", &self.path), ("TMPDIR", &self.path), ("HOOKTRAIL_HOME", &self.store)]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // It may be killed before it reads.
        let _ = child.stdin.take().context("no standard input")?.write_all(invocation.input.as_bytes());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        Ok(receiver.recv_timeout(DEADLINE).context("a process was left running")??)
    }

    /// The output of a run that must succeed.
    pub(crate) fn succeed(&self, invocation: &Invocation) -> Result<String> {
        let Output { status, stdout, stderr } = self.run_under(&[], invocation)?;
        let args = invocation.args.join(" ");
        ensure!(status.success(), "`{args}` ended with {status}: {}", String::from_utf8_lossy(&stderr).trim());
        Ok(String::from_utf8(stdout)?)
    }

    pub(crate) fn run(&self, args: &str) -> Result<String> {
        self.succeed(&Invocation::of(args))
    }

    /// Every event's key and payload, sorted. Its id and time differ from run to run.
    pub(crate) fn events(&self) -> Result<Vec<String>> {
        let mut events = Vec::new();
        for line in self.run("events --json")?.lines() {
            let event: Value = serde_json::from_str(line)?;
            events.push(format!("{} {}", event["idempotency_key"], event["payload"]));
        }
        events.sort();
        Ok(events)
    }

    /// Fails unless the notes are what a rebuild makes of the log.
    pub(crate) fn ensure_notes_are_current(&self) -> Result<()> {
        let notes = files(&self.store.join("vault"))?;
        self.run("flush --rebuild")?;
        ensure_same(&notes, &files(&self.store.join("vault"))?).context("a rebuild changed the notes")
    }
}

pub(crate) fn write(path: &Utf8Path, contents: &[u8]) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, contents)?)
}

/// Every file below a folder, hidden ones too.
pub(crate) fn files(folder: &Utf8Path) -> Result<Files> {
    let mut found = Files::new();
    for entry in folder.read_dir_utf8().with_context(|| format!("cannot list {folder}"))? {
        let entry = entry?;
        let name = Utf8Path::new(entry.file_name());
        if entry.file_type()?.is_dir() {
            found.extend(files(entry.path())?.into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            found.insert(name.into(), fs::read(entry.path())?);
        }
    }
    Ok(found)
}

pub(crate) fn ensure_same(one: &Files, other: &Files) -> Result<()> {
    let differing = one.keys().chain(other.keys()).find(|path| one.get(*path) != other.get(*path));
    differing.map_or(Ok(()), |path| Err(anyhow::anyhow!("{path} differs")))
}
