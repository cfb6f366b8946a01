//! Redacts text that arrives line by line.

use std::mem::take;

use crate::Redactor;
use crate::detect::private_tag;

/// How much text is gathered before it is released at the next safe place.
const BATCH_BYTES: usize = 256 << 10;
/// What opens and closes a secret that spans lines, in lower case.
const BLOCKS: [(&str, &str); 2] = [("-----begin", "-----end"), ("<private", "</private")];

/// Holds lines back for as long as a secret that spans them may go on.
///
/// ```
/// let redactor = redact::Redactor::default();
/// let mut stream = redact::Stream::new(&redactor);
/// assert_eq!(stream.push("Hi <private>Sam\n") + &stream.pause(), "");
/// assert_eq!(stream.push("Smith</private>\n") + &stream.finish(), "Hi [REDACTED:private]\n");
/// ```
#[derive(Debug)]
pub struct Stream<'a> {
    redactor: &'a Redactor,
    held: String,
    /// How deep the text is in each kind of block.
    open: [usize; BLOCKS.len()],
    /// Whether the last line that was not blank promises more of one value.
    continues: bool,
    indented: bool,
}

impl<'a> Stream<'a> {
    /// A stream under the rules of `redactor`.
    pub fn new(redactor: &'a Redactor) -> Self {
        Self { redactor, held: String::new(), open: [0; BLOCKS.len()], continues: false, indented: false }
    }

    /// Takes a line with its line ending, and gives the redacted text that is ready, often none.
    pub fn push(&mut self, line: &str) -> String {
        let indented = line.starts_with(char::is_whitespace);
        let ready = if self.held.len() >= BATCH_BYTES && !indented { self.release() } else { String::new() };
        let lower = line.to_ascii_lowercase();
        for (depth, (opening, closing)) in self.open.iter_mut().zip(BLOCKS) {
            let count = |mark: &str| {
                let is_whole = |at| !mark.starts_with('<') || private_tag(lower.as_bytes(), at, mark).is_some();
                lower.match_indices(mark).filter(|(at, _)| is_whole(*at)).count()
            };
            *depth = (*depth + count(opening)).saturating_sub(count(closing));
        }
        if !line.trim().is_empty() {
            self.continues = line.trim_end().ends_with([':', '=', '|', '>', '-', '\\', ',', '(', '[', '{']);
            self.indented = indented;
        }
        self.held.push_str(line);
        ready
    }

    /// Says that the input has gone quiet, and gives what can be released without seeing the next line.
    pub fn pause(&mut self) -> String {
        if self.indented { String::new() } else { self.release() }
    }

    /// How many bytes are held back.
    pub fn held(&self) -> usize {
        self.held.len()
    }

    /// Gives all that is left.
    pub fn finish(self) -> String {
        self.redactor.text(&self.held).into_owned()
    }

    fn release(&mut self) -> String {
        if self.continues || self.open.iter().any(|depth| *depth > 0) {
            return String::new();
        }
        self.redactor.text(&take(&mut self.held)).into_owned()
    }
}
