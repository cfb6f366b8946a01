//! A transcript, all the way to its pages.
#![no_main]

use std::collections::BTreeMap;

use adapters::{Detail, SideFiles, TranscriptReader};
use camino::Utf8Path;
use envelope::{Draft, Envelope};
use hooktrail_fuzz::store;
use jiff::tz::TimeZone;
use projector::{Observations, Page, Session};
use redact::Level;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = adapters::repair_json(data);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    for adapter in adapters::builtin().iter().filter(|adapter| lines.iter().any(|line| adapter.recognises(line))) {
        let reader = |checkpoint| adapter.reader(checkpoint, Detail::Summary).unwrap();
        let (head, tail) = lines.split_at(lines.len() / 2);
        let mut whole = reader(None);
        let mut drafts = read(&mut *whole, head);
        let checkpoint = whole.checkpoint();
        let rest = read(&mut *whole, tail);
        if checkpoint.is_some() {
            assert_eq!(read(&mut *reader(checkpoint), tail), rest, "a reader that resumed gave other drafts");
        }
        drafts.extend(rest);

        let events: Vec<_> = drafts.into_iter().filter_map(|draft| store(draft, Level::Summary)).collect();
        let forwards = pages(events.iter());
        assert_eq!(pages(events.iter().rev().chain(&events)), forwards, "order or repeats changed a page");
        for page in forwards {
            assert_eq!(page.chars().find(|&c| is_control(c)), None, "{page:?}");
        }
    }
});

struct NoSideFiles;

impl SideFiles for NoSideFiles {
    fn read(&self, _: &Utf8Path) -> Option<String> {
        None
    }
}

fn read(reader: &mut dyn TranscriptReader, lines: &[&str]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for line in lines {
        let _ = reader.read(line, &NoSideFiles, &mut drafts);
    }
    drafts
}

fn pages<'a>(events: impl Iterator<Item = &'a Envelope>) -> Vec<String> {
    let mut family = BTreeMap::<_, Observations>::new();
    for event in events {
        family.entry(event.source_session_id()).or_default().add(event.clone());
    }
    projector::project(family.into_values().collect()).iter().flat_map(render).collect()
}

fn render(session: &Session) -> Vec<String> {
    let zone = TimeZone::UTC;
    let (page, digest) = (Page::new("shop", &zone, None), session.digest(&zone));
    let days = digest.days.iter().map(|day| projector::render_daily(day.date, &zone, &[("shop", &digest)]));
    days.chain([projector::render_note(session, &page)]).chain(projector::render_ledger(session, &page)).collect()
}

fn is_control(c: char) -> bool {
    (c.is_control() && !"\n\t".contains(c)) || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
