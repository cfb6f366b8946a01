//! Finds zstd frames among other bytes.

use std::io::Read;

const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Where frames seem to begin.
pub(super) fn starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(bytes, &MAGIC)
}

/// What all the frames hold, end to end, since a text may go on in the next. A damaged one gives what it can.
pub(super) fn unpack_all(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut unpacked = Vec::new();
    for start in starts(bytes) {
        let mut frame = bytes[start..].to_vec();
        // The decoder would withhold a frame whose checksum is wrong, so it is told that there is none.
        frame.iter_mut().skip(MAGIC.len()).take(1).for_each(|descriptor| *descriptor &= !0b100);
        let mut decoder = zstd::Decoder::with_buffer(&frame[..]).unwrap().single_frame();
        let _ = decoder.read_to_end(&mut unpacked);
    }
    (!unpacked.is_empty()).then_some(unpacked)
}
