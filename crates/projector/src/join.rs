//! Finds the observations that are of one thing, and merges them. Nearness in time never joins anything.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::mem::{Discriminant, discriminant};

use envelope::{Action, Author, Origin, Outcome, Phase, PlanStatus};

use crate::checkpoint::Ties;
use crate::merge::merge;
use crate::observe::{Body, Observation, Tool};
use crate::text::head;
use crate::usage::running_cost;

/// How many messages are tried for one whose text differs, and how many calls for one that ended alike.
const NEAR_MISSES: usize = 16;
/// Texts that start with this many equal characters differ only by clipping or redaction.
const SAME_START: usize = 24;
/// The side that offers a tie.
const HOOKED: bool = true;
const RECORDED: bool = false;

/// Merges each thing's observations into the one that leads, and gives every observation's leader.
///
/// `all` holds the recorded observations in order, then those of hooks. Every way of joining notes in `ties` what it
/// goes by, or a checkpoint would keep apart what belongs together.
pub(crate) fn join(all: &mut [Observation], ties: &mut Ties) -> Vec<usize> {
    let mut leaders: Vec<usize> = (0..all.len()).collect();
    join_by_id(all, &mut leaders, ties);
    join_unnamed_calls(all, &mut leaders, ties);
    let has_both = all.first().is_some_and(|first| !first.is_hook()) && all.last().is_some_and(Observation::is_hook);
    // The other side may be in another part of the session.
    let may_pair = has_both || ties.are_wanted();
    if has_both {
        join_renamed_calls(all, &mut leaders);
    }
    if may_pair {
        join_messages(all, &mut leaders, ties);
    }
    for (index, &leader) in leaders.iter().enumerate() {
        if let Ok([leader, follower]) = all.get_disjoint_mut([leader, index]) {
            merge(leader, follower);
        }
    }
    if may_pair {
        merge_hooked_calls(all, &mut leaders, ties);
    }
    let pairs = all.iter().zip(&leaders).map(|(seen, &leader)| (seen, &all[leader]));
    pairs.filter(|(_, leader)| running_cost(leader).is_none()).for_each(|(seen, leader)| ties.merged(seen, leader));
    leaders
}

/// Merges the recorded observations among themselves, which leaves each of their calls whole.
pub(crate) fn join_recorded(all: &mut [Observation]) {
    let count = all.partition_point(|seen| !seen.is_hook());
    join(&mut all[..count], &mut Ties::default());
}

type Kind = Discriminant<Body>;

/// What an observation with an id says of the thing that it names.
struct Sighting<'a> {
    id: (Kind, &'a str),
    /// Whether it is the thing's beginning, of which there is one.
    opens: bool,
    /// What tells the thing from others with its id.
    description: Option<&'a str>,
}

fn sighting(seen: &Observation) -> Option<Sighting<'_>> {
    let (id, opens, description) = match &seen.body {
        Body::Tool(tool) => (tool.id.as_deref(), !tool.finished, tool.target.as_deref()),
        Body::Question(subject, asked) => (subject.as_deref(), asked.status.is_none(), asked.question.as_deref()),
        Body::Plan(subject, plan) => (subject.as_deref(), plan.status == PlanStatus::Proposed, None),
        Body::Todos(subject, _) => (subject.as_deref(), true, None),
        Body::Usage(subject, _) => (subject.as_deref(), false, None),
        Body::Subagent(_) => (seen.context.agent.as_deref(), false, None),
        _ => return None,
    };
    Some(Sighting { id: (discriminant(&seen.body), id?), opens, description })
}

struct Thing<'a> {
    leader: usize,
    description: Option<&'a str>,
    /// The stream in which a transcript recorded its beginning.
    opened_in: Option<&'a Option<String>>,
}

