//! Sets of words that cost nothing to set up.

/// Words with spaces between them, and a filter that turns most other words away at once. Case is ignored.
pub(crate) struct Words {
    list: &'static str,
    filter: [u64; 16],
}

impl Words {
    pub(crate) const fn new(list: &'static str) -> Self {
        let (bytes, mut filter, mut start, mut at) = (list.as_bytes(), [0; 16], 0, 0);
        while at <= bytes.len() {
            if at == bytes.len() || bytes[at] == b' ' {
                let slot = slot(bytes.split_at(at).0.split_at(start).1);
                filter[slot / 64] |= 1 << (slot % 64);
                start = at + 1;
            }
            at += 1;
        }
        Self { list, filter }
    }

    pub(crate) fn has(&self, word: impl AsRef<[u8]>) -> bool {
        let word = word.as_ref();
        let slot = slot(word);
        self.filter[slot / 64] >> (slot % 64) & 1 == 1
            && self.list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.list.split(' ')
    }
}

const fn slot(word: &[u8]) -> usize {
    let [first, .., last] = word else { return 0 };
    let sample = u32::from_le_bytes([*first, word[word.len() / 2], *last, 0]) | 0x0020_2020 | (word.len() as u32) << 24;
    (sample.wrapping_mul(0x9E37_79B1) >> 22) as usize
}

/// A short string held in place, so that a table of them needs no relocation when the program is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Inline {
    bytes: [u8; 31],
    len: u8,
}

impl Inline {
    pub(crate) const fn new(text: &str) -> Self {
        let mut bytes = [0; 31];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { bytes, len: text.len() as u8 }
    }

    pub(crate) const fn bytes(&self) -> &[u8] {
        self.bytes.split_at(self.len as usize).0
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }
}
