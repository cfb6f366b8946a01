//! A tiny seeded store, and an operation that is about to run on it.

use std::fs;

use anyhow::{Result, ensure};
use camino::Utf8Path;
use fastrand::Rng;
use serde_json::Value;

use super::image::Image;
use super::session::{SECRET, Session, TRANSCRIPTS, TURNS_WITH_SECRET};
use crate::home::{self, Home, Invocation};

/// Making syncs real would only slow the checks: a kill does not depend on them, and a power cut is simulated.
const IN_MEMORY: &str = "/dev/shm";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Operation {
    /// A tool's hook, which has to create the store
    FirstHook,
    /// A turn's end, with the flush that it starts
    StopHook,
    Import,
    Flush,
    /// A flush of one more turn of a long session
    LongFlush,
    Rebuild,
    /// An import of transcripts that another version of their adapter read
    Upgrade,
    /// A flush of transcripts whose cursors are lost
    Reread,
    Archive,
    Forget,
    Scrub,
    /// An exchange of events and removals with a second store, through a folder
    Sync,
}

pub(super) struct Scenario {
    pub operation: Operation,
    pub home: Home,
    /// The store that it syncs with.
    pub peer: Option<Home>,
    pub invocation: Invocation,
    /// What happens next, whether or not the operation was disturbed.
    pub sequel: Option<Invocation>,
    /// The words that no file of the store may hold once the operation is done.
    pub removed: Vec<String>,
    before: Image,
}

impl Scenario {
    pub(super) fn new(binary: &Utf8Path, operation: Operation, random: &mut Rng) -> Result<Self> {
        let home = Home::within(IN_MEMORY.into(), binary)?;
        let (invocation, before) = (Invocation::of("flush"), Image::default());
        let mut scenario = Self { operation, home, peer: None, invocation, sequel: None, removed: Vec::new(), before };
        scenario.prepare(random)?;
        scenario.before = Image::of(&scenario.home.path)?;
        if operation == Operation::LongFlush {
            let log = scenario.home.run_under(&["env", "HOOKTRAIL_LOG=debug"], &scenario.invocation)?.stderr;
            ensure!(String::from_utf8(log)?.contains("settled turns"), "the flush did not go on from a checkpoint");
            scenario.reset()?;
        }
        Ok(scenario)
    }

    /// Puts everything back as it was before the operation.
    pub(super) fn reset(&self) -> Result<()> {
        self.before.restore(&self.home.path)
    }

