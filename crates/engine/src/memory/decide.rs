//! A person's decisions. Only they write a memory.

use envelope::{Event, Key, MemoryDecision, MemoryProposal, PromotionStatus, Verdict};
use inbox::LogId;
use projector::internal::{Class, inline};
use projector::neutralise;
use recall::{Group, Index};
use vault::{Memory, NewMemory};

use super::propose::check_text;
use super::site::Site;
use crate::{Actor, Article, Candidate, Engine, Error};

/// A command may have passed in thousands of sessions. Past this many, its words tell a repeat.
const MAX_KEYS: usize = 1000;

/// How to accept. Start from the default, which is the user taking a candidate as it stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Acceptance {
    /// Who accepts.
    pub actor: Actor,
    /// The Markdown to keep instead of the candidate's text.
    pub text: Option<String>,
    /// The title to give it.
    pub title: Option<String>,
    /// The project to keep it in, by name or folder, instead of the candidate's.
    pub project: Option<String>,
    /// Keep it for all projects.
    pub all_projects: bool,
    /// The memory, by id or path, that it takes the place of. That file moves to `knowledge/superseded`.
    pub supersedes: Option<String>,
}

/// How to reject. Start from the default, which is the user giving no reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// Who rejects.
    pub actor: Actor,
    /// Why.
    pub reason: Option<String>,
}

/// What came of accepting or remembering something.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accepted {
    /// It is this memory.
    Memory(Box<Article>),
    /// The actor was not the user, so it waits for review as this candidate, unless it was decided on before.
    OnlyProposed(Option<Box<Candidate>>),
}

impl Engine {
    /// Makes a memory of the candidate that `id` stands for: its id, the start of it, or `last`. One that was
    /// rejected can still be accepted.
    ///
    /// # Errors
    ///
    /// If no candidate or more than one matches, it is a memory already, it would change a memory that has changed
    /// since it was proposed or move it, or the store cannot be written.
    pub fn accept(&self, id: &str, acceptance: &Acceptance) -> Result<Accepted, Error> {
        let (group, site) = self.read(|index| {
            let group = self.find_group(index, id)?;
            let site = self.site_of_group(&group)?;
            let Some(other) = acceptance.project.as_deref() else { return Ok((group, site)) };
            Ok((group, site.moved_to(self.site_of_project(index, Some(other))?)))
        })?;
        let candidate = self.describe(&group);
        let edited = acceptance.text.as_deref().map(str::trim).filter(|text| *text != candidate.text);
        if acceptance.actor != Actor::User {
            let Some(text) = edited else {
                return Ok(Accepted::OnlyProposed(group.decision.is_none().then(|| candidate.into())));
            };
            let proposal = MemoryProposal::new(text).with_kind(candidate.kind).with_quotes(candidate.evidence);
            return self.only_propose(&site, proposal, acceptance);
        }
        let kept = group.decision.as_ref().and_then(|decision| decision.payload.memory.as_deref());
        if let Some(memory) = kept.and_then(|id| self.memory(id, None).ok()) {
            return Err(Error::Refused(format!("that is a memory already; to change it, edit {}", memory.path)));
        }

        let mut decision = decision_on(&group, &candidate, Verdict::Accepted);
        if let Some(text) = edited {
            decision.original = Some(std::mem::replace(&mut decision.text, text.to_owned()));
        }
        let is_refiled = site.project != candidate.project
            || acceptance.all_projects && candidate.project.is_some()
            || acceptance.title.is_some() && acceptance.title != candidate.title;
        let form = match candidate.change.filter(|_| acceptance.supersedes.is_none()) {
            Some(change) if change.is_stale => {
                return Err(Error::Refused(format!(
                    "{} has changed since this was proposed; edit it yourself and reject this, or supersede it",
                    change.path
                )));
            }
            Some(change) if is_refiled => {
                return Err(Error::Refused(format!(
                    "this changes {}, which keeps its title and its project; accept it as it is, or supersede that file",
                    change.path
                )));
            }
            Some(change) => Form::Revision(change.path),
            None if edited.is_none() && group.first().class == Class::Said => Form::Quoted,
            None => Form::Markdown,
        };
        self.keep(&site, decision, acceptance, &form)
    }

