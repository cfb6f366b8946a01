//! What a transcript says of its session as a whole: who started it, its title and its pull requests.

use std::collections::VecDeque;

use envelope::{Draft, Event, PullRequest, StartedBy};
use serde::{Deserialize, Serialize};

use super::wire::Line;
use crate::scope::{draft, remember};
use crate::text::{fingerprint, starts_with_any, tidy};

/// How the ids start of the subagents that Claude Code runs for its own purposes.
const OWN_AGENTS: &[&str] = &[
    "acompact-",
    "aprompt_suggestion-",
    "aextract_memories-",
    "asession_memory-",
    "aauto_dream-",
    "aagent_summary-",
    "aaway_summary-",
];
/// A `summary` line follows closely on the record that it names.
const RECENT_RECORDS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Session {
    title: Option<u32>,
    has_custom_title: bool,
    has_begun: bool,
    /// The fingerprints of the latest records' ids.
    recent: VecDeque<u32>,
    /// The fingerprints of the addresses.
    pull_requests: VecDeque<u32>,
}

impl Session {
    /// Follows the main conversation, and says at its first prompt if a program started it.
    pub(super) fn follow(&mut self, line: &Line) -> Option<StartedBy> {
        if line.is_sidechain || line.uuid.is_empty() {
            return None;
        }
        if self.recent.len() >= RECENT_RECORDS {
            self.recent.pop_front();
        }
        self.recent.push_back(fingerprint(&line.uuid));
        let is_first = line.kind == "user" && !std::mem::replace(&mut self.has_begun, true);
        // An app that is built on the SDK marks what a person typed into it.
        (is_first && line.entrypoint.starts_with("sdk") && line.origin.word != "human").then_some(StartedBy::Program)
    }

    /// The title that a line gives, if it is new. One that the user gave outranks any that the model makes later.
    pub(super) fn retitle(&mut self, line: &Line) -> Option<String> {
        // Most `summary` lines are about another session, which happened to be summed up while this one ran.
        if line.kind == "summary" && !self.recent.contains(&fingerprint(&line.leaf)) {
            return None;
        }
        let is_custom = line.kind == "custom-title";
        let title = tidy(&line.title).filter(|_| is_custom || !self.has_custom_title)?;
        self.has_custom_title = is_custom;
        let print = fingerprint(&title);
        (self.title.replace(print) != Some(print)).then_some(title)
    }

    pub(super) fn link(&mut self, line: &Line) -> Option<Draft> {
        let url = tidy(&line.pull_request).filter(|url| !self.pull_requests.contains(&fingerprint(url)))?;
        remember(&mut self.pull_requests, fingerprint(&url));
        Some(draft(Event::PullRequestLinked(PullRequest::new(url))))
    }
}

/// Whether a record shows that its sidechain is Claude Code's own.
pub(super) fn is_own_sidechain(line: &Line) -> bool {
    let is_warm_up =
        || line.parent.is_empty() && matches!(&line.message.content.0[..], [only] if only.text == "Warmup");
    line.is_sidechain && (starts_with_any(&line.agent, OWN_AGENTS) || is_warm_up())
}
