//! Says which lines of an append-only file may name a key, so that the others need not be read.
//!
//! It is a hash table on disk. Rows are in order, each at its home slot or in the first free one after it.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;
use envelope::Key;

use crate::Error;
use crate::files::{self, At, Durability};

/// The start of a key, and the offset of a line that names it.
pub(crate) type Row = [u64; 2];

const FREE: Row = [u64::MAX; 2];
const ROW_BYTES: u64 = 16;
/// One row says what the table covers and how many home slots it has. The next is its seal.
const HEADER_ROWS: u64 = 2;
/// How much of the end of what is covered goes into the seal.
const SEALED_BYTES: u64 = 256;

#[derive(Debug)]
pub(crate) struct KeyTable {
    file: File,
    /// How many bytes of the source it stands for.
    pub(crate) covered: u64,
    homes: u64,
}

pub(crate) fn row(key: &Key, line: u64) -> Row {
    [from_bytes(key.as_bytes())[0], line]
}

impl KeyTable {
    /// `None` if it is missing or cut short, or `source` is no longer the file that it was made from.
    pub(crate) fn open(path: &Utf8Path, source: &Utf8Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let ([covered, homes], stated) = (read_row(&mut file).ok()?, read_row(&mut file).ok()?);
        let expected = seal(source, [covered, homes], file.metadata().ok()?.len()).ok()?;
        (stated == expected).then_some(Self { file, covered, homes })
    }

    /// Writes the table of the first `covered` bytes of `source`.
    pub(crate) fn write(path: &Utf8Path, source: &Utf8Path, covered: u64, mut rows: Vec<Row>) -> Result<(), Error> {
        rows.sort();
        let homes = rows.len() as u64 * 5 / 4;
        let write = |file: &mut File| {
            let (mut out, mut slot) = (BufWriter::new(file), 0);
            out.seek(SeekFrom::Start(HEADER_ROWS * ROW_BYTES))?;
            // The last is free, so that every search ends.
            for row in rows.into_iter().chain([FREE]) {
                let gap = home(row[0], homes).saturating_sub(slot);
                (0..gap).map(|_| FREE).chain([row]).try_for_each(|row| write_row(&mut out, row))?;
                slot += gap + 1;
            }
            out.rewind()?;
            write_row(&mut out, [covered, homes])?;
            write_row(&mut out, seal(source, [covered, homes], (HEADER_ROWS + slot) * ROW_BYTES)?)?;
            out.flush()
        };
        // Synced, since a row that a power cut lost would let a record back in.
        files::replace_with(path, Durability::Synced, |file| write(file).at("write", path))
    }

    /// The offsets of the lines that may name `key`.
    pub(crate) fn lines(&self, key: &Key) -> io::Result<Vec<u64>> {
        let ([sought, _], mut lines) = (row(key, 0), Vec::new());
        let mut rows = self.rows_from(home(sought, self.homes), 16 * ROW_BYTES)?;
        loop {
            match read_row(&mut rows)? {
                row if row == FREE || row[0] > sought => return Ok(lines),
                [start, line] => lines.extend((start == sought).then_some(line)),
            }
        }
    }

    pub(crate) fn rows(&self) -> io::Result<Vec<Row>> {
        let (slots, mut rows) = (self.file.metadata()?.len() / ROW_BYTES - HEADER_ROWS, self.rows_from(0, 64 << 10)?);
        (0..slots).map(|_| read_row(&mut rows)).filter(|row| !matches!(row, Ok(FREE))).collect()
    }

    fn rows_from(&self, slot: u64, buffer_bytes: u64) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start((HEADER_ROWS + slot) * ROW_BYTES))?;
        Ok(BufReader::with_capacity(buffer_bytes as usize, &self.file))
    }
}

fn home(start_of_key: u64, homes: u64) -> u64 {
    ((u128::from(start_of_key) * u128::from(homes)) >> u64::BITS) as u64
}

fn seal(source: &Utf8Path, [covered, homes]: Row, table_bytes: u64) -> io::Result<Row> {
    let (mut source, mut end) = (File::open(source)?, vec![0; covered.min(SEALED_BYTES) as usize]);
    source.seek(SeekFrom::Start(covered.saturating_sub(SEALED_BYTES)))?;
    source.read_exact(&mut end)?;
    Ok(from_bytes(
        Key::of([end.as_slice(), [covered, homes, table_bytes].map(u64::to_be_bytes).as_flattened()]).as_bytes(),
    ))
}

fn from_bytes(bytes: &[u8]) -> Row {
    [0, 8].map(|start| u64::from_be_bytes(std::array::from_fn(|at| bytes[start + at])))
}

fn read_row(input: &mut impl Read) -> io::Result<Row> {
    let mut bytes = [0; ROW_BYTES as usize];
    input.read_exact(&mut bytes).map(|()| from_bytes(&bytes))
}

fn write_row(out: &mut impl Write, row: Row) -> io::Result<()> {
    out.write_all(row.map(u64::to_be_bytes).as_flattened())
}
