//! Bounds the size of text and JSON. It runs after redaction, so that no cut can split a secret.

use serde_json::Value;

use crate::marker;

/// Text may pass its limit by this much: room for the line that says what was clipped, so clipping twice cuts once.
const SLACK: usize = 64;
/// The longest key of a clipped object.
const MAX_KEY: usize = 128;
/// The field that counts what was left out of an object.
const LEFT_OUT: &str = "…";

/// Keeps about `limit` bytes of `text`, a third from its head and the rest from its tail. Returns the bytes cut.
pub(crate) fn text(text: &mut String, limit: usize) -> usize {
    if text.len() <= limit.saturating_add(SLACK) {
        return 0;
    }
    let (head_size, tail_size) = (limit / 3, limit - limit / 3);
    let (mut head, mut tail) = (text.floor_char_boundary(head_size), text.ceil_char_boundary(text.len() - tail_size));
    // A line's end is the better place, unless it costs more than half of what may be kept.
    head = text[..head].rfind('\n').filter(|&at| at >= head_size / 2).unwrap_or(head);
    tail += text[tail..].find('\n').filter(|&at| at < tail_size / 2).map_or(0, |at| at + 1);
    if let Some(split) = marker_across(text, head) {
        head = split.start;
    }
    if let Some(split) = marker_across(text, tail) {
        tail = split.end;
    }
    let line_break = |is_needed: bool| if is_needed { "\n" } else { "" };
    let line = marker::clipped(tail - head);
    *text = [&text[..head], line_break(head > 0), &line, line_break(tail < text.len()), &text[tail..]].concat();
    tail - head
}

fn marker_across(text: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let bytes = text.as_bytes();
    let start = (at.saturating_sub(SLACK)..at).rfind(|&start| bytes[start] == b'[')?;
    Some(start..start + marker::length(&bytes[start..])?).filter(|span| span.end > at)
}

/// Brings `value` to about `limit` bytes: first by clipping its longest strings, then by leaving out its last items.
/// Returns the bytes cut.
pub(crate) fn json(value: &mut Value, limit: usize) -> usize {
    let whole = size(value, usize::MAX);
    if whole <= limit.saturating_mul(2) {
        return 0;
    }
    let mut longest = limit;
    while longest > SLACK && size(value, longest) > limit {
        longest /= 2;
    }
    shrink(value, longest, &mut { limit });
    whole.saturating_sub(size(value, usize::MAX))
}

/// About the length of the JSON text, if no string were longer than `longest`.
fn size(value: &Value, longest: usize) -> usize {
    match value {
        Value::String(text) => text.len().min(longest) + 3,
        Value::Array(items) => 3 + items.iter().map(|item| size(item, longest)).sum::<usize>(),
        Value::Object(fields) => {
            3 + fields.iter().map(|(key, item)| key.len() + 3 + size(item, longest)).sum::<usize>()
        }
        _ => 8,
    }
}

fn shrink(value: &mut Value, longest: usize, room: &mut usize) {
    let mut left_out = 0;
    let mut keep = |item: &mut Value, key: &str, room: &mut usize| {
        let fits = *room > 0 && key.len() <= MAX_KEY;
        if fits {
            *room = room.saturating_sub(key.len() + 3);
            shrink(item, longest, room);
        } else {
            left_out += key.len() + size(item, usize::MAX);
        }
        fits
    };
    match value {
        Value::String(string) => {
            text(string, longest);
            *room = room.saturating_sub(string.len().min(longest));
        }
        Value::Array(items) => {
            items.retain_mut(|item| keep(item, "", room));
            items.extend((left_out > 0).then(|| marker::clipped(left_out).into()));
        }
        Value::Object(fields) => {
            fields.retain(|key, item| keep(item, key, room));
            fields.extend((left_out > 0).then(|| (LEFT_OUT.to_owned(), marker::clipped(left_out).into())));
        }
        _ => *room = room.saturating_sub(5),
    }
}
