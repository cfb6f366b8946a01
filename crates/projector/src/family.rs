//! Projects sessions that share history, so that each shared thing is told once.

use std::collections::{HashMap, HashSet};

use envelope::{Author, Key, StartedBy};

use crate::assemble::Assembly;
use crate::checkpoint::{Settled, Ties};
use crate::header::{Header, HeaderBuilder, in_time};
use crate::observe::{Body, Observation};
use crate::reconcile::{reconcile, sort};
use crate::{Observations, Session};

/// A lone equal prompt is a request made again, not a copy of history.
const SHORTEST_COPY: usize = 2;

/// Gives one session for each input that is not empty, in the same order.
///
/// Pass together the sessions that share an [anchor](Observations::anchors) or were
/// [forked](Observations::forked_from) from each other. The one that started first owns what they share.
pub fn project(family: Vec<Observations>) -> Vec<Session> {
    let mut members: Vec<Member> = family.into_iter().filter(|seen| !seen.is_empty()).map(Member::new).collect();
    let owners = if members.len() > 1 { owners(&members) } else { HashMap::new() };
    for member in &mut members {
        reconcile(&mut member.all, &mut Ties::default());
    }
    let copies: Vec<Copies> = (0..members.len()).map(|index| copies(index, &members, &owners)).collect();
    let finish = |(Member { mut header, mut all }, copies): (Member, Copies)| {
        if !copies.keys.is_empty() {
            all.retain(|seen| !copies.keys.contains(&seen.key));
            header.opened = None;
        }
        header.forked_from = header.forked_from.or(copies.owner);
        let mut assembly = Assembly::default();
        assembly.add(&header, all);
        assembly.finish(header, Settled::default())
    };
    members.into_iter().zip(copies).map(finish).collect()
}

struct Member {
    header: Header,
    all: Vec<Observation>,
}

impl Member {
    fn new(seen: Observations) -> Self {
        let forked_from = seen.forked_from().map(Into::into);
        let Observations { source, id, mut all, .. } = seen;
        drop_harness_threads(&mut all);
        sort(&mut all);
        let mut builder = HeaderBuilder::new(source, id, forked_from, &all);
        in_time(&all).into_iter().for_each(|seen| builder.add(seen));
        Self { header: builder.header(), all }
    }

    fn recorded(&self) -> impl Iterator<Item = &Observation> {
        self.all.iter().filter(|seen| !seen.is_hook() && seen.is_conversation())
    }

    /// Copies keep their times, so starts can tie. Then the parent is the one that is not known to be a fork, or else
    /// the one that, where the histories part, ends or goes on first.
    fn seniority(&self) -> impl Ord {
        let mut history: Vec<_> =
            self.recorded().filter(|seen| is_step(seen)).map(|seen| (seen.ts, seen.key)).collect();
        history.sort_unstable();
        let is_fork = self.all.iter().any(|seen| matches!(seen.body, Body::Start { is_fork: true, .. }));
        (history.first().map(|(ts, _)| *ts), is_fork, history, &self.header.source, &self.header.id)
    }
}

/// Drops all but the start of each thread that the harness ran for itself.
pub(crate) fn drop_harness_threads(all: &mut Vec<Observation>) {
    let is_start = |seen: &Observation| matches!(seen.body, Body::Start { started_by: Some(StartedBy::Harness), .. });
    let threads =
        HashSet::<_>::from_iter(all.iter().filter(|seen| is_start(seen)).map(|seen| seen.context.agent.clone()));
    if !threads.is_empty() {
        all.retain(|seen| is_start(seen) || !(threads.contains(&None) || threads.contains(&seen.context.agent)));
    }
}

/// The member that owns each recorded key.
fn owners(members: &[Member]) -> HashMap<Key, usize> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_cached_key(|&index| members[index].seniority());
    let keys = |index: usize| members[index].recorded().map(move |seen| (seen.key, index));
    order.into_iter().rev().flat_map(keys).collect()
}

/// What a member only repeats, and whose the last of it is.
#[derive(Default)]
struct Copies {
    keys: HashSet<Key>,
    owner: Option<String>,
}

