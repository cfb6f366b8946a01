//! A store on a tiny file system that fills up or turns read-only, and is then fixed.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use clap::ValueEnum;

use super::session::Session;
use crate::home::{Home, Invocation};
use crate::workspace;

const DISK_BYTES: usize = 2 << 20;
/// Enough calls to outgrow the log's last block.
const TURNS: usize = 12;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum DiskFault {
    Full,
    ReadOnly,
}

/// Runs the check in a mount namespace of its own, which takes its mounts with it.
pub(super) fn check(binary: &Utf8Path, fault: DiskFault) -> Result<()> {
    let name = fault.to_possible_value().context("the check has no name")?;
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount"]).arg(std::env::current_exe()?);
    command.args(["stress", "--in-namespace", name.get_name()]);
    workspace::run(command.env("HOOKTRAIL_BIN", binary).env("TMPDIR", scratch.path()))
}

pub(super) fn check_in_namespace(binary: &Utf8Path, fault: DiskFault) -> Result<()> {
    let home = Home::new(binary)?;
    let mount = |options: &str| {
        workspace::run(Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&home.store))
    };
    mount(&format!("size={DISK_BYTES}"))?;
    home.turn_capture_on()?;
    let session = Session::new(&home, 0);
    session.write_transcript(0..1)?;
    home.succeed(&session.stop(0))?;

    let filler = home.store.join("filler");
    let cause = match fault {
        DiskFault::Full => {
            ensure!(fs::write(&filler, vec![1; DISK_BYTES]).is_err(), "the disk did not fill");
            "free some disk space"
        }
        DiskFault::ReadOnly => mount("remount,ro").map(|()| "make the disk writable")?,
    };
    session.write_transcript(0..TURNS)?;
    for hook in (1..TURNS).map(|turn| session.call(turn)).chain([session.stop(TURNS - 1)]) {
        ensure!(home.succeed(&hook)?.is_empty(), "a hook printed something");
    }
    let status = home.run("status")?;
    let explains = |line: &str| line.contains("event was lost") && line.contains(cause);
    ensure!(status.lines().any(explains), "status does not say what was lost and why:\n{status}");
    for read in ["sessions", "show", "show --json", "events", "brief --project project-0"] {
        ensure!(home.run(read)?.contains("part 0"), "`{read}` does not show what was stored");
    }
    let flush = home.run_under(&[], &Invocation::of("flush"))?;
    let complaint = String::from_utf8_lossy(&flush.stderr);
    ensure!(flush.status.code() == Some(1) && complaint.contains(cause), "flush said: {complaint}");

    match fault {
        DiskFault::Full => fs::remove_file(filler)?,
        DiskFault::ReadOnly => {
            mount("remount,rw")?;
            fs::remove_file(home.store.join("state/index.sqlite"))?;
            mount("remount,ro")?;
            let complaint = String::from_utf8(home.run_under(&[], &Invocation::of("sessions"))?.stderr)?;
            ensure!(complaint.contains("index must be rebuilt"), "with no index, `sessions` said: {complaint}");
            mount("remount,rw")?;
        }
    }
    home.succeed(&session.stop(TURNS - 1))?;
    home.ensure_notes_are_current()?;
    let facts: serde_json::Value = serde_json::from_str(&home.run("show --json")?)?;
    ensure!(facts["tool_calls"].as_array().map(Vec::len) == Some(TURNS), "calls are missing: {facts}");
    ensure!(home.run("status")?.lines().any(explains), "status has forgotten the loss");
    if matches!(fault, DiskFault::Full) { check_removals(&home) } else { Ok(()) }
}

/// Each step begins with no room at all.
fn check_removals(home: &Home) -> Result<()> {
    let fill =
        |name: &str| fs::write(home.store.join(name), vec![1; DISK_BYTES]).err().context("the disk did not fill");
    fill("filler")?;
    let unseen = Session::new(home, 1);
    unseen.write_transcript(0..TURNS)?;
    home.succeed(&unseen.call(0))?;
    fs::remove_file(home.store.join("filler"))?;
    ensure!(home.run("sessions --json")?.lines().count() == 2, "a session that ran on a full disk is lost");

    fill("before-scrub")?;
    home.run("scrub --value part")?;
    ensure!(!home.run("events")?.contains("part "), "the scrub left its value");
    fill("before-forget")?;
    let holders = || Command::new("grep").args(["-rla", &unseen.own_word()]).arg(&home.store).output();
    ensure!(holders()?.status.success(), "the word that is to be forgotten is not stored");
    home.succeed(&unseen.forget())?;
    let left = holders()?;
    ensure!(left.status.code() == Some(1), "a forgotten word is in {}", String::from_utf8_lossy(&left.stdout));
    ensure!(home.run("sessions --json")?.lines().count() == 1, "the session was not forgotten");
    fill("before-prune")?;
    home.run("prune --older-than 0 --yes")?;
    ensure!(home.run("events --json")?.is_empty(), "the prune left events");
    Ok(())
}
