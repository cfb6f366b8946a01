//! What the user accepted or deleted on another of their machines.

use envelope::{Envelope, Event, MemoryDecision, OWN_SOURCE, Verdict};
use projector::Place;
use recall::{Filed, standing, words_key};
use vault::Memory;

use super::decide::{Form, sources, write_memory};
use super::undo::withdraw_memory;
use crate::flush::{self, carry_out, plan_deletion};
use crate::store::{Error, ForgetPlan, Store, pin_name, project_names};

/// Writes the memory that `event` accepted, if it did. Of two wordings of one memory the later stands, in whatever
/// order they come. A memory that it replaces is retired, never overwritten, since the user may have edited this copy.
pub(crate) fn adopt_memory(store: &Store, event: &Envelope) -> Result<(), Error> {
    let Event::MemoryDecided(decision) = event.event() else { return Ok(()) };
    if event.source() == OWN_SOURCE && decision.is_deletion() {
        return adopt_deletion(store, event, decision);
    }
    if event.source() == OWN_SOURCE && decision.verdict == Verdict::Rejected && decision.text.is_empty() {
        return adopt_undo(store, decision);
    }
    if event.source() != OWN_SOURCE || decision.verdict != Verdict::Accepted || decision.text.trim().is_empty() {
        return Ok(());
    }
    let mut decision = decision.clone();
    decision.text = projector::neutralise(&decision.text).into_owned();
    let id = decision.memory.clone().unwrap_or_else(|| decision.candidate.clone());
    let is_revision = std::mem::replace(&mut decision.candidate, id.clone()) != id;
    let is_said = decision.original.is_none() && matches!(decision.kind.as_deref(), Some("correction" | "rule"));
    let (sources, places, decisions) = flush::read(store, |snapshot| {
        Ok((sources(&snapshot.index, &decision)?, snapshot.index.places()?, snapshot.index.decisions()?))
    })?;
    // Its undo may have come first.
    let key = event.key().to_string();
    if decisions.iter().any(|it| it.item.payload.keys.contains(&key)) {
        return Ok(());
    }
    let mut known = standing(&decisions);
    let is_id = |name: &Option<String>| name.as_ref() == Some(&id);
    known.retain(|Filed { item, .. }| is_id(&item.payload.memory) || is_id(&item.payload.supersedes));
    flush::exclusively(store, |lock| {
        let mut projects = project_names(store, places)?;
        let mut name = |place: &Place, is_for_all: bool| (!is_for_all).then(|| projects.name(place, event.ts()));
        let project = name(&Place::of(event.as_ref()), decision.all_projects);
        known.retain(|other| name(&other.place, other.item.payload.all_projects) == project);
        let (vault, project) = (store.vault(), project.as_deref());
        let mut replaced = vault.memories(project)?;
        let is_settled = match known.iter().map(|other| &other.item).max_by_key(|other| (other.ts, other.key)) {
            Some(last) => {
                (last.ts, last.key) > (event.ts(), event.key())
                    || is_id(&last.payload.memory) && last.payload.text == decision.text
            }
            None => !is_revision && replaced.iter().any(|memory| memory.id == id),
        };
        let form = if is_said { Form::Quoted } else { Form::Markdown };
        let kept = (!is_settled).then(|| write_memory(lock, project, &decision, &form, &sources)).transpose()?;
        replaced.retain(|old| match &kept {
            Some(kept) => old.file != kept.file && (old.id == id || decision.supersedes.as_ref() == Some(&old.id)),
            None => old.id != id && decision.supersedes.as_ref() == Some(&old.id),
        });
        replaced.iter().try_for_each(|old| vault.retire_memory(old))?;
        project.map_or(Ok(()), |project| pin_name(lock, project, &projects))
    })
}

/// Withdraws this machine's copy of a memory whose acceptance the rejection undoes, if it does.
fn adopt_undo(store: &Store, rejection: &MemoryDecision) -> Result<(), Error> {
    flush::exclusively(store, |lock| {
        let decisions = flush::read_locked(lock, |snapshot| Ok(snapshot.index.decisions()?))?;
        let undone = decisions.iter().find(|it| rejection.keys == [it.item.key.to_string()]);
        undone.map_or(Ok(()), |undone| withdraw_memory(lock, &decisions, &undone.item))
    })
}

/// Deletes this machine's copy, unless it was accepted again since. A copy that was edited here is only retired.
fn adopt_deletion(store: &Store, event: &Envelope, deletion: &MemoryDecision) -> Result<(), Error> {
    let Some(id) = &deletion.memory else { return Ok(()) };
    flush::exclusively(store, |lock| {
        let (plan, accepted_since) = flush::read_locked(lock, |snapshot| {
            let decisions = snapshot.index.decisions()?;
            let mut decisions = standing(&decisions);
            decisions.retain(|it| it.item.ts > event.ts() && it.item.payload.verdict == Verdict::Accepted);
            let mut plan = ForgetPlan::default();
            plan_deletion(snapshot, id, &mut plan)?;
            Ok((plan, Vec::from_iter(decisions.into_iter().filter_map(|it| it.item.payload.memory.clone()))))
        })?;
        if accepted_since.contains(id) {
            return Ok(());
        }
        let (vault, mut has_deleted) = (lock.vault(), false);
        let is_unedited = |memory: &Memory| {
            let texts = [memory.body.clone(), format!("{} {}", memory.title, memory.body)];
            memory.id == *id && texts.iter().any(|text| deletion.keys.contains(&words_key(text)))
        };
        let retired = Vec::from_iter(vault.superseded_files()?.iter().filter_map(|it| vault.read_memory(it).ok()?));
        for memory in vault.memories(None)?.iter().chain(&retired) {
            // The acceptance that retired the older one is gone.
            let is_replaced = deletion.supersedes.as_ref() == Some(&memory.id) && !accepted_since.contains(&memory.id);
            if is_unedited(memory) {
                vault.delete_memory(&memory.file)?;
                has_deleted = true;
            } else if (memory.id == *id || is_replaced) && !retired.contains(memory) {
                vault.retire_memory(memory)?;
            }
        }
        if has_deleted || !plan.logs.is_empty() {
            carry_out(lock, &plan, &[])?;
        }
        Ok(())
    })
}
