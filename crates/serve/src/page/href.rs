//! The addresses of the views.

use camino::Utf8Path;
use jiff::civil::Date;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// `path` with those of the parameters that have a value.
pub(super) fn with(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let query: Vec<_> = given.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, RESERVED))).collect();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{}", query.join("&")) }
}

/// By its note's name, since two sources may use one id.
pub(super) fn session(note: &Utf8Path) -> String {
    session_named(note.file_stem().unwrap_or_default())
}

pub(super) fn session_named(name: &str) -> String {
    format!("/sessions/{}", utf8_percent_encode(name, RESERVED).to_string().replace('/', "%2F"))
}

pub(super) fn turn(note: &Utf8Path, turn: usize) -> String {
    format!("{}?turn={turn}#turn-{turn}", session(note))
}

pub(super) fn memory(name: &str) -> String {
    format!("/knowledge/{}", utf8_percent_encode(name, RESERVED))
}

pub(super) fn file(project: &str, path: &str) -> String {
    with("/files", &[("project", project), ("path", path)])
}

pub(super) fn day(project: &str, day: Date) -> String {
    with("/search", &[("project", project), ("since", &day.to_string()), ("until", &day.to_string())])
}

pub(super) fn decision(candidate: &str, verdict: &str) -> String {
    format!("/review/{}/{verdict}", utf8_percent_encode(candidate, NON_ALPHANUMERIC))
}
