//! Checks a value against the input schema, so that the two cannot drift apart.
//!
//! Serde alone would take an array for a struct, refuse `1.0` for an integer, lose the path and quote the value.
//! Only the keywords that [`crate::schema`] writes are known. A `pattern` is checked with its `format`, and each
//! `not` by [`Draft::check_producer`](crate::Draft::check_producer).

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use crate::Error;

pub(crate) struct Validator<'a> {
    root: &'a Value,
}

impl<'a> Validator<'a> {
    pub(crate) fn new(root: &'a Value) -> Self {
        Self { root }
    }

    /// Checks the value against the variant that its `event` names, and respells `1.0` as `1` where an integer is due.
    pub(crate) fn envelope(&self, value: &mut Value) -> Result<(), Error> {
        let mut variants = list(&self.root["oneOf"]).iter().map(|variant| self.resolve(variant));
        let unknown = variants.next_back().unwrap_or(&Value::Null);
        let known = variants.find(|variant| variant["allOf"][1]["properties"]["event"]["const"] == value["event"]);
        self.check(known.unwrap_or(unknown), value, "$")
    }

    fn resolve(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"].as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?)).unwrap_or(schema)
    }

    fn check(&self, schema: &'a Value, value: &mut Value, path: &str) -> Result<(), Error> {
        let schema = self.resolve(schema);
        // The one use of `anyOf` is "this, or null".
        if let (Some(present), false) = (list(&schema["anyOf"]).first(), value.is_null()) {
            return self.check(present, value, path);
        }
        for part in list(&schema["allOf"]) {
            self.check(part, value, path)?;
        }
        check_type(schema, value)
            .and_then(|()| check_choice(schema, value))
            .and_then(|()| check_range(schema, value))
            .and_then(|()| value.as_str().map_or(Ok(()), |text| check_text(schema, text)))
            .map_err(|expected| Error::at(path, format!("must be {expected}")))?;
        match value {
            Value::Object(fields) => {
                let mut required = list(&schema["required"]).iter().filter_map(Value::as_str);
                if let Some(name) = required.find(|name| !fields.contains_key(*name)) {
                    return Err(Error::at(format!("{path}.{name}"), "is required"));
                }
                for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                    if let Some(field) = fields.get_mut(name) {
                        self.check(property, field, &format!("{path}.{name}"))?;
                    }
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    if let Some(schema) = schema.get("items") {
                        self.check(schema, item, &format!("{path}[{at}]"))?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// A keyword's values, whether it has none, one or several.
fn list(keyword: &Value) -> &[Value] {
    match keyword {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

/// The value as an integer, however it is spelt. One past the range of `i64` stops at its end.
pub(crate) fn whole_number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

fn check_type(schema: &Value, value: &Value) -> Result<(), String> {
    let found = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => whole_number(value).map_or("number", |_| "integer"),
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let types = list(&schema["type"]);
    match types.first().and_then(Value::as_str) {
        Some(name) if !types.iter().any(|allowed| allowed == found) => {
            Err(format!("{} {name}", if name.starts_with(['a', 'i', 'o']) { "an" } else { "a" }))
        }
        _ => Ok(()),
    }
}

fn check_choice(schema: &Value, value: &mut Value) -> Result<(), String> {
    let choices = list(&schema["enum"]).iter().chain(list(&schema["oneOf"]).iter().map(|word| &word["const"]));
    if choices.clone().next().is_none() {
        return Ok(());
    }
    if let Some(number) = whole_number(value) {
        *value = number.into();
    }
    if choices.clone().any(|choice| choice == value) {
        return Ok(());
    }
    let words: Vec<_> = choices.filter(|choice| !choice.is_null()).map(Value::to_string).collect();
    Err(format!("{}{}", if words.len() > 1 { "one of " } else { "" }, words.join(", ")))
}

fn check_range(schema: &Value, value: &mut Value) -> Result<(), String> {
    if let (Some(number), Some(least), Some(most)) =
        (whole_number(value), schema["minimum"].as_i64(), schema["maximum"].as_i64())
    {
        if !(least..=most).contains(&number) {
            return Err(format!("from {least} to {most}"));
        }
        *value = number.into();
    }
    Ok(())
}

fn check_text(schema: &Value, text: &str) -> Result<(), String> {
    match (schema["format"].as_str(), schema["minLength"].as_u64(), schema["maxLength"].as_u64()) {
        (Some("uuid"), ..) if text.len() != 36 || Uuid::try_parse(text).is_err() => {
            Err("a UUID, as 8-4-4-4-12 hex digits".into())
        }
        (Some("date-time"), ..) if !is_time(text) => {
            Err("an RFC 3339 time with an offset, from the year 1900 to 2999, such as 2026-03-02T09:14:07Z".into())
        }
        (_, Some(least), Some(most)) if !(least..=most).contains(&(text.chars().count() as u64)) => {
            Err(format!("{least} to {most} characters"))
        }
        _ => Ok(()),
    }
}

/// Jiff knows the calendar, but also reads many spellings that RFC 3339 lacks.
fn is_time(text: &str) -> bool {
    let shape: String = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c.to_ascii_uppercase() }).collect();
    let Some(rest) = shape.strip_prefix("0000-00-00T00:00:00") else { return false };
    let offset = rest.strip_prefix(".0").map_or(rest, |fraction| fraction.trim_start_matches('0'));
    let offset_fits = match offset {
        "Z" => true,
        "+00:00" | "-00:00" => &text[text.len() - 5..] < "24",
        _ => false,
    };
    offset_fits
        && text[..4].parse().is_ok_and(|year| crate::YEARS.contains(&year))
        && &text[17..19] < "60"
        && text.parse::<Timestamp>().is_ok()
}
