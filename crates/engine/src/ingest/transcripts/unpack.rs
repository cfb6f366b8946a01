//! Reads a zstd file, unless it unpacks to far more than any transcript would.

use std::fs::File;
use std::io::{self, BufReader, Read};

/// How many times its own size a file may unpack to.
const MAX_RATIO: u64 = 1000;
/// What even the smallest file may unpack to.
const ALLOWANCE_BYTES: u64 = 64 << 20;
/// A window of 128 MiB, the largest that the `zstd` command reads unless it is told otherwise.
const MAX_WINDOW_LOG: u32 = 27;

pub(super) struct Unpacked {
    decoder: zstd::Decoder<'static, BufReader<File>>,
    room: u64,
}

impl Unpacked {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let room = file.metadata()?.len().saturating_mul(MAX_RATIO).max(ALLOWANCE_BYTES);
        let mut decoder = zstd::Decoder::new(file)?;
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Self { decoder, room })
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer)?;
        self.room = self.room.checked_sub(read as u64).ok_or_else(|| {
            io::Error::other(format!("it unpacks to over {MAX_RATIO} times its size; if you trust it, unpack it first"))
        })?;
        Ok(read)
    }
}
