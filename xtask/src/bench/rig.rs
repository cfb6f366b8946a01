//! Scratch stores, the yardsticks, and the timing of one process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};
use tempfile::TempDir;

use super::history::History;
use super::text::Corpus;
use crate::workspace;

pub(super) struct Rig {
    binary: Utf8PathBuf,
    folder: Utf8PathBuf,
    _removed_on_drop: TempDir,
    quick: bool,
    pub(super) corpus: Corpus,
}

impl Rig {
    pub(super) fn new(quick: bool) -> Result<Self> {
        let binary = workspace::binary()?;
        evict(&binary)?;
        // Not in the system's temporary folder, which may be memory, where a sync is free.
        fs::create_dir_all(workspace::target())?;
        let scratch = tempfile::Builder::new().prefix("bench-").tempdir_in(workspace::target())?;
        let folder = Utf8PathBuf::try_from(scratch.path().to_owned())?;
        for name in ["floor", "peak"] {
            let source = workspace::root().join(format!("bench/{name}.c"));
            workspace::run(Command::new("cc").args(["-O2", "-o"]).arg(folder.join(name)).arg(source))?;
        }
        // Detached flushes become this process's children, so that `timed` can wait for them.
        set_child_subreaper(Some(getpid()))?;
        Ok(Self { binary, folder, _removed_on_drop: scratch, quick, corpus: Corpus::new() })
    }

    /// A number of rounds, sessions or turns, for the size of run that was asked for.
    pub(super) fn scaled(&self, full: usize) -> usize {
        if self.quick { full.div_ceil(10) } else { full }
    }

    /// The user of that name, with capture on and a repository to work in. What earlier benchmarks left is kept.
    pub(super) fn user(&self, name: &str) -> Result<User<'_>> {
        let user = User { rig: self, home: self.folder.join(name) };
        if !user.home.exists() {
            user.reset_store()?;
            timed(user.command("git").args(["init", "--quiet"]).arg(user.project()))?;
        }
        Ok(user)
    }

    /// A user who has imported so many sessions of one turn.
    pub(super) fn user_with(&self, sessions: usize) -> Result<User<'_>> {
        let user = self.user(&format!("user-with-{sessions}"))?;
        if !user.transcripts().exists() {
            History::new(&self.corpus, 1).write(&user, sessions, 1)?;
            timed(user.hooktrail(["import"]).arg(user.transcripts()))?.expect(&format!("Brought {sessions} "))?;
            settle_disk()?;
        }
        Ok(user)
    }
}

pub(super) struct User<'a> {
    rig: &'a Rig,
    pub(super) home: Utf8PathBuf,
}

impl User<'_> {
    pub(super) fn store(&self) -> Utf8PathBuf {
        self.home.join("store")
    }

    pub(super) fn project(&self) -> Utf8PathBuf {
        self.home.join("shop")
    }

    pub(super) fn transcripts(&self) -> Utf8PathBuf {
        self.home.join("transcripts")
    }

    pub(super) fn reset_store(&self) -> Result<()> {
        if self.store().exists() {
            fs::remove_dir_all(self.store())?;
        }
        fs::create_dir_all(self.store())?;
        Ok(fs::write(self.store().join("config.toml"), "capture_events = true\n")?)
    }

    /// A command that sees nothing of the developer's home, and of their environment only `PATH`.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &self.home).env("HOOKTRAIL_HOME", self.store()).stdin(Stdio::null());
        command
    }

    pub(super) fn hooktrail<const N: usize>(&self, args: [&str; N]) -> Command {
        let mut command = self.command(&self.rig.binary);
        command.args(args);
        command
    }

    /// Like [`hooktrail`](Self::hooktrail), and leaves its [`peak_megabytes`](Self::peak_megabytes).
    pub(super) fn weighed<const N: usize>(&self, args: [&str; N]) -> Command {
        let mut command = self.command(self.rig.folder.join("peak"));
        command.arg(self.home.join("peak")).arg(&self.rig.binary).args(args);
        command
    }

    pub(super) fn peak_megabytes(&self) -> Result<f64> {
        Ok(fs::read_to_string(self.home.join("peak"))?.parse::<f64>()? * 1024.0 / 1e6)
    }

    /// Times a command with `payload` as its input.
    pub(super) fn fed(&self, command: &mut Command, payload: &str) -> Result<Run> {
        timed(command.stdin(self.input(payload)?))
    }

    pub(super) fn input(&self, payload: &str) -> Result<File> {
        let input = self.home.join("payload.json");
        fs::write(&input, payload)?;
        Ok(File::open(input)?)
    }

    pub(super) fn hook(&self, event: &str, payload: &str) -> Result<Run> {
        self.fed(&mut self.hooktrail(["hook", event, "--harness=claude-code"]), payload)
    }

    pub(super) fn floor(&self, payload: &str) -> Result<f64> {
        Ok(self.fed(self.command(self.rig.folder.join("floor")).arg(self.home.join("floor.log")), payload)?.seconds)
    }
}

