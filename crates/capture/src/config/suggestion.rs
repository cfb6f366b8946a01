//! "Did you mean" suggestions for misspelt words.

/// Below this similarity, a suggestion misleads more than it helps.
const CLOSE_ENOUGH: f64 = 0.8;

/// The one of `known` that is closest to `word`, if any is close.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&word, name), name));
    scored.filter(|(score, _)| *score >= CLOSE_ENOUGH).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// A message of serde's about an unknown field or variant, with the nearest known one in place of the whole list.
pub(crate) fn with_suggestion(message: &str) -> String {
    let suggestion = || {
        let (unknown, expected) = message.split_once(", expected ").filter(|_| message.starts_with("unknown "))?;
        let name = nearest(unknown.split('`').nth(1)?, expected.split('`').skip(1).step_by(2))?;
        Some(format!("{unknown}; did you mean `{name}`?"))
    };
    suggestion().unwrap_or_else(|| message.to_owned())
}
