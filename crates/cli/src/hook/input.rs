//! Reads a hook's payload without waiting for the harness to close the pipe.

use std::io::{BufRead, ErrorKind};

const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// Reads up to the end of the first JSON object, or of the input. `progress` is told the bytes so far.
pub(super) fn read_value(mut input: impl BufRead, progress: impl Fn(u64)) -> Result<Vec<u8>, String> {
    let (mut payload, mut nesting) = (Vec::new(), Nesting::default());
    loop {
        let piece = match input.fill_buf() {
            Ok(piece) => piece,
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                return Err("the harness sent no complete JSON value in time".into());
            }
            Err(error) => return Err(format!("cannot read standard input: {error}")),
        };
        let end = piece.iter().position(|&byte| nesting.closes(byte));
        let taken = end.map_or(piece.len(), |last| last + 1);
        payload.extend_from_slice(&piece[..taken]);
        input.consume(taken);
        if end.is_some() || taken == 0 {
            return Ok(payload);
        }
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(format!("the payload is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20));
        }
        progress(payload.len() as u64);
    }
}

/// Follows braces and strings just far enough to see where an object ends.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn closes(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'\\' => self.escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => {
                self.depth = self.depth.saturating_sub(1);
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}
