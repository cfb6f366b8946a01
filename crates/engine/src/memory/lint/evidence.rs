//! Memories for which `why` has nothing to show.

use std::collections::HashMap;

use envelope::{MemoryDecision, Quote};

use super::{Finding, LintCheck, Page, Severity};
use crate::store::{Error, Snapshot};

pub(super) fn missing_evidence(snapshot: &Snapshot, pages: &[Page]) -> Result<Vec<Finding>, Error> {
    let mut decisions = HashMap::<_, Vec<MemoryDecision>>::new();
    for filed in snapshot.index.decisions()? {
        decisions.entry(filed.item.payload.memory.clone().unwrap_or_default()).or_default().push(filed.item.payload);
    }
    // Who proposed a memory says nothing of why it holds.
    let shows = |quote: &Quote| !quote.text.is_empty() && quote.role.as_deref() != Some("proposal");
    let mut findings = Vec::new();
    for page in pages {
        let in_file = snapshot.vault().memory(&page.article.path)?.map(|memory| memory.evidence).unwrap_or_default();
        let decided = decisions.get(&page.article.id).map_or(&[][..], Vec::as_slice);
        // `remember` is the user's own word.
        let is_backed = |decision: &MemoryDecision| decision.keys.is_empty() || decision.quotes.iter().any(shows);
        if in_file.iter().any(shows) || decided.iter().any(is_backed) {
            continue;
        }
        let (severity, what) = match decided {
            [] => (Severity::Suggestion, "nothing says why it holds"),
            _ => (Severity::Warning, "it was accepted with no evidence, or its evidence was forgotten"),
        };
        let message = format!("{what}; add an `evidence` list to its front matter");
        findings.push(page.finding(severity, LintCheck::MissingEvidence, message));
    }
    Ok(findings)
}
