//! Counts a reply's tokens once, though each of its records repeats the count so far.

use envelope::{Draft, Usage};
use serde::{Deserialize, Serialize};

use super::SOURCE;
use super::wire::Line;
use crate::json::{first_of, present};
use crate::scope::Scope;
use crate::{Error, usage};

/// The highest count of the latest reply.
#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    reply: String,
    /// The record that gave it. A higher count thus has another key, and a fork's copy the same one.
    record: String,
    line: u64,
    scope: Scope,
    usage: Usage,
    is_reported: bool,
}

impl Reading {
    pub(super) fn of(line: &Line, number: u64, scope: &Scope) -> Option<Self> {
        let (message, tokens) = (&line.message, line.message.usage.as_deref()?);
        let cached = tokens.count("cache_read_input_tokens");
        let input = [tokens.count("input_tokens"), tokens.count("cache_creation_input_tokens"), cached];
        let usage = usage::tokens(&message.model, &input, cached, &[tokens.count("output_tokens")]);
        let usage = usage.filter(|_| message.model != "<synthetic>")?;
        let (reply, record) = (first_of([&message.id, &line.uuid]).into(), present(&line.uuid)?);
        Some(Self { reply, record, line: number, scope: scope.clone(), usage, is_reported: false })
    }

    /// Takes this as the `latest` reading, and reports the one before if that was of another reply.
    pub(super) fn follow(self, latest: &mut Option<Self>, out: &mut Vec<Draft>) -> Result<(), Error> {
        let counts = |reading: &Self| (reading.usage.output_tokens, reading.usage.input_tokens);
        if latest.as_ref().is_some_and(|latest| latest.reply == self.reply && counts(latest) >= counts(&self)) {
            return Ok(());
        }
        let reply = self.reply.clone();
        latest.replace(self).filter(|earlier| earlier.reply != reply).map_or(Ok(()), |mut earlier| earlier.report(out))
    }

    pub(super) fn report(&mut self, out: &mut Vec<Draft>) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_reported, true) {
            return Ok(());
        }
        let reported = usage::reported(self.usage.clone(), &self.reply);
        self.scope.emit(SOURCE, (&self.record, self.line), [reported], out)
    }
}

/// The session's cost so far, from a `cost-state` record.
pub(super) fn cost(line: &Line) -> Option<Draft> {
    usage::cost(line.cost).map(|micro| usage::reported(Usage::new().with_cost_micro_usd(micro), "cost"))
}
