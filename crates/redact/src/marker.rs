//! What redaction writes into text, and how it knows its own marks again.

use std::ops::Range;

const OPEN: &str = "[REDACTED:";
const CLIP_OPEN: &str = "[… ";
const CLIP_CLOSE: &str = " bytes clipped …]";
const MAX_KIND: usize = 24;

/// The marker for a kind of secret.
pub(crate) fn of(kind: &str) -> String {
    [OPEN, kind, "]"].concat()
}

/// The line that stands for clipped text.
pub(crate) fn clipped(bytes: usize) -> String {
    format!("{CLIP_OPEN}{bytes}{CLIP_CLOSE}")
}

/// The length of the marker or clip line that `text` starts with.
pub(crate) fn length(text: &[u8]) -> Option<usize> {
    let enclosed = |open: &str, inner: fn(&u8) -> bool, close: &str| {
        let rest = text.strip_prefix(open.as_bytes())?;
        let count = rest.iter().take(MAX_KIND).take_while(|byte| inner(byte)).count();
        (count > 0 && rest[count..].starts_with(close.as_bytes())).then_some(open.len() + count + close.len())
    };
    enclosed(OPEN, |byte| byte.is_ascii_lowercase() || *byte == b'-', "]")
        .or_else(|| enclosed(CLIP_OPEN, u8::is_ascii_digit, CLIP_CLOSE))
}

/// Where the markers and clip lines in `text` are.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let text = text.as_bytes();
    memchr::memchr_iter(b'[', text).filter_map(|at| Some(at..at + length(&text[at..])?))
}
