//! Candidates and their evidence, for a person to read.

use std::io;

use engine::{Candidate, Engine, Why};
use envelope::{Quote, Timestamp};
use jiff::tz::TimeZone;
use projector::shorten;

use crate::failure::Outcome;
use crate::output;

const SUMMARY_CHARS: usize = 100;

pub(super) fn summary(candidate: &Candidate) -> String {
    shorten(candidate.title.as_ref().unwrap_or(&candidate.text), SUMMARY_CHARS)
}

pub(super) fn list(candidates: &[Candidate]) -> io::Result<()> {
    let row = |it: &Candidate| {
        [it.id.clone(), kind(it), format!("{}×", it.repeats), project(it.project.as_deref()).into(), summary(it)]
    };
    output::table(&Vec::from_iter(candidates.iter().map(row)))
}

/// All that accepting it would write.
pub(super) fn candidate(candidate: &Candidate) -> io::Result<()> {
    let Candidate { id, repeats, proposed_by, .. } = candidate;
    let (project, sessions) = (project(candidate.project.as_deref()), output::count(*repeats, "session"));
    output::line(format_args!(
        "Candidate {id}: {} for {project}, from {sessions}, by {proposed_by}\n",
        kind(candidate)
    ))?;
    match &candidate.change {
        Some(change) => {
            let stale = if change.is_stale { ", which has changed since this was proposed" } else { "" };
            indented(&format!("{}{stale}\n{}", change.path, change.diff))
        }
        None => candidate.title.iter().chain([&candidate.text]).try_for_each(|text| indented(text)),
    }
}

pub(super) fn evidence<'a>(quotes: impl IntoIterator<Item = (&'a Quote, String)>, zone: &TimeZone) -> io::Result<()> {
    let mut last = String::new();
    for (quote, remark) in quotes {
        let session = quote.source.as_ref().zip(quote.session.as_deref());
        let origin = session.map(|(source, id)| format!(" from {source} session {}", output::short_id(id)));
        let heading = format!("\nEvidence{}{remark}", origin.unwrap_or_default());
        if heading != last {
            output::line(&heading)?;
            last = heading;
        }
        let time = quote.ts.as_ref().and_then(|ts| ts.parse().ok()).map(|ts| local(ts, zone));
        let key = quote.key.as_ref().map(|key| format!("{key:.12}"));
        let label = Vec::from_iter([key, time, quote.role.clone()].into_iter().flatten()).join("  ");
        let words = if quote.text.is_empty() { "(no words quoted)".into() } else { shorten(&quote.text, usize::MAX) };
        output::line(format_args!("  {}\n    > {words}", shorten(&label, SUMMARY_CHARS)))?;
    }
    Ok(())
}

pub(super) fn why(engine: &Engine, why: &Why) -> Outcome {
    let zone = engine.zone()?;
    if let Some(memory) = &why.memory {
        let file = engine.vault_folder().join(&memory.path);
        output::line(format_args!("Memory {} for {}, in {file}\n", memory.id, project(memory.project.as_deref())))?;
        indented(&memory.text)?;
    } else if let Some(open) = &why.candidate {
        candidate(open)?;
    } else if let Some(last) = why.decisions.last().map(|last| &last.decision) {
        let state = if last.memory.is_some() { "whose file was deleted or superseded" } else { "which is no memory" };
        output::line(format_args!("Candidate {}, {state}\n", last.candidate))?;
        indented(if last.text.is_empty() { "(its text is not stored)" } else { &last.text })?;
    }
    for it in &why.decisions {
        let (verdict, when) = (it.decision.verdict, local(it.ts, &zone));
        output::line(format_args!("\nThe {} {verdict} it on {when} (event {:.12}).", it.actor, it.key))?;
        let details = [
            ("The candidate had read", &it.decision.original),
            ("It superseded", &it.decision.supersedes),
            ("Reason", &it.decision.reason),
        ];
        for (label, detail) in details.into_iter().filter_map(|(label, detail)| Some((label, detail.as_ref()?))) {
            indented(&format!("{label}: {detail}"))?;
        }
    }
    if why.evidence.is_empty() {
        output::line("\nIt quotes no events: it was written by hand, or they were forgotten.")?;
    }
    let traces = why.evidence.iter().map(|trace| {
        let is_gone = trace.event.is_none() && trace.quote.session.is_some();
        let note = trace.note.as_ref().map(|note| format!("\n{note}")).unwrap_or_default();
        (&trace.quote, format!("{}{note}", if is_gone { ", not in the log now" } else { "" }))
    });
    Ok(evidence(traces, &zone)?)
}

fn kind(candidate: &Candidate) -> String {
    if candidate.change.is_some() { "change".into() } else { shorten(&candidate.kind, 24) }
}

fn project(name: Option<&str>) -> &str {
    name.unwrap_or("all projects")
}

fn local(ts: Timestamp, zone: &TimeZone) -> String {
    output::minute(&zone.to_datetime(ts).to_string())
}

fn indented(text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| output::line(format!("  {line}").trim_end()))
}