    /// Makes a memory of `text` in the acceptance's project; with none, it is for all projects.
    ///
    /// # Errors
    ///
    /// If the text is empty or over 64 KiB, there is no such project, or the store cannot be written.
    pub fn remember(&self, text: &str, acceptance: &Acceptance) -> Result<Accepted, Error> {
        let site = self.read(|index| self.site_of_project(index, acceptance.project.as_deref()))?;
        if acceptance.actor != Actor::User {
            return self.only_propose(&site, MemoryProposal::new(text), acceptance);
        }
        let id = Key::of([self.inbox().machine()?, &self.capture().now().to_string()]).citation();
        let decision = MemoryDecision::new(Verdict::Accepted, id, text).with_kind("fact");
        self.keep(&site, decision, acceptance, &Form::Markdown)
    }

    /// Takes a candidate out of the queue for good, with its repeats to come, and returns it.
    ///
    /// # Errors
    ///
    /// If the actor is not the user, no candidate or more than one matches, or it was accepted.
    pub fn reject(&self, id: &str, rejection: &Rejection) -> Result<Candidate, Error> {
        if rejection.actor != Actor::User {
            return Err(Error::Refused("only a person rejects a candidate, in a terminal of their own".into()));
        }
        let group = self.read(|index| self.find_group(index, id))?;
        let candidate = self.describe(&group);
        match group.decision.as_ref().map(|decision| decision.payload.verdict) {
            Some(Verdict::Rejected) => {}
            Some(_) => return Err(Error::Refused("that was accepted; to drop a memory, delete its file".into())),
            None => {
                let mut decision = decision_on(&group, &candidate, Verdict::Rejected);
                decision.reason.clone_from(&rejection.reason);
                self.record_decision(&self.site_of_group(&group)?, decision)?;
                self.flush()?;
            }
        }
        Ok(candidate)
    }

    fn only_propose(&self, site: &Site, mut memory: MemoryProposal, how: &Acceptance) -> Result<Accepted, Error> {
        (memory.title, memory.all_projects) = (how.title.clone(), how.all_projects);
        Ok(Accepted::OnlyProposed(self.propose_at(site, memory, &how.actor)?.map(Box::new)))
    }

    /// The file comes before the event: a kill between them leaves the candidate open, and no memory lost.
    fn keep(
        &self,
        site: &Site,
        mut decision: MemoryDecision,
        how: &Acceptance,
        form: &Form,
    ) -> Result<Accepted, Error> {
        check_text(&decision.text)?;
        let terms =
            self.capture().terms_of(&site.draft(Event::MemoryDecided(decision.clone()), &[], self.capture().now()));
        let clean = |text: &str| terms.redactor().text(&neutralise(text)).trim().to_owned();
        decision.title = how.title.as_deref().map(clean).filter(|title| !title.is_empty()).or(decision.title);
        decision.text = clean(&decision.text);
        decision.all_projects = how.all_projects || site.project.is_none();
        let project = site.project.as_deref().filter(|_| !decision.all_projects);
        let replaced = how.supersedes.as_deref().map(|name| self.memory(name, project)).transpose()?;
        decision.supersedes = replaced.as_ref().map(|old| old.id.clone());

        let (sources, places) = self.read(|index| Ok((sources(index, &decision)?, index.places()?)))?;
        let memory = self.exclusively(|| {
            let memory = self.write_memory(project, &decision, form, &sources)?;
            if let Some(project) = project {
                let mut projects = self.project_names(places)?;
                // Without a session, only a remote says for sure which repository it is.
                let sure = site.place.iter().filter(|place| place.remote.is_some());
                sure.for_each(|place| _ = projects.name(place, self.capture().now()));
                self.pin_name(project, &projects)?;
            }
            let old = replaced.map(|old| self.vault().memory(&old.path)).transpose()?.flatten();
            if let Some(old) = old.filter(|old| old.file != memory.file) {
                self.vault().retire_memory(&old)?;
            }
            self.record_decision(site, decision.clone().with_memory(&memory.id))?;
            Ok(memory)
        })?;
        self.flush()?;
        Ok(Accepted::Memory(self.article(memory, &self.zone()?).into()))
    }

