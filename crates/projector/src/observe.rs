//! One session's events, reduced to what a projection needs.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use camino::Utf8PathBuf;
use envelope::{
    Action, Author, Dialog, Draft, Elicitation, Envelope, Event, FileChange, Git, Key, MemoryDecision, MemoryProposal,
    OWN_SOURCE, Origin, Outcome, Phase, StartedBy, Timestamp, TodoList, ToolUse, TurnEnd, WorkTree,
};
use serde::{Deserialize, Serialize};

use crate::text::{neutralised, shorten};

const RECENT_CONTEXTS: usize = 8;
const INPUT_CHARS: usize = 200;

/// The events of one session, in any order and with any repeats.
#[derive(Debug, Default)]
pub struct Observations {
    pub(crate) source: String,
    pub(crate) id: String,
    pub(crate) all: Vec<Observation>,
    index: HashMap<Key, usize>,
    names: HashSet<Arc<str>>,
    contexts: Vec<Arc<Context>>,
}

/// One event. Reconciliation merges the other observations of the same thing into it.
#[derive(Debug, PartialEq)]
pub(crate) struct Observation {
    pub key: Key,
    pub ts: Timestamp,
    /// The time by which it is ordered, which never goes back within a stream.
    pub at: Timestamp,
    pub position: Option<u64>,
    pub revision: u64,
    /// Scratch space for sorting in place.
    pub rank: usize,
    pub turn: Option<Arc<str>>,
    pub context: Arc<Context>,
    pub body: Body,
}

