//! Made-up secrets, put together at run time so that scanners find none in the repository.

const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    /// Fills in each `{a36}`: `a` is letters and digits, `l` and `U` the same in one case, `d` digits, `h` hex, `w`
    /// URL-safe base64, `b` base64 and `p` a password's characters. `{u}` is a UUID.
    pub(crate) fn expand(&mut self, template: &str) -> String {
        let template = template.replace("{u}", "{h8}-{h4}-4{h3}-a{h3}-{h12}");
        let mut parts = template.split('{');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let slot = part.split_once('}').and_then(|(slot, rest)| {
                let alphabet = match slot.get(..1)? {
                    "a" => ALNUM.to_owned(),
                    "l" => [&ALNUM[..26], &ALNUM[52..]].concat(),
                    "U" => ALNUM[26..].to_owned(),
                    "d" => ALNUM[52..].to_owned(),
                    "h" => [&ALNUM[..6], &ALNUM[52..]].concat(),
                    "w" => [ALNUM, "_-"].concat(),
                    "b" => [ALNUM, "+/"].concat(),
                    "p" => [ALNUM, "!#%*+-_^~"].concat(),
                    _ => return None,
                };
                Some((alphabet, slot[1..].parse::<usize>().ok()?, rest))
            });
            match slot {
                Some((alphabet, count, rest)) => {
                    text.extend((0..count).map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())])));
                    text.push_str(rest);
                }
                None => text.extend(["{", part]),
            }
        }
        text
    }
}
