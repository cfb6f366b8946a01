//! Redacts whole events: deny rules, then secrets, then size.

use std::mem::take;

use envelope::{Action, Draft, Envelope, Event, MemoryDecision, Quote, RedactionStatus, TextVisitor, Timestamp};
use serde_json::Value;

use crate::limits::{self, Clipper, call_of};
use crate::lines::changes_of;
use crate::redactor::Rules;
use crate::{Level, Redactor, detect, heredoc, marker, pointer};

const DENIED_PATH: &str = "denied-path";
const DENIED_TOOL: &str = "denied-tool";
const FINGERPRINTS: &str = "fingerprints";
const MAX_ID: usize = 256;

/// An envelope that has been through a [`Redactor`]. Nothing else makes one, so what takes it cannot store a raw event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redacted(Envelope);

impl Redacted {
    /// The envelope.
    pub fn envelope(&self) -> &Envelope {
        &self.0
    }

    /// Gives up the envelope.
    pub fn into_envelope(self) -> Envelope {
        self.0
    }
}

impl Redactor {
    /// Applies the deny rules, removes secrets, keeps what `level` allows, records what it did, and seals the draft.
    ///
    /// # Errors
    ///
    /// The draft is not valid: see [`Draft::seal`].
    pub fn redact(&self, mut draft: Draft, level: Level, now: Timestamp) -> Result<Redacted, envelope::Error> {
        draft.redaction_status = None;
        self.reduce(draft, level, now)
    }

    /// Whether the policy keeps out what this tool is given and returns.
    pub fn denies_tool(&self, tool: &str) -> bool {
        self.deny.tool(tool)
    }

    /// Redacts an envelope that another store has redacted. Its key, id and time stay, as does the record of what
    /// was removed there.
    pub fn redact_again(&self, envelope: Envelope, level: Level) -> Result<Redacted, envelope::Error> {
        let ts = envelope.ts();
        self.reduce(envelope.into_draft(), level, ts)
    }

    fn reduce(&self, mut draft: Draft, level: Level, now: Timestamp) -> Result<Redacted, envelope::Error> {
        let mut earlier = draft.redaction_status.take().unwrap_or_default();
        // Both are text that the scan would not see.
        earlier.extra.clear();
        earlier.rules.retain(|rule| marker::length(marker::of(rule).as_bytes()) == Some(marker::of(rule).len()));
        let mut pass = Pass { redactor: self, rules: Rules::new() };
        if let Some(output) = call_of(&mut draft.event).and_then(|call| call.output.as_mut()) {
            detect::strip_colours(output);
        }
        if level == Level::Pointer {
            // Redact first: without the text around it, a secret could be kept as a program's name.
            if let Some(target) = call_of(&mut draft.event).and_then(|call| call.target.as_mut()) {
                pass.text(target);
            }
            pointer::reduce(&mut draft);
        } else {
            pass.deny(&mut draft, level);
            for change in changes_of(&mut draft.event) {
                let taken = change.diff.take().map(|diff| self.fingerprints(&diff));
                change.fingerprints = taken.or(change.fingerprints.take());
            }
        }
        pass.run(&mut draft);
        let clipped = Clipper::run(&mut draft, level, self.overrides);
        if clipped > 0 || !pass.rules.is_empty() {
            // A cut or a marker joins text that was apart, and may remove a command's quotes. What then looks secret
            // or name goes now, so that a rescan finds nothing.
            if level != Level::Pointer {
                pass.deny(&mut draft, level);
            }
            pass.run(&mut draft);
        }
        earlier.clipped_bytes = earlier.clipped_bytes.saturating_add(clipped as u64);
        pass.seal(draft, earlier, now)
    }

