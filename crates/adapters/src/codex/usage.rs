//! Counts each response's tokens once, though a rollout repeats them.

use envelope::Draft;
use serde::{Deserialize, Serialize};

use super::wire::Item;
use crate::json::{Entries, Raw, first_of, present};
use crate::scope::Scope;
use crate::usage;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Meter {
    model: Option<String>,
    /// The thread's totals at the last count.
    totals: [u64; 3],
    /// Whether the file has `token_usage_record` lines, which its `token_count` events then repeat.
    has_records: bool,
}

impl Meter {
    pub(super) fn use_model(&mut self, model: &str) {
        self.model = present(model).or(self.model.take());
    }

    /// Reads a `token_usage_record` or a `token_count`.
    pub(super) fn read(&mut self, item: &Item, scope: &Scope) -> Option<Draft> {
        let is_record = item.kind != "token_count";
        self.has_records |= is_record;
        let counted = if is_record { item } else { item.info.as_deref().filter(|_| !self.has_records)? };
        let ([input, cached, output], totals) = (counts(counted.usage), counts(counted.total_usage));
        if std::mem::replace(&mut self.totals, totals) == totals {
            return None;
        }
        let model = first_of([&item.model, self.model.as_deref().unwrap_or_default()]);
        let usage = usage::tokens(model, &[input], cached, &[output])?;
        // A fork's copy has new times, but the same turns and totals.
        let subject = format!("{}:{}:{}", scope.turn.as_deref().unwrap_or_default(), totals[0], totals[2]);
        Some(usage::reported(usage, &subject))
    }
}

fn counts(usage: Raw) -> [u64; 3] {
    let usage: Entries<Option<u64>> = usage.get();
    ["input_tokens", "cached_input_tokens", "output_tokens"].map(|key| usage.count(key))
}
