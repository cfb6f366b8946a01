//! `{name}` in a bank, tags, metadata and context.

use capture::internal::HindsightSettings;
use envelope::{Key, Timestamp};
use projector::Session;

/// The first three may name a bank.
const NAMES: [&str; 5] = ["session_id", "source", "project", "bank_id", "timestamp"];
const MAX_BANK_BYTES: usize = 192;

pub(super) struct Values<'a> {
    pub session: &'a Session,
    pub project: &'a str,
    pub now: Timestamp,
}

impl Values<'_> {
    /// An id that the server takes, whatever the session's names hold.
    pub(super) fn bank(&self, settings: &HindsightSettings) -> String {
        let bank = self.expand(&settings.bank, "").replace(|c: char| c == '/' || c.is_control(), "-");
        if bank.len() <= MAX_BANK_BYTES {
            return bank;
        }
        let suffix = Key::of([&bank]).citation();
        format!("{}{suffix}", &bank[..bank.floor_char_boundary(MAX_BANK_BYTES - suffix.len())])
    }

    pub(super) fn expand(&self, template: &str, bank: &str) -> String {
        let values = [&self.session.id, &self.session.source, self.project, bank, &self.timestamp()];
        let value = |name| NAMES.iter().position(|known| *known == name).map(|at| values[at]);
        pieces(template).flat_map(|(text, name)| [text, name.and_then(value).unwrap_or_default()]).collect()
    }

    pub(super) fn timestamp(&self) -> String {
        format!("{:.0}", self.now)
    }
}

pub(super) fn check(settings: &HindsightSettings) -> Result<(), String> {
    if settings.bank.trim().is_empty() || settings.bank.contains('/') || settings.bank.len() > MAX_BANK_BYTES {
        return Err(format!("`bank` must be 1 to {MAX_BANK_BYTES} bytes long, with no `/`"));
    }
    if settings.roles.is_empty() {
        return Err("`roles` is empty, so nothing would be sent".into());
    }
    let others = settings.tags.iter().chain(settings.metadata.values()).chain([&settings.context]);
    for (template, known) in others.map(|template| (template, &NAMES[..])).chain([(&settings.bank, &NAMES[..3])]) {
        if let Some(name) = pieces(template).filter_map(|(_, name)| name).find(|name| !known.contains(name)) {
            return Err(format!("`{template}` cannot use {{{name}}}; it can use {{{}}}", known.join("}, {")));
        }
    }
    Ok(())
}

/// Each stretch of plain text, with the name that follows it. Braces around anything but a word are text.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let is_word = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    template.split_inclusive('}').map(move |piece| {
        let named = piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{')).filter(|(_, name)| is_word(name));
        named.map_or((piece, None), |(text, name)| (text, Some(name)))
    })
}