/// Some providers give several calls one id, so a second beginning in one transcript is another thing.
fn join_by_id(all: &[Observation], leaders: &mut [usize], ties: &mut Ties) {
    let precedence = |index: usize| {
        let seen = &all[index];
        (seen.is_hook(), !seen.is_main(), seen.tool().is_some_and(|tool| tool.finished), index)
    };
    let (mut by_id, mut things, mut members) = (HashMap::<_, Vec<usize>>::new(), Vec::<Thing>::new(), Vec::new());
    for (index, seen) in all.iter().enumerate() {
        let Some(Sighting { id, opens, description }) = sighting(seen) else { continue };
        // A running cost is stated again in every turn, and is followed from one part of a session to the next.
        let is_running = running_cost(seen).is_some();
        ties.offer(seen, (id, is_running));
        ties.seek(seen, (id, false));
        if matches!(seen.body, Body::Usage(..)) && !is_running {
            ties.seek(seen, (id, true));
        }
        let opened_in = (opens && seen.context.origin == Origin::Transcript).then_some(&seen.context.stream);
        let namesakes = by_id.entry(id).or_default();
        let alike = namesakes.iter().rev().take(NEAR_MISSES).find(|&&thing| things[thing].description == description);
        let known =
            alike.or(namesakes.last()).filter(|&&thing| opened_in.is_none() || things[thing].opened_in != opened_in);
        let number = known.copied().unwrap_or_else(|| {
            namesakes.push(things.len());
            things.push(Thing { leader: index, description, opened_in });
            things.len() - 1
        });
        let thing = &mut things[number];
        thing.opened_in = thing.opened_in.or(opened_in);
        if precedence(index) < precedence(thing.leader) {
            thing.leader = index;
        }
        members.push((index, number));
    }
    for (index, number) in members {
        leaders[index] = things[number].leader;
    }
}

/// A result with no id ends the oldest open call that it describes. A hook's ends the newest, since no hook tells of
/// the end of a call that was refused or killed.
fn join_unnamed_calls(all: &[Observation], leaders: &mut [usize], ties: &mut Ties) {
    let mut open: HashMap<_, VecDeque<usize>> = HashMap::new();
    for (index, seen) in all.iter().enumerate() {
        let is_part = |tool: &&Tool| tool.began.is_none() || tool.ended.is_none();
        let Some(tool) = seen.tool().filter(|tool| tool.id.is_none()).filter(is_part) else { continue };
        let description = (seen.is_hook(), &seen.context.agent, &tool.name, &tool.target);
        let calls = open.entry(description).or_default();
        if tool.finished {
            if calls.is_empty() || !seen.is_hook() {
                ties.seek(seen, description);
            }
            leaders[index] = if seen.is_hook() { calls.pop_back() } else { calls.pop_front() }.unwrap_or(index);
        } else {
            calls.push_back(index);
        }
    }
    open.iter().for_each(|(description, calls)| calls.iter().for_each(|&index| ties.offer(&all[index], description)));
}

/// A call may have one id in a hook and another in the transcript, as a command inside a script does. Its turn and
/// its target join them.
fn join_renamed_calls(all: &[Observation], leaders: &mut [usize]) {
    let call = |index: usize| {
        let tool = all[index].tool().filter(|tool| tool.id.is_some())?;
        let key = (all[index].turn.as_deref()?, discriminant(&tool.action), tool.target.as_deref()?);
        (leaders[index] == index).then_some((index, key))
    };
    let hooked: HashSet<usize> = (0..all.len()).filter(|&index| all[index].is_hook()).map(|it| leaders[it]).collect();
    let (mut free, mut twins) = (HashMap::<_, VecDeque<usize>>::new(), HashMap::new());
    for (index, key) in (0..all.len()).filter_map(call) {
        if all[index].is_hook() {
            twins.extend(free.get_mut(&key).and_then(VecDeque::pop_front).map(|twin| (index, twin)));
        } else if !hooked.contains(&index) {
            free.entry(key).or_default().push_back(index);
        }
    }
    leaders.iter_mut().for_each(|leader| *leader = twins.get(leader).copied().unwrap_or(*leader));
}

