//! Other tools' hooks, each taking turns with hooktrail's.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::{Map, Value};

use super::history::{History, Session};
use super::rig::{Rig, User, clocked, medians, timed};

const WORKER_START: Duration = Duration::from_secs(60);

pub(super) struct Peer {
    /// With its version.
    pub(super) name: String,
    pub(super) seconds: f64,
    /// The time of hooktrail's hook in the same rounds.
    pub(super) own_seconds: f64,
}

/// With no project set, Basic Memory only writes one envelope.
pub(super) fn basic_memory(rig: &Rig, program: &Utf8Path) -> Result<Peer> {
    let user = rig.user("basic-memory")?;
    let mut session = History::new(&rig.corpus, 2).session(&user);
    let peer = |args: &[&str]| {
        let mut command = user.command(program);
        command.args(args).envs([("BASIC_MEMORY_NO_PROMOS", "1"), ("BASIC_MEMORY_AUTO_UPDATE", "false")]);
        command
    };
    fs::create_dir_all(user.project().join(".claude"))?;
    fs::write(user.project().join(".claude/settings.json"), r#"{"basicMemory": {"captureEvents": true}}"#)?;
    let version = timed(&mut peer(&["--version"]))?.stdout;
    let version = version.split_whitespace().last().context("Basic Memory gave no version")?;

    let rounds = rig.scaled(11);
    let [seconds, own_seconds] = medians(rounds, |_| {
        let compaction = session.payload("PreCompact", r#","trigger":"auto""#);
        let theirs = user.fed(&mut peer(&["hook", "pre-compact", "--harness", "claude"]), &compaction)?;
        Ok([theirs.seconds, own_hook(&user, &mut session)?])
    })?;
    let captured = user.home.join(".basic-memory/inbox").read_dir().map_or(0, Iterator::count);
    ensure!(captured >= rounds, "Basic Memory captured {captured} of {rounds} events");
    Ok(Peer { name: format!("Basic Memory {version}"), seconds, own_seconds })
}

/// claude-mem's hook hands the event to a worker, which is running already. `modules` holds it and Bun.
pub(super) fn claude_mem(rig: &Rig, modules: &Utf8Path) -> Result<Peer> {
    let user = rig.user("claude-mem")?;
    let mut session = History::new(&rig.corpus, 2).session(&user);
    let (plugin, tools, data) =
        (modules.join("claude-mem/plugin"), user.home.join("bin"), user.home.join(".claude-mem"));
    let manifest: Value = serde_json::from_slice(&fs::read(modules.join("claude-mem/package.json"))?)?;
    let version = manifest["version"].as_str().context("claude-mem has no version")?;

    // The worker would start an agent for each event, so it gets no path on which it could find one.
    fs::create_dir_all(&tools)?;
    symlink(modules.join("@oven/bun-linux-x64/bin/bun"), tools.join("bun"))?;
    for tool in ["node", "git", "which"] {
        symlink(timed(user.command("which").arg(tool))?.stdout.trim(), tools.join(tool))?;
    }
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
    let no_agent = user.home.join("no-agent");
    let settings = [
        ("CLAUDE_CODE_PATH", no_agent.as_str()),
        ("CLAUDE_MEM_WORKER_HOST", "127.0.0.1"),
        ("CLAUDE_MEM_WORKER_PORT", port.as_str()),
        ("CLAUDE_MEM_TELEMETRY", "0"),
        ("CLAUDE_MEM_CHROMA_ENABLED", "false"),
        ("CLAUDE_MEM_TELEGRAM_ENABLED", "false"),
        ("CLAUDE_MEM_TRANSCRIPTS_ENABLED", "false"),
    ];
    fs::create_dir_all(data.join("logs"))?;
    let file = Map::from_iter(settings.map(|(name, value)| (name.into(), value.into())));
    fs::write(data.join("settings.json"), serde_json::to_vec(&file)?)?;
    let peer = |program: &str| {
        let mut command = user.command(tools.join(program));
        command.envs(settings).envs([("PATH", &tools), ("CLAUDE_PLUGIN_ROOT", &plugin)]).env("DO_NOT_TRACK", "1");
        command.current_dir(user.project());
        command
    };
    let [runner, service] = ["bun-runner.js", "worker-service.cjs"].map(|name| plugin.join("scripts").join(name));
    let hook = |name: &str, payload: &str| {
        let args = [runner.as_str(), service.as_str(), "hook", "claude-code", name];
        clocked(peer("node").args(args).stdin(user.input(payload)?))
    };
    let logged = |text: &str| -> Result<usize> {
        data.join("logs").read_dir()?.map(|log| Ok(fs::read_to_string(log?.path())?.matches(text).count())).sum()
    };

    let _worker =
        Worker(peer("bun").arg(&service).arg("--daemon").stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    let started = Instant::now();
    // A hook that found no worker would start one of its own.
    while logged("Core initialization complete")? == 0 {
        ensure!(started.elapsed() < WORKER_START, "claude-mem's worker did not start");
        std::thread::sleep(Duration::from_millis(100));
    }
    hook("session-init", &session.prompt_payload())?;
    let rounds = rig.scaled(31);
    let [seconds, own_seconds] = medians(rounds, |_| {
        Ok([hook("observation", &session.tool_payload())?.seconds, own_hook(&user, &mut session)?])
    })?;
    let queued = logged("ENQUEUED")?;
    ensure!(queued >= rounds, "claude-mem queued {queued} of {rounds} events");
    Ok(Peer { name: format!("claude-mem {version}"), seconds, own_seconds })
}

/// Not by `timed`, which would wait for a peer's worker too.
fn own_hook(user: &User<'_>, session: &mut Session<'_>) -> Result<f64> {
    let input = user.input(&session.tool_payload())?;
    Ok(clocked(user.hooktrail(["hook", "PostToolUse", "--harness=claude-code"]).stdin(input))?.seconds)
}

struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
