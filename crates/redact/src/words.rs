//! Sets of words that cost nothing to set up.

const SLOTS: usize = 256;

/// Words with spaces between them, and a hash table of where each starts. Case is ignored.
pub(crate) struct Words {
    list: &'static str,
    /// Each word's offset and length; a length of zero is an empty slot.
    slots: [(u16, u8); SLOTS],
}

impl Words {
    pub(crate) const fn new(list: &'static str) -> Self {
        let (bytes, mut slots, mut start, mut at) = (list.as_bytes(), [(0, 0); SLOTS], 0, 0);
        while at <= bytes.len() {
            if at == bytes.len() || bytes[at] == b' ' {
                let mut slot = slot(bytes.split_at(at).0.split_at(start).1);
                while slots[slot].1 != 0 {
                    slot = (slot + 1) % SLOTS;
                }
                slots[slot] = (start as u16, (at - start) as u8);
                start = at + 1;
            }
            at += 1;
        }
        Self { list, slots }
    }

    pub(crate) fn has(&self, word: impl AsRef<[u8]>) -> bool {
        let word = word.as_ref();
        let mut tried =
            (slot(word)..).take(SLOTS).map(|slot| self.slots[slot % SLOTS]).take_while(|&(_, len)| len != 0);
        tried.any(|(start, len)| self.list.as_bytes()[start.into()..][..len.into()].eq_ignore_ascii_case(word))
    }
}

const fn slot(word: &[u8]) -> usize {
    let [first, .., last] = word else { return 0 };
    let sample = u32::from_le_bytes([*first, word[word.len() / 2], *last, 0]) | 0x0020_2020 | (word.len() as u32) << 24;
    (sample.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}
