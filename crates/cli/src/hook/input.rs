//! Reads a hook's payload without waiting for the harness to close the pipe.

use std::io::{self, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// Reads the first JSON value. `progress` is told the bytes so far.
pub(super) fn read_value(input: impl Read, progress: impl Fn(u64)) -> Result<Vec<u8>, String> {
    let input = Bounded { input, bytes: 0, progress };
    let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(input);
    match Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(text))) {
        Ok(value) => Ok(Box::<str>::from(value).into_boxed_bytes().into()),
        Err(error) if error.is_io() => Err(io::Error::from(error).to_string()),
        Err(error) => Err(adapters::Error::from(error).to_string()),
    }
}

/// Fails once the payload is too large, or the hook's deadline interrupts a read. Other readers would try again.
struct Bounded<R, F> {
    input: R,
    bytes: usize,
    progress: F,
}

impl<R: Read, F: Fn(u64)> Read for Bounded<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes > MAX_PAYLOAD_BYTES {
            return Err(io::Error::other(format!("the payload is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20)));
        }
        let read = self.input.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::Interrupted => io::Error::other("the harness sent no complete JSON value in time"),
            _ => io::Error::other(format!("cannot read standard input: {error}")),
        })?;
        self.bytes += read;
        (self.progress)(self.bytes as u64);
        Ok(read)
    }
}
