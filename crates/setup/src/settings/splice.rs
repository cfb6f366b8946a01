//! Adds an item to a JSON object or list, or cuts one out, in the manner of the text around it.
//!
//! `jsonc_parser::cst` edits too, but it spreads a one-line file over many lines and does not put it back.

use std::ops::Range;

use jsonc_parser::ast::{Array, Object};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::{line_start, newline};

const BLANKS: [char; 2] = [' ', '\t'];
/// One level in the text that [`Container::push`] is given.
const LEVEL: &str = "  ";

/// An object or a list: what lies between its brackets, and where its items are.
pub(super) struct Container {
    inside: Range<usize>,
    items: Vec<Range<usize>>,
}

/// How a whole file is laid out.
pub(super) struct Layout<'a> {
    level: &'a str,
    is_one_line: bool,
}

impl<'a> Layout<'a> {
    pub(super) fn of(text: &'a str, root: &Container) -> Self {
        let level = root.items.iter().map(|item| indent_at(text, item.start)).find(|indent| !indent.is_empty());
        let is_one_line = !root.items.is_empty() && !text[root.inside.clone()].contains('\n');
        Self { level: level.unwrap_or(LEVEL), is_one_line }
    }
}

impl Container {
    fn new(whole: &impl Ranged, items: &[impl Ranged]) -> Self {
        let items = items.iter().map(|item| item.start()..item.end()).collect();
        Self { inside: whole.start() + 1..whole.end() - 1, items }
    }

    /// The text with one more item at the end: `spread` where items have lines of their own, else `compact`.
    pub(super) fn push(&self, text: &str, layout: &Layout, spread: &str, compact: &str) -> String {
        let content_end = self.inside.start + text[self.inside.clone()].trim_end().len();
        let padding = &text[content_end..self.inside.end];
        let line_end = padding.find(['\r', '\n']).map(|offset| content_end + offset);
        let last = self.items.last();
        let has_trailing_comma = last.is_some_and(|last| comma_after(text, last.end).is_some());
        let comma = if has_trailing_comma { "," } else { "" };

        let mut edited = text.to_owned();
        if line_end.is_none() && (last.is_some() || layout.is_one_line) {
            edited.insert_str(content_end, &format!("{compact}{comma}"));
        } else {
            let (end, outer) = (newline(text), indent_at(text, self.inside.start));
            let indent = match last.filter(|last| line_start(text, last.start) > self.inside.start) {
                Some(last) => indent_at(text, last.start).to_owned(),
                None => format!("{outer}{}", layout.level),
            };
            let mut item = String::new();
            for line in spread.lines() {
                let content = line.trim_start();
                let depth = (line.len() - content.len()) / LEVEL.len();
                item.extend([end, &indent, &layout.level.repeat(depth), content]);
            }
            match line_end {
                Some(line_end) => edited.insert_str(line_end, &format!("{item}{comma}")),
                None => edited.replace_range(content_end..self.inside.end, &format!("{item}{end}{outer}")),
            }
        }
        if let Some(last) = last.filter(|_| !has_trailing_comma) {
            edited.insert(last.end, ',');
        }
        edited
    }

    /// The text without the item that covers `offset`, and without one comma. Comments around the item stay.
    pub(super) fn cut(&self, text: &str, offset: usize) -> Option<String> {
        let index = self.items.iter().position(|item| item.contains(&offset))?;
        let item = self.items[index].clone();
        let mut edited = text.to_owned();
        if self.holds_only_one_item(text) {
            edited.replace_range(self.inside.clone(), "");
            return Some(edited);
        }
        let own_comma = comma_after(text, item.end);
        if let Some(comma) = own_comma {
            edited.remove(comma);
        }
        let after = edited[item.end..].trim_start_matches(BLANKS);
        let span = if after.starts_with(['\r', '\n']) {
            let before = text[..item.start].trim_end_matches(BLANKS);
            let before = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before);
            before.len()..edited.len() - after.len()
        } else if own_comma.is_some() {
            item.start..edited.len() - after.len()
        } else {
            item
        };
        edited.replace_range(span, "");
        if let Some(previous) = self.items[..index].last().filter(|_| own_comma.is_none()) {
            edited.remove(comma_after(text, previous.end)?);
        }
        Some(edited)
    }

    /// Whether the item that holds `inner` has a comment outside it, such as one between a key and its value.
    pub(super) fn has_comment_beside(&self, text: &str, inner: &Self) -> bool {
        let item = self.items.iter().find(|item| item.contains(&inner.inside.start));
        item.is_some_and(|item| {
            has_comment(&text[item.start..inner.inside.start]) || has_comment(&text[inner.inside.end..item.end])
        })
    }

    /// Whether there is one item and no comment.
    pub(super) fn holds_only_one_item(&self, text: &str) -> bool {
        let [item] = &self.items[..] else { return false };
        text[self.inside.start..item.start].trim().is_empty()
            && matches!(text[item.end..self.inside.end].trim(), "" | ",")
    }
}

impl From<&Object<'_>> for Container {
    fn from(object: &Object) -> Self {
        Self::new(object, &object.properties)
    }
}

impl From<&Array<'_>> for Container {
    fn from(array: &Array) -> Self {
        Self::new(array, &array.elements)
    }
}

/// The offset of the next token, if it is a comma.
fn comma_after(text: &str, offset: usize) -> Option<usize> {
    let mut scanner = Scanner::new(&text[offset..], &ScannerOptions::default());
    loop {
        match scanner.scan().ok()?? {
            Token::CommentLine(_) | Token::CommentBlock(_) => {}
            Token::Comma => return Some(offset + scanner.token_start()),
            _ => return None,
        }
    }
}

fn has_comment(text: &str) -> bool {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut tokens = std::iter::from_fn(|| scanner.scan().ok()?);
    tokens.any(|token| matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)))
}

fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..offset];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}
