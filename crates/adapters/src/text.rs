//! Separates what people and models wrote from what harnesses wrap around it.

use std::borrow::Cow;

use envelope::Key;
use serde_json::Value;

use crate::BRIEFING_TAG;
use crate::json::present;

/// Replaces each element named in `tags` by what `keep` takes from its name and body.
///
/// A tag that is only mentioned, in backticks or in a sentence and never closed, stays. One that ends its line and
/// is never closed was cut off, and runs to the end.
pub(crate) fn replace_elements<'a>(
    text: &'a str,
    tags: &[&str],
    keep: impl Fn(&str, &'a str) -> &'a str,
) -> Cow<'a, str> {
    let mut kept = String::new();
    let mut copied = 0;
    // A missing closing tag is searched for only once, which keeps this linear.
    let mut never_closed = Vec::new();
    for at in memchr::memchr_iter(b'<', text.as_bytes()) {
        if at < copied || text[..at].ends_with('`') {
            continue;
        }
        let Some((tag, inside)) = tags.iter().find_map(|&tag| Some((tag, after_tag(&text[at + 1..], tag)?))) else {
            continue;
        };
        let closed = if never_closed.contains(&tag) { None } else { split_at_close(inside, tag) };
        let Some((body, after)) = closed.or_else(|| inside.starts_with(['\n', '\r']).then_some((inside, ""))) else {
            if !never_closed.contains(&tag) {
                never_closed.push(tag);
            }
            continue;
        };
        kept.extend([&text[copied..at], keep(tag, body)]);
        copied = text.len() - after.len();
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

/// What follows `tag>` or `tag attributes>` at the start of `text`.
fn after_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    const MAX_ATTRIBUTE_BYTES: usize = 512;
    let rest = text.strip_prefix(tag).filter(|rest| rest.starts_with(['>', ' ']))?;
    let end = rest.bytes().take(MAX_ATTRIBUTE_BYTES).position(|byte| byte == b'>')?;
    Some(&rest[end + 1..])
}

fn split_at_close<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    text.match_indices("</").find_map(|(at, _)| Some((&text[..at], after_tag(&text[at + 2..], tag)?)))
}

/// A complete element at the start of a text.
pub(crate) struct Element<'a> {
    pub(crate) name: &'a str,
    pub(crate) attributes: &'a str,
    pub(crate) body: &'a str,
    pub(crate) after: &'a str,
}

impl<'a> Element<'a> {
    pub(crate) fn leading(text: &'a str) -> Option<Self> {
        let tag = text.strip_prefix('<').filter(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic()))?;
        let name = tag.split(|c: char| !c.is_ascii_alphanumeric() && !"-_:".contains(c)).next()?;
        let inside = after_tag(tag, name)?;
        let attributes = &tag[name.len()..tag.len() - inside.len() - 1];
        let (body, after) = if attributes.ends_with('/') { ("", inside) } else { split_at_close(inside, name)? };
        Some(Self { name, attributes, body, after })
    }

    /// The element that is all of `text`.
    pub(crate) fn whole(text: &'a str) -> Option<Self> {
        Self::leading(text.trim()).filter(|element| element.after.is_empty())
    }
}

/// The trimmed body of the first `tag` element, or nothing.
pub(crate) fn element<'a>(text: &'a str, tag: &str) -> &'a str {
    let inside = text.match_indices('<').find_map(|(at, _)| after_tag(&text[at + 1..], tag));
    inside.and_then(|inside| split_at_close(inside, tag)).map_or("", |(body, _)| body.trim())
}

/// The text without the elements that `tags` name.
pub fn without_elements<'a>(text: &'a str, tags: &[&str]) -> Cow<'a, str> {
    replace_elements(text, tags, |_, _| "")
}

pub(crate) fn without_briefing(text: &str) -> Cow<'_, str> {
    without_elements(text, &[BRIEFING_TAG])
}

pub(crate) fn remove_briefings(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(BRIEFING_TAG) => *text = without_briefing(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(remove_briefings),
        Value::Object(fields) => fields.values_mut().for_each(remove_briefings),
        _ => {}
    }
}

/// The text trimmed and without briefings, unless nothing is left.
pub(crate) fn tidy(text: &str) -> Option<String> {
    present(without_briefing(text).trim())
}

/// Like [`tidy`], and without the lines in which a harness echoes a hook, such as `SessionStart:startup says: …`.
pub(crate) fn tidy_prompt(text: &str) -> Option<String> {
    let is_echo = |line: &str| {
        let echo = line.trim_start_matches([' ', '⎿', '\u{a0}']).strip_prefix("SessionStart:");
        echo.and_then(|echo| echo.split_once(' ')).is_some_and(|(_, said)| starts_with_any(said, &["says:", "hook "]))
    };
    let lines: String = without_briefing(text).split_inclusive('\n').filter(|line| !is_echo(line)).collect();
    present(lines.trim())
}

pub(crate) fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// A hash that is long enough to recognise a text in one transcript, and too short to reveal it in a checkpoint.
pub(crate) fn fingerprint(text: &str) -> u32 {
    let key = Key::of([text]);
    u32::from_be_bytes(std::array::from_fn(|at| key.as_bytes()[at]))
}
