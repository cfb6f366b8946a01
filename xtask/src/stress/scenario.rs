//! A tiny seeded store, and an operation that is about to run on it.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;

use super::session::{SECRET, Session, TRANSCRIPTS};
use crate::home::{self, Files, Home, Invocation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    /// A tool's hook, which has to create the store.
    FirstHook,
    /// A turn's end, with the flush that it starts.
    StopHook,
    Import,
    Flush,
    Rebuild,
    Archive,
    Scrub,
}

impl Operation {
    pub(super) const ALL: [Self; 7] =
        [Self::FirstHook, Self::StopHook, Self::Import, Self::Flush, Self::Rebuild, Self::Archive, Self::Scrub];
}

pub(super) struct Scenario {
    pub home: Home,
    pub invocation: Invocation,
    before: Files,
}

impl Scenario {
    pub(super) fn new(binary: &Utf8Path, operation: Operation, random: &mut fastrand::Rng) -> Result<Self> {
        let home = Home::new(binary)?;
        let count = if operation == Operation::FirstHook { 1 } else { random.usize(1..=3) };
        let sessions = Vec::from_iter((0..count).map(|number| Session::new(&home, number)));
        let turns = random.usize(1..=2);
        sessions.iter().try_for_each(|session| session.write_transcript(0..turns))?;
        if operation != Operation::FirstHook {
            // No transcript can bring these back.
            let hooks_only = Session::new(&home, count);
            home.succeed(&hooks_only.prompt(0))?;
            home.succeed(&hooks_only.call(0))?;
        }
        if !matches!(operation, Operation::FirstHook | Operation::Import) {
            sessions.iter().try_for_each(|session| home.succeed(&session.call(0)).map(drop))?;
            home.run("flush")?;
        }
        if matches!(operation, Operation::Archive | Operation::Scrub) {
            // One session that is archived and has resumed, beside one that was never archived.
            home.run("archive --older-than 0")?;
            home.succeed(&sessions[0].call(turns))?;
            home.succeed(&Session::new(&home, count + 1).call(0))?;
        }
        if matches!(operation, Operation::StopHook | Operation::Flush) {
            sessions.iter().try_for_each(|session| session.write_transcript(0..turns + 1))?;
        }
        let invocation = match operation {
            Operation::FirstHook => sessions[0].call(0),
            Operation::StopHook => sessions[0].stop(turns),
            Operation::Import => Invocation::of(&format!("import {TRANSCRIPTS}")),
            Operation::Flush => Invocation::of("flush"),
            Operation::Rebuild => Invocation::of("flush --rebuild"),
            Operation::Archive => Invocation::of("archive --older-than 0"),
            Operation::Scrub => Invocation::with_input("scrub --value", SECRET),
        };
        Ok(Self { before: home::files(&home.store)?, home, invocation })
    }

    /// Puts the store back as it was before the operation.
    pub(super) fn reset(&self) -> Result<()> {
        fs::remove_dir_all(&self.home.store)?;
        self.before.iter().try_for_each(|(path, bytes)| home::write(&self.home.store.join(path), bytes))
    }
}
