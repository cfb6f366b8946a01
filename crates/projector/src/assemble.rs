//! Builds a session from its reconciled observations.

use std::collections::HashSet;

use envelope::{Key, MemoryDecision, MemoryProposal, StartedBy};
use serde::{Deserialize, Serialize};

use crate::candidate::Recorded;
use crate::checkpoint::Settled;
use crate::header::Header;
use crate::observe::{Body, Observation};
use crate::reconcile::group_into_turns;
use crate::text::shorten;
use crate::todos::Todos;
use crate::turns::{Observed, Turns};
use crate::usage::UsageSums;
use crate::{PullRequest, Session, Turn, derive};

const TITLE_CHARS: usize = 120;

/// A session in the making.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Assembly {
    facts: Facts,
    pub turns: Turns,
}

/// What belongs to no turn.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Facts {
    key: Option<Key>,
    named: Option<String>,
    started_by: Option<StartedBy>,
    proposals: Vec<Recorded<MemoryProposal>>,
    decisions: Vec<Recorded<MemoryDecision>>,
    pull_requests: Vec<PullRequest>,
    usage: UsageSums,
    todos: Todos,
}

impl Assembly {
    /// Adds the reconciled observations of whole turns.
    pub(crate) fn add(&mut self, header: &Header, mut all: Vec<Observation>) {
        let mut observed = Vec::new();
        for seen in &all {
            self.facts.add(seen);
            if let Body::Tree(ts, tree) = &seen.body {
                observed.push(Observed {
                    key: seen.key,
                    ts: *ts,
                    context: seen.context.clone(),
                    tree: (**tree).clone(),
                });
            }
        }
        all.retain(is_in_turn);
        self.facts.key = self.facts.key.or(all.first().map(|first| first.key));
        group_into_turns(&mut all);
        self.turns.extend(header, all, observed);
    }

    /// A copy that holds only the turns from `first` on.
    pub(crate) fn copy_from(&mut self, first: usize) -> Self {
        Self { facts: self.facts.clone(), turns: self.turns.copy_from(first) }
    }

    pub(crate) fn finish(mut self, header: Header, settled: Settled) -> Session {
        let Facts { key, named, started_by, proposals, decisions, mut pull_requests, usage, todos } = self.facts;
        let (mut heads, tree) = self.turns.finish(&header);
        let Turns { turns, uncommitted, edited_since_test, span, opened, .. } = self.turns;
        pull_requests.extend(opened);
        pull_requests.sort_by_key(|request| request.ts);
        let mut urls = HashSet::new();
        pull_requests.retain(|request| !request.url.is_empty() && urls.insert(request.url.clone()));
        let started = header.opened.into_iter().chain(span.map(|(first, _)| first)).min().unwrap_or(header.first.0);
        // Hooks also see a commit that was made by hand.
        let is_guess = tree.as_ref().is_none_or(|tree| tree.failure.is_some());
        let last_move = header.heads.last().map(|head| head.ts).filter(|_| is_guess);
        let unlisted =
            Vec::from_iter(header.heads.into_iter().filter(|head| !heads.iter().any(|known| known.is(head))));
        heads.extend(unlisted);
        let uncommitted = uncommitted.into_iter().filter(|(_, changed)| Some(*changed) > last_move);
        let mut session = Session {
            source: header.source,
            id: header.id,
            place: header.place,
            cwd: header.cwd,
            branch: header.branch,
            left_branch: header.left_branch,
            started,
            last_active: span.map_or(started, |(_, last)| last),
            started_by: started_by.unwrap_or_default(),
            title: String::new(),
            forked_from: header.forked_from,
            turns,
            todos: todos.finish(),
            pull_requests,
            usage: usage.finish(),
            uncommitted: uncommitted.map(|(file, _)| file).collect(),
            edited_since_test,
            tree,
            heads,
            proposals,
            decisions,
            key: key.unwrap_or(header.first.1),
            settled,
        };
        // Another agent asked for all of it, or only its subagents' transcripts are left.
        let is_delegated = |turn: &Turn| {
            turn.is_from_agent() || (!turn.calls.is_empty() && turn.calls.iter().all(|call| call.agent.is_some()))
        };
        if !session.is_empty() && !session.is_users() && session.turns.iter().all(is_delegated) {
            session.started_by = StartedBy::Program;
        }
        session.title = named.unwrap_or_else(|| derive::title(&session));
        session
    }
}

impl Facts {
    fn add(&mut self, seen: &Observation) {
        match &seen.body {
            Body::Title(title) if seen.is_main() && !title.trim().is_empty() => {
                self.named = Some(shorten(title, TITLE_CHARS))
            }
            // A session that a person has ever taken up is theirs.
            Body::Start { started_by: Some(by), .. } if seen.is_main() => {
                self.started_by = Some(self.started_by.unwrap_or(*by).min(*by))
            }
            Body::PullRequest(url) => {
                self.pull_requests.push(PullRequest { url: url.clone(), key: seen.key, ts: seen.ts })
            }
            Body::Proposal(event) => self.proposals.push(recorded(seen, event)),
            Body::Decision(event) => self.decisions.push(recorded(seen, event)),
            Body::Usage(_, used) => self.usage.add(seen, used),
            Body::Todos(_, update) if seen.is_main() => self.todos.update(update),
            _ => {}
        }
    }
}

pub(crate) fn is_in_turn(seen: &Observation) -> bool {
    seen.is_conversation() && !matches!(seen.body, Body::Usage(..) | Body::Todos(..))
}

fn recorded<T: Clone>(seen: &Observation, (actor, payload): &(String, T)) -> Recorded<T> {
    Recorded { key: seen.key, ts: seen.ts, actor: actor.clone(), payload: payload.clone() }
}
