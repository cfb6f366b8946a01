//! Puts together the values that SQLite has spread over several pages.

use std::fs;

use camino::Utf8Path;
use rusqlite::Connection;

use super::frames;

const WAL_HEADER: usize = 32;
const WAL_FRAME_HEADER: usize = 24;
/// More pages than any value in a test has.
const LONGEST_CHAIN: usize = 64;

/// The values of the rows in use, and the frames of any row, deleted or not, that go on in other pages.
pub(super) fn pieces(path: &Utf8Path, bytes: &[u8]) -> Vec<Vec<u8>> {
    // A side file or a damaged database has no rows. Its bytes are searched all the same.
    let mut pieces = values(path, bytes).unwrap_or_default();
    let pages = pages(bytes);
    for (at, &(_, page)) in pages.iter().enumerate() {
        for start in frames::starts(page) {
            // An overflow page begins with the number of the next, and a row's first part ends with it.
            let ends = (start + 4..=page.len() - 4).map(|end| (&page[start..end], number(page, end)));
            let length = zstd::zstd_safe::find_frame_compressed_size(&page[start..]).unwrap_or(usize::MAX);
            for (head, next) in ends.chain([(&page[start..], number(page, 0))]).filter(|(head, _)| head.len() < length)
            {
                pieces.extend(overflow(&pages, at, next).map(|rest| [head, &rest].concat()));
            }
        }
    }
    pieces
}

/// Read from a copy, since opening a database may change it.
fn values(path: &Utf8Path, bytes: &[u8]) -> rusqlite::Result<Vec<Vec<u8>>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("copy"), bytes).unwrap();
    if let Ok(log) = fs::read(format!("{path}-wal")) {
        fs::write(folder.path().join("copy-wal"), log).unwrap();
    }
    let db = Connection::open(folder.path().join("copy"))?;
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")?;
    let mut values = Vec::new();
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        let mut select = db.prepare(&format!("SELECT * FROM \"{}\"", table?))?;
        let (columns, mut rows) = (select.column_count(), select.query([])?);
        while let Some(row) = rows.next()? {
            values.extend((0..columns).filter_map(|column| Some(row.get_ref(column).ok()?.as_bytes().ok()?.to_vec())));
        }
    }
    Ok(values)
}

/// The pages of a database or of its write-ahead log, with their numbers.
fn pages(bytes: &[u8]) -> Vec<(u32, &[u8])> {
    match bytes {
        [b'S', b'Q', b'L', ..] if bytes.len() >= 512 => {
            (1..).zip(bytes.chunks_exact((number(bytes, 16) >> 16).max(512) as usize)).collect()
        }
        [0x37, 0x7f, 0x06, ..] if bytes.len() >= WAL_HEADER => {
            let frames = bytes[WAL_HEADER..].chunks_exact(WAL_FRAME_HEADER + number(bytes, 8) as usize);
            frames.map(|frame| (number(frame, 0), &frame[WAL_FRAME_HEADER..])).collect()
        }
        _ => Vec::new(),
    }
}

/// What the chain of pages from `next` holds. Of a page that a log has several times, the nearest is taken.
fn overflow(pages: &[(u32, &[u8])], near: usize, mut next: u32) -> Option<Vec<u8>> {
    let mut rest = Vec::new();
    for _ in 0..LONGEST_CHAIN {
        if next == 0 || next > 1 << 20 {
            break;
        }
        let versions = pages.iter().enumerate().filter(|(_, (number, _))| *number == next);
        let Some((_, &(_, page))) = versions.min_by_key(|(at, _)| at.abs_diff(near)) else { break };
        rest.extend(&page[4..]);
        next = number(page, 0);
    }
    (!rest.is_empty()).then_some(rest)
}

fn number(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
