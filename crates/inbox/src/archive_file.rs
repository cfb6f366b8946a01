//! The format of an archive: a header that zstd skips, then frames with checksums. `zstd -d` gives the log back.
//!
//! The header holds the log's length and opening, so that a hook learns both without decompressing anything.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, Write};

use camino::Utf8Path;

use crate::Error;
use crate::files::{self, At, Durability};
use crate::read::Opening;

const SKIPPABLE_FRAME: [u8; 4] = 0x184d_2a50_u32.to_le_bytes();
/// A frame is checked before any of it is used, so this bounds both memory and the wait for the first line.
const FRAME_BYTES: usize = 1 << 20;

/// Reads as the log that it holds. It ends early where it is damaged.
pub(crate) struct Archive {
    file: BufReader<File>,
    header: Option<Header>,
    frame: Cursor<Vec<u8>>,
    decoded: u64,
    is_broken: bool,
}

struct Header {
    log_bytes: u64,
    opening: Option<Opening>,
}

impl Archive {
    pub(crate) fn open(path: &Utf8Path) -> Result<Option<Self>, Error> {
        let Some(file) = File::open(path).if_present("open", path)? else { return Ok(None) };
        let mut file = BufReader::new(file);
        let header = unless_damaged(Header::read(&mut file)).at("read", path)?;
        Ok(Some(Self { file, is_broken: header.is_none(), header, frame: Cursor::default(), decoded: 0 }))
    }

    /// How long the log in it is.
    pub(crate) fn log_bytes(&self) -> u64 {
        self.header.as_ref().map_or(0, |header| header.log_bytes)
    }

    pub(crate) fn into_opening(self) -> Option<Opening> {
        self.header?.opening
    }

    /// Whether anything was missing. Ask after reading to the end.
    pub(crate) fn is_damaged(&self) -> bool {
        self.is_broken || self.decoded != self.log_bytes()
    }
}

impl BufRead for Archive {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.frame.fill_buf()?.is_empty() && !self.is_broken && !self.file.fill_buf()?.is_empty() {
            let frame = unless_damaged(codec::decompress_frame(&mut self.file))?;
            self.is_broken = frame.is_none();
            self.frame = Cursor::new(frame.unwrap_or_default());
            self.decoded += self.frame.get_ref().len() as u64;
        }
        self.frame.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.frame.consume(amount);
    }
}

impl Read for Archive {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.frame.read(buffer)
    }
}

/// Tells damage from an I/O error, which may be temporary.
fn unless_damaged<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.raw_os_error().is_none() && error.kind() != ErrorKind::Unsupported => Ok(None),
        other => other.map(Some),
    }
}

impl Header {
    fn read(file: &mut impl Read) -> io::Result<Self> {
        let (mut magic, mut size, mut log_bytes) = ([0; 4], [0; 4], [0; 8]);
        file.read_exact(&mut magic)?;
        file.read_exact(&mut size)?;
        let mut body = file.take(u64::from(u32::from_le_bytes(size)).min(FRAME_BYTES as u64));
        body.read_exact(&mut log_bytes)?;
        let log_bytes = u64::from_le_bytes(log_bytes);
        if magic != SKIPPABLE_FRAME || log_bytes >> crate::read::LENGTH_BITS != 0 {
            return Err(ErrorKind::InvalidData.into());
        }
        Ok(Self { log_bytes, opening: serde_json::from_str(&io::read_to_string(body)?)? })
    }

    fn write(&self, file: &mut File) -> io::Result<()> {
        let body = [&self.log_bytes.to_le_bytes()[..], &serde_json::to_vec(&self.opening)?].concat();
        file.rewind()?;
        file.write_all(&[&SKIPPABLE_FRAME[..], &(body.len() as u32).to_le_bytes(), &body].concat())
    }
}

/// Takes the lines of a new archive.
pub(crate) struct Writer<'a> {
    file: &'a mut File,
    header: Header,
    waiting: Vec<u8>,
}

impl Writer<'_> {
    pub(crate) fn line(&mut self, line: &[u8]) -> io::Result<()> {
        // The header's size is fixed once a frame follows it.
        if self.header.opening.is_none() && self.header.log_bytes == 0 {
            self.header.opening = Opening::of(line);
        }
        self.waiting.extend_from_slice(line);
        self.waiting.push(b'\n');
        if self.waiting.len() < FRAME_BYTES { Ok(()) } else { self.write_frames() }
    }

    fn write_frames(&mut self) -> io::Result<()> {
        if self.header.log_bytes == 0 {
            self.header.write(self.file)?;
        }
        for frame in self.waiting.chunks(2 * FRAME_BYTES) {
            self.file.write_all(&codec::compress(frame)?)?;
        }
        self.header.log_bytes += self.waiting.len() as u64;
        self.waiting.clear();
        Ok(())
    }
}

/// Durably replaces the archive at `path`, in one step, with the lines that `fill` gives.
pub(crate) fn replace(path: &Utf8Path, fill: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>) -> Result<(), Error> {
    files::replace_with(path, Durability::Synced, |file| {
        let mut writer = Writer { file, header: Header { log_bytes: 0, opening: None }, waiting: Vec::new() };
        fill(&mut writer)?;
        writer.write_frames().and_then(|()| writer.header.write(writer.file)).at("write", path)
    })
}

#[cfg(feature = "archive")]
mod codec {
    use std::io::{self, BufRead, Read};

    const LEVEL: i32 = 9;

    pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
        compressor.include_checksum(true)?;
        compressor.compress(bytes)
    }

    pub(super) fn decompress_frame(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
        let (mut frame, limit) = (Vec::new(), 4 * super::FRAME_BYTES);
        zstd::Decoder::with_buffer(input)?.single_frame().take(limit as u64).read_to_end(&mut frame)?;
        if frame.len() < limit { Ok(frame) } else { Err(io::ErrorKind::InvalidData.into()) }
    }
}

#[cfg(not(feature = "archive"))]
mod codec {
    use std::io::{self, BufRead};

    pub(super) fn compress(_: &[u8]) -> io::Result<Vec<u8>> {
        Err(unsupported())
    }

    pub(super) fn decompress_frame(_: &mut impl BufRead) -> io::Result<Vec<u8>> {
        Err(unsupported())
    }

    fn unsupported() -> io::Error {
        io::Error::new(io::ErrorKind::Unsupported, "this program lacks the `archive` feature of hooktrail-inbox")
    }
}
