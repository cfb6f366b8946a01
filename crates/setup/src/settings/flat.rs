//! Hooks in JSON that has a `version`, and lists each event's handlers with no groups between.

use super::json::{self, cut, elements, list, object, readable, renderings, root, section, with_root};
use super::splice::{Container, Layout};
use super::{Fault, Handler, Hook, Parsed, Syntax, quoted};

pub(super) static SYNTAX: Syntax = Syntax { hooks, append, remove, ..json::SYNTAX };

fn hooks(text: &str) -> Parsed<Vec<Hook>> {
    let mut hooks = Vec::new();
    let readable = readable(text);
    let Some(root) = root(&readable)? else { return Ok(hooks) };
    let Some(events) = section(&root, "hooks")? else { return Ok(hooks) };
    for event in events.properties.iter().map(|property| property.name.as_str()) {
        for (index, handler) in elements(list(events, event)?).iter().enumerate() {
            let handler = object(handler, &format!("each hook of `{event}`"))?;
            hooks.push(json::hook(event, (index, handler), (0, handler)));
        }
    }
    Ok(hooks)
}

/// Adds the outermost part that is missing, and starts again until that is the handler itself.
fn append(text: &str, event: &str, handler: &Handler) -> Parsed<String> {
    let readable = readable(text);
    let Some(root) = root(&readable)? else { return append(&with_root(text), event, handler) };
    let layout = Layout::of(text, &Container::from(&root));
    let (parent, key, value) = match section(&root, "hooks")? {
        _ if root.get("version").is_none() => (&root, "version", "1"),
        None => (&root, "hooks", "{}"),
        Some(events) => match list(events, event)? {
            None => (events, event, "[]"),
            Some(handlers) => {
                let (spread, compact) = renderings(handler)?;
                return Ok(Container::from(handlers).push(text, &layout, &spread, &compact));
            }
        },
    };
    let key = quoted(key);
    let grown = Container::from(parent).push(text, &layout, &format!("{key}: {value}"), &format!("{key}:{value}"));
    append(&grown, event, handler)
}

fn remove(text: &str, hook: &Hook) -> Parsed<String> {
    let missing = || Fault { at: hook.command_span.start, what: "the hook cannot be taken out".into() };
    let readable = readable(text);
    let root = root(&readable)?.ok_or_else(missing)?;
    let events = section(&root, "hooks")?.ok_or_else(missing)?;
    let handlers = Container::from(list(events, &hook.event)?.ok_or_else(missing)?);
    let outers = [Container::from(events), Container::from(&root)];
    let rest = cut(text, hook.command_span.start, handlers, outers).ok_or_else(missing)?;
    let holds_nothing = rest.split_whitespace().collect::<String>() == r#"{"version":1}"#;
    Ok(if holds_nothing { "{}".into() } else { rest })
}