/// By now a hook's view of a copied thing has been merged into the copy, and goes with it.
fn copies(index: usize, members: &[Member], owners: &HashMap<Key, usize>) -> Copies {
    let member = &members[index];
    let mut copies = Copies::default();
    let mut parent = None;
    for seen in &member.all {
        if let Some(&owner) = owners.get(&seen.key).filter(|&&owner| owner != index) {
            copies.keys.insert(seen.key);
            parent = Some(&members[owner]);
        }
    }
    let header = &member.header;
    let is_named =
        |other: &&Member| other.header.source == header.source && Some(&other.header.id) == header.forked_from.as_ref();
    let Some(parent) = parent.or_else(|| members.iter().find(is_named)) else { return imported(member, members) };
    if copies.keys.is_empty() {
        copies.keys.extend(member.all[..rekeyed_history(member, parent)].iter().map(|seen| seen.key));
    }
    let calls: HashSet<&str> = parent.recorded().filter_map(call_id).collect();
    let of_parent = |seen: &&Observation| seen.is_hook() && call_id(seen).is_some_and(|id| calls.contains(id));
    copies.keys.extend(member.all.iter().filter(of_parent).map(|seen| seen.key));
    let replies: HashSet<&str> = parent.recorded().filter_map(reply_id).collect();
    let counted = member.all.iter().filter(|seen| reply_id(seen).is_some_and(|id| replies.contains(id)));
    copies.keys.extend(counted.map(|seen| seen.key));
    copies.owner = Some(parent.header.id.clone());
    copies
}

/// What a session that was imported from another harness repeats of its original, if that is here.
fn imported(member: &Member, members: &[Member]) -> Copies {
    fn prompts(member: &Member) -> impl Iterator<Item = (usize, &str)> {
        member.all.iter().enumerate().filter(|(_, seen)| seen.is_main()).filter_map(|(index, seen)| match &seen.body {
            Body::Prompt { text, author: Author::User, dialog: None, .. } => Some((index, text.trim())),
            _ => None,
        })
    }
    fn responses(all: &[Observation]) -> impl Iterator<Item = &str> {
        all.iter()
            .filter_map(|seen| if let Body::Response { text, .. } = &seen.body { Some(text.trim()) } else { None })
    }
    // The copy may leave prompts out, and it ends at the first that the original lacks.
    let copied = |original: &Member| {
        let mut theirs = prompts(original);
        let own = prompts(member).find(|(_, text)| !theirs.any(|(_, other)| other == *text));
        let end = own.map_or(member.all.len(), |(index, _)| index);
        let said = responses(&original.all).find(|text| !text.is_empty())?;
        responses(&member.all[..end]).any(|text| text.contains(said)).then_some(end)
    };
    let is_import =
        |member: &Member| member.all.iter().any(|seen| matches!(seen.body, Body::Start { is_import: true, .. }));
    let originals = members.iter().filter(|other| is_import(member) && !is_import(other));
    let Some((end, original)) = originals.filter_map(|other| Some((copied(other)?, &other.header.id))).max() else {
        return Copies::default();
    };
    let copies = member.all[..end].iter().filter(|seen| seen.is_conversation());
    Copies { keys: copies.map(|seen| seen.key).collect(), owner: Some(original.clone()) }
}

/// A stated cost runs on from the parent's under one id, so a fork's is left out along with the copied replies.
fn reply_id(seen: &Observation) -> Option<&str> {
    if let Body::Usage(id, _) = &seen.body { id.as_deref() } else { None }
}

fn call_id(seen: &Observation) -> Option<&str> {
    seen.tool()?.id.as_deref()
}

/// How many of a fork's leading observations repeat its parent's under new keys.
fn rekeyed_history(fork: &Member, parent: &Member) -> usize {
    fn steps(member: &Member) -> impl Iterator<Item = (usize, &Observation)> {
        member.all.iter().enumerate().filter(|(_, seen)| is_step(seen) && !seen.is_hook())
    }
    let equal = steps(fork).zip(steps(parent)).take_while(|((_, copy), (_, original))| repeats(copy, original));
    let (count, end) = equal.fold((0, 0), |(count, _), ((index, _), _)| (count + 1, index + 1));
    if count < SHORTEST_COPY { 0 } else { end }
}

/// Whether every release records it, so that sessions which different releases read can be compared by it.
fn is_step(seen: &Observation) -> bool {
    let is_typed = matches!(seen.body, Body::Prompt { author: Author::User, dialog: None, .. });
    seen.is_main() && (is_typed || matches!(seen.body, Body::Response { .. } | Body::Tool(_)))
}

fn repeats(copy: &Observation, original: &Observation) -> bool {
    match (&copy.body, &original.body) {
        (Body::Prompt { text, .. }, Body::Prompt { text: other, .. })
        | (Body::Response { text, .. }, Body::Response { text: other, .. }) => {
            text == other && (!text.is_empty() || copy.turn == original.turn)
        }
        (Body::Tool(call), Body::Tool(other)) => call.id == other.id && call.target == other.target,
        _ => false,
    }
}