    fn prepare(&mut self, random: &mut Rng) -> Result<()> {
        let home = &self.home.clone();
        let mut sessions = Vec::from_iter((0..random.usize(2..=3)).map(|number| Session::new(home, number)));
        if matches!(self.operation, Operation::Import | Operation::Upgrade | Operation::Reread) && random.bool() {
            sessions[1].pad();
        }
        let grow = |turns| sessions.iter().try_for_each(|session| session.write_transcript(0..turns));
        let (first, turns) = (&sessions[0], random.usize(TURNS_WITH_SECRET..=TURNS_WITH_SECRET + 1));
        grow(turns)?;
        if self.operation != Operation::FirstHook {
            // No transcript can bring these back.
            let hooks_only = Session::new(home, 3);
            home.succeed(&hooks_only.prompt(0))?;
            home.succeed(&hooks_only.call(0))?;
        }
        if !matches!(self.operation, Operation::FirstHook | Operation::Import) {
            sessions.iter().try_for_each(|session| home.succeed(&session.call(0)).map(drop))?;
            home.run("flush")?;
        }
        let import = Invocation::of(&format!("import {TRANSCRIPTS}"));
        match self.operation {
            Operation::FirstHook => (self.invocation, self.sequel) = (first.call(0), Some(first.stop(turns - 1))),
            Operation::StopHook => {
                grow(turns + 1)?;
                (self.invocation, self.sequel) = (first.stop(turns), Some(Invocation::of("flush")));
            }
            Operation::Import => self.invocation = import,
            Operation::Flush => grow(turns + 1)?,
            Operation::LongFlush => add_long_session(home, random)?,
            Operation::Rebuild => {
                (self.invocation, self.sequel) = (Invocation::of("flush --rebuild"), Some(Invocation::of("flush")));
            }
            Operation::Upgrade | Operation::Reread => {
                home.succeed(&scrub())?;
                home.succeed(&first.forget())?;
                self.removed = vec![SECRET.into(), first.own_word()];
                grow(turns + 1)?;
                if self.operation == Operation::Upgrade {
                    outdate_cursors(home)?;
                    self.invocation = import;
                } else {
                    fs::remove_dir_all(home.store.join("state/cursors"))?;
                }
            }
            Operation::Archive | Operation::Scrub | Operation::Forget => {
                let fork = Session::new(home, 4);
                fork.write_fork(first, turns)?;
                home.succeed(&import)?;
                // One session that is archived and has resumed, beside one that was never archived.
                home.run("archive --older-than 0")?;
                home.succeed(&first.call(turns))?;
                home.succeed(&Session::new(home, 5).call(0))?;
                (self.invocation, self.removed) = match self.operation {
                    Operation::Scrub => (scrub(), vec![SECRET.into()]),
                    Operation::Forget => (first.forget(), vec![first.own_word()]),
                    _ => (Invocation::of("archive --older-than 0"), Vec::new()),
                };
            }
            Operation::Sync => self.add_peer(&sessions, turns, random)?,
        }
        Ok(())
    }

    /// Each store has new events for the other, and either may have removed something.
    fn add_peer(&mut self, sessions: &[Session], turns: usize, random: &mut Rng) -> Result<()> {
        let (home, peer, folder) = (&self.home, self.home.with_store("peer"), self.home.path.join("shared"));
        fs::create_dir(&folder)?;
        let config = format!("capture_events = true\n[[sinks]]\ntype = \"folder\"\npath = \"{folder}\"\n");
        for store in [home, &peer] {
            home::write(&store.store.join("config.toml"), config.as_bytes())?;
            store.run("sync")?;
        }
        for (store, number) in [(home, 4), (&peer, 5)] {
            store.succeed(&Session::new(home, number).call(turns))?;
        }
        for (removal, word) in [(sessions[0].forget(), sessions[0].own_word()), (scrub(), SECRET.into())] {
            if let Some(store) = [home, &peer].get(random.usize(..3)) {
                store.succeed(&removal)?;
                self.removed.push(word);
            }
        }
        sessions[1].write_transcript(0..turns + 1)?;
        peer.run("sync")?;
        (self.invocation, self.peer) = (Invocation::of("sync"), Some(peer));
        Ok(())
    }
}

fn scrub() -> Invocation {
    Invocation::with_input("scrub --value", SECRET)
}

/// It has 500 calls or more, was flushed once or twice, and has had another turn since.
fn add_long_session(home: &Home, random: &mut Rng) -> Result<()> {
    let (session, first) = (Session::new(home, 4).busy(), random.usize(34..=37));
    for turn in first..=first + random.usize(1..=2) {
        home.run("flush")?;
        session.write_transcript(0..turn + 1)?;
        if random.bool() {
            home.succeed(&session.prompt(turn))?;
        }
        home.succeed(&session.call(turn))?;
    }
    Ok(())
}

fn outdate_cursors(home: &Home) -> Result<()> {
    let folder = home.store.join("state/cursors");
    let cursors = home::files(&folder)?;
    ensure!(!cursors.is_empty(), "there is no cursor");
    for (name, bytes) in cursors {
        let mut cursor: Value = serde_json::from_slice(&bytes)?;
        ensure!(cursor["adapter_version"].as_u64() > Some(1), "{name} names no later version of its adapter");
        cursor["adapter_version"] = 1.into();
        fs::write(folder.join(name), cursor.to_string())?;
    }
    Ok(())
}
