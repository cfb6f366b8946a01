//! Credentials in a column of CSV, a Markdown table or a program's output.

use std::ops::Range;

use super::names::Class;
use super::value::{self, Form};
use super::{Scan, chars, prose};

const MAX_HEADER: usize = 160;
const MAX_ROW: usize = 1024;

/// If `name` heads a column, adds the secrets below it.
pub(super) fn column(scan: &mut Scan<'_>, name: Range<usize>, class: Class) {
    let text = scan.text;
    // A comma and a space are those of a sentence or a list in code.
    if text[name.end..].starts_with(b", ") || text[..name.start].ends_with(b", ") {
        return;
    }
    let is_padding = |byte: u8| matches!(byte, b' ' | b'"' | b'\r');
    let left =
        chars::before(text, chars::backward(text, name.start, 40, |byte| is_padding(byte) || chars::ALNUM.has(byte)));
    let right = chars::byte(text, chars::forward(text, name.end, 40, is_padding));
    let Some(separator) = [left, right].into_iter().find(|byte| b",;|\t".contains(byte)) else {
        return aligned(scan, name, class);
    };
    // In a string the table starts after the escaped quote.
    let before = &text[chars::backward(text, name.start, MAX_HEADER, |byte| byte >= b' ' || byte == b'\t')..name.start];
    let mut at = chars::forward(text, name.end, MAX_HEADER, |byte| byte != b'\n');
    let header = &text[name.start - before.len()..at];
    if name.start < scan.table_to && name.start - before.len() != scan.header_at
        || chars::byte(text, at) != b'\n'
        || !const { chars::WORD.and(" ,;|\t\"\r") }.spells(header)
    {
        return;
    }
    scan.header_at = name.start - before.len();
    let count = |line: &[u8]| line.iter().filter(|&&byte| byte == separator).count();
    let (index, columns) = (count(before), count(header));
    while at + 1 < text.len() {
        let start = at + 1;
        at = chars::forward(text, start, MAX_ROW, |byte| byte >= b' ' || matches!(byte, b'\t' | b'\r'));
        let row = &text[start..at];
        if row.len() > 2 && const { chars::BLANK.and("-+|:=\r") }.spells(row) {
            continue;
        }

        if count(row) != columns || row.len() == MAX_ROW {
            return;
        }
        let mut cells = row.split(|&byte| byte == separator);
        let from = start + cells.by_ref().take(index).map(|cell| cell.len() + 1).sum::<usize>();
        let to = from + cells.next().unwrap_or_default().len();
        let from = chars::forward(text, from, to - from, |byte| is_padding(byte) || byte == b'`');
        let span = from..chars::backward(text, to, to - from, |byte| is_padding(byte) || byte == b'`');
        let cell = &text[span.clone()];
        // A list in code can look like a header, so the first cell that is no secret ends the column.
        if !is_secret_cell(cell, class) {
            return;
        }
        scan.add_value(span, class.kind());
        scan.table_to = at;
    }
}

/// The same where spaces align the columns under a header in capitals.
fn aligned(scan: &mut Scan<'_>, name: Range<usize>, class: Class) {
    let text = scan.text;
    if !const { chars::UPPER.and("_-") }.spells(&text[name.clone()]) {
        return;
    }
    let header = const { chars::UPPER.and("_- \r") };
    let (start, mut at) = (header.start(text, name.start, MAX_HEADER), header.end(text, name.end, MAX_HEADER));
    if !chars::contains(text[start..at].trim_ascii(), "  ") {
        return;
    }
    while text.get(at) == Some(&b'\n') {
        let (row, from) = (at + 1, at + 1 + name.start - start);
        at = chars::forward(text, row, MAX_ROW, |byte| byte >= b' ' || byte == b'\r');
        if at > row && const { chars::BLANK.and("-=\r") }.spells(&text[row..at]) {
            continue;
        }
        let end = chars::forward(text, from, at.saturating_sub(from), |byte| byte > b' ' && byte != b'"');
        if from >= at || text[from - 1] > b' ' || !is_secret_cell(&text[from..end], class) {
            return;
        }
        scan.add_value(from..end, class.kind());
    }
}

fn is_secret_cell(cell: &[u8], class: Class) -> bool {
    (prose::looks_like_password(cell) || value::is_secret(cell, Class::Weak, Form::Code))
        && value::is_secret(cell, class, Form::Line)
}
