//! Has the model compare memories, the most alike together.

use projector::shorten;
use serde::{Deserialize, Serialize};

use super::model::{Model, ModelError, Privacy, Request, cause_of, clip, schema};
use crate::memory::{Finding, LintCheck, Linted, Page, Severity, likeness};
use crate::store::{Error, Store};

const TASK: &str = "\
    These are notes that a programmer keeps. List the pairs of notes that cannot both be true, or both be followed. \
    For each pair give both ids, and copy the conflicting words from each note letter for letter. Notes that merely \
    differ or overlap do not conflict. If none conflict, the list is empty.";
const MAX_NOTES: usize = 100;
const MAX_PAIRS: usize = 20;
const NOTE_CHARS: usize = 2000;
const QUOTE_CHARS: usize = 160;

#[derive(Serialize)]
struct Note<'a> {
    id: String,
    text: String,
    #[serde(skip)]
    page: &'a Page,
}

#[derive(Deserialize)]
struct Answer {
    conflicts: Vec<Conflict>,
}

#[derive(Deserialize)]
struct Conflict {
    first: Side,
    second: Side,
}

#[derive(Deserialize)]
struct Side {
    id: String,
    quote: String,
}

pub(crate) fn find_contradictions(
    store: &Store,
    model: &Model,
    pages: &[Page],
    linted: &mut Linted,
) -> Result<(), Error> {
    let (mut privacy, mut notes) = (Privacy::new(store, Some(model)), Vec::new());
    for page in pages {
        let is_private = privacy.is_private(&page.article)?;
        if !privacy.allows(is_private) {
            linted.private += 1;
            continue;
        }
        let mut text = clip(store.capture().redactor(), &page.article.as_prose(), NOTE_CHARS);
        text.truncate(text.floor_char_boundary(model.piece_bytes / 2));
        notes.push(Note { id: (notes.len() + 1).to_string(), text, page });
    }
    let mut last_error = None;
    for batch in batches(&notes, model.piece_bytes) {
        let previous = last_error.take();
        match compare(model, &batch) {
            Ok(findings) => linted.findings.extend(findings),
            Err(model_error) => {
                linted.failure = Some(cause_of(store, &model_error));
                if model_error.stops_the_run(previous.as_ref()) {
                    break;
                }
                last_error = Some(model_error);
            }
        }
    }
    linted.findings.sort();
    linted.findings.dedup();
    Ok(())
}

/// Each note that has not been sent opens a batch, which those most like it fill. No batch mixes two projects.
fn batches<'a>(notes: &'a [Note<'a>], budget: usize) -> Vec<Vec<&'a Note<'a>>> {
    let (mut sent, mut batches) = (vec![false; notes.len()], Vec::new());
    let mut seeds: Vec<_> = (0..notes.len()).collect();
    seeds.sort_by_key(|&at| notes[at].page.article.project.is_none());
    for seed in seeds {
        if sent[seed] {
            continue;
        }
        let own = notes[seed].page;
        let fits = |page: &Page| page.article.project.is_none() || page.article.project == own.article.project;
        let others = (0..notes.len()).filter(|&at| at != seed && fits(notes[at].page));
        let mut others: Vec<_> = others.map(|at| (likeness(own, notes[at].page), at)).collect();
        others.sort_by(|one, other| other.0.total_cmp(&one.0));
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for at in [seed].into_iter().chain(others.into_iter().map(|(_, at)| at)).take(MAX_NOTES) {
            bytes += notes[at].text.len();
            if bytes > budget {
                break;
            }
            sent[at] = true;
            batch.push(&notes[at]);
        }
        batches.extend((batch.len() > 1).then_some(batch));
    }
    batches
}

fn compare(model: &Model, notes: &[&Note<'_>]) -> Result<Vec<Finding>, ModelError> {
    let side = schema::object([("id", schema::one_of(notes.iter().map(|note| &*note.id))), ("quote", schema::text())]);
    let pairs = schema::list(schema::object([("first", side.clone()), ("second", side)]), 0..=MAX_PAIRS);
    let quoted = |side: &Side| {
        let quote = shorten(&side.quote, usize::MAX);
        let note = notes.iter().find(|note| note.id == side.id && !quote.is_empty() && note.text.contains(&quote))?;
        Some((note.page, shorten(&quote, QUOTE_CHARS)))
    };
    let finding = |conflict: &Conflict| {
        let mut sides = [quoted(&conflict.first)?, quoted(&conflict.second)?];
        sides.sort_by_key(|(page, _)| &page.article.path);
        let [(page, own), (other, theirs)] = sides;
        let message = format!("it says “{own}”, but {} says “{theirs}”", other.article.path);
        (page.article.path != other.article.path)
            .then(|| page.finding(Severity::Warning, LintCheck::Contradiction, message))
    };
    model.answer(&Request::new(TASK, &notes, schema::object([("conflicts", pairs)]))?, |answer: Answer| {
        let findings: Vec<_> = answer.conflicts.iter().take(MAX_PAIRS).filter_map(finding).collect();
        let is_invented = findings.is_empty() && !answer.conflicts.is_empty();
        if is_invented { Err("the model quoted words that the memories do not have") } else { Ok(findings) }
    })
}
