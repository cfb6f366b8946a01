//! `redact`.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use capture::Capture;
use clap::Args;
use encoding_rs_io::DecodeReaderBytes;
use redact::{Redactor, Stream};

use crate::failure::{Failure, Outcome};
use crate::output::{self, count};

/// The most that one line, or one block that may be a secret, can take.
const MAX_BYTES: usize = 64 << 20;
/// After this long without input, what is ready is printed.
const QUIET: Duration = Duration::from_millis(200);
const LINES_AHEAD: usize = 256;

type Lines = Receiver<io::Result<Vec<u8>>>;

#[derive(Debug, Args)]
pub(super) struct Redact {
    /// Read and write one JSON value a line
    #[arg(long)]
    json: bool,
}

impl Redact {
    pub(super) fn run(self) -> Outcome {
        let (capture, lines) = (Capture::from_env()?, read_lines());
        // A filter passes the user's own text through, so it is not neutralised as captured text is.
        let mut out = BufWriter::new(io::stdout().lock());
        let filter = if self.json { json } else { text };
        let filtered = filter(capture.redactor(), &lines, &mut out);
        out.flush()?;
        filtered
    }
}

fn read_lines() -> Lines {
    let (sender, lines) = mpsc::sync_channel(LINES_AHEAD);
    std::thread::spawn(move || {
        let mut input = BufReader::new(DecodeReaderBytes::new(io::stdin().lock()));
        let next = || {
            let mut line = Vec::new();
            let read = input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line);
            read.map(|bytes| (bytes > 0).then_some(line)).transpose()
        };
        std::iter::from_fn(next).try_for_each(|line| sender.send(line))
    });
    lines
}

/// Calls `each` with every line, and with `None` whenever the input has gone quiet.
fn pump(lines: &Lines, mut each: impl FnMut(Option<&[u8]>) -> Outcome) -> Outcome {
    loop {
        match lines.recv_timeout(QUIET) {
            Ok(Ok(line)) if line.len() > MAX_BYTES => return Err(too_long()),
            Ok(line) => each(Some(&line?))?,
            Err(RecvTimeoutError::Timeout) => each(None)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn too_long() -> Failure {
    Failure::Message(format!("a line or an unclosed block is longer than {} MiB; split the input", MAX_BYTES >> 20))
}

fn text(redactor: &Redactor, lines: &Lines, out: &mut dyn Write) -> Outcome {
    let mut stream = Stream::new(redactor);
    pump(lines, |line| {
        match line {
            Some(line) => out.write_all(stream.push(&String::from_utf8_lossy(line)).as_bytes())?,
            None => out.write_all(stream.pause().as_bytes()).and_then(|()| out.flush())?,
        }
        if stream.held() > MAX_BYTES { Err(too_long()) } else { Ok(()) }
    })?;
    Ok(out.write_all(stream.finish().as_bytes())?)
}

fn json(redactor: &Redactor, lines: &Lines, out: &mut dyn Write) -> Outcome {
    let (mut number, mut refused) = (0, 0);
    pump(lines, |line| {
        let Some(line) = line else { return Ok(out.flush()?) };
        number += 1;
        let line = adapters::repair_json(line);
        match line.trim() {
            "" => {}
            line if adapters::has_too_many_values(line) => {
                refused += 1;
                output::aside(format_args!("warning: line {number}: {}", adapters::Error::TooManyValues));
            }
            line => match serde_json::from_str(line) {
                Ok(mut value) => {
                    redactor.json(&mut value);
                    writeln!(out, "{value}")?;
                }
                Err(error) => {
                    refused += 1;
                    output::aside(format_args!("warning: line {number} is not JSON at column {}", error.column()));
                }
            },
        }
        Ok(())
    })?;
    match refused {
        0 => Ok(()),
        _ => Err(Failure::Message(format!("left out {}; leave off --json for plain text", count(refused, "line")))),
    }
}
