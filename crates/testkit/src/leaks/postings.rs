//! Finds the terms of FTS5 leaves among other bytes, whether the leaves are in use or deleted.
//!
//! A leaf stores only what each term does not share with the one before, so a search of its bytes misses most terms.
//! It begins with two 16-bit offsets, of its first row id and of its footer. The footer says where the terms are.

/// Every term of every leaf in `bytes`.
pub(super) fn terms(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut terms = Vec::new();
    // A leaf is about a page long, so both offsets are small.
    for start in (0..bytes.len().saturating_sub(4)).filter(|&at| bytes[at] < 0x20 && bytes[at + 2] < 0x20) {
        read_leaf(&bytes[start..], &mut terms);
    }
    terms
}

/// Reads on for as long as the bytes make sense as a leaf.
fn read_leaf(leaf: &[u8], terms: &mut Vec<Vec<u8>>) -> Option<()> {
    let footer = usize::from(leaf[2]) << 8 | usize::from(leaf[3]);
    if footer <= 4 {
        return None;
    }
    let (body, mut offsets) = leaf.split_at_checked(footer)?;
    let (mut at, mut term) = (0, Vec::new());
    loop {
        at += varint(&mut offsets).filter(|&step| step > 0)?;
        let mut entry = body.get(at..)?;
        let shared = if term.is_empty() { 0 } else { varint(&mut entry).filter(|&shared| shared <= term.len())? };
        let length = varint(&mut entry)?;
        term.truncate(shared);
        term.extend(entry.get(..length)?);
        // The main index marks its terms with a leading zero.
        terms.push(term.strip_prefix(b"0")?.to_vec());
    }
}

/// One of up to three bytes, which is enough within a leaf.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().take(3).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().fold(0, |value, byte| value << 7 | usize::from(byte & 0x7f)))
}
