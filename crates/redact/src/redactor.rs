//! Replaces secrets in text and JSON by markers.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::mem::take;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value};

use crate::deny::Deny;
use crate::detect::{self, Finding, LITERAL_QUOTE};
use crate::limits::Overrides;
use crate::{KNOWN_VALUE_RULE, Policy, PolicyError, marker};

/// A longer string is dropped whole.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// JSON that is nested deeper is dropped. A stored envelope must stay within the 128 levels that serde_json reads.
const MAX_DEPTH: usize = 64;
/// A marker can bring a rule into reach of more text, so text is scanned until it is clean, but only this often.
const MAX_ROUNDS: usize = 8;
/// Patterns share this equally, since a repository may bring thousands that each compile to megabytes.
const MAX_COMPILED_BYTES: usize = 64 << 20;
const MIN_SHARES: usize = 8;
/// The shortest value of a denied variable that is removed.
const SHORTEST_DENIED: usize = 4;
const PATTERN_RULE: &str = "pattern";

/// The names of the rules that removed something.
pub(crate) type Rules = BTreeSet<&'static str>;

/// Removes secrets from text, JSON and events. With the default policy it costs nothing to make.
///
/// ```
/// let redactor = redact::Redactor::default().with_values(["Project Nightjar".to_owned()]);
/// assert_eq!(redactor.text("Project Nightjar ships"), "[REDACTED:known-value] ships");
/// ```
#[derive(Clone, Default)]
pub struct Redactor {
    pub(crate) deny: Deny,
    pub(crate) overrides: Overrides,
    patterns: Vec<Regex>,
    allow: Vec<Regex>,
    values: Vec<String>,
    keeps_fingerprints: bool,
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (patterns, values) = (self.patterns.len(), self.values.len());
        f.debug_struct("Redactor").field("patterns", &patterns).field("values", &values).finish_non_exhaustive()
    }
}

impl Redactor {
    /// Compiles a policy.
    ///
    /// # Errors
    ///
    /// Names the first pattern or glob that does not compile.
    pub fn new(policy: &Policy) -> Result<Self, PolicyError> {
        let room = MAX_COMPILED_BYTES / (policy.patterns.len() + policy.allow.len()).max(MIN_SHARES);
        let compile = |list, entry: &str, pattern: &str| compile(list, entry, pattern, room);
        let whole =
            |entry: &String| compile("allow", entry, entry).and(compile("allow", entry, &format!("^(?:{entry})$")));
        Ok(Self {
            deny: Deny::new(policy)?,
            overrides: Overrides::of(policy),
            patterns: policy
                .patterns
                .iter()
                .map(|entry| compile("patterns", entry, entry))
                .collect::<Result<_, _>>()?,
            allow: policy.allow.iter().map(whole).collect::<Result<_, _>>()?,
            values: Vec::new(),
            keeps_fingerprints: true,
        })
    }

    /// Also removes the values of these variables, where the name is a credential's or is denied by the policy.
    ///
    /// A credential-named variable is skipped if it holds a path, a setting, or a short or plain word: removing
    /// that everywhere would shred the text and show what the value was.
    #[must_use]
    pub fn with_environment(self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let is_secret = |name: &str, value: &str| {
            detect::is_secret_variable(name, value) && !self.is_allowed(value.as_bytes())
                || (value.len() >= SHORTEST_DENIED && self.deny.variable(name))
        };
        let secrets = variables.into_iter().filter(|(name, value)| is_secret(name, value.trim()));
        let values: Vec<_> = secrets.map(|(_, value)| value.trim().to_owned()).collect();
        self.with_values(values)
    }

    /// Also removes these values wherever they appear, whatever they look like.
    #[must_use]
    pub fn with_values(mut self, values: impl IntoIterator<Item = String>) -> Self {
        self.values.extend(values.into_iter().filter(|value| !value.trim().is_empty()));
        self.values.sort_unstable();
        self.values.dedup();
        self
    }

    /// Also removes the fingerprints of lines, since any of them may be of a line that held one of its values.
    #[must_use]
    pub fn without_fingerprints(self) -> Self {
        Self { keeps_fingerprints: false, ..self }
    }

    /// False after [`without_fingerprints`](Self::without_fingerprints).
    pub fn keeps_fingerprints(&self) -> bool {
        self.keeps_fingerprints
    }

