//! Which settings there are, and what each takes. The config's JSON Schema is the one source of both.

use std::fmt;

use capture::internal::nearest;
use serde_json::Value as Schema;
use toml_edit::{DocumentMut, Key, Value};

use crate::admin::settings::{GATE, GATE_ALIAS, gate_key};
use crate::store::{BadRequest, Error};

/// A key that the config may have.
pub(super) struct Setting<'a> {
    root: &'a Schema,
    schema: &'a Schema,
    path: Vec<String>,
}

impl<'a> Setting<'a> {
    pub(super) fn named(root: &'a Schema, key: &str) -> Result<Self, Error> {
        let mut setting = Self { root, schema: root, path: Vec::new() };
        for part in split(key)? {
            let any_name =
                || setting.forms().into_iter().map(|form| &form["additionalProperties"]).find(|it| it.is_object());
            let known = setting.fields().find(|(name, _)| **name == part).map(|(_, schema)| schema);
            setting = setting.child(&part, known.or_else(any_name).ok_or_else(|| setting.lacks(key, &part))?);
        }
        Ok(setting)
    }

    /// Every setting with a fixed name, apart from the tables that only hold others.
    pub(super) fn all(root: &'a Schema) -> Vec<Self> {
        Self { root, schema: root, path: Vec::new() }.leaves()
    }

    /// Its keys as this file spells them.
    pub(super) fn path_in(&self, config: &DocumentMut) -> Vec<String> {
        match &self.path[..] {
            [key] if key == GATE || key == GATE_ALIAS => vec![gate_key(config).to_owned()],
            path => path.to_vec(),
        }
    }

    pub(super) fn default(&self) -> Option<Value> {
        let default = self.schema.get("default")?;
        // JSON's text, numbers and lists are TOML's too.
        if default.is_object() { None } else { default.to_string().parse().ok() }
    }

    /// Whether the value is allowed is for the config's own reader to say.
    pub(super) fn parse(&self, text: &str) -> Result<Value, Error> {
        let (text, forms) = (text.trim(), self.forms());
        let kinds = forms
            .iter()
            .flat_map(|form| form["type"].as_array().map_or(std::slice::from_ref(&form["type"]), Vec::as_slice));
        let kinds: Vec<&str> = kinds.filter_map(Schema::as_str).collect();
        let kind_of = |value: &Value| match value {
            Value::Integer(_) if !kinds.contains(&"integer") => "number",
            Value::Float(_) => "number",
            Value::InlineTable(_) => "object",
            other => other.type_name(),
        };
        if let Some(value) = text.parse::<Value>().ok().filter(|value| kinds.contains(&kind_of(value))) {
            return Ok(value);
        }
        let wanted = match kinds.first().copied() {
            _ if kinds.contains(&"string") => return Ok(text.into()),
            Some("boolean") => "true or false".to_owned(),
            Some("integer") => "a whole number".to_owned(),
            Some("number") => "a number".to_owned(),
            Some("array") => "its whole list, written as in '[\"one\", \"two\"]'".to_owned(),
            _ => match self.fields().next() {
                Some((field, _)) => format!("keys of its own, such as `{self}.{field}`"),
                None => "a table, written as in '{ key = \"value\" }'".to_owned(),
            },
        };
        Err(BadRequest::SettingType(self.to_string(), wanted).into())
    }

    fn leaves(self) -> Vec<Self> {
        let fields = self.fields().filter(|(name, _)| *name != GATE_ALIAS);
        let below: Vec<_> = fields.flat_map(|(name, schema)| self.child(name, schema).leaves()).collect();
        if below.is_empty() { vec![self] } else { below }
    }

    fn child(&self, name: &str, schema: &'a Schema) -> Self {
        Self { root: self.root, schema, path: self.path.iter().cloned().chain([name.to_owned()]).collect() }
    }

    fn fields(&self) -> impl Iterator<Item = (&'a String, &'a Schema)> + use<'a> {
        self.forms().into_iter().filter_map(|form| form["properties"].as_object()).flatten()
    }

    /// Its schema, and all that that refers to or offers as a choice.
    fn forms(&self) -> Vec<&'a Schema> {
        let (mut forms, mut unread) = (Vec::new(), vec![self.schema]);
        while let Some(form) = unread.pop() {
            unread.extend(form["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?)));
            unread.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|choice| form[choice].as_array()).flatten());
            forms.push(form);
        }
        forms
    }

    /// The error for `key`, whose `part` is not below this table.
    fn lacks(&self, key: &str, part: &str) -> Error {
        let siblings: Vec<_> = self.fields().map(|(name, schema)| self.child(name, schema)).collect();
        let elsewhere = Self::all(self.root);
        let closest = [&siblings, &elsewhere].into_iter().find_map(|settings| {
            let name = nearest(part, settings.iter().filter_map(|setting| Some(setting.path.last()?.as_str())))?;
            settings.iter().find(|setting| setting.path.last().is_some_and(|last| last == name))
        });
        let hint = match closest {
            Some(setting) => format!("did you mean `{setting}`?"),
            None => "`hooktrail schema config` describes them all".to_owned(),
        };
        Error::not_found("setting", key, hint)
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.iter().map(|part| Key::new(part).to_string()).collect::<Vec<_>>().join("."))
    }
}

/// A shell takes the quotes from `projects."~/clients".level`, so a part may go without them.
pub(super) fn split(key: &str) -> Result<Vec<String>, Error> {
    let parts: Vec<String> = match Key::parse(key) {
        Ok(parts) => parts.iter().map(|part| part.get().to_owned()).collect(),
        Err(_) => key.split('.').map(str::to_owned).collect(),
    };
    if parts.iter().any(|part| part.is_empty()) {
        return Err(Error::not_found("setting", key, "put a part that holds a dot in double quotes"));
    }
    Ok(parts)
}
