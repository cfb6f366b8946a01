//! The generated pages, and what they have in common.

mod account;
mod daily;
mod ledger;
mod note;
mod turns;
mod work;

use envelope::{Key, Timestamp};
use jiff::tz::TimeZone;

pub use self::account::{render_account, render_turn};
pub use self::daily::render_daily;
pub(crate) use self::ledger::LedgerSections;
pub use self::ledger::render_ledger;
pub use self::note::render_note;
pub(crate) use self::turns::{CLOSING_TURNS, FULL_TURNS, OPENING_TURNS, brief_turn};
use crate::derive::gist;
use crate::markdown::{inline, yaml};
use crate::text::head;
use crate::{Digest, Session, Turn};

const ID_CHARS: usize = 8;
const HEADING_CHARS: usize = 90;

/// Where and how a session's pages are written.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Page<'a> {
    /// The project's folder in the vault.
    pub project: &'a str,
    /// The zone that times are shown in.
    pub zone: &'a TimeZone,
    /// The command that takes the session up again.
    pub resume: Option<&'a str>,
    /// The session's digest for that zone, if it is at hand.
    pub digest: Option<&'a Digest>,
}

impl<'a> Page<'a> {
    /// Makes one from its fields.
    pub fn new(project: &'a str, zone: &'a TimeZone, resume: Option<&'a str>) -> Self {
        Self { project, zone, resume, digest: None }
    }

    fn stem(&self, session: &Session) -> String {
        file_stem(&session.source, &session.id, session.started, self.zone)
    }

    fn time(&self, ts: Timestamp) -> String {
        ts.to_zoned_datetime(self.zone.clone()).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
    }

    /// The time of day, after the date unless that is the date of `previous`.
    fn clock(&self, ts: Timestamp, previous: Timestamp) -> String {
        let same_day = self.zone.to_datetime(ts).date() == self.zone.to_datetime(previous).date();
        self.zone.to_datetime(ts).strftime(if same_day { "%H:%M" } else { "%Y-%m-%d %H:%M" }).to_string()
    }
}

/// The name, without `.md`, of a session's note and ledger: its date, the start of its id, and a hash of its source and
/// whole id. It is safe on every file system.
///
/// ```
/// let started = "2026-03-02T09:14:07Z".parse()?;
/// let stem = projector::file_stem("my-agent", "../6F1C2A9E-77", started, &jiff::tz::TimeZone::UTC);
/// assert!(stem.starts_with("2026-03-02-6f1c2a9e-"));
/// # Ok::<(), jiff::Error>(())
/// ```
pub fn file_stem(source: &str, id: &str, started: Timestamp, zone: &TimeZone) -> String {
    let start: String = id.chars().filter(char::is_ascii_alphanumeric).take(ID_CHARS).collect();
    let start = if start.is_empty() { "session".into() } else { start.to_ascii_lowercase() };
    format!("{}-{start}-{}", zone.to_datetime(started).date(), &Key::of([source, id]).citation()[..ID_CHARS])
}

/// The target of a wiki link. A project whose name would break the link is left out: the stem is unique anyway.
fn link(project: &str, folder: &str, stem: &str) -> String {
    if project.contains(|c: char| c.is_control() || "[]|#^<>`%$\\".contains(c)) {
        format!("{folder}/{stem}")
    } else {
        format!("{}/{folder}/{stem}", crate::neutralise(project))
    }
}

/// A turn's name, escaped.
fn heading(turn: &Turn) -> String {
    match turn.request() {
        Some(request) if fits_heading(&request) => request.trim().into(),
        Some(request) => gist(&request).map_or_else(|| "Request, text not stored".into(), |gist| inline(&gist)),
        None => "Work with no recorded request".into(),
    }
}

/// Whether a prompt can be its turn's heading letter for letter, so that it need not be quoted too.
fn fits_heading(text: &str) -> bool {
    let text = text.trim();
    !text.is_empty() && head(text, HEADING_CHARS) == text && inline(text) == text
}

fn source_observation(source: &str, id: &str) -> String {
    format!("- [source] {}", inline(&format!("{source}/{id}")))
}

/// The start of a long text, cut at a line or a word. Nothing in it depends on the rest, so a prune can drop that.
fn clip(text: &str, limit: usize) -> String {
    let text = text.trim_end().trim_start_matches('\n');
    let kept = head(text, limit);
    if kept.len() == text.len() {
        return text.into();
    }
    let end = ['\n', ' '].iter().find_map(|&gap| kept.rfind(gap).filter(|&at| at > kept.len() / 2));
    format!("{}\n… and more", kept[..end.unwrap_or(kept.len())].trim_end())
}

/// A page being written.
struct Document(String);

impl Document {
    /// Starts a page with its front matter and heading. The values of `fields` are YAML already.
    fn new(title: &str, kind: &str, permalink: &str, fields: &[(&str, String)], evidence: &[String]) -> Self {
        let mut page = Self(String::new());
        page.line(format!("---\ntitle: {}\ntype: {kind}\npermalink: {}", yaml(title), yaml(permalink)));
        for (name, value) in fields {
            page.line(format!("{name}: {value}"));
        }
        // Always quoted, since a citation can look like a number.
        let evidence: Vec<String> = evidence.iter().map(|citation| format!("{citation:?}")).collect();
        page.line("promotion_status: summarized\ncreated_by: hooktrail/projector");
        page.line(format!("caused_by_event: [{}]\n---\n# {}", evidence.join(", "), inline(title)));
        page
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref().trim_end_matches('\n'), "\n"]);
    }

    /// Adds a block after a blank line, unless it is empty.
    fn block(&mut self, block: impl AsRef<str>) {
        if !block.as_ref().is_empty() {
            self.0.push('\n');
            self.line(block);
        }
    }

    fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.block(items.into_iter().map(|item| format!("- {item}\n")).collect::<String>());
    }
}