pub(super) struct Run {
    pub(super) seconds: f64,
    pub(super) stdout: String,
}

impl Run {
    /// Its time, if its output shows that it did the work.
    pub(super) fn expect(&self, text: &str) -> Result<f64> {
        ensure!(self.stdout.contains(text), "expected `{text}` in this output: {}", self.stdout);
        Ok(self.seconds)
    }
}

/// Times a command that must succeed. Then, off the clock, waits for whatever it left running.
pub(super) fn timed(command: &mut Command) -> Result<Run> {
    let run = clocked(command);
    while wait(WaitOptions::empty()).is_ok() {}
    run
}

/// Times one `next` command after another, for as long as `long` runs. All must succeed.
pub(super) fn alongside(long: &mut Command, mut next: impl FnMut() -> Result<Command>) -> Result<Vec<Run>> {
    let runs = std::thread::scope(|scope| {
        let (long, mut runs) = (scope.spawn(|| clocked(long)), Vec::new());
        while runs.is_empty() || !long.is_finished() {
            runs.push(clocked(&mut next()?)?);
        }
        long.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|_| runs)
    });
    while wait(WaitOptions::empty()).is_ok() {}
    runs
}

/// Like [`timed`], and waits for nothing else.
pub(super) fn clocked(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let output = command.output();
    let seconds = start.elapsed().as_secs_f64();
    let name = Vec::from_iter([command.get_program()].into_iter().chain(command.get_args())).join(" ".as_ref());
    let output = output.with_context(|| format!("cannot start `{}`", name.display()))?;
    ensure!(output.status.success(), "`{}` failed: {}", name.display(), String::from_utf8_lossy(&output.stderr));
    Ok(Run { seconds, stdout: String::from_utf8(output.stdout)? })
}

/// The median of each of the figures that a round gives.
pub(super) fn medians<const N: usize>(rounds: usize, round: impl FnMut(usize) -> Result<[f64; N]>) -> Result<[f64; N]> {
    let mut samples: Vec<_> = (0..rounds).map(round).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|figure| {
        samples.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        samples[rounds / 2][figure]
    }))
}

/// So that what is timed next does not pay for earlier writes.
pub(super) fn settle_disk() -> Result<()> {
    workspace::run(&mut Command::new("sync"))
}

/// Has a binary read from disk again, as after a restart. A fresh copy is cached in larger pieces, and starts sooner.
pub(super) fn evict(binary: &Utf8Path) -> Result<()> {
    File::open(binary)?.sync_all()?;
    workspace::run(Command::new("dd").arg(format!("if={binary}")).args(["iflag=nocache", "count=0", "status=none"]))
}

pub(super) fn bytes_below(folder: &Utf8Path) -> Result<u64> {
    let size = |entry: std::io::Result<camino::Utf8DirEntry>| {
        let entry = entry?;
        if entry.file_type()?.is_dir() { bytes_below(entry.path()) } else { Ok(entry.metadata()?.len()) }
    };
    folder.read_dir_utf8()?.map(size).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_figure_has_its_own_median() {
        let rounds = [[3.0, 10.0], [1.0, 20.0], [2.0, 90.0]];
        assert_eq!(super::medians(3, |round| Ok(rounds[round])).unwrap(), [2.0, 20.0]);
    }
}
