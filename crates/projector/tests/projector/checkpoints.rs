//! A projection from a checkpoint gives what one of all the events gives.

use envelope::{Draft, Envelope};
use jiff::tz::TimeZone;
use projector::Session;
use projector::internal::{
    Checkpoint, Earlier, StoredTurn, Wording, fixes_in, project_from, read_stored_turn, settled_turns, stored_turns,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::properties::{any_event, config};
use crate::recordings::{RECORDINGS, Recording};
use crate::support::*;

/// What a store keeps between flushes.
#[derive(Default)]
struct Flushes {
    log: Vec<Envelope>,
    checkpoint: Option<String>,
    open: Vec<Envelope>,
    ties: Vec<u64>,
    turns: Vec<StoredTurn>,
    /// What was derived from each turn.
    derived: Vec<String>,
    resumed: usize,
}

impl Flushes {
    fn flush(&mut self, batch: &[Envelope]) {
        self.log.extend_from_slice(batch);
        self.open.extend_from_slice(batch);
        let resumed = self.checkpoint.as_ref().and_then(|saved| {
            let (checkpoint, mut earlier) = (serde_json::from_str::<Checkpoint>(saved).unwrap(), Earlier::default());
            self.turns[..checkpoint.settled_turns()]
                .iter()
                .for_each(|turn| earlier.add_summary(&turn.summary).unwrap());
            for &index in checkpoint.whole_turns() {
                earlier.set_whole(index, read_stored_turn(&self.turns[index].whole).unwrap());
            }
            earlier.ties.clone_from(&self.ties);
            project_from(Some((checkpoint, earlier)), observe(self.open.clone()).remove(0))
        });
        self.resumed += usize::from(resumed.is_some());
        let (partial, advance) = resumed.unwrap_or_else(|| {
            (self.checkpoint, self.ties, self.open) = (None, Vec::new(), self.log.clone());
            project_from(None, observe(self.log.clone()).remove(0)).unwrap()
        });
        if let Some(advance) = advance {
            self.checkpoint = Some(serde_json::to_string(&advance.checkpoint).unwrap());
            self.ties.extend(advance.ties);
            self.open.retain(|event| advance.open.contains(&event.key()));
        }
        let first = settled_turns(&partial);
        self.turns.splice(first.., stored_turns(&partial, &TimeZone::UTC));
        self.derived.splice(first.., derived(&partial));

        let whole = session(self.log.clone());
        assert_eq!(self.derived, derived(&whole));
        assert_eq!(pages(&partial), pages(&whole));
    }
}

fn derived(session: &Session) -> Vec<String> {
    let found = session.occurrences(&Wording::with(&[], &[], &[]));
    let of_turn = |index: usize| {
        let found = Vec::from_iter(found.iter().filter(|it| it.turn == Some(index)));
        format!("{:?} {:?} {found:?}", session.turns[index], fixes_in(session, index))
    };
    (settled_turns(session)..session.turns.len()).map(of_turn).collect()
}

fn pages(session: &Session) -> [String; 4] {
    let mut rest = serde_json::to_value(session).unwrap();
    rest["turns"].take();
    let mut found = session.occurrences(&Wording::with(&[], &[], &[]));
    found.retain(|it| it.turn.is_none());
    [note(session), ledger(session), format!("{:?} {found:?}", session.digest(&TimeZone::UTC)), rest.to_string()]
}

fn busy(seed: u64, turns: usize) -> Vec<Envelope> {
    let seal = |draft| serde_json::from_str::<Draft>(&format!("{draft}")).unwrap().seal(at(0)).unwrap();
    testkit::busy_session(seed, turns).into_iter().map(seal).collect()
}

/// How many flushes there were, and how many of them went on from a checkpoint.
fn replay(events: &[Envelope], batch: usize) -> (usize, usize) {
    let mut flushes = Flushes::default();
    events.chunks(batch).for_each(|batch| flushes.flush(batch));
    (events.len().div_ceil(batch), flushes.resumed)
}

#[test]
fn busy_sessions_give_the_same_bytes_and_mostly_go_on_from_a_checkpoint() {
    let seeds = std::env::var("PROPTEST_CASES").map_or(9, |cases| cases.parse().unwrap());
    let counts = Vec::from_iter((0..seeds).map(|seed| {
        println!("seed {seed}");
        replay(&busy(seed, 45), 21 + 12 * (seed as usize % 4))
    }));
    let (flushes, resumed): (Vec<usize>, Vec<usize>) = counts.iter().copied().unzip();
    assert!(resumed.iter().sum::<usize>() * 2 > flushes.iter().sum(), "{counts:?}");
}

#[test]
fn turns_settle_while_a_teammate_works_and_the_user_is_silent() {
    let mut flushes = Flushes::default();
    busy(0, 34).chunks(200).for_each(|batch| flushes.flush(batch));
    let checkpoint: Checkpoint = serde_json::from_str(&flushes.checkpoint.unwrap()).unwrap();
    let whole = session(flushes.log);
    let last_spoken = whole.turns.iter().rposition(|turn| !turn.prompts.is_empty()).unwrap();
    assert!(checkpoint.settled_turns() > last_spoken + 1, "{} of {}", checkpoint.settled_turns(), whole.turns.len());
}

#[test]
fn recordings_give_the_same_bytes_event_by_event() {
    let resumed = RECORDINGS.iter().flat_map(|name| {
        let mut sessions = Recording::read(name).both();
        sessions.sort_by(|a, b| a.source_session_id().cmp(b.source_session_id()));
        Vec::from_iter(
            sessions.chunk_by(|a, b| a.source_session_id() == b.source_session_id()).map(|it| replay(it, 1).1),
        )
    });
    assert!(resumed.sum::<usize>() > 0);
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn events_that_collide_with_a_session_give_the_same_bytes(
        seed: u64,
        strays in vec((any_event(), any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..6),
    ) {
        let mut events = busy(seed, 10);
        for (stray, beside, arrival) in strays {
            let (mut draft, ts) = (stray.into_draft(), beside.get(&events).ts());
            (draft.source_session_id, draft.ts) = ("busy".into(), Some(ts));
            events.insert(arrival.index(events.len()), draft.seal(ts).unwrap());
        }
        replay(&events, 12);
    }
}
