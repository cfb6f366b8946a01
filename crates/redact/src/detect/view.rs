//! Decoded views of text, with the way back to the original's offsets.

use super::Finding;
use super::chars::{self, HEX};

/// Stands for `\"`. A quote that is escaped more than once is the next byte, so that each closes only its own kind.
pub(super) const ESCAPED_QUOTE: u8 = 1;
/// Encloses a value whose ends are known, such as a JSON string, whatever quotes and line breaks it holds.
pub(crate) const LITERAL_QUOTE: u8 = 3;
const ESCAPE: u8 = 0x1B;
const MAX_BACKSLASHES: usize = 16;

/// Text with some sequences replaced by the byte they stand for, or by nothing.
pub(super) struct View {
    bytes: Vec<u8>,
    /// After each replacement: the offset here and the offset in the original.
    steps: Vec<(usize, usize)>,
}

impl View {
    /// Drops colour codes and opens backslash escapes and entities. `None` if there are none.
    pub(super) fn unescaped(text: &[u8]) -> Option<Self> {
        let places = memchr::memchr3_iter(b'\\', ESCAPE, b'&', text);
        Self::decode(text, 0, places, |at| match text[at] {
            b'\\' => backslash(text, at),
            b'&' => entity(text, at),
            _ => control_sequence(text, at + 1).map(|end| (end, None)),
        })
    }

    /// Decodes `text` from `start` on. `read` gives the end of the sequence at a place, and what it stands for.
    fn decode(
        text: &[u8],
        start: usize,
        places: impl Iterator<Item = usize>,
        read: impl Fn(usize) -> Option<(usize, Option<u8>)>,
    ) -> Option<Self> {
        let (mut view, mut done) = (Self { bytes: Vec::new(), steps: Vec::new() }, start);
        for at in places {
            let Some((end, byte)) = (at >= done).then(|| read(at)).flatten() else { continue };
            if view.steps.is_empty() {
                view.bytes.reserve(text.len() - start);
                view.steps.push((0, start));
            }
            view.bytes.extend_from_slice(&text[done..at]);
            view.bytes.extend(byte);
            if byte.is_none() {
                view.steps.push((view.bytes.len(), at));
            }
            view.steps.push((view.bytes.len(), end));
            done = end;
        }
        (done > start).then(|| {
            view.bytes.extend_from_slice(&text[done..]);
            view
        })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Moves findings to the original. What was dropped next to a finding stays outside it.
    pub(super) fn map_back(&self, mut found: Vec<Finding>) -> Vec<Finding> {
        let from = |step: usize, at: usize| self.steps[step].1 + (at - self.steps[step].0);
        for Finding { span, .. } in &mut found {
            let first = self.steps.partition_point(|step| step.0 <= span.start) - 1;
            let last = self.steps.partition_point(|step| step.0 < span.end);
            let last = if self.steps.get(last).is_some_and(|step| step.0 == span.end) { last } else { last - 1 };
            *span = from(first, span.start)..from(last, span.end);
        }
        found
    }
}

/// The decoding of each word that has a `%XX` in it.
pub(super) fn percent_encoded_words(text: &[u8]) -> impl Iterator<Item = View> {
    let mut done = 0;
    memchr::memchr_iter(b'%', text).filter_map(move |at| {
        (at >= done).then(|| hex(text, at + 1, 2))??;
        let start = chars::backward(text, at, at - done, |byte| byte > b' ');
        done = chars::forward(text, at, usize::MAX, |byte| byte > b' ');
        // A form encodes spaces as `+`. It would have encoded a real one, so `+` beside `%2B` or `%3D` is a space.
        let is_form = ["%2B", "%3D", "%3A"].iter().any(|code| chars::contains(&text[start..done], code));
        let places = (start..done).filter(|&at| text[at] == b'%' || (is_form && text[at] == b'+'));
        View::decode(&text[..done], start, places, |at| match text[at] {
            b'+' => Some((at + 1, Some(b' '))),
            _ => Some((at + 3, Some(hex(text, at + 1, 2)? as u8))),
        })
    })
}

/// Removes a terminal's colour and cursor codes.
pub(crate) fn strip_colours(text: &mut String) {
    let bytes = text.as_bytes();
    let read = |at: usize| control_sequence(bytes, at + 1).map(|end| (end, None));
    let view = View::decode(bytes, 0, memchr::memchr_iter(ESCAPE, bytes), read);
    if let Some(plain) = view.and_then(|view| String::from_utf8(view.bytes).ok()) {
        *text = plain;
    }
}

fn hex(text: &[u8], at: usize, digits: usize) -> Option<u32> {
    let digits = text.get(at..at + digits).filter(|digits| HEX.spells(digits))?;
    digits.iter().try_fold(0, |value, &digit| Some(value * 16 + char::from(digit).to_digit(16)?))
}

/// The end of the sequence whose escape character ends at `at`.
fn control_sequence(text: &[u8], at: usize) -> Option<usize> {
    match text.get(at)? {
        b'[' => {
            let end = chars::forward(text, at + 1, 64, |byte| (0x30..0x40).contains(&byte));
            text.get(end)?.is_ascii_alphabetic().then_some(end + 1)
        }
        b'(' => text.get(at + 1)?.is_ascii_alphanumeric().then_some(at + 2),
        _ => None,
    }
}

fn backslash(text: &[u8], start: usize) -> Option<(usize, Option<u8>)> {
    let at = chars::forward(text, start, MAX_BACKSLASHES, |byte| byte == b'\\');
    let (end, code) = match *text.get(at)? {
        b'"' => (at + 1, u32::from(b'"')),
        // An escaped backslash before an escaped line break: a command that goes on.
        b'n' if (at - start).is_multiple_of(3) => (at + 1, u32::from(b' ')),
        b'n' => (at + 1, u32::from(b'\n')),
        b'r' => (at + 1, u32::from(b'\r')),
        b't' => (at + 1, u32::from(b'\t')),
        byte @ (b'/' | b'\'') => (at + 1, byte.into()),
        b'\n' => (at + 1, u32::from(b' ')),
        b'u' => (at + 5, hex(text, at + 1, 4)?),
        b'x' => (at + 3, hex(text, at + 1, 2)?),
        b'e' => (at + 1, ESCAPE.into()),
        b'0' if text[at..].starts_with(b"033") => (at + 3, ESCAPE.into()),
        _ => return None,
    };
    match u8::try_from(code) {
        Ok(ESCAPE) => control_sequence(text, end).map(|end| (end, None)),
        Ok(b'"') => Some((end, Some(ESCAPED_QUOTE + u8::from(at - start > 1)))),
        Ok(byte) => Some((end, Some(byte))),
        // Any wider character: all that matters is that it parts words.
        Err(_) => Some((end, Some(b' '))),
    }
}

fn entity(text: &[u8], at: usize) -> Option<(usize, Option<u8>)> {
    let (len, byte) = match text[at + 1..] {
        [b'q', b'u', b'o', b't', b';', ..] => (6, ESCAPED_QUOTE),
        [b'#', b'3', b'4', b';', ..] => (5, ESCAPED_QUOTE),
        [b'#', b'3', b'9', b';', ..] => (5, b'\''),
        [b'#', b'x', b'2', b'7', b';', ..] => (6, b'\''),
        [b'a', b'm', b'p', b';', ..] => (5, b'&'),
        _ => return None,
    };
    Some((at + len, Some(byte)))
}
