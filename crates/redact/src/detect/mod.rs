//! Finds secrets in text.
//!
//! One pass looks up every four bytes in an [`index`] that the compiler built, and a rule runs only where its keyword
//! stands. A rule reads a bounded stretch before it decides, and the pass skips what was found, so time is linear.

mod assignment;
mod call;
mod chars;
mod command;
mod http;
mod index;
mod letters;
mod names;
mod pem;
mod prose;
mod shapes;
mod table;
mod token;
mod value;
mod view;

use std::ops::Range;

pub(crate) use assignment::is_secret_variable;
use chars::WORD;
use index::Trigger;
pub(crate) use names::is_credential;
pub(crate) use token::holds_known_token;
use view::View;
pub(crate) use view::{LITERAL_QUOTE, strip_colours};

use crate::marker;

/// The kind of what stood between `<private>` tags.
pub(crate) const PRIVATE: &str = "private";
const MAX_TAG_BYTES: usize = 512;

/// How many layers of percent-encoding are opened.
const MAX_LAYERS: usize = 3;
/// The shortest run of word characters that is looked at without a keyword.
const LONG_WORD: usize = 20;
/// How many bytes are tested for a digit at a time.
const BLOCK: usize = 32;

/// A secret's place and kind.
pub(crate) struct Finding {
    pub(crate) span: Range<usize>,
    pub(crate) kind: &'static str,
}

/// The caller's own search, which is shown the text in each of its decodings.
pub(crate) type Search<'a> = &'a dyn Fn(&[u8], &mut Vec<Finding>);

/// Everything that the built-in rules and `search` find. Spans may overlap, and may end inside a character.
pub(crate) fn find(text: &[u8], search: Search<'_>) -> Vec<Finding> {
    find_in_layer(text, search, 0)
}

fn find_in_layer(text: &[u8], search: Search<'_>, layer: usize) -> Vec<Finding> {
    let view = View::unescaped(text);
    let plain = view.as_ref().map_or(text, View::bytes);
    let mut found = Scan::run(plain);
    search(plain, &mut found);
    if layer < MAX_LAYERS {
        for word in view::percent_encoded_words(plain) {
            found.extend(word.map_back(find_in_layer(word.bytes(), search, layer + 1)));
        }
    }
    if let Some(view) = view {
        found = view.map_back(found);
        search(text, &mut found);
    }
    found
}

/// One pass over one text.
struct Scan<'a> {
    text: &'a [u8],
    found: Vec<Finding>,
    /// The finding that reaches furthest. Keywords inside it are skipped.
    covered: Range<usize>,
    /// The end of the last marker, whose words are no keywords.
    marker_to: usize,
    private_to: usize,
    /// Where the last table's header starts and its rows end. No row is taken for another header.
    header_at: usize,
    table_to: usize,
}

impl<'a> Scan<'a> {
    fn run(text: &'a [u8]) -> Vec<Finding> {
        let mut scan =
            Self { text, found: Vec::new(), covered: 0..0, marker_to: 0, private_to: 0, header_at: 0, table_to: 0 };
        let mut word_to = 0;
        for (start, block) in (0..).step_by(BLOCK).zip(text.chunks(BLOCK)) {
            for (at, window) in (start..).zip(text[start..text.len().min(start + BLOCK + 3)].array_windows()) {
                if index::may_start_keyword(*window) {
                    scan.at_keyword(at);
                }
            }
            // Not `any`: without an early exit the compiler tests the whole block at once.
            if block.iter().fold(false, |found, byte| found | byte.is_ascii_digit()) {
                word_to = scan.words_with_digits(word_to.max(start), start + block.len());
            }
        }
        // No window of four bytes starts at a short keyword that ends the text.
        if let Some(at) = text.len().checked_sub(3) {
            scan.at_keyword(at);
        }
        scan.found
    }

    #[inline(never)]
    fn at_keyword(&mut self, at: usize) {
        for (trigger, end) in index::keywords_at(self.text, at) {
            match trigger {
                Trigger::Private => self.private(at),
                Trigger::PrivateKey => pem::armour(self, at, end),
                _ if self.covered.contains(&at) || at < self.marker_to => {}
                Trigger::Shape(row) => token::shaped(self, at, row),

                Trigger::Marker => self.marker_to = at + marker::length(&self.text[at..]).unwrap_or(0),
                Trigger::Name => assignment::named(self, at),
                Trigger::Phrase(class) => prose::after_phrase(self, end, class),
                Trigger::Program(row) => command::flags(self, at, row),
                Trigger::Call(position, class) => call::argument(self, end, position, class),
                Trigger::Login => prose::pair(self, end),
                Trigger::Piped => command::piped(self, at),
                Trigger::Url => http::user_info(self, end),
                Trigger::Dsn => http::bare_user_info(self, at),
                Trigger::Webhook => http::webhook(self, at),
                Trigger::Basic => http::basic(self, end),
                Trigger::Pgpass => http::pgpass(self, at),
                Trigger::KeyLines => pem::body_from(self, end),
            }
        }
    }

    /// Looks at each long word that has a digit between `at` and `limit`. Returns how far it read.
    fn words_with_digits(&mut self, mut at: usize, limit: usize) -> usize {
        while let Some(digit) = (at..limit).find(|&at| self.text[at].is_ascii_digit()) {
            let start = WORD.start(self.text, digit, usize::MAX);
            at = WORD.end(self.text, digit, usize::MAX);
            if at - start >= LONG_WORD && !self.covered.contains(&(start + LONG_WORD - 1)) {
                token::unlisted(self, start, at);
            }
        }
        at
    }

    fn add(&mut self, span: Range<usize>, kind: &'static str) {
        if span.end > self.covered.end {
            self.covered = span.clone();
        }
        self.found.push(Finding { span, kind });
    }

    /// Adds a value that its context gave away, under its provider's name if it has a known shape.
    fn add_value(&mut self, span: Range<usize>, kind: &'static str) {
        let shape = token::known_at(self.text, span.start);
        match shape.filter(|(known, _)| known.start == span.start) {
            Some((known, kind)) => self.add(span.start..span.end.max(known.end), kind),
            None => self.add(span, kind),
        }
    }

    /// From `<private>` to the tag that closes it, or else to the end.
    fn private(&mut self, start: usize) {
        if start < self.private_to || private_tag(self.text, start, "<private").is_none() {
            return;
        }
        let mut depth = 0_usize;
        let close = memchr::memchr_iter(b'<', &self.text[start..]).map(|at| start + at).find_map(|at| {
            depth += usize::from(private_tag(self.text, at, "<private").is_some());
            let end = private_tag(self.text, at, "</private")?;
            depth -= 1;
            (depth == 0).then_some(end)
        });
        self.private_to = close.unwrap_or(self.text.len());
        self.add(start..self.private_to, PRIVATE);
    }
}

/// The end of the tag that `opening` starts at `at`. It may have spaces and attributes, but `<private key>` is prose.
pub(crate) fn private_tag(text: &[u8], at: usize, opening: &str) -> Option<usize> {
    let rest = text.get(at + opening.len()..).filter(|_| chars::starts_with(text, at, opening))?;
    let inside = &rest[..rest.iter().take(MAX_TAG_BYTES).position(|&byte| byte == b'>')?];
    let has_attributes = inside.first().is_some_and(u8::is_ascii_whitespace) && inside.contains(&b'=');
    (inside.trim_ascii().is_empty() || has_attributes && !inside.ends_with(b"/"))
        .then_some(at + opening.len() + inside.len() + 1)
}
