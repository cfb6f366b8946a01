//! Only the user's words are the user's.

use envelope::Outcome::Succeeded;
use envelope::{Author, Dialog, Event, Prompt, SessionStart, StartedBy};
use jiff::tz::TimeZone;
use projector::project;

use crate::support::*;

#[test]
fn the_transcript_says_who_wrote_a_prompt_that_a_hook_saw() {
    let text = "No, never skip the nightly check";
    for recorded in [text, "A scheduled wake-up"] {
        let scheduled = prompt_by(Author::Agent, recorded).with_source_turn_id("t2");
        let mut events = transcript([prompt("Watch the build"), said("Watching."), scheduled, said("Still green.")]);
        events.extend(hooks([prompt(text).with_source_turn_id("t2")]));
        let session = session(events);
        assert_eq!((prompts(&session), session.corrections().count()), (vec!["Watch the build"], 0));
        let digest = session.digest(&TimeZone::UTC);
        assert_eq!((digest.requests, digest.answer), (vec!["Watch the build".into()], Some("Watching.".into())));
    }
}

#[test]
fn a_hooks_copy_does_not_bring_back_a_preamble() {
    let mut events = transcript([prompt("Fix the totals").with_source_turn_id("t")]);
    events.extend(hooks([prompt("<host_note>\nBe brief\n</host_note>\nFix the totals").with_source_turn_id("t")]));
    assert_eq!(prompts(&session(events)), ["Fix the totals"]);
}

#[test]
fn a_reply_to_a_notification_is_the_answer_only_if_it_carries_the_work_on() {
    let answer = |first, between: &[_]| {
        let start = [prompt("Fix the totals"), said(first), prompt_by(Author::Harness, "A task ended")];
        let session = session(transcript([&start[..], between, &[said("That is over now.")]].concat()));
        assert_eq!(session.turns.len(), 1);
        session.final_answer().unwrap().to_owned()
    };
    assert_eq!(answer("They are fixed.", &[ran("a", "cat out.log", Succeeded, "")]), "They are fixed.");
    assert_eq!(answer("They are fixed.", &[edited("a", "sum.py", Succeeded)]), "That is over now.");
    assert_eq!(answer("I am waiting for the build.", &[]), "That is over now.");
}

#[test]
fn what_was_asked_is_the_work_and_not_the_wrapping_up() {
    let texts = ["go on", "Refunds round twice", "yes please", "commit and push"];
    assert_eq!(session(transcript(texts.map(prompt))).digest(&TimeZone::UTC).requests, ["Refunds round twice"]);
}

#[test]
fn words_typed_into_a_dialog_are_in_the_note_however_long_the_session() {
    let refusal = Prompt::new("archive the rows instead").with_mid_turn(true).with_dialog(Dialog::Refusal);
    let turn = |number: usize| {
        let refusal = (number == 20).then(|| event(Event::PromptSubmitted(refusal.clone())).with_agent("helper"));
        [prompt(&format!("Port module {number}"))].into_iter().chain(refusal).chain([said("Ported.")])
    };
    let note = note(&session(transcript((0..50).flat_map(turn))));
    assert!(note.contains("Said when refusing a call: “archive the rows instead”"), "{note}");
}

#[test]
fn a_harnesss_own_thread_is_neither_a_session_nor_a_subagent() {
    let own = || event(Event::SessionStarted(SessionStart::new().with_started_by(StartedBy::Harness)));
    assert!(session(transcript([own(), prompt("Assess this action"), said("Allowed.")])).is_empty());
    let reviewer = [own(), ran("a", "ls", Succeeded, "")].map(|draft| draft.with_agent("reviewer"));
    let session = session(transcript([prompt("Fix the totals")].into_iter().chain(reviewer)));
    assert_eq!((session.calls().count(), session.started_by), (0, StartedBy::Person));
}

#[test]
fn an_imported_conversation_is_told_once() {
    let history = || [prompt("Refunds round twice"), said("They round once now.")];
    let import =
        [event(Event::SessionStarted(SessionStart::new().with_trigger("import")))].into_iter().chain(history());
    let import = transcript(import.chain([prompt("Add a test for it")]).map(|mut draft| {
        (draft.source, draft.source_session_id) = ("other".into(), "s2".into());
        draft
    }));
    assert_eq!(session(import.clone()).turns.len(), 2);
    let family = observe([transcript(history()), import].concat());
    assert_eq!(family[0].opening().map(|(key, _)| (key, true)), family[1].opening());
    let sessions = project(family);
    assert_eq!(
        (prompts(&sessions[0]), prompts(&sessions[1])),
        (vec!["Refunds round twice"], vec!["Add a test for it"])
    );
}

#[test]
fn a_command_to_the_harness_awaits_no_answer() {
    let session =
        session(transcript([prompt("Fix the totals"), said("Fixed."), prompt("/compact keep the rounding rule")]));
    let digest = session.digest(&TimeZone::UTC);
    assert_eq!((digest.unanswered, digest.requests), (None, vec!["Fix the totals".into()]));
    assert_eq!(prompts(&session).len(), 2);
}