/// Merges each call that hooks saw into the transcript's where either has no id, by tool, target and occurrence.
fn merge_hooked_calls(all: &mut [Observation], leaders: &mut [usize], ties: &mut Ties) {
    let calls = || all.iter().enumerate().filter_map(|(index, seen)| Some((index, seen.is_hook(), seen.tool()?)));
    let has_unnamed = ties.are_wanted() || calls().any(|(_, is_hook, tool)| !is_hook && tool.id.is_none());
    let mut hooked: Vec<_> = calls().filter(|(_, is_hook, it)| *is_hook && (has_unnamed || it.id.is_none())).collect();
    if hooked.is_empty() && !ties.are_wanted() {
        return;
    }
    // For each observation, the latest recorded prompt that hooks had seen by then.
    let prompts = all.iter().zip(&*leaders).scan(0, |latest, (seen, &leader)| {
        if seen.is_hook() && !all[leader].is_hook() && matches!(all[leader].body, Body::Prompt { .. }) {
            *latest = leader;
        }
        Some(*latest)
    });
    let prompts: Vec<usize> = prompts.collect();
    let mut twins: Vec<usize> = (0..all.len()).collect();
    let mut taken = vec![false; all.len()];
    // A hook may have another name for the tool. The last round finds those whose arguments another hook changed, or
    // redaction changed on one side only.
    for round in [(true, true), (false, true), (true, false)] {
        let mut groups: HashMap<_, VecDeque<_>> = HashMap::new();
        let mut offered = Vec::new();
        for (index, _, tool) in calls().filter(|(index, is_hook, _)| !is_hook && !taken[*index]) {
            // It is offered to hooks without an id, and if it has none, also to those with one.
            for is_named in [false, true].into_iter().filter(|is_named| !is_named || tool.id.is_none()) {
                let group = likeness(tool, is_named, round);
                ties.seek(&all[index], (HOOKED, &group));
                offered.push((index, group));
            }
        }
        for (index, group) in offered.iter().filter(|_| !hooked.is_empty()) {
            groups.entry(group).or_default().extend(all[*index].tool().map(|tool| (*index, tool.outcome)));
        }
        hooked.retain(|&(index, _, tool)| {
            let group = likeness(tool, tool.id.is_some(), round);
            ties.seek(&all[index], (RECORDED, &group));
            let mut none = VecDeque::new();
            let free = groups.get_mut(&group).unwrap_or(&mut none);
            // Hooks may have been installed after the first turns.
            let is_past = |twin: usize| tool.id.is_some() && twin < prompts[index] && all[twin].is_main();
            while free.pop_front_if(|(twin, _)| taken[*twin] || is_past(*twin)).is_some() {}
            // Hooks may have missed the first of several.
            let agrees = free.iter().take(NEAR_MISSES).position(|&(it, outcome)| outcome == tool.outcome && !taken[it]);
            let is_known = tool.outcome != Outcome::Unknown;
            if free.is_empty() || (is_known && agrees.is_none()) {
                ties.offer(&all[index], (HOOKED, &group));
            }
            let Some((twin, _)) = free.remove(agrees.filter(|_| is_known).unwrap_or(0)) else { return true };
            (twins[index], taken[twin]) = (twin, true);
            false
        });
        for (index, group) in offered.iter().filter(|(index, _)| !taken[*index]) {
            ties.offer(&all[*index], (RECORDED, group));
        }
    }
    for (index, &twin) in twins.iter().enumerate() {
        if let Ok([leader, follower]) = all.get_disjoint_mut([twin, index]) {
            merge(leader, follower);
        }
    }
    leaders.iter_mut().for_each(|leader| *leader = twins[*leader]);
}

/// What two sightings of one call have in common, in a round that goes by name or action, and perhaps by target.
fn likeness(tool: &Tool, is_named: bool, (by_name, by_target): (bool, bool)) -> Likeness<'_> {
    let name = (by_name || tool.target.is_none()).then_some(tool.name.as_deref());
    (is_named, name, (!by_name).then_some(tool.action), by_target.then_some(tool.target.as_deref()))
}

type Likeness<'a> = (bool, Option<Option<&'a str>>, Option<Action>, Option<Option<&'a str>>);

/// A prompt, an answer or a compaction, none of which has an id.
#[derive(Clone, Copy)]
struct Message<'a> {
    index: usize,
    kind: Kind,
    turn: Option<&'a str>,
    text: &'a str,
    is_response: bool,
    /// Whether it is a prompt that the user did not write.
    is_automatic: bool,
}

fn message(index: usize, seen: &Observation) -> Option<Message<'_>> {
    let (text, is_response) = match &seen.body {
        Body::Prompt { text, .. } => (text.trim(), false),
        Body::Response { text, phase } if *phase != Some(Phase::Commentary) || !text.is_empty() => (text.trim(), true),
        Body::Compaction => ("", false),
        _ => return None,
    };
    let (kind, turn) = (discriminant(&seen.body), seen.turn.as_deref());
    let is_automatic = matches!(seen.body, Body::Prompt { author, .. } if author != Author::User);
    seen.is_main().then_some(Message { index, kind, turn, text, is_response, is_automatic })
}

