//! A statement of the model's, and whether what it cites bears it out.

use serde::Deserialize;
use serde_json::Value;

use super::schema;

const MAX_CHARS: usize = 1000;
const MAX_SOURCES: usize = 4;
/// A claim must share this many keywords with its sources, or all that it has.
const SHARED_WORDS: usize = 2;

#[derive(Debug, Deserialize)]
pub(crate) struct Claim {
    #[serde(rename = "claim")]
    text: String,
    #[serde(default)]
    sources: Vec<String>,
}

impl Claim {
    pub(crate) fn schema<'a>(ids: impl IntoIterator<Item = &'a str>) -> Value {
        schema::object([("claim", schema::text()), ("sources", schema::list(schema::one_of(ids), 1..=MAX_SOURCES))])
    }

    /// Its text on one line, without controls.
    pub(crate) fn line(&self) -> String {
        projector::shorten(&projector::neutralise(&self.text), MAX_CHARS)
    }

    /// Which of the `(id, text)` that were sent it rests on; none if it is to be dropped. A server that enforces the
    /// schema makes even an invention cite a real id, so the id alone proves nothing.
    pub(crate) fn support<'a>(&self, sent: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<usize> {
        if self.text.chars().count() > MAX_CHARS {
            return Vec::new();
        }
        let words = recall::keywords(&self.text);
        let is_cited = |id: &str| self.sources.iter().any(|cited| cited.trim_matches(['[', ']', ' ']) == id);
        let cited = sent.into_iter().enumerate().filter(|(_, (id, _))| is_cited(id));
        let shared = cited.map(|(at, (_, text))| (at, &words & &recall::keywords(text)));
        let bearing: Vec<_> = shared.filter(|(_, shared)| !shared.is_empty()).take(MAX_SOURCES).collect();
        let found = words.iter().filter(|word| bearing.iter().any(|(_, shared)| shared.contains(*word))).count();
        bearing.into_iter().map(|(at, _)| at).filter(|_| found >= SHARED_WORDS.min(words.len())).collect()
    }
}
