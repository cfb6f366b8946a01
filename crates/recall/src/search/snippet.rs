//! The line of a passage that shows why it matched.

use std::collections::HashSet;
use std::ops::Range;

use super::question::Question;
use super::tokens;

const SNIPPET_BYTES: usize = 240;
/// How much is shown before the first match.
const LEAD_BYTES: usize = 50;

/// One line around the most terms, and the byte ranges of the matches in it.
pub(super) fn snippet(passage: &str, question: &Question) -> (String, Vec<Range<usize>>) {
    let text = projector::neutralise(passage).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut matches = Vec::new();
    tokens::scan(&text, |term, at| {
        matches.extend(question.terms.iter().any(|(asked, _)| asked.text == term.text).then_some((at, term.code)));
    });
    matches.sort_by_key(|(at, _)| at.start);
    let terms_from = |index: &usize| {
        let end = matches[*index].0.start + SNIPPET_BYTES - LEAD_BYTES;
        matches[*index..].iter().filter(|(at, _)| at.end <= end).map(|(_, code)| code).collect::<HashSet<_>>().len()
    };
    let anchor = (0..matches.len()).rev().max_by_key(terms_from).map_or(0, |index| matches[index].0.start);
    let shown = around(&text, anchor);

    let [before, after] = [shown.start > 0, shown.end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
    let mut highlights: Vec<Range<usize>> = Vec::new();
    for (at, _) in matches.iter().filter(|(at, _)| shown.start <= at.start && at.end <= shown.end) {
        let [start, end] = [at.start, at.end].map(|offset| offset - shown.start + before.len());
        match highlights.last_mut().filter(|last| start <= last.end) {
            Some(last) => last.end = last.end.max(end),
            None => highlights.push(start..end),
        }
    }
    (format!("{before}{}{after}", &text[shown]), highlights)
}

/// Whole words, where there are spaces to cut at.
fn around(text: &str, anchor: usize) -> Range<usize> {
    let mut start =
        text.ceil_char_boundary(anchor.saturating_sub(LEAD_BYTES).min(text.len().saturating_sub(SNIPPET_BYTES)));
    let mut end = text.floor_char_boundary(start + SNIPPET_BYTES);
    if start > 0 {
        start += text[start..anchor].find(' ').map_or(0, |space| space + 1);
    }
    if end < text.len() {
        let tail = text.floor_char_boundary(end - LEAD_BYTES / 2);
        end = text[tail..end].rfind(' ').map_or(end, |space| tail + space);
    }
    start..end
}
