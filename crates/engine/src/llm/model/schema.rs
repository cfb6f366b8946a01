//! JSON Schemas of answers, within what strict structured output allows: every field is required, and no other.

use serde_json::{Value, json};

/// Servers write the fields in the order of the schema, which is that of their names.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let properties: serde_json::Map<_, _> = fields.into_iter().map(|(name, field)| (name.to_owned(), field)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub(crate) fn list(item: Value, lengths: std::ops::RangeInclusive<usize>) -> Value {
    json!({"type": "array", "items": item, "minItems": lengths.start(), "maxItems": lengths.end()})
}

pub(crate) fn text() -> Value {
    json!({"type": "string"})
}

pub(crate) fn one_of<'a>(choices: impl IntoIterator<Item = &'a str>) -> Value {
    json!({"type": "string", "enum": choices.into_iter().collect::<Vec<_>>()})
}

/// The bare shape, for the instructions: a server may enforce a schema without showing it, or ignore it.
pub(super) fn outline(schema: &Value) -> Value {
    match (schema["properties"].as_object(), schema.get("items")) {
        (Some(fields), _) => fields.iter().map(|(name, field)| (name.clone(), outline(field))).collect(),
        (_, Some(item)) => json!([outline(item)]),
        _ => json!("…"),
    }
}
