//! Hooks in JSON, which may have comments and trailing commas.

use std::collections::{BTreeMap, BTreeSet};

use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::de::IgnoredAny;

use super::splice::{Container, Layout};
use super::{Fault, Handler, Hook, Parsed, Syntax, is_event, newline, quoted};

pub(super) static SYNTAX: Syntax = Syntax { hooks, append, remove };

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The top-level object; none if the text holds only blanks and comments.
pub(crate) fn root(text: &str) -> Parsed<Option<Object<'_>>> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &JSON_WITH_COMMENTS)
        .map_err(|error| Fault { at: error.range().start, what: format!("not valid JSON ({})", error.kind()) })?;
    match parsed.value {
        None => Ok(None),
        Some(Value::Object(root)) => Ok(Some(root)),
        Some(other) => Err(wrong_type(&other, "the top level", "an object")),
    }
}

/// For a harness that reads only plain JSON: what the user must take out of this text, if anything.
pub(crate) fn plain_json_mend(text: &str) -> Option<String> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    Some(format!("take out its comments and trailing commas, starting near line {}", error.line()))
}

fn hooks(text: &str) -> Parsed<Vec<Hook>> {
    let mut hooks = Vec::new();
    let Some(root) = root(text)? else { return Ok(hooks) };
    let Some(events) = events(&root)? else { return Ok(hooks) };
    for event in events.properties.iter().map(|property| property.name.as_str()).filter(|key| is_event(key)) {
        for (group_index, group) in elements(list(events, event)?).iter().enumerate() {
            let group = object(group, &format!("each entry of `{event}`"))?;
            for (handler_index, handler) in elements(list(group, "hooks")?).iter().enumerate() {
                let handler = object(handler, &format!("each hook of `{event}`"))?;
                let command = handler.get_string("command");
                hooks.push(Hook {
                    event: event.to_owned(),
                    group: group_index,
                    handler: handler_index,
                    matcher: group.get_string("matcher").map(|matcher| matcher.value.to_string()),
                    command: command.map(|command| command.value.to_string()).unwrap_or_default(),
                    timeout: handler.get_number("timeout").and_then(|timeout| timeout.value.parse().ok()),
                    is_async: handler.get_boolean("async").is_some_and(|flag| flag.value),
                    command_span: command.map(|command| command.start()..command.end()).unwrap_or_default(),
                });
            }
        }
    }
    Ok(hooks)
}

/// Adds the outermost part that is missing, and starts again until that is the group itself.
fn append(text: &str, event: &str, handler: &Handler) -> Parsed<String> {
    let Some(root) = root(text)? else {
        let end = newline(text);
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
        return append(&format!("{text}{gap}{{}}{end}"), event, handler);
    };
    let layout = Layout::of(text, &Container::from(&root));
    let Some(events) = events(&root)? else {
        return append(&Container::from(&root).push(text, &layout, "\"hooks\": {}", "\"hooks\":{}"), event, handler);
    };
    let Some(groups) = list(events, event)? else {
        let key = quoted(event);
        let grown = Container::from(events).push(text, &layout, &format!("{key}: []"), &format!("{key}:[]"));
        return append(&grown, event, handler);
    };
    let group = BTreeMap::from([("hooks", [handler])]);
    let unwritable = |error: serde_json::Error| Fault { at: groups.start(), what: error.to_string() };
    let spread = serde_json::to_string_pretty(&group).map_err(unwritable)?;
    let compact = serde_json::to_string(&group).map_err(unwritable)?;
    Ok(Container::from(groups).push(text, &layout, &spread, &compact))
}

fn remove(text: &str, hook: &Hook) -> Parsed<String> {
    let missing = || Fault { at: hook.command_span.start, what: "the hook cannot be taken out".into() };
    let root = root(text)?.ok_or_else(missing)?;
    let events = events(&root)?.ok_or_else(missing)?;
    let groups = list(events, &hook.event)?.ok_or_else(missing)?;
    let group = groups.elements.get(hook.group).and_then(Value::as_object).ok_or_else(missing)?;
    let handlers = Container::from(list(group, "hooks")?.ok_or_else(missing)?);

    // Climb for as long as the container would be left empty and no comment would go with it.
    let mut container = handlers;
    for outer in [Container::from(groups), Container::from(events), Container::from(&root)] {
        if !container.holds_only_one_item(text) || outer.has_comment_beside(text, &container) {
            break;
        }
        container = outer;
    }
    container.cut(text, hook.command_span.start).ok_or_else(missing)
}

fn events<'a>(root: &'a Object<'a>) -> Parsed<Option<&'a Object<'a>>> {
    let mut found = root.properties.iter().filter(|property| property.name.as_str() == "hooks");
    let Some(first) = found.next() else { return Ok(None) };
    let events = object(&first.value, "`hooks`")?;
    // Readers disagree on which of two equal keys counts, so no edit would be sure to take effect.
    let mut seen = BTreeSet::new();
    match found.chain(events.properties.iter().filter(|property| !seen.insert(property.name.as_str()))).next() {
        Some(twin) => Err(Fault { at: twin.start(), what: format!("{:?} is given twice", twin.name.as_str()) }),
        None => Ok(Some(events)),
    }
}

fn list<'a>(parent: &'a Object<'a>, key: &str) -> Parsed<Option<&'a Array<'a>>> {
    let Some(property) = parent.get(key) else { return Ok(None) };
    property.value.as_array().map(Some).ok_or_else(|| wrong_type(&property.value, &format!("`{key}`"), "a list"))
}

fn elements<'a>(list: Option<&'a Array<'a>>) -> &'a [Value<'a>] {
    list.map_or(&[], |list| &list.elements)
}

fn object<'a>(value: &'a Value<'a>, name: &str) -> Parsed<&'a Object<'a>> {
    value.as_object().ok_or_else(|| wrong_type(value, name, "an object"))
}

fn wrong_type(value: &Value, name: &str, wanted: &str) -> Fault {
    Fault { at: value.start(), what: format!("{name} must be {wanted}") }
}
