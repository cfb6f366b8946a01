//! The tokens that a session used.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use envelope::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use crate::Session;
use crate::observe::{Body, Observation, clean};

/// Every time zone's day begins on a quarter of an hour, so sums over these can be split by day.
const PERIOD_SECONDS: i64 = 15 * 60;

/// What one model used in a quarter of an hour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// When the period began.
    pub ts: Timestamp,
    /// The model, if the source names it.
    pub model: Option<String>,
    /// Whether subagents used it, and not the session's own thread.
    pub by_subagents: bool,
    /// The counts.
    pub tokens: Tokens,
    /// The cost in millionths of a US dollar, if the source states one.
    pub cost_micro_usd: Option<u64>,
}

/// Counts of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// All that was read, cached or not.
    pub input_tokens: u64,
    /// The part of the input that was read from a cache.
    pub cached_input_tokens: u64,
    /// All that was written, reasoning included.
    pub output_tokens: u64,
}

impl Tokens {
    /// All that was read and written.
    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(more.cached_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

/// A sum of usage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UsageTotal {
    /// The tokens of sessions' own threads.
    #[serde(flatten)]
    pub tokens: Tokens,
    /// The models of those threads.
    pub models: BTreeSet<String>,
    /// The tokens of subagents.
    pub subagents: Tokens,
    /// The costs that sources state, subagents included, in millionths of a US dollar. In JSON it is in dollars.
    #[serde(rename = "cost_usd", serialize_with = "dollars")]
    pub cost_micro_usd: Option<u64>,
}

impl UsageTotal {
    /// The cost in US dollars.
    pub fn cost_usd(&self) -> Option<f64> {
        self.cost_micro_usd.map(to_dollars)
    }
}

fn to_dollars(micros: u64) -> f64 {
    micros as f64 / 1e6
}

fn dollars<S: Serializer>(micros: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
    micros.map(to_dollars).serialize(serializer)
}

impl AddAssign<&Usage> for UsageTotal {
    fn add_assign(&mut self, used: &Usage) {
        *if used.by_subagents { &mut self.subagents } else { &mut self.tokens } += used.tokens;
        self.models.extend(used.model.clone().filter(|_| !used.by_subagents));
        add_cost(&mut self.cost_micro_usd, used.cost_micro_usd);
    }
}

fn add_cost(sum: &mut Option<u64>, more: Option<u64>) {
    *sum = more.map(|more| more.saturating_add(sum.unwrap_or(0))).or(*sum);
}

impl Session {
    /// All that it used.
    pub fn total_usage(&self) -> UsageTotal {
        let mut total = UsageTotal::default();
        self.usage.iter().for_each(|used| total += used);
        total
    }
}

/// The id and the amount, if this only states what something has cost so far.
pub(crate) fn running_cost(seen: &Observation) -> Option<(&String, u64)> {
    let Body::Usage(Some(id), used) = &seen.body else { return None };
    let is_bare = used.model.is_none() && [used.input_tokens, used.cached_input_tokens, used.output_tokens] == [0; 3];
    Some((id, used.cost_micro_usd.filter(|_| is_bare && seen.is_main() && !seen.is_hook())?))
}

/// Adds up reconciled observations, among which each reply is once.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct UsageSums {
    /// Sorted.
    periods: Vec<Usage>,
    /// By id: the time at which each was first stated, and the highest.
    running_costs: BTreeMap<String, (Timestamp, u64)>,
}

impl UsageSums {
    pub(crate) fn add(&mut self, seen: &Observation, used: &envelope::Usage) {
        if let Some((id, cost)) = running_cost(seen) {
            let (_, highest) = self.running_costs.entry(id.clone()).or_insert((seen.ts, cost));
            *highest = cost.max(*highest);
            return;
        }
        let envelope::Usage { input_tokens, cached_input_tokens, output_tokens, .. } = *used;
        let sum = self.period(seen.ts, !seen.is_main(), clean(used.model.clone()).map(Into::into));
        sum.tokens += Tokens { input_tokens, cached_input_tokens, output_tokens };
        add_cost(&mut sum.cost_micro_usd, used.cost_micro_usd);
    }

    fn period(&mut self, ts: Timestamp, by_subagents: bool, model: Option<String>) -> &mut Usage {
        let ts = Timestamp::from_second(ts.as_second() - ts.as_second().rem_euclid(PERIOD_SECONDS)).unwrap_or(ts);
        let found =
            self.periods.binary_search_by_key(&(ts, by_subagents, &model), |it| (it.ts, it.by_subagents, &it.model));
        let at = found.unwrap_or_else(|at| {
            self.periods.insert(at, Usage { ts, model, by_subagents, tokens: Tokens::default(), cost_micro_usd: None });
            at
        });
        &mut self.periods[at]
    }

    pub(crate) fn finish(mut self) -> Vec<Usage> {
        for (ts, cost) in std::mem::take(&mut self.running_costs).into_values() {
            add_cost(&mut self.period(ts, false, None).cost_micro_usd, Some(cost));
        }
        self.periods
    }
}
