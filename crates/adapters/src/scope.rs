//! What the drafts of one hook call or one record have in common.

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};

use camino::Utf8PathBuf;
use envelope::{
    Compaction, CompactionSummary, Draft, Event, Git, Origin, Phase, PlanStatus, Prompt, Provenance, Response,
    SessionEnd, SessionStart, SessionTitle, StartedBy, Subagent, Timestamp, TurnEnd, TurnEndReason,
};
use serde::{Deserialize, Serialize};

use crate::json::present;
use crate::text::tidy;
use crate::{Error, Hook, Moment};

/// How many entries a reader keeps in any one list, so that its memory does not grow with the transcript.
const MAX_REMEMBERED: usize = 256;

/// Appends to a reader's list, forgetting the oldest entry if it is full.
pub(crate) fn remember<T>(list: &mut VecDeque<T>, entry: T) {
    if list.len() >= MAX_REMEMBERED {
        list.pop_front();
    }
    list.push_back(entry);
}

/// A draft that a [`Scope`] has yet to fill in.
pub(crate) fn draft(event: Event) -> Draft {
    Draft::new("", "", event)
}

pub(crate) fn session_started(trigger: &str, model: &str) -> Draft {
    let mut start = SessionStart::new();
    (start.trigger, start.model) = (present(trigger), present(model));
    draft(Event::SessionStarted(start))
}

pub(crate) fn started_by(starter: StartedBy) -> Draft {
    draft(Event::SessionStarted(SessionStart::new().with_started_by(starter)))
}

pub(crate) fn titled(title: String) -> Draft {
    draft(Event::SessionTitled(SessionTitle::new(title)))
}

pub(crate) fn session_ended(reason: &str) -> Draft {
    let mut end = SessionEnd::new();
    end.reason = present(reason);
    draft(Event::SessionEnded(end))
}

pub(crate) fn turn_ended(reason: TurnEndReason, detail: &str) -> Draft {
    let mut end = TurnEnd::new(reason);
    end.detail = tidy(detail);
    draft(Event::TurnEnded(end))
}

pub(crate) fn rewound(to: u64) -> Draft {
    draft(Event::TurnEnded(TurnEnd::new(TurnEndReason::Rewound).with_rewound_to(to)))
}

pub(crate) fn compaction(trigger: &str) -> Draft {
    let mut compaction = Compaction::new();
    compaction.trigger = present(trigger);
    draft(Event::CompactionImminent(compaction))
}

pub(crate) fn compacted(summary: &str) -> Option<Draft> {
    tidy(summary).map(|text| draft(Event::CompactionFinished(CompactionSummary::new(text))))
}

/// A time in RFC 3339, or in milliseconds since 1970.
pub(crate) fn instant(time: &str) -> Option<Timestamp> {
    time.parse().map_or_else(|_| time.parse().ok(), |millis| Timestamp::from_millisecond(millis).ok())
}

/// Where and when things are happening. A reader carries it from record to record.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub(crate) session: String,
    pub(crate) agent: Option<String>,
    pub(crate) turn: Option<String>,
    pub(crate) cwd: Option<Utf8PathBuf>,
    pub(crate) branch: Option<String>,
    pub(crate) stream: Option<String>,
    pub(crate) ts: Option<Timestamp>,
}

impl Scope {
    pub(crate) fn of_hook(session: &str, cwd: &str) -> Result<Self, Error> {
        let session = present(session).ok_or(Error::Missing("session id"))?;
        Ok(Self { session, cwd: present(cwd).map(Into::into), ..Self::default() })
    }

    /// Takes the time of a payload that names no turn. It stands in for one, so that a repeated text has a new key.
    pub(crate) fn at(self, time: &str) -> Self {
        let ts = instant(time);
        Self { ts, turn: ts.map(|ts| ts.to_string()), ..self }
    }

    pub(crate) fn hook(self, source: &str, moment: Moment, mut drafts: Vec<Draft>) -> Hook {
        for draft in &mut drafts {
            self.fill(draft, source, Provenance::new(Origin::Hook));
            // A hook's key comes from its subject, which an answer shares with its question and a verdict with its plan.
            let reply = match &draft.event {
                Event::Elicitation(asked) if asked.status.is_some() => "answer",
                Event::PlanUpdated(plan) if plan.status != PlanStatus::Proposed => "verdict",
                _ => continue,
            };
            draft.idempotency_key = draft.subject.as_ref().map(|subject| format!("{reply}:{subject}"));
        }
        Hook { cwd: self.cwd, drafts, moment, ..Hook::new(source, self.session) }
    }

    /// Takes a record's time, if it has a valid one.
    pub(crate) fn advance_to(&mut self, timestamp: &str) {
        if !timestamp.is_empty() {
            self.ts = timestamp.parse().ok().or(self.ts);
        }
    }

    /// A prompt, or for a subagent its task.
    pub(crate) fn asked(&self, text: String, mid_turn: bool) -> Draft {
        match &self.agent {
            Some(agent) => draft(Event::SubagentStarted(Subagent::new().with_task(text))).with_subject(agent),
            None => draft(Event::PromptSubmitted(Prompt::new(text).with_mid_turn(mid_turn))),
        }
    }

    /// A response, or for a subagent its report. A subagent's remarks on the way are not kept.
    pub(crate) fn said(&self, text: String, phase: Option<Phase>) -> Option<Draft> {
        match &self.agent {
            Some(_) if phase == Some(Phase::Commentary) => None,
            Some(agent) => Some(draft(Event::SubagentFinished(Subagent::new().with_report(text))).with_subject(agent)),
            None => {
                let mut response = Response::new(text);
                response.phase = phase;
                Some(draft(Event::ResponseCompleted(response)))
            }
        }
    }

    pub(crate) fn fill(&self, draft: &mut Draft, source: &str, provenance: Provenance) {
        draft.source = source.into();
        draft.source_session_id.clone_from(&self.session);
        draft.agent = draft.agent.take().or_else(|| self.agent.clone());
        // A rewind lies between turns.
        if !matches!(&draft.event, Event::TurnEnded(end) if end.reason == TurnEndReason::Rewound) {
            draft.source_turn_id.clone_from(&self.turn);
        }
        draft.cwd.clone_from(&self.cwd);
        draft.ts = self.ts;
        if let Some(branch) = &self.branch {
            draft.git.get_or_insert_with(Git::new).branch = Some(branch.clone());
        }
        draft.provenance_ref = Some(provenance);
    }

    /// Moves the drafts of one transcript record to `out`. The second and later of one kind get a numbered identity.
    pub(crate) fn emit(
        &self,
        source: &str,
        (record, position): (&str, u64),
        drafts: impl IntoIterator<Item = Draft>,
        out: &mut Vec<Draft>,
    ) -> Result<(), Error> {
        let mut counts: Vec<(Discriminant<Event>, u32)> = Vec::new();
        for mut draft in drafts {
            if self.session.is_empty() {
                return Err(Error::Missing("session id"));
            }
            self.ts.ok_or(Error::Missing("timestamp"))?;
            let kind = discriminant(&draft.event);
            let record = match counts.iter_mut().find(|(seen, _)| *seen == kind) {
                Some((_, count)) => {
                    *count += 1;
                    format!("{record}.{count}")
                }
                None => {
                    counts.push((kind, 0));
                    record.into()
                }
            };
            let mut provenance = Provenance::new(Origin::Transcript).with_record(record).with_position(position);
            provenance.stream.clone_from(&self.stream);
            self.fill(&mut draft, source, provenance);
            out.push(draft);
        }
        Ok(())
    }
}
