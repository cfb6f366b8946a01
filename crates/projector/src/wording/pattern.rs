//! The notation of the word lists, and a list that finds its patterns by their first word.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::sentence::{Sentence, is_mark};

/// The most words that `...` stands for.
const GAP: usize = 10;

/// Where a pattern may begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Position {
    Anywhere,
    /// `^`
    Clause,
    /// `^^`
    Prompt,
}

/// A line of a word list.
#[derive(Clone, Debug)]
pub(super) struct Pattern<'a> {
    from: Position,
    steps: Vec<&'a str>,
    /// `?`: it holds in a question too.
    pub may_ask: bool,
}

impl<'a> Pattern<'a> {
    fn parse(line: &'a str) -> Self {
        let mut steps = Vec::from_iter(line.split_ascii_whitespace());
        let from = match steps.first() {
            Some(&"^^") => Position::Prompt,
            Some(&"^") => Position::Clause,
            _ => Position::Anywhere,
        };
        steps.drain(..usize::from(from != Position::Anywhere));
        Self { may_ask: steps.pop_if(|last| *last == "?").is_some(), from, steps }
    }

    /// The list's own words for what it matched at the start of `words`, which never give away other text.
    pub(super) fn keyword(&self, words: &[&str]) -> String {
        let fixed = self.steps.iter().zip(words).take_while(|(step, _)| **step != "...").take(3);
        let listed = fixed.filter_map(|(step, word)| step.split('|').find(|choice| fits(choice, word)));
        let keyword = Vec::from_iter(listed.map(|it| it.trim_matches('*')).filter(|it| !is_mark(it))).join(" ");
        if keyword.is_empty() { "not".into() } else { keyword }
    }
}

/// How many of `words` the steps take, if they match.
fn length(steps: &[&str], words: &[&str]) -> Option<usize> {
    let Some((&step, rest)) = steps.split_first() else { return Some(0) };
    let after = |taken: usize| Some(taken + length(rest, words.get(taken..)?)?);
    match (step, words.first()) {
        ("...", _) => (0..=GAP).find_map(after),
        ("$", next) => next.is_none_or(|word| is_mark(word)).then_some(0),
        (_, None) => None,
        ("_", Some(word)) => (!is_mark(word)).then(|| after(1))?,
        (_, Some(word)) => match step.strip_prefix('!') {
            Some(choices) => (!is_mark(word) && !any_fits(choices, word)).then(|| after(1))?,
            None => any_fits(step, word).then(|| after(1))?,
        },
    }
}

fn any_fits(choices: &str, word: &str) -> bool {
    let mut start = 0;
    // By bytes, since this runs for nearly every word, and `str::split` is slow on short pieces.
    choices.as_bytes().split(|&byte| byte == b'|').any(|choice| {
        let span = start..start + choice.len();
        start = span.end + 1;
        match choice {
            [b'*', ..] | [.., b'*'] => fits(&choices[span], word),
            _ => choice.iter().eq(word.as_bytes()),
        }
    })
}

fn fits(choice: &str, word: &str) -> bool {
    match (choice.strip_prefix('*'), choice.strip_suffix('*')) {
        (Some(end), Some(_)) => word.contains(end.trim_end_matches('*')),
        (Some(end), None) => word.ends_with(end),
        (None, Some(start)) => word.starts_with(start),
        (None, None) => word == choice,
    }
}

/// A section of the word lists.
#[derive(Clone, Debug, Default)]
pub(super) struct List<'a> {
    patterns: Vec<Pattern<'a>>,
    by_word: HashMap<&'a str, Vec<usize>, RandomState>,
    /// Those that begin with a part of a word, by that part's first character.
    by_character: HashMap<char, Vec<usize>, RandomState>,
    has_ascii_parts: bool,
    /// Those that begin with any word.
    open: Vec<usize>,
}

impl<'a> List<'a> {
    pub(super) fn add(&mut self, line: &'a str) {
        let (pattern, at) = (Pattern::parse(line), self.patterns.len());
        for choice in pattern.steps.first().into_iter().flat_map(|step| step.split('|')) {
            match choice.trim_matches('*').chars().next() {
                Some('_' | '!' | '.') => self.open.push(at),
                Some(first) if choice.contains('*') => {
                    self.has_ascii_parts |= first.is_ascii();
                    self.by_character.entry(first).or_default().push(at);
                }
                _ => self.by_word.entry(choice).or_default().push(at),
            }
        }
        self.patterns.push(pattern);
    }

    /// The patterns that match at the start of `words`, and how many words each takes.
    pub(super) fn matches<'s>(
        &'s self,
        words: &'s [&str],
        position: Position,
    ) -> impl Iterator<Item = (&'s Pattern<'a>, usize)> {
        let first = words.first().copied().unwrap_or_default();
        // The built-in lists begin with part of a word only in other scripts, so most words are spared this.
        let has_parts = !first.is_ascii() || self.has_ascii_parts;
        let parts =
            first.chars().take(if has_parts { usize::MAX } else { 0 }).filter_map(|c| self.by_character.get(&c));
        let near = self.by_word.get(first).into_iter().chain(parts).chain([&self.open]).flatten();
        let possible = near.map(|&at| &self.patterns[at]).filter(move |pattern| pattern.from <= position);
        possible.filter_map(|pattern| Some((pattern, length(&pattern.steps, words)?)))
    }

    /// Whether a pattern begins at one of these words of a sentence.
    pub(super) fn occurs(&self, sentence: &Sentence<'_>, mut within: std::ops::Range<usize>) -> bool {
        within.any(|at| self.matches(&sentence.words[at..], sentence.positions[at]).next().is_some())
    }
}
