//! Reads a hook's payload without waiting for the harness to close the pipe.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// Reads the first JSON value. `progress` is told the bytes so far.
pub(super) fn read_value(input: impl Read, progress: impl Fn(u64)) -> Result<Vec<u8>, String> {
    let mut input = BufReader::new(Bounded { input, bytes: 0, progress });
    let (encoding, skipped) = skip_marks(&mut input).map_err(|error| error.to_string())?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text = decoder.encoding(Some(encoding)).bom_sniffing(false).build(skipped.chain(input));
    match Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(text))) {
        Ok(value) => Ok(Box::<str>::from(value).into_boxed_bytes().into()),
        Err(error) if error.is_io() => Err(io::Error::from(error).to_string()),
        Err(error) => Err(adapters::Error::from(error).to_string()),
    }
}

/// Skips to the payload's first character. Returns its encoding, and the half of that character that was skipped.
///
/// On Windows each program that passes the payload on may add a byte order mark, or read an earlier one in its own code
/// page and pass on `ï»¿` or `?`.
fn skip_marks(input: &mut impl BufRead) -> io::Result<(&'static Encoding, &'static [u8])> {
    let (mut wide, mut last) = (None, 0);
    while let Some(&byte) = input.fill_buf()?.first().filter(|&&byte| !byte.is_ascii_graphic() || byte == b'?') {
        wide = wide.or(Encoding::for_bom(&[last, byte]).map(|(encoding, _)| encoding));
        last = byte;
        input.consume(1);
    }
    Ok((wide.unwrap_or(UTF_8), if wide == Some(UTF_16BE) { &[0] } else { &[] }))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_order_mark_costs_the_payload() {
        let payload = "{\"prompt\":\"Zoë \u{feff}東京?\"}";
        let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
        let mut inputs = Vec::new();
        for marks in ["", "\u{feff}", "\u{feff}\u{feff}", "\r\n\u{feff} ", "ï»¿", "???"] {
            let (plain, marked) = (format!("{marks}{payload}"), format!("\u{feff}{marks}{payload}"));
            let [little, big] = [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| wide(&marked, bytes));
            inputs.extend([[b"\xef\xbb\xbf", &little[..]].concat(), little, big, plain.into(), marked.into()]);
        }
        inputs.push(format!("\u{feff}∩╗┐{payload}").into());
        for input in inputs {
            for cut in 0..input.len() {
                // A harness may keep the pipe open, so nothing is read after the payload.
                let pieces = input[..cut].chain(&input[cut..]).chain(Silence);
                assert_eq!(read_value(pieces, |_| {}).as_deref(), Ok(payload.as_bytes()), "{input:x?} cut at {cut}");
            }
        }
    }

    struct Silence;

    impl Read for Silence {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(ErrorKind::Interrupted.into())
        }
    }
}