    /// The values that it removes, sorted. They are secrets: pass them on by pipe, and never store them.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// Replaces each secret in `text` by a marker. Text of more than 64 MiB is replaced whole.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.clean("", text, &mut Rules::new()).map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// Replaces each secret in the strings and keys of `value`, and the values of credential-named fields.
    ///
    /// Arrays and objects keep their items, except that what is nested deeper than 64 levels is replaced whole.
    ///
    /// ```
    /// let mut value = serde_json::json!({"db": {"user": "app", "password": "swordfish"}});
    /// redact::Redactor::default().json(&mut value);
    /// assert_eq!(value, serde_json::json!({"db": {"user": "app", "password": "[REDACTED:password]"}}));
    /// ```
    pub fn json(&self, value: &mut Value) {
        self.clean_json("", value, 0, &mut Rules::new());
    }

    /// The text without its secrets, or `None` if it has none. `name` is that of a credential that it is the value of.
    pub(crate) fn clean(&self, name: &str, text: &str, rules: &mut Rules) -> Option<String> {
        if text.len() > MAX_TEXT_BYTES {
            return Some(dropped("too-large", rules));
        }
        let mut clean = replace(text, self.find(name, text), rules)?;
        for _ in 0..MAX_ROUNDS {
            match replace(&clean, self.find(name, &clean), rules) {
                Some(cleaner) => clean = cleaner,
                None => return Some(clean),
            }
        }
        Some(dropped("secret", rules))
    }

    /// Whether `text` holds a value from the environment, or a given one.
    pub(crate) fn holds_value(&self, text: &str) -> bool {
        self.values.iter().any(|value| text.contains(value))
    }

    fn find(&self, name: &str, text: &str) -> Vec<Finding> {
        let search = |text: &[u8], found: &mut Vec<Finding>| self.find_own(text, found);
        let mut found = Vec::new();
        if !name.is_empty() {
            // The rules for assignments know every kind of name, so the field is shown to them as one.
            let field = [name.as_bytes(), b": ", &[LITERAL_QUOTE], text.as_bytes(), &[LITERAL_QUOTE]].concat();
            let inside = |at: usize| at.saturating_sub(name.len() + 3).min(text.len());
            let named = detect::find(&field, &|_, _| {}).into_iter();
            found.extend(
                named.map(|Finding { span, kind }| Finding { span: inside(span.start)..inside(span.end), kind }),
            );
        }
        found.extend(detect::find(text.as_bytes(), &search));
        found.retain(|Finding { span, kind }| {
            matches!(*kind, KNOWN_VALUE_RULE | detect::PRIVATE) || !self.is_allowed(&text.as_bytes()[span.clone()])
        });
        found
    }

