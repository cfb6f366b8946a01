//! Applies the limits that a scrub, a forget or a pause put on single records to a transcript's drafts.
//!
//! A limit names keys, and a key includes its event's kind. When a newer adapter finds a new kind of event in an old
//! record, no limit names its key. It inherits the limits of the record's other events, or else of the records around.

use envelope::{Author, Draft, Event, Origin};
use inbox::{LogId, RecordLimits};
use redact::Level;

use super::stored::Stored;

/// What is known of one record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known {
    level: Option<Level>,
    is_stored: bool,
}

pub(crate) struct Inherited<'a> {
    pub limits: Vec<RecordLimits>,
    pub id: &'a LogId,
    pub stored: &'a Stored,
}

/// Whether a reader has just made this draft, rather than an export having carried it here.
pub(crate) fn is_from_reader(draft: &Draft) -> bool {
    draft.origin() == Origin::Transcript && draft.idempotency_key.is_none()
}

pub(crate) fn same_record(one: &Draft, other: &Draft) -> bool {
    let (Some(a), Some(b)) = (&one.provenance_ref, &other.provenance_ref) else { return false };
    let same_place = a.position.is_some() && a.position == b.position || a.record.is_some() && a.record == b.record;
    same_place && a.stream == b.stream && is_from_reader(one) && is_from_reader(other)
}

/// The drafts' indexes. A reader may hold a draft back until later lines have given theirs.
pub(crate) fn in_file_order(drafts: &[&Draft]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..drafts.len());
    order.sort_by_key(|&at| drafts[at].provenance_ref.as_ref().map(|it| (&it.stream, it.position)));
    order
}

/// The kinds that every version of a reader has given.
pub(crate) fn is_always_read(event: &Event) -> bool {
    use Event::{ResponseCompleted, SubagentFinished, SubagentStarted, ToolCalled, ToolFinished};
    matches!(event, ToolCalled(_) | ToolFinished(_) | ResponseCompleted(_) | SubagentStarted(_) | SubagentFinished(_))
}

/// Such a record may be given last however the session grows, so it says nothing of the records beside it.
fn is_about_session(record: &[&Draft]) -> bool {
    record.iter().all(|it| matches!(it.event, Event::SessionTitled(_) | Event::UsageReported(_)))
}

impl Inherited<'_> {
    /// The most that may be stored of each draft, in order. `before` carries on from batch to batch.
    pub(crate) fn levels(&self, drafts: &[&Draft], before: &mut Option<Known>) -> Vec<Option<Level>> {
        if self.limits.is_empty() {
            return vec![Some(Level::Full); drafts.len()];
        }
        let order = in_file_order(drafts);
        let sorted = Vec::from_iter(order.iter().map(|&at| drafts[at]));
        let mut levels = vec![None; drafts.len()];
        order.iter().zip(self.levels_in_order(&sorted, before)).for_each(|(&at, level)| levels[at] = level);
        levels
    }

    fn levels_in_order(&self, drafts: &[&Draft], before: &mut Option<Known>) -> Vec<Option<Level>> {
        let records = Vec::from_iter(drafts.chunk_by(|a, b| same_record(a, b)).map(|it| (it, self.known(it))));
        let turns = records.iter().enumerate().filter(|(_, (record, _))| !is_about_session(record));
        let mut upcoming = turns.filter_map(|(at, (_, known))| Some((at, (*known)?))).peekable();
        let mut levels = Vec::with_capacity(drafts.len());
        for (at, (record, known)) in records.iter().enumerate() {
            while upcoming.next_if(|(place, _)| *place <= at).is_some() {}
            if !is_about_session(record) {
                *before = known.or(*before);
            }
            let after = upcoming.peek().map(|(_, known)| *known);
            // What the user says begins a turn, perhaps a fork's first. All else belongs to what came before.
            let is_users =
                |draft: &&Draft| matches!(&draft.event, Event::PromptSubmitted(it) if it.author == Author::User);
            if known.is_none() && record.iter().any(is_users) {
                *before = Some(after.map_or(Known::FREE, |after| before.map_or(after, |before| before.beside(after))));
            }
            let around = known.or(*before).or(after);
            levels.extend(record.iter().map(|draft| {
                let around =
                    around.filter(|_| is_from_reader(draft) && !matches!(draft.event, Event::SessionStarted(_)));
                let own = self.of_key(draft, around.is_some_and(|around| around.is_stored));
                around.map_or(own, |around| around.level.min(own))
            }));
        }
        levels
    }

    fn known(&self, record: &[&Draft]) -> Option<Known> {
        let is_stored = record.iter().any(|draft| self.stored.holds(draft));
        let levels = record.iter().map(|draft| self.of_key(draft, is_stored));
        let level = levels.filter(|level| level.is_some() || !is_stored).min().unwrap_or(Some(Level::Full));
        // If a kind that every version reads has no limit, the record has none, unless the first read skipped it.
        // The end of a background command is the likeliest to have been missed.
        let is_free = |draft: &&Draft| {
            is_always_read(&draft.event)
                && !matches!(draft.event, Event::ToolFinished(_))
                && !self.stored.has_read_past(draft)
        };
        let is_evidence = level < Some(Level::Full) || record.iter().any(is_free);
        (is_stored || is_evidence).then_some(Known { level, is_stored })
    }

    /// The lowest limit that names the draft's own key and binds it.
    fn of_key(&self, draft: &Draft, record_is_stored: bool) -> Option<Level> {
        let Some(key) = draft.key() else { return Some(Level::Full) };
        let binds = |ceiling: Option<Level>, owner: Option<&LogId>| match owner {
            // A scrub keeps an event's copies out, and leaves the event.
            _ if ceiling.is_none() && self.stored.holds(draft) => false,
            // The settings of the first read hold, whatever they are now.
            Some(owner) if owner == self.id => self.stored.has_read(draft),
            // A fork that is kept out takes nothing from a parent that is stored.
            Some(_) => ceiling.is_some() || !record_is_stored,
            None => true,
        };
        self.limits.iter().map(|limits| limits.lowest(&key, binds)).min().unwrap_or(Some(Level::Full))
    }
}

impl Known {
    const FREE: Self = Self { level: Some(Level::Full), is_stored: false };

    /// For a record between two others: it is limited only as far as both are.
    fn beside(self, other: Self) -> Self {
        Self { level: self.level.max(other.level), is_stored: self.is_stored && other.is_stored }
    }
}
