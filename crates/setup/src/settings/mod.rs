//! A settings file that lists hooks as events, each with groups, each with handlers.

pub(crate) mod json;
mod splice;
mod toml;

use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use crate::{Error, disk};

const BOM: &str = "\u{feff}";

/// A settings file that parses, with the edits made to it so far.
#[derive(Clone)]
pub(crate) struct Settings {
    file: Utf8PathBuf,
    found: Option<String>,
    bom: &'static str,
    body: String,
    syntax: &'static Syntax,
    hooks: Vec<Hook>,
}

/// One handler, and where it stands.
#[derive(Clone)]
pub(crate) struct Hook {
    pub event: String,
    pub group: usize,
    pub handler: usize,
    pub matcher: Option<String>,
    /// Empty for a handler that runs no command.
    pub command: String,
    pub timeout: Option<u64>,
    pub is_async: bool,
    command_span: Range<usize>,
}

/// A handler to add, in a group of its own.
#[derive(Serialize)]
#[serde(tag = "type", rename = "command")]
pub(crate) struct Handler {
    pub command: String,
    pub timeout: u64,
}

/// The edits that a file format offers. Each gives a new text and leaves all other bytes alone.
struct Syntax {
    hooks: fn(&str) -> Parsed<Vec<Hook>>,
    append: fn(&str, &str, &Handler) -> Parsed<String>,
    remove: fn(&str, &Hook) -> Parsed<String>,
}

/// What is wrong at a byte offset.
pub(crate) struct Fault {
    at: usize,
    what: String,
}

type Parsed<T> = Result<T, Fault>;

impl Settings {
    /// Reads TOML or JSON with comments, by the file's extension. A missing file holds no hooks.
    pub(crate) fn read(file: Utf8PathBuf) -> Result<Self, Error> {
        let found = disk::read(&file)?;
        let text = found.as_deref().unwrap_or_default();
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        let body = text[bom.len()..].to_owned();
        let syntax = if file.extension() == Some("toml") { &toml::SYNTAX } else { &json::SYNTAX };
        let mut settings = Self { file, found, bom, body, syntax, hooks: Vec::new() };
        settings.hooks = (syntax.hooks)(&settings.body).map_err(|fault| settings.error(fault))?;
        Ok(settings)
    }

    pub(crate) fn file(&self) -> &Utf8Path {
        &self.file
    }

    /// The text on disk.
    pub(crate) fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }

    /// The edited text.
    pub(crate) fn text(&self) -> String {
        format!("{}{}", self.bom, self.body)
    }

    /// The edited text without a byte order mark.
    pub(crate) fn body(&self) -> &str {
        &self.body
    }

    /// Whether nothing is left but an empty object.
    pub(crate) fn is_blank(&self) -> bool {
        self.body.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
    }

    /// Every handler of every tool, in the file's order.
    pub(crate) fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    /// Adds a group after the event's last.
    pub(crate) fn append(&mut self, event: &str, handler: &Handler) -> Result<(), Error> {
        self.accept((self.syntax.append)(&self.body, event, handler))
    }

    /// Takes out the hook at an index of [`Self::hooks`], and whatever held nothing else.
    pub(crate) fn remove(&mut self, index: usize) -> Result<(), Error> {
        self.accept((self.syntax.remove)(&self.body, &self.hooks[index]))
    }

    /// Changes the command of the hook at an index of [`Self::hooks`].
    pub(crate) fn set_command(&mut self, index: usize, command: &str) -> Result<(), Error> {
        let mut body = self.body.clone();
        body.replace_range(self.hooks[index].command_span.clone(), &quoted(command));
        self.accept(Ok(body))
    }

    /// An edit counts only if its result parses.
    fn accept(&mut self, edit: Parsed<String>) -> Result<(), Error> {
        let parsed = edit.and_then(|body| Ok(((self.syntax.hooks)(&body)?, body)));
        (self.hooks, self.body) = parsed.map_err(|fault| self.error(fault))?;
        Ok(())
    }

    fn error(&self, fault: Fault) -> Error {
        Error::invalid(&self.file, self.body.as_bytes(), fault.at, fault.what)
    }
}

/// A string literal that JSON and TOML read alike.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The line ending that a text uses.
fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// Events are capitalised. Other keys under `hooks`, such as Codex's `state`, are settings.
fn is_event(key: &str) -> bool {
    key.starts_with(char::is_uppercase)
}
