//! A search for common words, in a small store and in a large one.

use anyhow::Result;

use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, User, medians, timed};

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let [few, many] = [1000, 10_000].map(|sessions| rig.scaled(sessions));
    let (small, large) = (rig.user_with(few)?, rig.user_with(many)?);
    let payload = History::new(&rig.corpus, 7).session(&large).tool_payload();
    let mut rng = fastrand::Rng::with_seed(7);
    for (scope, flag) in [("one project", "--project=."), ("all projects", "--all")] {
        let [with_few, with_many, floor] = medians(rig.scaled(50), |_| {
            let [a, b, c] = [(); 3].map(|()| rig.corpus.word(&mut rng));
            let question = format!("why is the {a} wrong when a {b} follows the {c}");
            let search = |user: &User<'_>| {
                timed(user.hooktrail(["search", &question, flag]).current_dir(user.project()))?.expect("(session ")
            };
            Ok([search(&small)?, search(&large)?, large.floor(&payload)?])
        })?;
        let work = format!("`search` in {scope}, at {many} sessions");
        report.beside_floor(&work, 20.0, with_many, floor);
        let detail = format!("{} against {}", duration(with_many), duration(with_few));
        report.add(&work, Target::AtMost(3.0), with_many / with_few, &format!(" × that at {few}"), &detail);
    }
    Ok(())
}
