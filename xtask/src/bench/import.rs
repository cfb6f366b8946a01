//! Imports through to notes and index, and the store that one leaves.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::history::History;
use super::report::{Report, Target, duration};
use super::rig::{Rig, User, bytes_below, medians, settle_disk, timed};
use crate::workspace;

/// About 1 MB.
const TURNS_A_SESSION: usize = 37;
const REAL_TRANSCRIPTS: &str = "HOOKTRAIL_TRANSCRIPTS";
const BESIDE_PYTHON: &str = " × Python's parse";

/// What an import may take.
struct Limits {
    parses: f64,
    megabytes: f64,
}

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let (user, sessions) = (rig.user("import")?, rig.scaled(1000));
    History::new(&rig.corpus, 4).write(&user, sessions, TURNS_A_SESSION)?;
    let transcripts = user.transcripts();
    let bytes = bytes_below(&transcripts)? as f64;
    let (limits, done) = (Limits { parses: 2.5, megabytes: 200.0 }, format!("Brought {sessions} "));
    let first = beside_python(rig, &user, &transcripts, "synthetic transcripts", &done, limits, report)?;
    let [again] = medians(rig.scaled(3), |_| {
        Ok([timed(user.hooktrail(["import"]).arg(&transcripts))?.expect(": 0 new events")?])
    })?;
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

pub(super) fn real(rig: &Rig, report: &mut Report) -> Result<()> {
    let limits = Limits { parses: 1.25, megabytes: 64.0 };
    let Some(folder) = workspace::named_by(REAL_TRANSCRIPTS)? else {
        report.skip("`import` of real transcripts", Target::AtMost(limits.parses), BESIDE_PYTHON, REAL_TRANSCRIPTS);
        return Ok(());
    };
    beside_python(rig, &rig.user("real")?, &folder, "real transcripts", "Brought ", limits, report).map(drop)
}

pub(super) fn huge(rig: &Rig, report: &mut Report) -> Result<()> {
    let user = rig.user("huge")?;
    let mut session = History::new(&rig.corpus, 14).session(&user);
    session.add_turns(TURNS_A_SESSION)?;
    while bytes_below(&user.transcripts())? < rig.scaled(300_000_000) as u64 {
        session.add_turns(TURNS_A_SESSION)?;
    }
    let limits = Limits { parses: 1.5, megabytes: 100.0 };
    beside_python(rig, &user, &user.transcripts(), "one transcript", "Brought 1 ", limits, report).map(drop)
}

/// Imports `folder` into an empty store, expects it to say `done`, and returns its time.
fn beside_python(
    rig: &Rig,
    user: &User<'_>,
    folder: &Utf8Path,
    what: &str,
    done: &str,
    limits: Limits,
    report: &mut Report,
) -> Result<f64> {
    let [parse, import, peak] = medians(rig.scaled(3), |round| {
        // Set aside, since ext4 is slow to make files just after many were deleted.
        fs::rename(user.store(), user.home.join(format!("store-{round}")))?;
        user.reset_store()?;
        settle_disk()?;
        let parse = timed(user.command("python3").arg(workspace::root().join("bench/parse.py")).arg(folder))?;
        let import = timed(user.weighed(["import"]).arg(folder))?.expect(done)?;
        Ok([parse.seconds, import, user.peak_megabytes()?])
    })?;
    let megabytes = bytes_below(folder)? as f64 / 1e6;
    let work = format!("`import` of {what}, {megabytes:.0} MB, redacted, to notes and index");
    let detail = format!("{:.0} MB/s; Python takes {}", megabytes / import, duration(parse));
    report.add(&work, Target::AtMost(limits.parses), import / parse, BESIDE_PYTHON, &detail);
    report.add("its peak memory", Target::AtMost(limits.megabytes), peak, " MB", "");
    Ok(import)
}