    pub(super) fn write_memory(
        &self,
        project: Option<&str>,
        decision: &MemoryDecision,
        form: &Form,
        sources: &[String],
    ) -> Result<Memory, Error> {
        let (vault, today) = (self.vault(), self.zone()?.to_datetime(self.capture().now()).date());
        let gone = |file: &str| Error::Refused(format!("{file} is gone, or a link occurrences it out of the vault"));
        let body = if *form == Form::Quoted { inline(&decision.text) } else { decision.text.clone() };
        let is_same = |memory: &Memory| memory.project.as_deref() == project && memory.body == body;
        let file = if let Form::Revision(file) = form {
            vault.revise_memory(&vault.memory(file)?.ok_or_else(|| gone(file))?, &body, today)?;
            file.clone()
        } else if let Some(same) = vault.memories(project)?.into_iter().find(is_same) {
            same.file
        } else {
            vault.add_memory(&NewMemory {
                id: &decision.candidate,
                project,
                shelf: decision.shelf.unwrap_or_default(),
                kind: decision.kind.as_deref().unwrap_or_default(),
                title: decision.title.as_deref(),
                body: &body,
                created: today,
                supersedes: decision.supersedes.as_deref(),
                quotes: &decision.quotes,
                sources,
            })?
        };
        vault.memory(&file)?.ok_or_else(|| gone(&file))
    }

    pub(super) fn record_decision(&self, site: &Site, decision: MemoryDecision) -> Result<(), Error> {
        let (candidate, cause) = (decision.candidate.clone(), decision.keys.first().cloned());
        let status = match decision.verdict {
            Verdict::Accepted => PromotionStatus::Accepted,
            _ => PromotionStatus::Rejected,
        };
        let mut draft = site.draft(Event::MemoryDecided(decision), &[&candidate], self.capture().now());
        draft.caused_by = cause;
        Ok(self.capture().record_own(draft.with_actor(Actor::User.name()).with_promotion_status(status)).map(drop)?)
    }
}

/// How a decision's text goes into the vault.
#[derive(PartialEq, Eq)]
pub(super) enum Form {
    /// As a new file.
    Markdown,
    /// The same, but it is captured text and must stay text.
    Quoted,
    /// In place of this file's text.
    Revision(String),
}

fn decision_on(group: &Group, candidate: &Candidate, verdict: Verdict) -> MemoryDecision {
    let keys = group.occurrences.iter().take(MAX_KEYS).map(|occurrence| occurrence.item.event.key.to_string());
    let mut decision = MemoryDecision::new(verdict, &candidate.id, &candidate.text)
        .with_kind(&candidate.kind)
        .with_keys(Vec::from_iter(keys))
        .with_quotes(candidate.evidence.clone())
        .with_all_projects(candidate.project.is_none());
    (decision.title, decision.shelf) = (candidate.title.clone(), group.first().event.payload.shelf);
    decision
}

/// The notes of the sessions that a decision quotes.
pub(super) fn sources(index: &Index, decision: &MemoryDecision) -> Result<Vec<String>, Error> {
    let mut notes = Vec::new();
    for (source, session) in decision.quotes.iter().filter_map(|it| it.source.as_ref().zip(it.session.as_ref())) {
        let note = index.entry(&LogId::new(source, session))?.map(|entry| entry.note());
        notes.extend(note.filter(|note| !notes.contains(note)));
    }
    Ok(notes)
}