fn join_messages<'a>(all: &'a [Observation], leaders: &mut [usize], ties: &mut Ties) {
    let messages = all.iter().enumerate().filter_map(|(index, seen)| message(index, seen));
    let (mut hooked, recorded): (Vec<_>, Vec<_>) = messages.partition(|message| all[message.index].is_hook());
    let mut pairs = Pairs { recorded, taken: vec![false; all.len()], leaders };

    // The transcript says how often a thing was said in a turn, so a hook's surplus is a repeat.
    pairs.join(
        &mut hooked,
        |message| Some((message.kind, message.turn?, message.text)),
        |hook, free| {
            let next = if hook.is_response { free.back() } else { free.front() }.copied();
            if free.len() > 1 {
                _ = if hook.is_response { free.pop_back() } else { free.pop_front() };
            }
            next
        },
    );
    // Only a match by text alone can reach beyond a turn.
    let tie = |message: Message<'a>, by_hook: bool| (by_hook, message.kind, message.text);
    pairs.unmatched(&hooked).for_each(|it| ties.seek(&all[it.index], tie(it, !all[it.index].is_hook())));
    let mut offer = |message: Message<'a>| ties.offer(&all[message.index], tie(message, all[message.index].is_hook()));
    let by_text = |_: Message, free: &mut VecDeque<_>| free.pop_front();
    pairs.join(&mut hooked, |message| (!message.text.is_empty()).then_some((message.kind, message.text)), by_text);
    pairs.unmatched(&hooked).filter(|message| !message.text.is_empty()).for_each(&mut offer);
    pairs.join(
        &mut hooked,
        |message| Some((message.kind, message.turn?)),
        |hook, free| {
            let found = free.iter().rev().take(NEAR_MISSES).position(|other| alike(hook.text, other.text))?;
            free.remove(free.len() - 1 - found)
        },
    );
    // A hook cannot always tell who wrote a prompt, and may have kept other parts of it.
    pairs.join(
        &mut hooked,
        |message| Some((message.kind, message.turn?)),
        |_, free| free.remove(free.iter().take(NEAR_MISSES).position(|other| other.is_automatic)?),
    );
    pairs.join(&mut hooked, |message| message.text.is_empty().then_some(message.kind), by_text);
    pairs.unmatched(&hooked).filter(|message| message.text.is_empty()).for_each(offer);
}

struct Pairs<'a, 'b> {
    recorded: Vec<Message<'a>>,
    taken: Vec<bool>,
    leaders: &'b mut [usize],
}

impl<'a> Pairs<'a, '_> {
    fn unmatched<'s>(&'s self, hooked: &'s [Message<'a>]) -> impl Iterator<Item = Message<'a>> + use<'a, 's> {
        let taken = &self.taken;
        hooked.iter().chain(self.recorded.iter().filter(|message| !taken[message.index])).copied()
    }

    /// Lets each hook's message `choose` among the free recorded ones of its `group`, and keeps those that found none.
    fn join<K: Eq + Hash>(
        &mut self,
        hooked: &mut Vec<Message<'a>>,
        group: impl Fn(Message<'a>) -> Option<K>,
        choose: impl Fn(Message<'a>, &mut VecDeque<Message<'a>>) -> Option<Message<'a>>,
    ) {
        let mut groups: HashMap<K, VecDeque<Message>> = HashMap::new();
        groups.extend(hooked.iter().filter_map(|&hook| Some((group(hook)?, VecDeque::new()))));
        for &message in self.recorded.iter().filter(|message| !self.taken[message.index]) {
            if let Some(free) = group(message).and_then(|key| groups.get_mut(&key)) {
                free.push_back(message);
            }
        }
        hooked.retain(|&hook| {
            let Some(twin) = group(hook).and_then(|key| choose(hook, groups.get_mut(&key)?)) else { return true };
            self.taken[twin.index] = true;
            self.leaders[hook.index] = twin.index;
            false
        });
    }
}

fn alike(one: &str, other: &str) -> bool {
    one.contains(other) || other.contains(one) || head(one, SAME_START) == head(other, SAME_START)
}