    /// Applies today's rules to a stored envelope. Its key, id and time stay, and nothing more is clipped.
    ///
    /// # Errors
    ///
    /// A marker made a name too long to be valid: see [`Draft::seal`].
    pub fn rescan(&self, envelope: Envelope) -> Result<Redacted, envelope::Error> {
        let (ts, mut draft) = (envelope.ts(), envelope.into_draft());
        let earlier = draft.redaction_status.take();
        let mut pass = Pass { redactor: self, rules: Rules::new() };
        pass.deny(&mut draft, Level::Full);
        pass.run(&mut draft);
        if pass.rules.is_empty() {
            draft.redaction_status = earlier;
            return draft.seal(ts).map(Redacted);
        }
        pass.seal(draft, earlier.unwrap_or_default(), ts)
    }
}

/// Keeps the names sorted and unique, so that the order of removals changes no event.
pub(crate) fn add_rules(status: &mut RedactionStatus, rules: impl IntoIterator<Item = String>) {
    status.rules.extend(rules);
    status.rules.sort_unstable();
    status.rules.dedup();
}

/// The work on one draft, and the rules that have removed something from it.
struct Pass<'a> {
    redactor: &'a Redactor,
    rules: Rules,
}

impl Pass<'_> {
    /// Drops the contents of a call that a deny rule covers, and those that the level does not keep.
    fn deny(&mut self, draft: &mut Draft, level: Level) {
        let (deny, cwd) = (&self.redactor.deny, draft.cwd.as_deref());
        let is_denied_tool = draft.source_tool.as_deref().is_some_and(|tool| deny.tool(tool));
        let root = draft.git.as_ref().and_then(|git| git.root.as_deref());
        let base = root.filter(|_| matches!(draft.event, Event::WorkTreeObserved(_))).or(cwd);
        for change in changes_of(&mut draft.event) {
            let mut paths = [&change.path].into_iter().chain(&change.moved_to);
            let is_denied = is_denied_tool || paths.any(|path| deny.path(path.as_str(), base));
            if is_denied || !self.redactor.keeps_fingerprints() {
                change.diff = None;
                self.rules
                    .extend(change.fingerprints.take().map(|_| if is_denied { DENIED_PATH } else { FINGERPRINTS }));
            }
        }
        let Some(call) = call_of(&mut draft.event) else { return };
        let rule = if is_denied_tool { Some(DENIED_TOOL) } else { deny.call(call, cwd).then_some(DENIED_PATH) };
        if let Some(rule) = rule {
            let mut removed =
                call.input.take().is_some() | call.output.take().is_some() | !take(&mut call.extra).is_empty();
            match (call.action, &mut call.target) {
                (Action::Command, Some(line)) => {
                    let kept = if is_denied_tool { pointer::outline(line) } else { without_contents(line) };
                    removed |= kept != *line;
                    *line = kept;
                }
                (Action::Read | Action::Edit, _) => {}
                (_, target) => removed |= target.take_if(|_| is_denied_tool).is_some(),
            }
            self.rules.extend(removed.then_some(rule));
        }
        if level < Level::Full {
            limits::drop_contents(call);
        }
        let target = call.target.as_deref().unwrap_or_default();
        let is_search = call.action == Action::Search
            || (call.action == Action::Command
                && ["grep", "rg ", "ag ", "findstr"].iter().any(|name| target.contains(name)));
        if let Some(output) = &mut call.output {
            let marker = marker::of(DENIED_PATH);
            let found = (is_search && deny.matches_in(output, cwd, &marker)) | deny.hunks_in(output, cwd, &marker);
            self.rules.extend(found.then_some(DENIED_PATH));
        }
    }

    /// Removes the secrets from all of a draft's text.
    fn run(&mut self, draft: &mut Draft) {
        // Ids are random by nature, and events whose ids became one marker would be taken for one event. So an id is
        // set aside, unless it plainly holds a secret.
        let mut ids = Vec::with_capacity(16);
        for_each_id(draft, |id| ids.push(self.is_plain_id(id).then(|| take(id))));
        draft.visit_text(self);
        let mut ids = ids.into_iter();
        for_each_id(draft, |field| {
            if let Some(id) = ids.next().flatten() {
                *field = id;
            }
        });
    }

    fn is_plain_id(&self, id: &str) -> bool {
        let is_hex = |byte: u8| byte.is_ascii_hexdigit();
        (id.len() == 64 && id.bytes().all(is_hex))
            || id.len() <= MAX_ID
                && id.bytes().all(|byte| {
                    byte.is_ascii_alphanumeric()
                        || matches!(byte, b'_' | b'-' | b'.' | b':' | b'#' | b'/' | b'|' | b'+')
                })
                && !detect::holds_known_token(id)
                && !self.redactor.holds_value(id)
    }

    fn seal(self, draft: Draft, mut status: RedactionStatus, now: Timestamp) -> Result<Redacted, envelope::Error> {
        add_rules(&mut status, self.rules.into_iter().map(str::to_owned));
        draft.with_redaction_status(status).seal(now).map(Redacted)
    }
}

