//! Sessions that share history.

use envelope::{Draft, Envelope, Event, SessionStart};
use projector::project;

use crate::support::*;

fn of(session: &str, drafts: impl IntoIterator<Item = Draft>) -> Vec<Draft> {
    let move_to = |mut draft: Draft| {
        draft.source_session_id = session.into();
        draft
    };
    drafts.into_iter().map(move_to).collect()
}

fn told(events: &[Vec<Envelope>]) -> Vec<String> {
    let sessions = project(observe(events.concat()));
    sessions.iter().map(|s| format!("{} {:?} {}", s.id, prompts(s), s.calls().count())).collect()
}

fn shared() -> Vec<Draft> {
    vec![prompt("shared"), called("a", "ls"), said("Done.")]
}

#[test]
fn the_parent_is_the_one_that_went_on_first() {
    let parent = transcript(of("z", [shared(), vec![prompt("parent")]].concat()));
    let fork = transcript(of("a", [shared(), vec![prompt("fork").with_ts(at(60))]].concat()));
    let hooked = hooks(of("a", [called("a", "ls")]));
    assert_eq!(told(&[parent.clone(), fork.clone(), hooked]), [r#"a ["fork"] 0"#, r#"z ["shared", "parent"] 1"#]);

    let family = observe([parent, fork].concat());
    assert!(family[0].anchors().iter().any(|key| family[1].anchors().contains(key)));
    let fork = &project(family)[0];
    assert_eq!((fork.started, fork.forked_from.as_deref()), (at(60), Some("z")));
}

#[test]
fn a_hook_that_reports_a_fork_decides_first() {
    let parent = transcript(of("z", [shared(), vec![prompt("parent").with_ts(at(60))]].concat()));
    let fork = transcript(of("a", [shared(), vec![prompt("fork")]].concat()));
    let hooked = hooks(of("a", [event(Event::SessionStarted(SessionStart::new().with_trigger("fork")))]));
    assert_eq!(told(&[parent, fork, hooked]), [r#"a ["fork"] 0"#, r#"z ["shared", "parent"] 1"#]);
}

#[test]
fn history_copied_under_new_keys_is_dropped_but_a_request_made_again_is_not() {
    let start = vec![event(Event::SessionStarted(SessionStart::new().with_forked_from("z")))];
    let parent = transcript(of("z", shared()));
    let copier = transcript(of("a", [start.clone(), shared(), vec![prompt("fork")]].concat()));
    assert_eq!(told(&[parent.clone(), copier])[0], r#"a ["fork"] 0"#);
    let repeater = transcript(of("a", [start, vec![prompt("shared"), called("b", "ls")]].concat()));
    assert_eq!(told(&[parent, repeater])[0], r#"a ["shared"] 1"#);
}
