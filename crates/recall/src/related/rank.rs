//! Decides whether earlier work bears on a prompt, and which does.

use std::collections::HashSet;

use inbox::LogId;
use projector::Digest;
use projector::internal::path;
use rusqlite::params;

use super::files::{Earlier, likely_files};
use super::terms::{self, Terms};
use crate::index::damaged;
use crate::{Error, Index};

/// How many of a project's last sessions are compared.
const SESSIONS: u32 = 500;
const PROMPT_BYTES: usize = 6000;
const SESSIONS_TOLD: usize = 2;
/// How many of the best matches are tried for one that bears on the prompt.
const SESSIONS_TRIED: usize = 4;
/// What a quoted request shares with the prompt, at least: one rare word, or two commoner ones.
const REQUEST_TOPICS: f32 = 0.75;
const MEMORIES_TOLD: usize = 3;
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// A prompt to look things up for.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    /// Its text.
    pub text: &'a str,
    /// Its project's name.
    pub project: &'a str,
    /// Its own session.
    pub session: Option<&'a LogId>,
    /// Whether the session has had a prompt before. The agent then knows what the work is, and needs less.
    pub is_follow_up: bool,
}

/// What bears on a prompt. Each list has the best first.
#[derive(Debug, Default)]
pub struct Related {
    /// The files that the work is likely to change.
    pub files: Vec<String>,
    /// The sessions, each with that one of its requests which is most like the prompt.
    pub sessions: Vec<(Digest, String)>,
    /// The files of the memories.
    pub memories: Vec<String>,
}

/// A session beside the prompt.
#[derive(Default)]
struct Comparison {
    log: String,
    files: String,
    length: f32,
    /// For each term that they share: its place in the prompt, its count, and whether it is in the heading.
    shared: Vec<(usize, u8, bool)>,
    score: f32,
}

/// What a prompt's terms weigh in one project.
struct Weights {
    /// How rare each term is, for ranking.
    idf: Vec<f32>,
    /// How surely each names a topic: 1 if a single session has it, and 0 if it is generic.
    topic: Vec<f32>,
    /// The share of the prompt's topics that any session has.
    known: f32,
}

impl Index {
    /// What bears on a prompt.
    pub fn related(&self, prompt: &Prompt<'_>) -> Result<Related, Error> {
        let terms = Terms::of(prompt.text, PROMPT_BYTES);
        if terms.topical().next().is_none() {
            return Ok(Related::default());
        }
        let memories = self.memories_about(prompt.project, &terms)?;
        let mut all = self.compare(prompt.project, &terms)?;
        let weights = Weights::new(&terms, &all);
        weights.score(&mut all);
        let own = prompt.session.map(ToString::to_string).and_then(|own| all.iter().position(|it| it.log == own));
        let own = own.map_or(0.0, |at| all.remove(at).score);

        let words = prompt.text.split(|c: char| c.is_whitespace() || "/\\`'\"()[]<>,:;@#?!*".contains(c));
        let names = HashSet::from_iter(words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains('.')));
        let best = all.iter().map(|it| it.score).fold(f32::MIN_POSITIVE, f32::max);
        let mut tried = Vec::from_iter((0_u16..).zip(&all).filter(|(_, it)| it.score > own));
        let merit = |(age, it): &(u16, &Comparison)| it.score.powi(2) * (1.0 + (-f32::from(*age) / 8.0).exp2());
        tried.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let (mut sessions, mut is_related) = (Vec::new(), false);
        for (_, it) in tried.into_iter().take(SESSIONS_TRIED) {
            let names_its_file = it.files.lines().any(|file| names.contains(path::name(file)));
            let is_sure = prompt.is_follow_up || !sessions.is_empty();
            if sessions.len() < SESSIONS_TOLD && weights.bears(it, names_its_file, is_sure) {
                sessions.extend(self.describe(prompt.project, &it.log, &terms, &weights)?);
                is_related |= !prompt.is_follow_up || !sessions.is_empty();
            }
        }
        let earlier = all.iter().filter(|it| !it.files.is_empty());
        let earlier = earlier.map(|it| Earlier { files: it.files.lines().collect(), likeness: it.score / best });
        let files = if is_related { likely_files(earlier, &terms, &names) } else { Vec::new() };
        Ok(Related { files, sessions, memories })
    }

    /// The project's last sessions, the latest first.
    fn compare(&self, project: &str, terms: &Terms) -> Result<Vec<Comparison>, Error> {
        let codes = Vec::from_iter(terms.0.keys().copied());
        let sql = "SELECT log, files, terms FROM topics WHERE project = ? ORDER BY last_active DESC LIMIT ?";
        self.rows(sql, params![project, SESSIONS], |row| {
            let (packed, mut shared) = (row.get_ref(2)?.as_blob()?, Vec::new());
            terms::shared(packed, &codes, |at, count, in_heading| shared.push((at, count, in_heading)));
            Ok(Comparison {
                log: row.get(0)?,
                files: row.get(1)?,
                length: terms::len(packed) as f32,
                shared,
                score: 0.0,
            })
        })
    }

    /// `None` if no request of the session shows what it has to do with the prompt.
    fn describe(
        &self,
        project: &str,
        log: &str,
        terms: &Terms,
        weights: &Weights,
    ) -> Result<Option<(Digest, String)>, Error> {
        let log = LogId::parse(log).ok_or_else(|| damaged("not a log's name"))?;
        let Some(mut digest) = self.entry(&log)?.map(|entry| entry.digest) else { return Ok(None) };
        self.reviewed_prompts(project, &[&log])?.iter().for_each(|(_, it)| digest.omit(&it.prompt, &it.said));
        let shared = |text: &String| {
            let own = Terms::of(text, PROMPT_BYTES);
            terms
                .0
                .keys()
                .zip(&weights.topic)
                .filter(|(code, _)| own.0.contains_key(code))
                .map(|(_, it)| it)
                .sum::<f32>()
        };
        // With no request, the title is made from the names of files.
        let title = (!digest.requests.is_empty()).then_some(&digest.title);
        let requests = digest.requests.iter().chain(title).rev().map(|text| (shared(text), text));
        let best = requests.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(shared, _)| *shared >= REQUEST_TOPICS);
        Ok(best.map(|(_, request)| request.clone()).map(|request| (digest, request)))
    }

    /// A memory applies if it shares two topics with the prompt, and a fair part of the shorter one's.
    fn memories_about(&self, project: &str, terms: &Terms) -> Result<Vec<String>, Error> {
        let codes = Vec::from_iter(terms.topical());
        let sql = "SELECT file, terms FROM memory_topics WHERE project IS NULL OR project = ?";
        let mut all: Vec<(f32, String)> = self.rows(sql, [project], |row| {
            let (packed, mut shared) = (row.get_ref(1)?.as_blob()?, 0);
            terms::shared(packed, &codes, |_, _, _| shared += 1);
            let fewer = terms::len(packed).min(codes.len());
            let applies = 3 * shared >= fewer && shared >= 2 || shared == 1 && terms::len(packed) + codes.len() <= 6;
            Ok((if applies { (shared * shared) as f32 / terms::len(packed) as f32 } else { 0.0 }, row.get(0)?))
        })?;
        all.retain(|(score, _)| *score > 0.0);
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(all.into_iter().take(MEMORIES_TOLD).map(|(_, file)| file).collect())
    }
}

