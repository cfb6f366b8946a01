//! Memories that repeat one another.

use std::collections::HashMap;

use super::{Finding, LintCheck, Page, Severity};

/// The share of their keywords that near-duplicates have in common.
const NEAR: f64 = 0.75;

/// Each later one is named once, with the first that it repeats.
pub(super) fn duplicates(pages: &[Page]) -> Vec<Finding> {
    let (mut findings, mut ids, mut holders) = (Vec::new(), HashMap::new(), HashMap::<_, Vec<usize>>::new());
    for (at, page) in pages.iter().enumerate() {
        let first = *ids.entry(&page.article.id).or_insert(at);
        if first != at {
            let message = format!("it has the same id as {}; remove the `id` from the copy", pages[first].article.path);
            findings.push(page.finding(Severity::Warning, LintCheck::DuplicateId, message));
        }
        let mut shared = vec![0; at];
        for word in &page.words {
            let holders = holders.entry(word).or_default();
            holders.iter().for_each(|&earlier| shared[earlier] += 1);
            holders.push(at);
        }
        let is_twin = |(earlier, shared): &(&Page, usize)| share(page, earlier, *shared) >= NEAR && page.meets(earlier);
        if let Some((twin, _)) = pages.iter().zip(shared).find(is_twin) {
            let message = format!("it has nearly the same words as {}; keep one", twin.article.path);
            findings.push(page.finding(Severity::Warning, LintCheck::NearDuplicate, message));
        }
    }
    findings
}

/// From 0 to 1.
pub(crate) fn likeness(one: &Page, other: &Page) -> f64 {
    share(one, other, one.words.intersection(&other.words).count())
}

fn share(one: &Page, other: &Page, shared: usize) -> f64 {
    shared as f64 / (one.words.len() + other.words.len() - shared).max(1) as f64
}
