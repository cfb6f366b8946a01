//! A flush after one new turn, and a file's history, as a store and a session grow.

use anyhow::Result;

use super::history::{CALLS_A_TURN, History, Session};
use super::report::{Report, Target, duration};
use super::rig::{Rig, User, medians, settle_disk, timed};

const RARE_FILE: &str = "shop/rates.toml";

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let mut history = History::new(&rig.corpus, 5);
    let [few, many] = [1000, 10_000].map(|sessions| rig.scaled(sessions));
    let (small, large) = (rig.user_with(few)?, rig.user_with(many)?);
    let (mut in_small, mut in_large) = (history.session(&small), history.session(&large));
    let [with_few, with_many] = medians(rig.scaled(50), |_| {
        Ok([after_one_turn(&small, &mut in_small)?, after_one_turn(&large, &mut in_large)?])
    })?;
    let work = format!("`flush` after one turn, at {many} sessions");
    let detail = format!("{} against {}", duration(with_many), duration(with_few));
    report.add(&work, Target::AtMost(1.3), with_many / with_few, &format!(" × that at {few}"), &detail);

    long_sessions(rig, report, &mut history)
}

fn long_sessions(rig: &Rig, report: &mut Report, history: &mut History<'_>) -> Result<()> {
    let [few, many, most] = [500, 5000, 20_000].map(|calls| rig.scaled(calls));
    let mut working = Vec::new();
    for calls in [few, many, most] {
        let user = rig.user(&format!("session-of-{calls}"))?;
        let mut session = history.session(&user);
        // It changes at the start and at the end, so its history is found only by looking through the whole session.
        session.add_edit(RARE_FILE, "first")?;
        session.add_turns(calls / CALLS_A_TURN)?;
        session.add_edit(RARE_FILE, "last")?;
        after_one_turn(&user, &mut session)?;
        working.push((user, session));
    }
    settle_disk()?;
    let [with_few, with_many, with_most, floor] = medians(rig.scaled(30), |_| {
        let (user, session) = &mut working[0];
        let [floor] = medians(5, |_| Ok([user.floor(&session.tool_payload())?]))?;
        let [a, b, c] = [0, 1, 2].map(|at| {
            let (user, session) = &mut working[at];
            after_one_turn(user, session)
        });
        Ok([a?, b?, c?, floor])
    })?;
    report.beside_floor(&format!("`flush` after one turn of a {many}-call session"), 25.0, with_many, floor);
    let mut compare = |work: &str, limit, [with_few, with_most]: [f64; 2]| {
        let detail = format!("{} against {}", duration(with_most), duration(with_few));
        let work = format!("{work} a {most}-call session");
        report.add(&work, Target::AtMost(limit), with_most / with_few, &format!(" × that at {few}"), &detail);
    };
    compare("`flush` after one turn of", 4.0, [with_few, with_most]);

    let log = |user: &User<'_>| {
        timed(user.hooktrail(["log", "--file", RARE_FILE]).current_dir(user.project()))?
            .expect(&format!("edited {RARE_FILE}"))
    };
    compare("`log --file` with", 3.0, medians(rig.scaled(50), |_| Ok([log(&working[0].0)?, log(&working[2].0)?]))?);
    Ok(())
}

pub(super) fn after_one_turn(user: &User<'_>, session: &mut Session<'_>) -> Result<f64> {
    // This hook names the transcript, and starts no flush of its own.
    user.hook("PostToolUse", &session.add_live_turn()?)?;
    timed(&mut user.hooktrail(["flush"]))?.expect("Brought 1 session")
}
