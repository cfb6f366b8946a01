//! What must not grow with the store, at ten times the size of the other benchmarks.

use anyhow::Result;

use super::flush::after_one_turn;
use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, medians, timed};
use super::search::{SCOPES, common_words};

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let [few, many] = [1000, 100_000].map(|sessions| rig.scaled(sessions));
    let (small, user) = (rig.user_with(few)?, rig.user_with(many)?);
    let (mut history, mut rng) = (History::new(&rig.corpus, 23), fastrand::Rng::with_seed(7));
    let payload = history.session(&user).tool_payload();
    for (scope, flag) in SCOPES {
        let [search, floor] = medians(rig.scaled(50), |_| {
            Ok([timed(&mut common_words(rig, &user, flag, &mut rng))?.expect("(session ")?, user.floor(&payload)?])
        })?;
        report.beside_floor(&format!("`search` in {scope}, at {many} sessions"), 20.0, search, floor);
    }

    let [floor, start, prompt, with_many, with_few] = medians(rig.scaled(50), |_| {
        let mut session = history.session(&user);
        let payload = session.payload("SessionStart", r#","source":"startup""#);
        let floor = user.floor(&payload)?;
        let start = user.hook("SessionStart", &payload)?.expect("additionalContext")?;
        let prompt = user.hook("UserPromptSubmit", &session.prompt_payload())?.seconds;
        let with_many = after_one_turn(&user, &mut session)?;
        Ok([floor, start, prompt, with_many, after_one_turn(&small, &mut history.session(&small))?])
    })?;
    report.beside_floor(&format!("`hook session-start` with its briefing, at {many} sessions"), 6.0, start, floor);
    report.beside_floor(&format!("`hook` on a prompt, with recall, at {many} sessions"), 8.0, prompt, floor);
    let work = format!("`flush` after a session's first turn, at {many} sessions");
    let detail = format!("{} against {}", duration(with_many), duration(with_few));
    report.add(&work, Target::AtMost(2.0), with_many / with_few, &format!(" × that at {few}"), &detail);

    let [check, listing] = medians(3, |_| {
        ["flush.swept", "archive.swept"]
            .iter()
            .try_for_each(|it| std::fs::remove_file(user.store().join("state").join(it)))?;
        let check = timed(&mut user.hooktrail(["flush"]))?.seconds;
        Ok([check, timed(user.command("du").args(["-s", "inbox", "vault"]).current_dir(user.store()))?.seconds])
    })?;
    let detail = format!("{} against {}", duration(check), duration(listing));
    report.add(
        &format!("The hourly check of {many} sessions"),
        Target::AtMost(5.0),
        check / listing,
        " × `du`",
        &detail,
    );
    Ok(())
}
