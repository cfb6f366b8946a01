//! Hooks, as whole processes that take turns with the floor.

use anyhow::{Result, ensure};
use camino::Utf8Path;

use super::chart::Latencies;
use super::history::History;
use super::peers::{self, Peer};
use super::report::{Report, Target, duration};
use super::rig::{Rig, evict, medians, timed};
use crate::workspace;

const TOOL_HOOK: [&str; 3] = ["hook", "PostToolUse", "--harness=claude-code"];
const STATIC_BINARY: &str = "HOOKTRAIL_STATIC_BIN";

pub(super) fn tool_event(rig: &Rig, report: &mut Report) -> Result<()> {
    let (user, rounds) = (rig.user("hook")?, rig.scaled(1000));
    let mut session = History::new(&rig.corpus, 2).session(&user);
    let static_binary = workspace::named_by(STATIC_BINARY)?;
    static_binary.as_deref().map(evict).transpose()?;
    let [floor, hook, static_hook] = medians(rounds, |_| {
        let (payload, other) = (session.tool_payload(), session.tool_payload());
        let (floor, hook) = (user.floor(&payload)?, user.hook("PostToolUse", &payload)?.seconds);
        let run = static_binary.as_ref().map(|binary| user.fed(user.command(binary).args(TOOL_HOOK), &other));
        Ok([floor, hook, run.transpose()?.map_or(f64::NAN, |run| run.seconds)])
    })?;
    user.fed(&mut user.weighed(TOOL_HOOK), &session.tool_payload())?;
    let events = timed(&mut user.hooktrail(["events", "--json"]))?.stdout.lines().count();
    let hooks = rounds * (1 + usize::from(static_binary.is_some())) + 1;
    ensure!(events == hooks, "{events} of {hooks} hooks were captured");
    report.beside_floor("`hook` on a tool event, redacted and synced, from `cargo install`", 3.0, hook, floor);
    report.add("its peak memory", Target::AtMost(16.0), user.peak_megabytes()?, " MB", "");

    let mut chart = Latencies { floor, own: vec![("hooktrail".into(), hook)], peers: Vec::new() };
    let (work, limit) = ("the same, linked statically like the release archive", 2.0);
    if static_binary.is_some() {
        report.beside_floor(work, limit, static_hook, floor);
        chart.own.push(("hooktrail, static".into(), static_hook));
    } else {
        report.skip(work, Target::AtMost(limit), " × the floor", STATIC_BINARY);
    }
    type Measure = fn(&Rig, &Utf8Path) -> Result<Peer>;
    let peers: [(_, _, _, Measure); 2] = [
        ("`basic-memory hook pre-compact`", 200.0, "BASIC_MEMORY_BIN", peers::basic_memory),
        ("claude-mem's `observation` hook", 50.0, "CLAUDE_MEM_MODULES", peers::claude_mem),
    ];
    for (theirs, least, variable, measure) in peers {
        let (work, target) = (format!("`hook` beside {theirs}"), Target::AtLeast(least));
        let Some(installed) = workspace::named_by(variable)? else {
            report.skip(&work, target, " × as fast", variable);
            continue;
        };
        let Peer { name, seconds, own_seconds } = measure(rig, &installed)?;
        report.add(&work, target, seconds / own_seconds, " × as fast", &format!("{name} takes {}", duration(seconds)));
        chart.peers.push((name, seconds));
    }
    report.latencies = Some(chart);
    edits(rig, report)
}

/// These hooks also redact the file's lines and take their fingerprints.
fn edits(rig: &Rig, report: &mut Report) -> Result<()> {
    let (user, rounds) = (rig.user("edits")?, rig.scaled(500));
    let mut session = History::new(&rig.corpus, 13).session(&user);
    let [edit_floor, edit, write_floor, write] = medians(rounds, |_| {
        let [edit, write] = [session.edit_payload(), session.write_payload()];
        let hook = |payload| user.hook("PostToolUse", payload).map(|run| run.seconds);
        Ok([user.floor(&edit)?, hook(&edit)?, user.floor(&write)?, hook(&write)?])
    })?;
    let taken = timed(&mut user.hooktrail(["events", "--json"]))?.stdout.matches(r#""fingerprints":"#).count();
    ensure!(taken == 2 * rounds, "{taken} of {} hooks took fingerprints", 2 * rounds);
    report.beside_floor("`hook` on an edit, with its fingerprints", 3.5, edit, edit_floor);
    report.beside_floor("`hook` on a write of 10 KB", 3.5, write, write_floor);
    Ok(())
}

pub(super) fn session(rig: &Rig, report: &mut Report) -> Result<()> {
    let sessions = rig.scaled(10_000);
    let (user, mut history) = (rig.user_with(sessions)?, History::new(&rig.corpus, 3));
    let mut additions = 0;
    let [floor, start, prompt, stop] = medians(rig.scaled(100), |_| {
        let mut session = history.session(&user);
        let payload = session.payload("SessionStart", r#","source":"startup""#);
        let floor = user.floor(&payload)?;
        let start = user.hook("SessionStart", &payload)?.expect("additionalContext")?;
        let prompt = user.hook("UserPromptSubmit", &session.prompt_payload())?;
        additions += usize::from(prompt.stdout.contains("additionalContext"));
        session.add_turns(1)?;
        let stop = user.hook("Stop", &session.payload("Stop", r#","last_assistant_message":"The tests pass.""#))?;
        timed(&mut user.hooktrail(["flush"]))?.expect("The notes are up to date")?;
        Ok([floor, start, prompt.seconds, stop.seconds])
    })?;
    ensure!(2 * additions > rig.scaled(100), "only {additions} prompts were told of related work");
    report.beside_floor(&format!("`hook session-start` with its briefing, at {sessions} sessions"), 7.5, start, floor);
    report.beside_floor(&format!("`hook` on a prompt, with recall, at {sessions} sessions"), 8.0, prompt, floor);
    report.beside_floor(&format!("`hook stop`, at {sessions} sessions"), 4.5, stop, floor);
    Ok(())
}
