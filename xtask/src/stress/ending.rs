//! What the run after a crash leaves, which must be what an undisturbed operation leaves.

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

use super::image::Image;
use super::scenario::{Operation, Scenario};
use crate::home::{self, Files};

/// The notes and briefings of each store, and what it answers to a few questions, by name.
pub(super) struct Ending(Files);

impl Ending {
    /// Carries on as a user would. `is_done` says that the operation exited 0, and it is then never repeated.
    pub(super) fn after(scenario: &Scenario, is_done: bool, lost_power: bool) -> Result<Self> {
        let Scenario { home, operation, .. } = scenario;
        if is_done {
            ensure_removed(scenario, &Image::of(&home.store)?).context("once it was done")?;
        } else {
            finish(scenario)?;
        }
        if let Some(sequel) = &scenario.sequel {
            home.succeed(sequel)?;
        } else if is_done && lost_power {
            home.run("flush")?;
        }
        scenario.peer.iter().try_for_each(|peer| peer.run("sync").map(drop))?;

        let mut ending = Files::new();
        for store in [home].into_iter().chain(&scenario.peer) {
            let image = Image::of(&store.store)?;
            ensure_removed(scenario, &image)?;
            for (path, bytes) in image.files() {
                // A name that a power cut brings back stays until its file is written again.
                ensure!(lost_power || !is_temporary(path), "{path} was left");
                if path.starts_with(store.store.join("vault")) && !is_temporary(path) {
                    ending.insert(path.clone(), bytes.clone());
                } else if path.parent().and_then(Utf8Path::file_name) == Some("briefings") && !is_temporary(path) {
                    ending.insert(path.clone(), without_extents(bytes));
                }
            }
            // A long session's ledger lists all of its calls, and is much quicker to compare.
            if *operation != Operation::LongFlush {
                ending.insert(store.store.join("the list of events"), store.events()?.join("\n").into());
            }
        }
        if scenario.peer.is_some() {
            ensure_removed(scenario, &Image::of(&home.path.join("shared"))?)?;
        }
        ending.insert("a search".into(), search(scenario)?);
        Ok(Self(ending))
    }

    /// The ending of an operation that has just run undisturbed. A rebuild must agree with it.
    pub(super) fn expected(scenario: &Scenario) -> Result<Self> {
        let ending = Self::after(scenario, true, false)?;
        ensure!(ending.0.keys().any(|path| path.extension() == Some("md")), "the store has no notes");
        let found = search(scenario)?;
        scenario.home.ensure_notes_are_current()?;
        ensure!(!found.is_empty() && found == search(scenario)?, "a rebuild changed what a search finds");
        Ok(ending)
    }

    pub(super) fn ensure_is(mut self, expected: &Self, lost_power: bool) -> Result<()> {
        // A generated file that is blank or has lost its end may be a person's work, so hooktrail never deletes it.
        let is_whole = |bytes: &[u8]| bytes.ends_with(b" -->\n");
        self.0.retain(|path, bytes| {
            !lost_power || expected.0.contains_key(path) || is_whole(bytes) || path.extension() != Some("md")
        });
        home::ensure_same(&self.0, &expected.0)
    }
}

fn finish(Scenario { home, operation, invocation, .. }: &Scenario) -> Result<()> {
    let has_plan = |name: &str| match home.store.join("inbox").join(name) {
        folder if folder.is_dir() => home::files(&folder).map(|plans| plans.values().any(|it| it.ends_with(b"}"))),
        file => Ok(file.exists()),
    };
    match operation {
        // Any flush has to finish it.
        Operation::Rebuild => Ok(()),
        // A removal that has saved its plan is finished unasked.
        _ if has_plan("scrubbing")? || has_plan("forgetting.json")? && *operation == Operation::Forget => {
            home.run("sessions").map(drop)
        }
        // It finds no session if the first try had come far enough.
        Operation::Forget => home.run_under(&[], invocation).map(drop),
        _ => home.succeed(invocation).map(drop),
    }
}

fn search(scenario: &Scenario) -> Result<Vec<u8>> {
    Ok(scenario.home.run("search part --all --json")?.into())
}

/// A briefing's cache says how long each log was, and after a crash a log may hold an event twice.
fn without_extents(cache: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(cache);
    String::from_iter(text.split(r#""extent":"#).map(|rest| rest.trim_start_matches(char::is_numeric))).into()
}

fn is_temporary(path: &Utf8Path) -> bool {
    path.as_str().ends_with(".tmp") || path.as_str().ends_with("-journal")
}

fn ensure_removed(scenario: &Scenario, image: &Image) -> Result<()> {
    for (path, bytes) in image.files().filter(|_| !scenario.removed.is_empty()) {
        let is_packed = path.as_str().contains(".zst");
        let unpacked = is_packed.then(|| zstd::decode_all(&bytes[..]).ok()).flatten();
        for word in &scenario.removed {
            let place = memchr::memmem::find(unpacked.as_ref().unwrap_or(bytes), word.as_bytes());
            ensure!(place.is_none(), "{path} holds {word}, which was removed");
        }
    }
    Ok(())
}
