//! Corrects a stored event by what a later read of its record says.

use envelope::{Author, Draft, Envelope, Event};
use redact::{Level, Redacted, Redactor};

/// Whether a record reads as it did when it was stored.
pub(crate) fn means_the_same(stored: &Draft, fresh: &Draft) -> bool {
    let names = |it: &Draft| [&it.subject, &it.source_turn_id, &it.source_tool, &it.agent].map(Option::clone);
    stored.event == fresh.event && names(stored) == names(fresh)
}

/// Whether something was removed from `stored` that the events which its record gives now may still hold.
pub(crate) fn lost_more(stored: &Envelope, fresh: &[&Envelope]) -> bool {
    fn rules(event: &Envelope) -> &[String] {
        event.redaction_status().map_or(&[], |status| &status.rules)
    }
    let markers = |it: &Envelope| serde_json::to_string(it.event()).map(|json| json.matches("[REDACTED:").count()).ok();
    let still_applies = |rule| fresh.iter().any(|event| rules(event).contains(rule));
    let fresh_markers = || fresh.iter().map(|event| markers(event)).sum::<Option<usize>>();
    let has_fewer = || fresh_markers().zip(markers(stored)).is_none_or(|(fresh, stored)| fresh < stored);
    !rules(stored).is_empty() && (!rules(stored).iter().all(still_applies) || has_fewer())
}

/// The next revision of `stored`, if `fresh` changes its meaning. Unless it `may_take_text`, only who spoke changes.
///
/// The folder and repository stay, since they may be gone from the disk by now.
pub(crate) fn revise(
    stored: Envelope,
    fresh: Envelope,
    may_take_text: bool,
    (redactor, level): (&Redactor, Level),
) -> Option<Redacted> {
    let stored = redactor.rescan(stored).ok()?.into_envelope();
    let level_keeps_all =
        || redactor.redact_again(stored.clone(), level).is_ok_and(|again| again.envelope().event() == stored.event());
    let (mut revised, fresh) = (stored.as_ref().clone(), fresh.into_draft());
    revised.machine.clone_from(&fresh.machine);
    if may_take_text && level_keeps_all() {
        take_meaning(&mut revised, fresh);
    } else {
        take_speaker(&mut revised.event, &fresh.event);
    }
    if means_the_same(stored.as_ref(), &revised) {
        return None;
    }
    let provenance = revised.provenance_ref.as_mut()?;
    provenance.revision = Some(provenance.revision.unwrap_or(0).checked_add(1)?);
    redactor.rescan(revised.seal(stored.ts()).ok()?).ok()
}

fn take_meaning(revised: &mut Draft, mut fresh: Draft) {
    // What a call was given and printed depends on the level, and on side files that may be gone.
    if let (Event::ToolCalled(old) | Event::ToolFinished(old), Event::ToolCalled(new) | Event::ToolFinished(new)) =
        (&mut revised.event, &mut fresh.event)
    {
        if old.action == new.action {
            new.input.take_if(|_| old.input.is_none());
        }
        if new.output.is_none() || (old.outcome, old.exit_code) == (new.outcome, new.exit_code) {
            new.output = old.output.take();
        }
    }
    let position = |draft: &Draft| draft.provenance_ref.as_ref().and_then(|provenance| provenance.position);
    // A copy of the record in another file may lack the lines that name its turn.
    if position(revised) == position(&fresh) {
        (revised.subject, revised.source_turn_id) = (fresh.subject, fresh.source_turn_id);
        (revised.source_tool, revised.agent) = (fresh.source_tool, fresh.agent);
        (revised.id, revised.ts) = (fresh.id, fresh.ts);
    }
    (revised.event, revised.redaction_status) = (fresh.event, fresh.redaction_status);
}

fn take_speaker(revised: &mut Event, fresh: &Event) {
    match (revised, fresh) {
        (Event::PromptSubmitted(old), Event::PromptSubmitted(new)) => {
            (old.author, old.dialog) = (new.author, new.dialog);
            old.correction_keyword.take_if(|_| new.author != Author::User);
        }
        (Event::SessionStarted(old), Event::SessionStarted(new)) => old.started_by = new.started_by,
        _ => {}
    }
}
