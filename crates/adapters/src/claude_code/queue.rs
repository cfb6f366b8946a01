//! Tracks the prompts that are queued while the agent works, so that each prompt counts once.
//!
//! A queued prompt normally comes again as a `user` record or a `queued_command` attachment, which is the better
//! record: it has a `uuid` and stands where the model saw it. Some versions write neither. So a prompt is held, and
//! released only once the agent has gone on without such a record.

use std::collections::VecDeque;
use std::mem::take;

use envelope::Timestamp;
use serde::{Deserialize, Serialize};

use super::prompt;
use super::wire::Line;
use crate::scope::remember;
use crate::speaker::Said;
use crate::text::fingerprint;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    entries: VecDeque<Entry>,
    /// Fingerprints of the prompts that were released, in case a better record comes after all.
    released: VecDeque<u32>,
    /// Whether the next prompt came through the queue.
    was_dequeued: bool,
    /// The fingerprint of the text that last left the queue to begin a turn.
    #[serde(default)]
    dequeued: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    line: u64,
    at: Option<Timestamp>,
    /// `None` for what is no prompt, and for a prompt that has been counted.
    #[serde(skip)]
    said: Option<Said>,
    is_removed: bool,
    is_due: bool,
}

impl Entry {
    fn text(&self) -> Option<&str> {
        self.said.as_ref().map(|said| &*said.text)
    }
}

impl Queue {
    /// Applies the `queue-operation` record at line `number`.
    pub(super) fn apply(&mut self, line: &Line, number: u64, at: Option<Timestamp>) {
        let said = prompt::read(&line.content.text()).filter(|said| !is_command(&said.text));
        if line.operation == "enqueue" {
            return remember(&mut self.entries, Entry { line: number, at, said, is_removed: false, is_due: false });
        }
        self.was_dequeued |= line.operation == "dequeue";
        if line.operation == "popAll" {
            return self.entries.retain(|entry| entry.is_removed);
        }
        let is_meant = |entry: &Entry| {
            !entry.is_removed && (!line.content.is_given() || entry.text() == said.as_ref().map(|said| &*said.text))
        };
        let Some(index) = self.entries.iter().position(is_meant) else { return };
        if line.operation == "remove" && (line.reason.is_empty() || line.reason.starts_with("absorbed")) {
            let entry = &mut self.entries[index];
            (entry.is_removed, entry.is_due) = (true, true);
        } else {
            self.dequeued = self.entries.remove(index).and_then(|entry| entry.text().map(fingerprint));
        }
    }

    /// Notes that a better record has `text`, and says whether it is yet to be counted.
    pub(super) fn claim(&mut self, text: &str) -> bool {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.text() == Some(text)) {
            entry.said = None;
            return true;
        }
        let released = self.released.iter().position(|&released| released == fingerprint(text));
        released.and_then(|index| self.released.remove(index)).is_none()
    }

    /// Gives a waiting prompt the author that a better record names, and says whether there was one.
    pub(super) fn attribute(&mut self, said: &Said) -> bool {
        let waiting = self.entries.iter_mut().filter_map(|entry| entry.said.as_mut()).find(|it| it.text == said.text);
        waiting.map(|waiting| waiting.author = said.author).is_some()
    }

    pub(super) fn was_dequeued(&self, text: &str) -> bool {
        self.was_dequeued && self.dequeued == Some(fingerprint(text))
    }

    /// A tool's result came at `now`. The model is given whatever was waiting along with it.
    pub(super) fn deliver(&mut self, now: Option<Timestamp>) {
        self.entries.iter_mut().for_each(|entry| entry.is_due |= entry.at <= now);
    }

    /// A turn begins. If its prompt did not come through the queue, nothing that is still there ever will.
    pub(super) fn begin_turn(&mut self) {
        self.released.clear();
        if !take(&mut self.was_dequeued) {
            self.entries.iter_mut().for_each(|entry| entry.is_due = true);
        }
    }

    /// Takes the prompts that no better record came for, each with its line.
    pub(super) fn release(&mut self) -> Vec<(u64, Said)> {
        let mut prompts = Vec::new();
        self.entries.retain_mut(|entry| {
            if let Some(said) = entry.said.take_if(|_| entry.is_due) {
                remember(&mut self.released, fingerprint(&said.text));
                prompts.push((entry.line, said));
            }
            !entry.is_due
        });
        prompts
    }

    pub(super) fn holds_text(&self) -> bool {
        self.entries.iter().any(|entry| entry.said.is_some())
    }
}

/// Whether a text is a slash command, which waits for the turn's end and then has a record of its own.
fn is_command(text: &str) -> bool {
    text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next()).is_some_and(|name| !name.contains('/'))
}
