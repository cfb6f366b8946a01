//! Replays system calls against what a power cut may undo: bytes until their file is synced, and a name until its
//! folder is.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::scenario::{Operation, Scenario};
use super::trace::{Call, Effect, Trace};
use crate::home;

pub(super) fn check(binary: &Utf8Path, operation: Operation, seed: u64) -> Result<()> {
    let scenario = Scenario::new(binary, operation, &mut fastrand::Rng::with_seed(seed))?;
    let mut disk = Disk::of(&scenario)?;
    disk.replay(&Trace::of(&scenario, None)?.calls)?;
    disk.ensure_safe("the process exited")?;
    let is_exercised = match operation {
        Operation::FirstHook => !disk.written.is_empty(),
        Operation::StopHook | Operation::Import | Operation::Flush | Operation::Rebuild => disk.cursor_moves > 0,
        Operation::Archive | Operation::Scrub => disk.logs_emptied > 0,
    };
    ensure!(is_exercised, "the trace shows nothing to check");
    Ok(())
}

/// The second import finds events in the log that the first wrote but did not sync.
pub(super) fn check_after_kill(binary: &Utf8Path, seed: u64) -> Result<()> {
    let scenario = Scenario::new(binary, Operation::Import, &mut fastrand::Rng::with_seed(seed))?;
    let is_log_sync = |call: &Call| {
        call.effect == Effect::SyncEverything || (call.effect == Effect::Sync && call.path.extension() == Some("jsonl"))
    };
    let sync = Trace::of(&scenario, None)?.calls.into_iter().find(is_log_sync).context("no log was synced")?;
    scenario.reset()?;
    let mut disk = Disk::of(&scenario)?;
    disk.replay(&Trace::of(&scenario, Some(&sync.point))?.calls)?;
    ensure!(!disk.unsynced_bytes.is_empty(), "the kill left nothing unsynced");
    disk.replay(&Trace::of(&scenario, None)?.calls)?;
    disk.ensure_safe("the process exited")
}

#[derive(Default)]
struct Disk {
    store: Utf8PathBuf,
    existing: BTreeSet<Utf8PathBuf>,
    /// The files that were written and cannot be rebuilt.
    written: BTreeSet<Utf8PathBuf>,
    unsynced_bytes: BTreeSet<Utf8PathBuf>,
    unsynced_names: BTreeSet<Utf8PathBuf>,
    cursor_moves: usize,
    logs_emptied: usize,
}

impl Disk {
    fn of(scenario: &Scenario) -> Result<Self> {
        let store = scenario.home.store.clone();
        let existing = home::files(&store)?.into_keys().map(|path| store.join(path)).collect();
        Ok(Self { store, existing, ..Self::default() })
    }

    fn replay(&mut self, calls: &[Call]) -> Result<()> {
        for Call { effect, path, .. } in calls {
            match effect {
                Effect::Create if self.existing.insert(path.clone()) => drop(self.unsynced_names.insert(path.clone())),
                Effect::Write if self.is_only_copy(path) => {
                    self.written.insert(path.clone());
                    self.unsynced_bytes.insert(path.clone());
                }
                Effect::Destroy if self.is_only_copy(path) && path.extension() != Some("tmp") => {
                    self.logs_emptied += 1;
                    self.ensure_safe(&format!("{path} was emptied"))?;
                }
                Effect::RenameTo(new) => self.rename(path, new)?,
                Effect::Sync => {
                    self.unsynced_bytes.remove(path);
                    self.unsynced_names.retain(|name| name.parent() != Some(path));
                }
                Effect::SyncEverything => (self.unsynced_bytes, self.unsynced_names) = Default::default(),
                _ => {}
            }
            if *effect == Effect::Write && path.starts_with(self.store.join("state/cursors")) {
                self.cursor_moves += 1;
                self.ensure_safe("a cursor moved")?;
            }
        }
        Ok(())
    }

    fn rename(&mut self, old: &Utf8Path, new: &Utf8Path) -> Result<()> {
        ensure!(!self.unsynced_bytes.contains(old), "{new} got its name before it was synced");
        self.existing.remove(old);
        self.existing.insert(new.into());
        self.unsynced_names.insert(new.into());
        if self.written.remove(old) {
            self.written.insert(new.into());
        }
        Ok(())
    }

    fn is_only_copy(&self, path: &Utf8Path) -> bool {
        !["state", "vault", "inbox/watch"].iter().any(|derived| path.starts_with(self.store.join(derived)))
    }

    fn ensure_safe(&self, moment: &str) -> Result<()> {
        if let Some(path) = self.unsynced_bytes.first() {
            bail!("{moment} before {path} was synced");
        }
        let mut names = self.written.iter().flat_map(|path| path.ancestors());
        match names.find(|name| self.unsynced_names.contains(*name)) {
            Some(name) => bail!("{moment} before the folder that holds {name} was synced"),
            None => Ok(()),
        }
    }
}
