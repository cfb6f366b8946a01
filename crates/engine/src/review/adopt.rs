//! What the user accepted on another of their machines.

use envelope::{Envelope, Event, OWN_SOURCE, Verdict};
use projector::Place;

use super::decide::{Form, sources};
use crate::{Engine, Error};

impl Engine {
    /// Writes the memory that `event` accepted, if it did and the vault lacks it. A memory that it replaces is retired,
    /// never overwritten, since the user may have edited this copy.
    pub(crate) fn adopt_memory(&self, event: &Envelope) -> Result<(), Error> {
        let Event::MemoryDecided(decision) = event.event() else { return Ok(()) };
        if event.source() != OWN_SOURCE || decision.verdict != Verdict::Accepted || decision.text.trim().is_empty() {
            return Ok(());
        }
        let mut decision = decision.clone();
        decision.text = projector::neutralise(&decision.text).into_owned();
        let id = decision.memory.clone().unwrap_or_else(|| decision.candidate.clone());
        let is_revision = std::mem::replace(&mut decision.candidate, id.clone()) != id;
        let is_said = decision.original.is_none() && matches!(decision.kind.as_deref(), Some("correction" | "rule"));
        let (sources, places) = self.read(|catalog| Ok((sources(catalog, &decision)?, catalog.places()?)))?;
        self.exclusively(|| {
            let mut projects = self.project_names(places)?;
            let project = (!decision.all_projects).then(|| projects.name(&Place::of(event.as_ref()), event.ts()));
            let (vault, project) = (self.vault(), project.as_deref());
            let mut replaced = vault.memories(project)?;
            if !is_revision && replaced.iter().any(|memory| memory.id == id) {
                return Ok(());
            }
            let form = if is_said { Form::Quoted } else { Form::Markdown };
            let kept = self.write_memory(project, &decision, &form, &sources)?;
            replaced
                .retain(|old| old.file != kept.file && (old.id == id || decision.supersedes.as_ref() == Some(&old.id)));
            replaced.iter().try_for_each(|old| vault.retire_memory(old))?;
            project.map_or(Ok(()), |project| self.pin_name(project, &projects))
        })
    }
}
