//! How much of a session's transcript may be stored, given the levels that its hooks ran at.

use envelope::Timestamp;
use inbox::{Control, Rule};
use redact::Level;

/// The levels that a session's hooks ran at, in order. `None` is capture switched off.
#[derive(Debug, Default)]
pub(crate) struct Ceilings(Vec<(Timestamp, Option<Level>)>);

impl Ceilings {
    pub(crate) fn of(controls: &[Control]) -> Self {
        let ceiling = |control: &Control| match control.rule {
            Rule::Ceiling(level) => Some((control.ts, level)),
            _ => None,
        };
        Self(controls.iter().filter_map(ceiling).collect())
    }

    /// Whether a hook that runs at `level` has to record it. The usual session needs no record at all.
    pub(crate) fn changes_with(&self, level: Option<Level>) -> bool {
        self.0.last().map_or(level < Some(Level::Summary), |(_, last)| *last != level)
    }

    /// The most that may be stored of a record written at `ts`.
    ///
    /// A ceiling holds until the next one, and reaches back over everything not yet read: a harness writes a prompt
    /// to its transcript before it runs the hook that learns of the change.
    pub(crate) fn at(&self, ts: Timestamp) -> Option<Level> {
        let ended = self.0.iter().skip(1).take_while(|(next_began, _)| *next_began <= ts).count();
        self.0[ended..].iter().map(|(_, level)| *level).min().unwrap_or(Some(Level::Full))
    }
}
