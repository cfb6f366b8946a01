//! Lines read in bounded memory.

use std::io::{self, BufRead, Read};

/// The longest line that is read; a longer one is skipped.
pub const MAX_LINE_BYTES: usize = 32 << 20;

/// One line of input.
#[derive(Debug)]
pub struct Line<'a> {
    /// Its bytes without surrounding white space or a byte order mark; `None` if it is too long.
    pub text: Option<&'a [u8]>,
    /// How many bytes of input it took.
    pub len: u64,
    /// Whether a line feed ended it.
    pub terminated: bool,
}

/// Splits input on line feeds.
#[derive(Debug)]
pub struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    /// Reads from where `input` stands.
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new() }
    }

    /// The reader.
    pub fn input(&self) -> &R {
        &self.input
    }

    /// The next line, blank ones included.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let (mut len, mut pieces) = (0, 0);
        loop {
            self.buffer.clear();
            let read = self.input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut self.buffer)?;
            len += read as u64;
            pieces += 1;
            let terminated = self.buffer.ends_with(b"\n");
            if terminated || read < MAX_LINE_BYTES {
                let text = self.buffer.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.buffer).trim_ascii();
                return Ok((len > 0).then_some(Line { text: (pieces == 1).then_some(text), len, terminated }));
            }
        }
    }
}