/// What long runs of events have in common.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    pub origin: Origin,
    pub stream: Option<String>,
    pub agent: Option<String>,
    pub cwd: Option<Utf8PathBuf>,
    pub hint: Option<String>,
    pub plain_folder: Option<Utf8PathBuf>,
    pub git: Option<Git>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Body {
    Start {
        is_fork: bool,
        /// Whether its history was copied from another harness.
        is_import: bool,
        forked_from: Option<String>,
        started_by: Option<StartedBy>,
    },
    Title(String),
    Prompt {
        text: String,
        keyword: Option<Box<str>>,
        mid_turn: bool,
        author: Author,
        dialog: Option<Dialog>,
    },
    Response {
        text: String,
        phase: Option<Phase>,
    },
    Tool(Box<Tool>),
    Stated(Box<Stated>),
    Subagent(Box<envelope::Subagent>),
    Question(Option<String>, Box<Elicitation>),
    /// With its actor.
    Proposal(Box<(String, MemoryProposal)>),
    Decision(Box<(String, MemoryDecision)>),
    /// With its subject, as are the next two.
    Plan(Option<String>, Box<envelope::Plan>),
    Todos(Option<String>, Box<TodoList>),
    Usage(Option<String>, Box<envelope::Usage>),
    PullRequest(String),
    /// With its own time, which reconciling must not change.
    Tree(Timestamp, Box<WorkTree>),
    Compaction,
    Summary(String),
    TurnEnd(Box<TurnEnd>),
    /// An event that tells only when and where, or one that was merged into another.
    Nothing,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Tool {
    pub id: Option<Box<str>>,
    pub name: Option<Arc<str>>,
    pub finished: bool,
    /// The earliest sight of its start and the latest of its end.
    pub began: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub action: Action,
    pub outcome: Outcome,
    pub target: Option<Box<str>>,
    pub reason: Option<Box<str>>,
    pub output: Option<Box<str>>,
    pub exit_code: Option<i64>,
    pub changes: Box<[FileChange]>,
}

/// A fact that a producer sent, where for a harness it would be derived.
#[derive(Debug, PartialEq)]
pub(crate) struct Stated {
    /// Its `caused_by` and `subject`, either of which may name the call or prompt behind it.
    pub causes: Vec<String>,
    pub fact: Fact,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Fact {
    File(FileChange),
    Test(envelope::TestRun),
    Commit(envelope::Commit),
    Push(envelope::Push),
    Correction(envelope::Correction),
}

impl Observations {
    /// Adds an event of this session.
    pub fn add(&mut self, envelope: Envelope) {
        let (key, ts) = (envelope.key(), envelope.ts());
        let mut draft = envelope.into_draft();
        if self.all.is_empty() {
            (self.source, self.id) = (draft.source.clone(), draft.source_session_id.clone());
        }
        // What the user types into a subagent's dialog is still theirs.
        draft.agent.take_if(|_| matches!(&draft.event, Event::PromptSubmitted(said) if said.dialog.is_some()));
        let provenance = draft.provenance_ref.as_ref();
        let new = Observation {
            key,
            ts,
            at: ts,
            position: provenance.and_then(|provenance| provenance.position),
            revision: provenance.and_then(|provenance| provenance.revision).unwrap_or(0),
            rank: 0,
            turn: self.name(draft.source_turn_id.take()),
            context: self.context(&mut draft),
            body: self.body(draft, ts),
        };
        match self.index.entry(key) {
            Entry::Occupied(entry) if new.supersedes(&self.all[*entry.get()]) => self.all[*entry.get()] = new,
            Entry::Occupied(_) => {}
            Entry::Vacant(entry) => {
                entry.insert(self.all.len());
                self.all.push(new);
            }
        }
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The keys by which a fork is recognised, sorted. Sessions that share one must be projected together.
    pub fn anchors(&self) -> Vec<Key> {
        let recorded = || self.all.iter().filter(|seen| seen.context.origin == Origin::Transcript);
        let first = recorded()
            .filter(|seen| seen.is_conversation() && seen.is_main())
            .min_by_key(|seen| (seen.position, seen.ts, seen.key));
        let marks = recorded().filter(|seen| matches!(seen.body, Body::Prompt { .. } | Body::Compaction));
        let mut keys: Vec<Key> = marks.chain(first).map(|seen| seen.key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// A key made from the user's first prompt, and whether the session was imported from another harness. An import
    /// must be projected with the sessions that have its key.
    pub fn opening(&self) -> Option<(Key, bool)> {
        let prompts = self.all.iter().filter_map(|seen| match &seen.body {
            Body::Prompt { text, author: Author::User, .. } if seen.context.origin == Origin::Transcript => {
                Some((seen.position, seen.ts, text.trim()))
            }
            _ => None,
        });
        let (.., first) = prompts.min().filter(|(.., text)| !text.is_empty())?;
        let is_import = self.all.iter().any(|seen| matches!(seen.body, Body::Start { is_import: true, .. }));
        Some((Key::of(["opening", first]), is_import))
    }

    /// The id of the session that this one says it was forked from.
    pub fn forked_from(&self) -> Option<&str> {
        let parents = self.all.iter().filter(|seen| seen.is_main()).filter_map(|seen| match &seen.body {
            Body::Start { forked_from: Some(parent), .. } if *parent != self.id => {
                Some((seen.ts, seen.position, parent.as_str()))
            }
            _ => None,
        });
        parents.min().map(|(.., parent)| parent)
    }

    fn name(&mut self, name: Option<String>) -> Option<Arc<str>> {
        let name = clean(name)?;
        if !self.names.contains(&*name) {
            self.names.insert(Arc::from(&*name));
        }
        self.names.get(&*name).cloned()
    }

    fn context(&mut self, draft: &mut Draft) -> Arc<Context> {
        let context = Context {
            origin: draft.origin(),
            stream: draft.provenance_ref.as_mut().and_then(|provenance| provenance.stream.take()),
            agent: clean(draft.agent.take()).map(Into::into),
            cwd: draft.cwd.take().filter(|cwd| !cwd.as_str().is_empty()),
            hint: draft.project_hint.take().filter(|hint| !hint.is_empty()),
            plain_folder: draft.project_folder.take(),
            git: draft.git.take(),
        };
        if let Some(known) = self.contexts.iter().find(|known| ***known == context) {
            return known.clone();
        }
        self.contexts.truncate(RECENT_CONTEXTS - 1);
        self.contexts.insert(0, Arc::new(context));
        self.contexts[0].clone()
    }

    fn body(&mut self, draft: Draft, ts: Timestamp) -> Body {
        let Draft { event, subject, source_tool, caused_by, actor, source, .. } = draft;
        let fact = match event {
            Event::FileChanged(change) => Fact::File(change),
            Event::TestRan(run) => Fact::Test(run),
            Event::CommitMade(commit) => Fact::Commit(commit),
            Event::PushMade(push) => Fact::Push(push),
            Event::CorrectionGiven(correction) => Fact::Correction(correction),
            Event::ToolCalled(call) => return self.tool(call, subject, source_tool, false, ts),
            Event::ToolFinished(call) => return self.tool(call, subject, source_tool, true, ts),
            Event::WorkTreeObserved(tree) => return Body::Tree(ts, Box::new(tree)),
            Event::Elicitation(asked) => return Body::Question(subject, Box::new(asked)),
            Event::PlanUpdated(plan) => return Body::Plan(subject, Box::new(plan)),
            Event::TodosUpdated(list) => return Body::Todos(subject, Box::new(list)),
            Event::UsageReported(usage) => return Body::Usage(subject, Box::new(usage)),
            Event::MemoryProposed(proposal) => return Body::Proposal(Box::new((actor.unwrap_or(source), proposal))),
            Event::MemoryDecided(decision) if source == OWN_SOURCE => {
                return Body::Decision(Box::new((actor.unwrap_or(source), decision)));
            }
            other => return Body::of(other),
        };
        Body::Stated(Box::new(Stated { causes: caused_by.into_iter().chain(subject).collect(), fact }))
    }

    fn tool(&mut self, call: ToolUse, id: Option<String>, name: Option<String>, finished: bool, ts: Timestamp) -> Body {
        let input = || call.input.map(|input| shorten(&input.to_string(), INPUT_CHARS)).filter(|input| input != "{}");
        Body::Tool(Box::new(Tool {
            id: clean(id),
            name: self.name(name),
            finished,
            began: (!finished).then_some(ts),
            ended: finished.then_some(ts),
            action: call.action,
            outcome: call.outcome,
            target: clean(call.target.or_else(|| (call.action == Action::Other).then(input).flatten())),
            reason: clean(call.reason),
            output: clean(call.output),
            exit_code: call.exit_code,
            changes: call.changes.into(),
        }))
    }
}

impl Body {
    fn of(event: Event) -> Self {
        match event {
            Event::SessionStarted(start) => Self::Start {
                is_fork: start.forked_from.is_some() || start.trigger.as_deref() == Some("fork"),
                is_import: start.trigger.as_deref() == Some("import"),
                forked_from: start.forked_from,
                started_by: start.started_by,
            },
            Event::SessionTitled(named) => Self::Title(neutralised(named.title)),
            Event::PromptSubmitted(prompt) => Self::Prompt {
                text: neutralised(prompt.text),
                keyword: clean(prompt.correction_keyword),
                mid_turn: prompt.mid_turn,
                author: prompt.author,
                dialog: prompt.dialog,
            },
            Event::ResponseCompleted(said) => Self::Response { text: neutralised(said.text), phase: said.phase },
            Event::SubagentStarted(agent) | Event::SubagentFinished(agent) => Self::Subagent(Box::new(agent)),
            Event::CompactionImminent(_) => Self::Compaction,
            Event::CompactionFinished(summary) => Self::Summary(neutralised(summary.text)),
            Event::PullRequestLinked(request) => Self::PullRequest(neutralised(request.url)),
            Event::TurnEnded(end) => Self::TurnEnd(Box::new(end)),
            _ => Self::Nothing,
        }
    }
}

impl Context {
    pub(crate) fn is_outline(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| stream.starts_with(envelope::Provenance::OUTLINE))
    }
}

impl Observation {
    pub(crate) fn is_hook(&self) -> bool {
        self.context.origin == Origin::Hook
    }

    /// Whether the main agent, not a subagent, is behind it.
    pub(crate) fn is_main(&self) -> bool {
        self.context.agent.is_none()
    }

    /// Whether it is part of the conversation, and not a remark about the session whose time means little.
    pub(crate) fn is_conversation(&self) -> bool {
        !matches!(
            self.body,
            Body::Start { .. }
                | Body::Title(_)
                | Body::PullRequest(_)
                | Body::Tree(..)
                | Body::Proposal(_)
                | Body::Decision(_)
                | Body::Nothing
        )
    }

    /// Whether it matters where among the others it comes.
    pub(crate) fn has_place_in_order(&self) -> bool {
        !matches!(self.body, Body::Tree(..) | Body::Nothing)
    }

    pub(crate) fn tool(&self) -> Option<&Tool> {
        if let Body::Tool(tool) = &self.body { Some(tool) } else { None }
    }

    /// Of two versions of one key with the same, the earlier is kept.
    pub(crate) fn merit(&self) -> (u64, bool, bool, bool) {
        let known = self.tool().is_some_and(|tool| tool.outcome != Outcome::Unknown);
        (self.revision, self.is_main(), known, !self.is_hook())
    }

    /// A total order on the versions of one key, so that the one kept does not depend on which came first.
    fn supersedes(&self, other: &Self) -> bool {
        let merit = |seen: &Self| (seen.merit(), Reverse(seen.ts));
        let contents = |seen: &Self| format!("{seen:?}");
        self != other && merit(self).cmp(&merit(other)).then_with(|| contents(other).cmp(&contents(self))).is_gt()
    }
}

/// A harmless text, or `None` for a blank one.
pub(crate) fn clean(text: Option<String>) -> Option<Box<str>> {
    text.map(neutralised).filter(|text| !text.trim().is_empty()).map(Into::into)
}
