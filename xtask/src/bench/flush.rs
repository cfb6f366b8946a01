//! A flush after one new turn.

use anyhow::Result;

use super::history::{CALLS_A_TURN, History, Session};
use super::report::{Report, Target, duration};
use super::rig::{Rig, User, medians, timed};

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

    let (user, calls) = (rig.user("long")?, rig.scaled(5000));
    let mut session = history.session(&user);
    session.add_turns(calls / CALLS_A_TURN)?;
    after_one_turn(&user, &mut session)?;
    let [flush, floor] = medians(rig.scaled(30), |_| {
        let [floor] = medians(5, |_| Ok([user.floor(&session.tool_payload())?]))?;
        Ok([after_one_turn(&user, &mut session)?, floor])
    })?;
    report.beside_floor(&format!("`flush` after one turn of a {calls}-call session"), 150.0, flush, floor);
    Ok(())
}

fn after_one_turn(user: &User<'_>, session: &mut Session<'_>) -> Result<f64> {
    session.add_turns(1)?;
    // This hook names the transcript, and starts no flush of its own.
    user.hook("PostToolUse", &session.tool_payload())?;
    timed(&mut user.hooktrail(["flush"]))?.expect("Brought 1 session")
}
