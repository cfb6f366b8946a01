//! What a `forget` costs, and what a `prune` leaves a flush to do. Both change the large store, so they run last.

use anyhow::{Result, ensure};

use super::flush::after_one_turn;
use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, alongside, medians, settle_disk, timed};

pub(super) fn forget(rig: &Rig, report: &mut Report) -> Result<()> {
    let sessions = rig.scaled(10_000);
    let user = rig.user_with(sessions)?;
    let forget = || user.hooktrail(["forget", "--session=last", "--yes"]);
    let [rebuild, one] = medians(3, |_| {
        let rebuild = timed(&mut user.hooktrail(["flush", "--rebuild"]))?.seconds;
        settle_disk()?;
        Ok([rebuild, timed(forget().current_dir(user.project()))?.expect("Forgot 1 session")?])
    })?;
    let work = format!("`forget` of one session in {sessions}");
    let detail = format!("{} against {}", duration(one), duration(rebuild));
    report.add(&work, Target::AtMost(15.0), 100.0 * one / rebuild, "% of a rebuild", &detail);

    let mut history = History::new(&rig.corpus, 17);
    let starts = alongside(forget().current_dir(user.project()), || {
        let mut hook = user.hooktrail(["hook", "SessionStart", "--harness=claude-code"]);
        hook.stdin(user.input(&history.session(&user).payload("SessionStart", r#","source":"startup""#))?);
        Ok(hook)
    })?;
    let briefed = starts.iter().filter(|start| start.stdout.contains("additionalContext")).count();
    let (share, detail) = (100.0 * briefed as f64 / starts.len() as f64, format!("{briefed} of {}", starts.len()));
    report.add("sessions that start meanwhile", Target::AtLeast(100.0), share, "% briefed", &detail);
    Ok(())
}

pub(super) fn prune(rig: &Rig, report: &mut Report) -> Result<()> {
    let [few, many] = [1000, 10_000].map(|sessions| rig.scaled(sessions));
    let (control, user) = (rig.user_with(few)?, rig.user_with(many)?);
    let mut history = History::new(&rig.corpus, 19);
    // A prune takes long enough for the machine's speed to drift, which the store that is not pruned cancels.
    let mut flushes = || {
        settle_disk()?;
        let (mut in_control, mut in_user) = (history.session(&control), history.session(&user));
        medians(rig.scaled(50), |_| {
            let flush = after_one_turn(&user, &mut in_user)?;
            Ok([flush, flush / after_one_turn(&control, &mut in_control)?])
        })
    };
    let [before, relative_before] = flushes()?;
    timed(&mut user.hooktrail(["prune", "--older-than=0", "--yes"]))?;
    timed(&mut user.hooktrail(["flush"]))?;
    let pruned = user.store().join("inbox/pruned").read_dir()?.count();
    ensure!(10 * pruned >= 9 * many, "only {pruned} of {many} sessions were pruned");
    let [after, relative_after] = flushes()?;
    let work = format!("`flush` after one turn, once {many} sessions are pruned");
    let detail = format!("{} against {}", duration(after), duration(before));
    report.add(&work, Target::AtMost(1.2), relative_after / relative_before, " × that before", &detail);
    Ok(())
}
