//! Finds the tool calls in code mode's JavaScript, and their arguments where those are written out.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 8;
const MAX_CALLS: usize = 64;
/// After one of these, a call may not run, or may run many times.
const BRANCHES: [&str; 9] = ["if", "for", "while", "switch", "try", "function", "return", "throw", "exit"];

/// Each `tools.name(argument)` in order. The argument is `None` unless it is a literal and the call surely runs.
pub(super) fn tool_calls(script: &str) -> Vec<(&str, Option<Value>)> {
    let (mut source, mut calls, mut is_sure) = (Source { rest: script, constants: Map::new() }, Vec::new(), true);
    while let Some(next) = source.peek().filter(|_| calls.len() < MAX_CALLS) {
        match source.word() {
            "tools" if source.eat(".") => {
                let name = source.word();
                let argument = source.attempt(|source| {
                    let value = source.eat("(").then(|| source.value(0))??;
                    source.eat(",");
                    source.eat(")").then_some(value)
                });
                calls.push((name, argument.filter(|_| is_sure)));
            }
            "const" => {
                let name = source.word();
                let text =
                    source.attempt(|source| source.eat("=").then(|| source.string())?.filter(|_| source.eat(";")));
                source.constants.extend(text.map(|text| (name.into(), text.into())));
            }
            "" if matches!(next, '"' | '\'' | '`') => drop(source.string()),
            "" if ["=>", "&&", "||", "?"].iter().any(|mark| source.eat(mark)) => is_sure = false,
            "" => source.rest = &source.rest[next.len_utf8()..],
            word => is_sure &= !BRANCHES.contains(&word),
        }
    }
    calls
}

struct Source<'a> {
    rest: &'a str,
    /// The strings that have been given a name. Each is used once, so that no value outgrows the script.
    constants: Map<String, Value>,
}

impl<'a> Source<'a> {
    /// The next character after white space and comments.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.rest.chars().next(),
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        word
    }

    /// Reads nothing unless `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.rest;
        read(self).or_else(|| {
            self.rest = start;
            None
        })
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat("{") {
            let field = |source: &mut Self| {
                let key = source.string().unwrap_or_else(|| source.word().into());
                let value = if source.eat(":") { source.value(depth + 1) } else { source.constants.remove(&key) };
                Some((key, value?))
            };
            self.list("}", field).map(|fields| Value::Object(fields.into_iter().collect()))
        } else if self.eat("[") {
            self.list("]", |source| source.value(depth + 1)).map(Value::Array)
        } else if matches!(self.peek()?, '"' | '\'' | '`') {
            self.string().map(Value::String)
        } else {
            let word = self.word();
            self.constants.remove(word).or_else(|| word.replace('_', "").parse().ok())
        }
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            if !self.eat(",") {
                return self.eat(end).then_some(items);
            }
        }
        Some(items)
    }

    /// Skips a string, and gives its text unless that is computed or has an unusual escape.
    fn string(&mut self) -> Option<String> {
        let quote = self.peek().filter(|quote| matches!(quote, '"' | '\'' | '`'))?;
        let (mut chars, mut text, mut is_literal) = (self.rest[1..].chars(), String::new(), true);
        self.rest = "";
        loop {
            match chars.next()? {
                '\\' => match chars.next()? {
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    '\n' => {}
                    'u' => {
                        let code = chars.as_str().get(..4).and_then(|hex| u32::from_str_radix(hex, 16).ok());
                        match code.and_then(char::from_u32) {
                            Some(escaped) => text.extend(chars.nth(3).map(|_| escaped)),
                            None => is_literal = false,
                        }
                    }
                    'x' | 'b' | 'f' | 'v' | '0'..='9' => is_literal = false,
                    other => text.push(other),
                },
                '$' if quote == '`' && chars.as_str().starts_with('{') => is_literal = false,
                end if end == quote => break,
                other => text.push(other),
            }
        }
        self.rest = chars.as_str();
        is_literal.then_some(text)
    }
}
