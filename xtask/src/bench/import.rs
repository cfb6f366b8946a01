//! An import through to notes and index, and the store that it leaves.

use anyhow::Result;

use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, bytes_below, medians, settle_disk, timed};
use crate::workspace;

/// About 1 MB.
const TURNS_A_SESSION: usize = 37;

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let (user, sessions) = (rig.user("import")?, rig.scaled(1000));
    History::new(&rig.corpus, 4).write(&user, sessions, TURNS_A_SESSION)?;
    let transcripts = user.transcripts();
    let bytes = bytes_below(&transcripts)? as f64;
    let [parse, first, peak, again] = medians(rig.scaled(3), |_| {
        user.reset_store()?;
        settle_disk()?;
        let parse = timed(user.command("python3").arg(workspace::root().join("bench/parse.py")).arg(&transcripts))?;
        let first = timed(user.weighed(["import"]).arg(&transcripts))?.expect(&format!("Brought {sessions} "))?;
        let again = timed(user.hooktrail(["import"]).arg(&transcripts))?.expect(": 0 new events")?;
        Ok([parse.seconds, first, user.peak_megabytes()?, again])
    })?;
    let work = format!("`import` of {:.0} MB, redacted, to notes and index", bytes / 1e6);
    let detail = format!("{:.0} MB/s; Python takes {}", bytes / 1e6 / first, duration(parse));
    report.add(&work, Target::AtMost(2.5), first / parse, " × Python's parse", &detail);
    report.add("its peak memory", Target::AtMost(200.0), peak, " MB", "");
    report.add("`import` again", Target::AtMost(2.0), 100.0 * again / first, "% of the first", &duration(again));

    let mut size = |work: &str, limit| -> Result<()> {
        let percent = 100.0 * bytes_below(&user.store())? as f64 / bytes;
        report.add(work, Target::AtMost(limit), percent, "% of the transcripts", "");
        Ok(())
    };
    size("the whole store, fresh", 60.0)?;
    timed(&mut user.hooktrail(["archive", "--older-than", "0"]))?;
    size("the whole store, archived", 30.0)
}
