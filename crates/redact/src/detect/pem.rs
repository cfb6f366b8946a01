//! Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off at either end.
//!
//! A key's lines may each carry a line number, a diff's mark, a log's prefix or a language's quotes, so a body is
//! followed from one run of base64 to the next, not line by line.

use std::ops::Range;

use super::Scan;
use super::chars::{self, BASE64, HEX, byte, contains, is_random};

pub(super) const KIND: &str = "private-key";
/// The most bytes between the label and the body: an encrypted key has headers there.
const HEADER_GAP: usize = 200;
/// The most bytes between two lines of the body.
const LINE_GAP: usize = 72;
/// The shortest line but the last.
const FULL_LINE: usize = 24;

/// The words "private key" stand from `at` to `end`, perhaps in a key's first or last line.
pub(super) fn armour(scan: &mut Scan<'_>, at: usize, end: usize) {
    let label = chars::line_before(scan.text, at, 24);
    let is_dashed = scan.text[end..].iter().take(8).any(|&byte| byte == b'-');
    if contains(label, "BEGIN ") && is_dashed {
        body_from(scan, end);
    } else if let Some(word) = label.windows(4).rposition(|word| word == b"END ") {
        body_before(scan, chars::backward(scan.text, at - label.len() + word, 6, |byte| byte == b'-'));
    }
}

fn is_full_line(run: &[u8]) -> bool {
    run.len() >= FULL_LINE && (is_random(run) || run.starts_with(b"AAAA"))
}

/// Whether a short run is the last line of a body, or what a cut left of one.
fn is_stub(text: &[u8], run: Range<usize>) -> bool {
    let word = &text[run.clone()];
    let is_alone = !matches!(byte(text, run.end), b' ' | b':' | b'-' | b'_' | b'\t' | b'(') || word.len() >= 12;
    is_alone
        && word.len() >= 4
        && (word.ends_with(b"=") && chars::has_both_cases(word) || is_random(word) && !HEX.spells(word))
}

/// Adds the body that begins soon after `at`.
pub(super) fn body_from(scan: &mut Scan<'_>, mut at: usize) {
    let text = scan.text;
    if at < scan.covered.end && scan.covered.start < at {
        return;
    }
    let (mut body, mut limit) = (None::<Range<usize>>, at + HEADER_GAP);
    while at < limit.min(text.len()) && !text[at..].starts_with(b"[REDACTED:") {
        if text[at..].starts_with(b"--END") || text[at..].starts_with(b"- END") {
            // All that is left before the last line belongs to the key: a short line, or a checksum.
            let last = chars::backward(text, at, LINE_GAP, |byte| !BASE64.has(byte) || byte == b'+');
            body = body.map(|body| {
                body.start..body.end.max(if byte(text, last) <= b'\r' && byte(text, last) != b'\t' { last } else { 0 })
            });
            break;
        }
        let end = BASE64.end(text, at, usize::MAX);
        let is_header = body.is_none() && matches!(chars::before(text, at), b',');
        let breaks = |body: &Range<usize>| text[body.end..at].iter().filter(|&&byte| byte == b'\n').count();
        // A string in source code has two line breaks for each line: the escaped one and its own.
        if is_full_line(&text[at..end]) && !is_header && body.as_ref().is_none_or(|body| breaks(body) <= 2) {
            (body, limit) = (Some(body.map_or(at, |body| body.start)..end), end + LINE_GAP);
        } else if is_stub(text, at..end) && !is_header && body.as_ref().map_or(end - at >= 12, |body| breaks(body) <= 2)
        {
            body = Some(body.map_or(at, |body| body.start)..end);
        }
        at = end.max(at + 1);
    }
    if let Some(body) = body {
        scan.add(body, KIND);
    }
}

/// Adds the body that ends shortly before `at`, where its first line is missing.
fn body_before(scan: &mut Scan<'_>, mut at: usize) {
    let text = scan.text;
    let floor = scan.found.iter().rev().take(8).find(|found| found.kind == KIND).map_or(0, |found| found.span.end);
    let (mut start, mut end, mut limit) = (None, None, at.saturating_sub(LINE_GAP + FULL_LINE));
    while at > limit.max(floor) && !text[..at].ends_with(b"KEY-----") {
        let from = BASE64.start(text, at, at - floor);
        let run = &text[from..at];
        if end.is_none()
            && chars::has_letter(run)
            && (byte(text, at) <= b'\r' || run.ends_with(b"=") || is_stub(text, from..at))
        {
            end = Some(at);
        }
        if is_full_line(run) {
            end.get_or_insert(at);
            (start, limit) = (Some(from), from.saturating_sub(LINE_GAP));
        } else if is_stub(text, from..at) && start.map_or(run.len() >= 12, |start| start - at <= 16) {
            start = Some(from);
        }
        at = from.min(at - 1);
    }
    if let Some((start, end)) = start.zip(end) {
        scan.add(start..end, KIND);
    }
}
