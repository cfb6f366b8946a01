//! Notes of unusual sessions, file names and digests.

use envelope::Outcome::{Failed, Succeeded, Unknown};
use jiff::tz::{TimeZone, offset};
use projector::{Digest, file_stem, neutralise};

use crate::support::*;

#[test]
fn a_note_without_texts_still_tells_what_happened() {
    insta::assert_snapshot!(note(&session(transcript([
        prompt(""),
        edited("a", "src/a.py", Succeeded),
        ran("b", "cd && uv run pytest | tail", Succeeded, ""),
        ran("c", "git add && git commit", Succeeded, ""),
        said(""),
    ]))));
}

#[test]
fn a_long_session_has_a_short_note_and_a_whole_ledger() {
    for (turns, most_lines) in [(1, 50), (100, 400)] {
        let turn = |turn: usize| {
            let calls =
                (0..2000 / turns).map(move |n| edited(&format!("{turn}-{n}"), &format!("{turn}/{n}.py"), Succeeded));
            [prompt(&format!("Port module {turn}"))].into_iter().chain(calls).chain([said("Ported.")])
        };
        let session = session(transcript((0..turns).flat_map(turn)));
        let note = note(&session);
        assert!(note.lines().filter(|line| !line.starts_with("- [file]")).count() < most_lines, "{note}");
        assert!(note.len() < 20_000, "{note}");
        assert_eq!(ledger(&session).matches("→ ok").count(), 2000);
        assert!(serde_json::to_string(&session.digest(&TimeZone::UTC)).unwrap().len() < 2048);
    }
}

#[test]
fn code_is_unchanged() {
    let script = "cat <<EOF\n```\n\n# [[x]]\nEOF";
    let session = session(transcript([prompt(script), called("a", script)]));
    assert!(note(&session).contains(&format!("````text\n{script}\n````\n")));
    assert!(ledger(&session).contains("  ````text\n  cat <<EOF\n  ```\n\n  # [[x]]\n  EOF\n  ````\n"));
}

#[test]
fn titles_are_one_yaml_string() {
    for (text, expected) in
        [("a: \"b\" --- c", r#"title: "a: \"b\" -\x2d- c""#), ("null", r#"title: "null""#), ("1e3", r#"title: "1e3""#)]
    {
        assert_eq!(note(&session(transcript([prompt(text)]))).lines().nth(1), Some(expected));
    }
}

#[test]
fn escapes_are_removed_with_their_arguments() {
    assert_eq!(neutralise("a\u{1b}]8;;http://x\u{1b}\\b\u{1b}]0;t\u{7}c\u{1b}(Bd\u{9b}2Je\0\u{2066}\tf"), "abcde\tf");
}

#[test]
fn stems_are_distinct_and_follow_the_zone() {
    let stem = |source, id| file_stem(source, id, at(13 * 3600), &TimeZone::fixed(offset(3)));
    assert_ne!(stem("a", "01a2ac41-dffa"), stem("a", "01a2ac41-e460"));
    assert_ne!(stem("a", "x"), stem("b", "x"));
    assert!(stem("a", "../..").starts_with("2026-03-03-session-"));
}

#[test]
fn a_tail_is_laid_over_an_older_digest() {
    let events = [
        prompt("Fix the totals"),
        edited("a", "a.py", Succeeded),
        ran("b", "pytest", Failed, ""),
        said("Half done."),
        prompt("Finish it"),
        edited("c", "b.py", Succeeded),
    ];
    let digest = |events| session(events).digest(&TimeZone::UTC);
    let mut laid = digest(transcript(events[..4].to_vec()));
    laid.overlay(digest(hooks([&[ran("b", "pytest", Unknown, "")], &events[3..]].concat())));
    insta::assert_snapshot!(laid.status_line(), @"The last request has no answer: “Finish it”. Tests failed before the last edit (pytest); 2 files changed and not committed by the agent: b.py and a.py.");
    assert_eq!((laid.title.as_str(), laid.started, laid.requests.len()), ("Fix the totals", at(0), 2));

    laid.overlay(digest(hooks([ran("d", "git commit", Succeeded, "[main 1a2b3c4] Fix"), said("Done.")])));
    assert_eq!((&laid.unanswered, laid.uncommitted, laid.file_count), (&None, 0, 2));
    assert_eq!(serde_json::from_str::<Digest>(&serde_json::to_string(&laid).unwrap()).unwrap(), laid);
}
