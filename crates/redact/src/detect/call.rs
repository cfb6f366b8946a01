//! Credentials that only their place among a function's arguments gives away.

use super::chars::{self, byte};
use super::names::Class;
use super::value::{Form, Value};
use super::{Scan, prose};

/// How much of an earlier argument is read.
const MAX_ARGUMENT: usize = 160;

/// Adds the argument at `position`, from 0, if it is a literal secret. `at` is after the opening bracket.
pub(super) fn argument(scan: &mut Scan<'_>, at: usize, position: u8, class: Class) {
    let text = scan.text;
    // After a literal user's name, even a short word with a digit is the password.
    let is_evident = class == Class::Secret || position == 1 && chars::is_quote(byte(text, at));
    let Some(at) = (0..position).try_fold(at, |at, _| after_comma(text, at)) else { return };
    let at = chars::forward(text, at, 32, |byte| byte.is_ascii_whitespace());
    let value = Value::read(text, at + if chars::starts_with(text, at, "Some(") { 5 } else { 0 });
    if value.is_quoted && (is_evident || prose::looks_like_password(&text[value.span.clone()])) {
        value.offer(scan, class, Form::Quoted);
    }
}

/// Where the argument after the one at `at` starts, unless the call ends first.
fn after_comma(text: &[u8], mut at: usize) -> Option<usize> {
    let (limit, mut depth) = (text.len().min(at + MAX_ARGUMENT), 0_u8);
    while at < limit {
        match byte(text, at) {
            b',' if depth == 0 => return Some(at + 1),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            quote if chars::is_quote(quote) => at = chars::forward(text, at + 1, limit - at, |byte| byte != quote),
            _ => {}
        }
        at += 1;
    }
    None
}
