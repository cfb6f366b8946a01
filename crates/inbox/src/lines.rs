//! Lines read in bounded memory.

use std::io::{self, BufRead, ErrorKind};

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
        self.buffer.clear();
        let (mut len, mut terminated) = (0, false);
        while !terminated {
            let ahead = match self.input.fill_buf() {
                Ok([]) => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                ahead => ahead?,
            };
            // Several times as fast as the search in `read_until`.
            let end = memchr::memchr(b'\n', ahead);
            let taken = end.map_or(ahead.len(), |end| end + 1);
            (len, terminated) = (len + taken as u64, end.is_some());
            if len <= MAX_LINE_BYTES as u64 {
                self.buffer.extend_from_slice(&ahead[..taken]);
            }
            self.input.consume(taken);
        }
        let fits = len - u64::from(terminated) < MAX_LINE_BYTES as u64;
        let text = self.buffer.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.buffer).trim_ascii();
        Ok((len > 0).then_some(Line { text: fits.then_some(text), len, terminated }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_too_long_costs_only_itself() {
        let input = [&vec![b'a'; MAX_LINE_BYTES - 1][..], b"\n", &vec![b'b'; MAX_LINE_BYTES], b"\n c\r\n\nd"].concat();
        let (mut lines, mut read) = (Lines::new(io::BufReader::with_capacity(4099, &input[..])), Vec::new());
        while let Some(line) = lines.next_line().unwrap() {
            read.push((line.text.map(<[u8]>::len), line.len as usize, line.terminated));
        }
        let long = [(Some(MAX_LINE_BYTES - 1), MAX_LINE_BYTES, true), (None, MAX_LINE_BYTES + 1, true)];
        assert_eq!(read, [long[0], long[1], (Some(1), 4, true), (Some(0), 1, true), (Some(1), 1, false)]);
    }
}
