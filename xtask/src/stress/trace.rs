//! Runs an operation under strace, to list its system calls or to kill it at one.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use super::scenario::Scenario;

/// A `?` lets an architecture lack the call.
const TRACED: &str = "trace=?open,openat,write,writev,pwrite64,ftruncate,fsync,fdatasync,syncfs,flock,\
                      ?rename,?renameat,renameat2,?unlink,unlinkat,?mkdir,mkdirat,?rmdir";

/// The moment before a thread's `nth` system call of one name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point {
    pub call: String,
    pub nth: usize,
}

/// A system call that succeeded.
pub(super) struct Call {
    pub point: Point,
    pub effect: Effect,
    pub path: Utf8PathBuf,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Makes a file or a folder, unless it is there.
    Create,
    Write,
    /// Shortens or removes.
    Destroy,
    RenameTo(Utf8PathBuf),
    Sync,
    SyncEverything,
    Lock,
}

pub(super) struct Trace {
    /// Those that concern the store.
    pub calls: Vec<Call>,
    /// Whether the process that was started exited 0. One that it started may have been killed all the same.
    pub acknowledged: bool,
    pub killed: bool,
}

impl Trace {
    pub(super) fn of(scenario: &Scenario, kill_at: Option<&Point>) -> Result<Self> {
        let (home, core) = (&scenario.home, current_core()?);
        let file = home.path.join("trace");
        let inject = kill_at.map(|Point { call, nth }| format!("--inject={call}:signal=KILL:when={nth}"));
        // On one core hooktrail starts no workers, so its calls come in the same order each time.
        let mut wrapper = vec!["taskset", "-c", &core, "strace", "-fy", "-s0", "-o", file.as_str(), "-e", TRACED];
        wrapper.extend(["--status=successful,failed"].into_iter().chain(inject.as_deref()));
        let output = home.run_under(&wrapper, &scenario.invocation)?;
        let text = fs::read_to_string(&file).unwrap_or_default();
        let (acknowledged, killed) = (output.status.success(), text.contains("killed by SIGKILL"));
        ensure!(acknowledged || killed, "{}", String::from_utf8_lossy(&output.stderr).trim());
        let mut calls = parse(&text);
        calls.retain(|call| call.path.starts_with(&home.store));
        Ok(Self { calls, acknowledged, killed })
    }
}

fn current_core() -> Result<String> {
    let stat = fs::read_to_string("/proc/thread-self/stat")?;
    let after_name = stat.rsplit(") ").next().unwrap_or_default();
    Ok(after_name.split(' ').nth(36).context("cannot tell which core this is")?.into())
}

fn parse(text: &str) -> Vec<Call> {
    let mut counts = HashMap::new();
    let call = |line| {
        let (thread, rest) = str::split_once(line, ' ')?;
        let (name, rest) = rest.trim_start().split_once('(')?;
        let (arguments, result) = rest.rsplit_once(" = ")?;
        let nth = *counts.entry((thread, name)).and_modify(|count| *count += 1).or_insert(1);
        let (effect, path) = effect(name, arguments).filter(|_| !result.starts_with(['-', '?']))?;
        Some(Call { point: Point { call: name.into(), nth }, effect, path: path.into() })
    };
    text.lines().filter_map(call).collect()
}

fn effect<'a>(name: &str, arguments: &'a str) -> Option<(Effect, &'a str)> {
    let (named, opened) = (arguments.split('"').nth(1), arguments.split(['<', '>']).nth(1));
    let (effect, path) = match name {
        "open" | "openat" if arguments.contains("O_CREAT") => (Effect::Create, named),
        "open" | "openat" if arguments.contains("O_TRUNC") => (Effect::Destroy, named),
        "mkdir" | "mkdirat" => (Effect::Create, named),
        "write" | "writev" | "pwrite64" => (Effect::Write, opened),
        "ftruncate" => (Effect::Destroy, opened),
        "unlink" | "unlinkat" | "rmdir" => (Effect::Destroy, named.filter(|path| path.starts_with('/')).or(opened)),
        "rename" | "renameat" | "renameat2" => (Effect::RenameTo(arguments.split('"').nth(3)?.into()), named),
        "fsync" | "fdatasync" => (Effect::Sync, opened),
        "syncfs" => (Effect::SyncEverything, opened),
        "flock" => (Effect::Lock, opened),
        _ => return None,
    };
    Some((effect, path?))
}
