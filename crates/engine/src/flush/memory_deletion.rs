//! Takes a deleted memory's words out of the log.
//!
//! What stays is a rejection that names the memory and has no text. It keeps the candidate decided, and tells other
//! machines to delete their copies.

use std::collections::BTreeSet;

use envelope::{Draft, Envelope, Event, Key, MemoryDecision, OWN_SOURCE, PromotionStatus, Verdict};
use projector::internal::{Class, inline};
use recall::{Decision, Filed, words_key};

use crate::store::{Error, ForgetPlan, Snapshot};

/// Adds to `plan` the decisions on a memory and the proposals behind them. Returns the rejection that takes their
/// place, if there are any.
pub(crate) fn plan_deletion(snapshot: &Snapshot, id: &str, plan: &mut ForgetPlan) -> Result<Option<Draft>, Error> {
    let mut decisions = snapshot.index.decisions()?;
    decisions.retain(|it| !it.item.payload.is_deletion());
    decisions.sort_by_key(|it| (it.item.ts, it.item.key));
    let (mut own, others): (Vec<_>, Vec<_>) =
        decisions.into_iter().partition(|it| it.item.payload.memory.as_deref() == Some(id));
    let mut keys = BTreeSet::from_iter(own.iter().flat_map(|it| keys_of(&it.item.payload)));

    let mut proposals = BTreeSet::new();
    for Filed { log, place, item, .. } in snapshot.index.occurrences(None)? {
        let (key, proposal) = (item.event.key, &item.event.payload);
        let is_repeat = || own.iter().any(|it| it.place == place) && keys.contains(&words_key(&proposal.text));
        // A proposed change holds the memory's text too.
        let changes_it = proposal.revises.as_ref().is_some_and(|revision| revision.memory == id);
        if item.class == Class::Proposed && (keys.contains(&key.to_string()) || changes_it || is_repeat()) {
            proposals.insert(key.to_string());
            if log.source() == OWN_SOURCE {
                plan.logs.insert(log.to_string());
            } else {
                plan.forks.insert(log.to_string());
                plan.keys.insert(key);
            }
        }
    }
    let is_about_one = |it: &Filed<Decision>| it.item.payload.keys.iter().any(|key| proposals.contains(key));
    let rejections =
        Vec::from_iter(others.into_iter().filter(|it| it.item.payload.memory.is_none() && is_about_one(it)));
    keys.extend(rejections.iter().flat_map(|it| keys_of(&it.item.payload)));
    plan.logs.extend(own.iter().chain(&rejections).map(|it| it.log.to_string()));

    let supersedes = own.iter().find_map(|it| it.item.payload.supersedes.clone());
    let mut events = Vec::new();
    own.iter().try_for_each(|it| snapshot.inbox().read(&it.log, |event| events.push(event)).map(drop))?;
    // If any of the decisions has left this machine, so must this one.
    let model = events.into_iter().min_by_key(|event| event.visibility() == envelope::Visibility::Private);
    let (Some(last), Some(model)) = (own.pop(), model) else { return Ok(None) };
    let mut deletion = MemoryDecision::new(Verdict::Rejected, &last.item.payload.candidate, "")
        .with_memory(id)
        .with_reason("The memory was deleted.")
        .with_keys(Vec::from_iter(keys))
        .with_all_projects(last.item.payload.all_projects);
    deletion.supersedes = supersedes;
    let key = Key::of([b"deletion".as_slice(), last.item.key.as_bytes()]);
    let draft = Draft::new(OWN_SOURCE, format!("memory-decided-{}", key.citation()), Event::MemoryDecided(deletion));
    // It must come after the decision, whatever another machine's clock said.
    let ts =
        snapshot.now().max(last.item.ts.saturating_add(std::time::Duration::from_millis(1)).unwrap_or(last.item.ts));
    let draft =
        placed_like(model, draft).with_ts(ts).with_actor("user").with_promotion_status(PromotionStatus::Rejected);
    Ok(Some(draft.with_idempotency_key(key.to_string())))
}

/// Gives a draft the project and the visibility of the event that it answers, so that it goes wherever that went.
pub(crate) fn placed_like(model: Envelope, mut draft: Draft) -> Draft {
    let Draft { cwd, git, project_hint, project_folder, visibility, .. } = model.into_draft();
    (draft.cwd, draft.git, draft.project_hint, draft.project_folder) = (cwd, git, project_hint, project_folder);
    draft.visibility = visibility;
    draft
}

fn keys_of(decision: &MemoryDecision) -> impl Iterator<Item = String> {
    decision.keys.iter().cloned().chain(words_keys(decision))
}

/// The keys of a decision's words as they were proposed, accepted and written.
pub(crate) fn words_keys(decision: &MemoryDecision) -> impl Iterator<Item = String> {
    let texts = [decision.text.clone(), inline(&decision.text)].into_iter().chain(decision.original.clone());
    texts.filter(|text| !text.is_empty()).map(|text| words_key(&text))
}
