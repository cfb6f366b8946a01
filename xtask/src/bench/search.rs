//! A search for common words, in a small store, in a large one, and while that is written.

use std::process::Command;

use anyhow::Result;
use fastrand::Rng;

use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, User, alongside, medians, settle_disk, timed};

pub(super) const SCOPES: [(&str, &str); 2] = [("one project", "--project=."), ("all projects", "--all")];

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let [few, many] = [1000, 10_000].map(|sessions| rig.scaled(sessions));
    let (small, large) = (rig.user_with(few)?, rig.user_with(many)?);
    let payload = History::new(&rig.corpus, 7).session(&large).tool_payload();
    let mut rng = Rng::with_seed(7);
    for (scope, flag) in SCOPES {
        let [with_few, with_many, floor] = medians(rig.scaled(50), |_| {
            let same = rng.fork();
            let search = |user| timed(&mut common_words(rig, user, flag, &mut same.clone()))?.expect("(session ");
            Ok([search(&small)?, search(&large)?, large.floor(&payload)?])
        })?;
        let work = format!("`search` in {scope}, at {many} sessions");
        report.beside_floor(&work, 20.0, with_many, floor);
        let detail = format!("{} against {}", duration(with_many), duration(with_few));
        report.add(&work, Target::AtMost(3.0), with_many / with_few, &format!(" × that at {few}"), &detail);
    }
    Ok(())
}

/// The slowest search is given too, since one that waits for the write hardly moves the median.
pub(super) fn during_writes(rig: &Rig, report: &mut Report) -> Result<()> {
    let (user, other) = (rig.user_with(rig.scaled(10_000))?, rig.user("to-import")?);
    History::new(&rig.corpus, 29).write(&other, rig.scaled(200), 20)?;
    let mut import = user.hooktrail(["import"]);
    import.arg(other.transcripts());
    let mut rng = Rng::with_seed(7);
    let mut search = || common_words(rig, &user, "--all", &mut rng);
    for (write, mut command) in [("a rebuild", user.hooktrail(["flush", "--rebuild"])), ("an import", import)] {
        settle_disk()?;
        let [idle] = medians(rig.scaled(50), |_| Ok([timed(&mut search())?.expect("(session ")?]))?;
        let runs = alongside(&mut command, || Ok(search()))?;
        let [busy] = medians(runs.len(), |round| Ok([runs[round].expect("(session ")?]))?;
        let slowest = runs.iter().map(|run| run.seconds).fold(0.0, f64::max);
        let [busy_time, idle_time, slowest] = [busy, idle, slowest].map(duration);
        let detail = format!("{busy_time} against {idle_time}; the slowest of {} took {slowest}", runs.len());
        report.add(&format!("`search` during {write}"), Target::AtMost(3.0), busy / idle, " × idle", &detail);
    }
    Ok(())
}

pub(super) fn common_words(rig: &Rig, user: &User<'_>, scope: &str, rng: &mut Rng) -> Command {
    let [a, b, c] = [(); 3].map(|()| rig.corpus.word(rng));
    let mut search = user.hooktrail(["search", &format!("why is the {a} wrong when a {b} follows the {c}"), scope]);
    search.current_dir(user.project());
    search
}
