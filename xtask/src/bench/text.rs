//! Seeded text that looks like code, prose and a test runner's output.
//!
//! It is made and escaped for JSON once. Transcripts are then cut from it, which is fast even in a debug build.

use fastrand::Rng;

const LINES: usize = 30_000;

const WORDS: &str = "account address amount archive balance batch buffer cache cart channel client column config \
    count coupon cursor customer date default delta discount entry error event field filter format frame handler \
    header index invoice item key label ledger length limit line locale margin message method name node offset \
    option order owner page parser path payment price query queue range rate reader record refund region request \
    result retry route row schema scope session size source state status stock stream supplier table target tax \
    timeout token total unit user value version weight window writer";

/// `@` stands for a word, and `#` for a number.
const CODE: &[&str] = &[
    "",
    "class @_@(Base):",
    "    def @_@(self, @: str, @_@: int = #) -> list[str]:",
    "        \"\"\"Return the @ of each @, unless its @ is past the @.\"\"\"",
    "        @_@ = self.@.get(\"@_@\", #)",
    "        if @ is None or len(@_@) > #:",
    "            raise ValueError(f\"bad @ {@!r} in @\")",
    "        for @, @ in sorted(self._@.items()):",
    "            @[@] += @.@ * #",
    "        return @_@(@, @=@)",
    "        self._@ = @",
    "        else:",
    "from shop.@ import @_@",
];
const PROSE: &[&str] = &[
    "The @ is wrong whenever a @ has more than # of them.",
    "Please make the @ follow the @, and keep the @ as it is.",
    "It now checks the @ before the @ is read, so no @ is lost.",
    "There were # places where a @ stood in for the @.",
];
const TESTS: &[&str] = &["tests/test_@.py::test_@_keeps_@ PASSED", "tests/test_@.py::test_@_without_@[#] PASSED"];

pub(super) struct Corpus {
    pub(super) code: Lines,
    /// As a file viewer shows it.
    pub(super) numbered: Lines,
    /// As `grep -n` shows it.
    pub(super) matches: Lines,
    pub(super) prose: Lines,
    pub(super) tests: Lines,
    words: Vec<&'static str>,
}

impl Corpus {
    pub(super) fn new() -> Self {
        let (mut rng, words) = (Rng::with_seed(0), Vec::from_iter(WORDS.split(' ')));
        let mut fill = |templates: &[&str]| {
            let mut line = String::new();
            for piece in templates[rng.usize(..templates.len())].split_inclusive(['@', '#']) {
                line += piece.trim_end_matches(['@', '#']);
                if piece.ends_with('@') {
                    line += words[rng.usize(..words.len())];
                } else if piece.ends_with('#') {
                    line += &rng.u32(..500).to_string();
                }
            }
            line
        };
        let [code, prose, tests] = [CODE, PROSE, TESTS].map(|kind| Vec::from_iter((0..LINES).map(|_| fill(kind))));
        let numbered = || code.iter().zip((1..900).cycle());
        Self {
            numbered: numbered().map(|(line, number)| format!("{number}\t{line}")).collect(),
            matches: numbered().map(|(line, number)| format!("shop/orders.py:{number}:{line}")).collect(),
            code: code.into_iter().collect(),
            prose: prose.into_iter().collect(),
            tests: tests.into_iter().collect(),
            words,
        }
    }

    pub(super) fn word(&self, rng: &mut Rng) -> &'static str {
        self.words[rng.usize(..self.words.len())]
    }
}

/// Lines as they stand inside a JSON string.
#[derive(Default)]
pub(super) struct Lines {
    escaped: String,
    starts: Vec<usize>,
}

impl Lines {
    /// Some consecutive lines.
    pub(super) fn cut(&self, rng: &mut Rng, count: usize) -> &str {
        let first = rng.usize(..self.starts.len() - count);
        &self.escaped[self.starts[first]..self.starts[first + count]]
    }
}

impl FromIterator<String> for Lines {
    fn from_iter<I: IntoIterator<Item = String>>(lines: I) -> Self {
        let mut all = Self::default();
        for line in lines {
            all.starts.push(all.escaped.len());
            all.escaped += &line.replace('"', "\\\"").replace('\t', "\\t");
            all.escaped += "\\n";
        }
        all
    }
}