    /// The user's values and patterns.
    fn find_own(&self, text: &[u8], found: &mut Vec<Finding>) {
        for value in self.values.iter().filter(|value| value.len() <= text.len()) {
            let escaped = value.contains(['"', '\\']).then(|| value.replace('\\', r"\\").replace('"', "\\\""));
            for form in [Some(value), escaped.as_ref()].into_iter().flatten() {
                // The one-off search is the quicker for an id or a path, as it prepares nothing.
                let mut from = 0;
                while let Some(at) = memchr::memmem::find(&text[from..], form.as_bytes()) {
                    from += at + form.len();
                    found.push(Finding { span: from - form.len()..from, kind: KNOWN_VALUE_RULE });
                }
            }
        }
        for groups in self.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let secret = groups.name("secret").or_else(|| groups.get(0)).filter(|secret| !secret.is_empty());
            found.extend(secret.map(|secret| Finding { span: secret.range(), kind: PATTERN_RULE }));
        }
    }

    fn is_allowed(&self, value: &[u8]) -> bool {
        self.allow.iter().any(|pattern| pattern.is_match(value))
    }

    pub(crate) fn clean_json(&self, name: &str, value: &mut Value, depth: usize, rules: &mut Rules) {
        match value {
            Value::String(text) => {
                if let Some(clean) = self.clean(name, text, rules) {
                    *text = clean;
                }
            }
            Value::Number(number) if !name.is_empty() => {
                if let Some(clean) = self.clean(name, &number.to_string(), rules) {
                    *value = clean.into();
                }
            }
            Value::Array(_) | Value::Object(_) if depth >= MAX_DEPTH => *value = dropped("too-deep", rules).into(),
            Value::Array(items) => {
                let mut flag = None;
                for item in items {
                    self.clean_json(flag.as_deref().unwrap_or(name), item, depth + 1, rules);
                    flag = item
                        .as_str()
                        .filter(|text| text.starts_with("--") && detect::is_credential(text))
                        .map(str::to_owned);
                }
            }
            Value::Object(fields) => self.clean_fields(name, fields, depth, rules),
            _ => {}
        }
    }

    fn clean_fields(&self, name: &str, fields: &mut Map<String, Value>, depth: usize, rules: &mut Rules) {
        // In `{"name": "DB_PASSWORD", "value": …}` and `{"password": {"value": …}}` the name is not the value's key.
        let label = ["name", "key", "Name", "Key"].iter().find_map(|key| fields.get(*key)?.as_str());
        // A marker can make a name read as a credential's, and a second pass must find nothing more.
        let cleaned = label.and_then(|label| self.clean("", label, &mut Rules::new()));
        let mut labels = label.into_iter().chain(cleaned.as_deref());
        let label = labels.find(|label| detect::is_credential(label)).unwrap_or(name).to_owned();
        let mut has_secret_key = false;
        for (key, item) in fields.iter_mut() {
            let name = if key.eq_ignore_ascii_case("value") { &label } else { key.as_str() };
            self.clean_json(if detect::is_credential(name) { name } else { "" }, item, depth + 1, rules);
            has_secret_key |= self.clean("", key, rules).is_some();
        }
        if has_secret_key {
            let (mut renamed, mut twins) = (Vec::new(), 1);
            for (key, item) in take(fields) {
                match self.clean("", &key, rules) {
                    Some(clean) => renamed.push((clean, item)),
                    None => drop(fields.insert(key, item)),
                }
            }
            for (clean, mut item) in renamed {
                let mut key = clean.clone();
                while fields.contains_key(&key) {
                    twins += 1;
                    key = format!("{clean} {twins}");
                }
                if detect::is_credential(&key) {
                    self.clean_json(&key, &mut item, depth + 1, rules);
                }
                fields.insert(key, item);
            }
        }
    }
}

/// Compiles in ASCII mode if the pattern allows it: a Unicode `\w{40}` takes tens of milliseconds, in every hook.
fn compile(list: &'static str, entry: &str, pattern: &str, room: usize) -> Result<Regex, PolicyError> {
    let build = |unicode| RegexBuilder::new(pattern).unicode(unicode).size_limit(room).build();
    build(!pattern.is_ascii()).or_else(|_| build(true)).map_err(|error| PolicyError::new(list, entry, error))
}

fn dropped(kind: &'static str, rules: &mut Rules) -> String {
    rules.insert(kind);
    marker::of(kind)
}

/// Puts one marker in place of each group of overlapping findings, and leaves earlier markers as they are.
/// `None` if that changes nothing.
fn replace(text: &str, mut found: Vec<Finding>, rules: &mut Rules) -> Option<String> {
    if found.is_empty() {
        return None;
    }
    found.sort_by_key(|finding| finding.span.start);
    let mut groups: Vec<Finding> = Vec::new();
    for Finding { span, kind } in found.into_iter().filter(|finding| !finding.span.is_empty()) {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        match groups.last_mut().filter(|group| span.start < group.span.end) {
            Some(group) => {
                group.span.end = group.span.end.max(span.end);
                // Only the hook knows such a value, and this marker tells later readers that one was removed.
                if kind == KNOWN_VALUE_RULE && group.kind != detect::PRIVATE {
                    group.kind = kind;
                }
            }
            None => groups.push(Finding { span, kind }),
        }
    }
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    let mut markers = marker::spans(text).peekable();
    for Finding { mut span, kind } in groups {
        while markers.next_if(|marker| marker.end <= span.start).is_some() {}
        while let Some(marker) = markers.peek().filter(|marker| marker.start < span.end) {
            // A finding that starts or ends in a marker loses that part. One that holds a marker swallows it.
            if marker.start <= span.start {
                span.start = marker.end;
            } else if marker.end > span.end {
                span.end = marker.start;
            }
            if marker.end > span.end {
                break;
            }
            markers.next();
        }
        if !span.is_empty() {
            clean.extend([&text[done..span.start], &dropped(kind, rules)]);
            done = span.end;
        }
    }
    (done > 0).then(|| clean + &text[done..])
}
