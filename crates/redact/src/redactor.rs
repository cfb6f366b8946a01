//! Replaces secrets by markers.

use std::borrow::Cow;

use regex::Regex;
use serde_json::Value;

use crate::{KNOWN_VALUE_RULE, Policy, PolicyError, detect};

/// Removes secrets from text, JSON and events.
#[derive(Clone, Default)]
pub struct Redactor {
    patterns: Vec<Regex>,
    values: Vec<String>,
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// Compiles a policy.
    pub fn new(policy: &Policy) -> Result<Self, PolicyError> {
        let compile = |entry: &String| Regex::new(entry).map_err(|error| PolicyError::new("patterns", entry, error));
        Ok(Self { patterns: policy.patterns.iter().map(compile).collect::<Result<_, _>>()?, values: Vec::new() })
    }

    /// Also removes the values of credential-named variables.
    pub fn with_environment(self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        self.with_values(variables.into_iter().filter(|(n, v)| detect::is_credential(n) && v.len() >= 8).map(|(_, v)| v))
    }

    /// Also removes these values.
    pub fn with_values(mut self, values: impl IntoIterator<Item = String>) -> Self {
        self.values.extend(values.into_iter().filter(|value| !value.is_empty()));
        self
    }

    /// The values that it removes.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// Replaces the secrets in text.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.clean(text, &mut Vec::new())
    }

    /// Replaces the secrets in JSON.
    pub fn json(&self, value: &mut Value) {
        self.clean_json(value, &mut Vec::new());
    }

    pub(crate) fn clean<'a>(&self, text: &'a str, rules: &mut Vec<String>) -> Cow<'a, str> {
        let mut found = Vec::new();
        for value in &self.values {
            found.extend(text.match_indices(value).map(|(at, _)| (at..at + value.len(), KNOWN_VALUE_RULE)));
        }
        found.extend(detect::find(text));
        found.extend(self.patterns.iter().flat_map(|p| p.find_iter(text)).map(|m| (m.range(), "pattern")));
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|(span, _)| span.start);
        let (mut out, mut done) = (String::new(), 0);
        for (span, kind) in found {
            if span.start >= done {
                out.extend([&text[done..span.start], "[REDACTED:", kind, "]"]);
                rules.push(kind.into());
            }
            done = done.max(span.end);
        }
        (out + &text[done..]).into()
    }

    pub(crate) fn clean_json(&self, value: &mut Value, rules: &mut Vec<String>) {
        match value {
            Value::String(text) => *text = self.clean(text, rules).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item, rules)),
            Value::Object(fields) => {
                for (key, mut item) in std::mem::take(fields) {
                    if item.is_string() && detect::is_credential(&key) {
                        item = "[REDACTED:secret]".into();
                        rules.push("secret".into());
                    }
                    self.clean_json(&mut item, rules);
                    fields.insert(self.clean(&key, rules).into_owned(), item);
                }
            }
            _ => {}
        }
    }
}