impl TextVisitor for Pass<'_> {
    fn text(&mut self, text: &mut String) {
        if let Some(clean) = (!text.is_empty()).then(|| self.redactor.clean("", text, &mut self.rules)).flatten() {
            *text = clean;
        }
    }

    fn json(&mut self, value: &mut Value) {
        self.redactor.clean_json("", value, 0, &mut self.rules);
    }
}

/// A command line that names a denied file, without what it may be writing there.
fn without_contents(line: &str) -> String {
    let marker = marker::of(DENIED_PATH);
    let mut line = line.to_owned();
    heredoc::edit_bodies(&mut line, |_, body| marker.clone_into(body));
    if line.len() > shell::MAX_BYTES {
        return marker;
    }
    let commands = shell::parse(&line);
    let printed = commands.iter().filter(|command| {
        matches!(command.program(), "echo" | "printf")
            && (!command.redirects.is_empty() || command.then == shell::Joint::Pipe)
    });
    let words: Vec<_> =
        printed.flat_map(|command| &command.words[1..]).filter(|word| word.contains('=')).take(64).collect();
    // Of `NAME=value` the name stays, as it says what was set.
    for value in words
        .iter()
        .filter_map(|word| Some(word.split_once('=')?.1))
        .filter(|value| !value.is_empty() && !value.contains(&marker))
    {
        line = line.replace(&format!("={value}"), &format!("={marker}"));
    }
    line
}

fn for_each_id(draft: &mut Draft, mut visit: impl FnMut(&mut String)) {
    visit(&mut draft.source);
    visit(&mut draft.source_session_id);
    let Draft { idempotency_key, subject, source_turn_id, source_tool, agent, caused_by, machine, .. } = draft;
    [idempotency_key, subject, source_turn_id, source_tool, agent, caused_by, machine]
        .into_iter()
        .flatten()
        .for_each(&mut visit);
    if let Some(provenance) = &mut draft.provenance_ref {
        [&mut provenance.record, &mut provenance.stream].into_iter().flatten().for_each(&mut visit);
    }
    draft.git.iter_mut().flat_map(|git| &mut git.commit).for_each(&mut visit);
    match &mut draft.event {
        Event::SessionStarted(start) => start.forked_from.iter_mut().for_each(visit),
        Event::CommitMade(commit) => commit.sha.iter_mut().for_each(visit),
        Event::WorkTreeObserved(tree) => tree.commits.iter_mut().map(|commit| &mut commit.sha).for_each(visit),
        Event::MemoryProposed(proposal) => {
            let revised = proposal.revises.iter_mut().flat_map(|it| it.version.iter_mut().chain([&mut it.memory]));
            proposal.evidence.iter_mut().chain(revised).chain(quoted_ids(&mut proposal.quotes)).for_each(visit);
        }
        Event::MemoryDecided(MemoryDecision { candidate, memory, supersedes, keys, quotes, .. }) => {
            keys.iter_mut()
                .chain([candidate])
                .chain(memory)
                .chain(supersedes)
                .chain(quoted_ids(quotes))
                .for_each(visit);
        }
        _ => {}
    }
}

fn quoted_ids(quotes: &mut [Quote]) -> impl Iterator<Item = &mut String> {
    quotes.iter_mut().flat_map(|quote| [&mut quote.key, &mut quote.source, &mut quote.session]).flatten()
}
