//! What holds for any events.

use envelope::{
    Draft, Envelope, Event, Origin, Outcome, Provenance, SessionStart, SessionTitle, TurnEnd, TurnEndReason,
};
use jiff::tz::TimeZone;
use projector::{project, render_daily};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event as Markdown, Options, Parser, Tag, TagEnd};

use crate::recordings::{RECORDINGS, Recording};
use crate::support::*;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Every page, after delivering the events in batches, some of them twice, with the family in either order.
fn pages(batches: &[Vec<Envelope>], reversed: bool) -> Vec<String> {
    let mut family = observe(batches.concat());
    if reversed {
        family.reverse();
    }
    let digest = |session: &projector::Session| serde_json::to_string(&session.digest(&TimeZone::UTC)).unwrap();
    let mut pages: Vec<String> = project(family).iter().map(|s| note(s) + &ledger(s) + &digest(s)).collect();
    pages.sort();
    pages
}

fn deliveries(events: Vec<Envelope>) -> impl Strategy<Value = (Vec<Envelope>, Vec<Vec<Envelope>>)> {
    (Just(events.clone()).prop_shuffle(), 1..9_usize, 0..9_usize).prop_flat_map(move |(shuffled, size, repeats)| {
        let batches = shuffled.chunks(size).chain(shuffled.chunks(size).take(repeats)).map(<[_]>::to_vec);
        (Just(events.clone()), Just(batches.collect::<Vec<_>>()).prop_shuffle())
    })
}

/// Events from so few values that keys, ids, times and positions collide.
pub(crate) fn any_event() -> impl Strategy<Value = Envelope> {
    let outcomes = select(&[Outcome::Unknown, Outcome::Succeeded, Outcome::Failed][..]);
    let what = (0..8, select(&["", "a", "b"][..]), outcomes).prop_map(|(kind, name, outcome)| match kind {
        0 => prompt(name),
        1 => said(name),
        2 => called(name, "pytest"),
        3 => ran(name, "pytest && git commit -m x", outcome, name),
        4 => edited(name, "a.py", outcome),
        5 => event(Event::SessionStarted(SessionStart::new().with_forked_from(name))),
        6 => event(Event::SessionTitled(SessionTitle::new(name))),
        _ => event(Event::TurnEnded(TurnEnd::new(TurnEndReason::Rewound).with_rewound_to(name.len() as u64))),
    });
    let name = || proptest::option::of(select(&["a", "b"][..]).prop_map(String::from));
    let origin = select(&[Origin::Hook, Origin::Transcript, Origin::Producer][..]);
    let whence = (origin, name(), proptest::option::of(0..4_u64), 0..6_u8, 0..4_i64);
    (what, whence, name(), name(), any::<bool>()).prop_map(
        |(mut draft, (origin, stream, position, record, second), session, turn, delegated): (Draft, _, _, _, bool)| {
            let mut provenance = Provenance::new(origin).with_record(record.to_string());
            (provenance.stream, provenance.position) = (stream, position);
            draft.source_session_id = session.unwrap_or_else(|| "a".into());
            draft.agent = turn.clone().filter(|_| delegated);
            draft.source_turn_id = turn;
            draft.with_provenance_ref(provenance).seal(at(second)).unwrap()
        },
    )
}

fn markup() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "x",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "## My notes",
        "#tag",
        "[[link]]",
        "[",
        "]",
        "(y)",
        "!",
        ":",
        "<b>",
        "<!--",
        "<http://x>",
        "---",
        "===",
        "- ",
        "1. ",
        "> ",
        "- [fact] x",
        "|",
        "*",
        "\u{1b}[2J",
        "\r",
        "\u{202e}",
        "\u{2028}",
    ];
    vec(select(pieces.to_vec()), 1..14).prop_map(|pieces| pieces.concat())
}

/// The number of headings and links on a page, having checked that it holds no other live markup.
fn structure(page: &str) -> (usize, usize) {
    assert!(!page.contains(['\u{1b}', '\r', '\u{202e}', '\u{2028}']) && page.ends_with('\n'), "{page}");
    let body = page.split_once("\n---\n").unwrap().1;
    let (mut headings, mut links, mut fenced) = (0, 0, false);
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS).into_offset_iter() {
        match event {
            Markdown::Start(Tag::Heading { .. }) => headings += 1,
            Markdown::Start(Tag::Link { .. } | Tag::Image { .. }) => links += 1,
            Markdown::Start(Tag::CodeBlock(_)) => fenced = true,
            Markdown::End(TagEnd::CodeBlock) => fenced = false,
            Markdown::Html(_) | Markdown::InlineHtml(_) => panic!("HTML in {page}"),
            Markdown::Text(_) | Markdown::Code(_) if !fenced => assert!(!body[range].contains(" #tag"), "{page}"),
            _ => {}
        }
    }
    (headings, links)
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_delivery_gives_the_same_bytes((events, batches) in vec(any_event(), 1..40).prop_flat_map(deliveries)) {
        prop_assert_eq!(pages(&batches, true), pages(&[events], false));
    }

    #[test]
    fn captured_text_stays_text(text in markup()) {
        let events = [prompt(&text), said(&text), ran("a", &text, Outcome::Failed, &text), edited("b", &text, Outcome::Succeeded), said(&text)];
        let session = session(transcript(events));
        let (note, ledger, digest) = (note(&session), ledger(&session), session.digest(&TimeZone::UTC));
        prop_assert_eq!(structure(&note), (6, 1), "{}", note);
        prop_assert_eq!(structure(&ledger), (4, 1), "{}", ledger);
        prop_assert_eq!(structure(&render_daily(digest.days[0].date, &TimeZone::UTC, &[("shop", &digest)])), (4, 1));
    }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn any_delivery_of_a_recording_gives_the_same_bytes(
        (events, batches) in select(&RECORDINGS[..]).prop_flat_map(|name| deliveries(Recording::read(name).both())),
    ) {
        prop_assert_eq!(pages(&batches, true), pages(&[events], false));
    }
}