impl Weights {
    fn new(terms: &Terms, all: &[Comparison]) -> Self {
        let (total, mut holders) = (all.len() as f32, vec![0.0_f32; terms.0.len()]);
        all.iter().flat_map(|it| &it.shared).for_each(|(at, ..)| holders[*at] += 1.0);
        // As if there were twenty more sessions, since among a few every word is common.
        let rarity = |holders: f32| ((total + 20.0) / (holders.max(1.0) + 1.0)).ln_1p();
        let (mut idf, mut topic) = (Vec::new(), Vec::new());
        for (used, &holders) in terms.0.values().zip(&holders) {
            let weight = (1.0 + f32::from(used.count).ln()) * if used.is_topical { 1.0 } else { 0.3 };
            idf.push(weight * ((total - holders + 0.5) / (holders + 0.5)).ln_1p());
            topic.push(if used.is_topical { rarity(holders) / rarity(1.0) } else { 0.0 });
        }
        let known: f32 = topic.iter().zip(&holders).filter(|(_, holders)| **holders > 0.0).map(|(it, _)| it).sum();
        Self { known: known / topic.iter().sum::<f32>(), idf, topic }
    }

    /// BM25.
    fn score(&self, all: &mut [Comparison]) {
        let average = all.iter().map(|it| it.length).sum::<f32>() / all.len() as f32;
        for it in all {
            let saturation = K1 * (1.0 - B + B * it.length / average);
            let term =
                |&(at, count, _): &(usize, u8, bool)| self.idf[at] * f32::from(count) / (f32::from(count) + saturation);
            it.score = it.shared.iter().map(term).sum();
        }
    }

    /// A long session shares some words with any prompt, so those of its heading count apart.
    fn bears(&self, session: &Comparison, names_its_file: bool, must_be_sure: bool) -> bool {
        let shared =
            session.shared.iter().map(|&(at, _, in_heading)| (self.topic[at], in_heading)).filter(|(it, _)| *it > 0.0);
        let anywhere: f32 = shared.clone().map(|(weight, _)| weight).sum();
        let in_heading: f32 = shared.clone().filter(|(_, in_heading)| *in_heading).map(|(weight, _)| weight).sum();
        if must_be_sure {
            return in_heading >= 1.8 && 3.0 * anywhere >= self.topic.iter().sum();
        }
        names_its_file
            || in_heading >= 1.5
            || in_heading > 0.0 && anywhere >= 0.7 && shared.count() >= 2 && self.known >= 0.5
    }
}
