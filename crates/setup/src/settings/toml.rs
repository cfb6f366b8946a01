//! Hooks in TOML. The text is edited by spans, since printing a parsed document would change its line ends.

use std::ops::Range;

use toml_edit::{Document, Item, TableLike};

use super::{Fault, Handler, Hook, Parsed, Syntax, is_event, line_start, newline, quoted};

pub(super) static SYNTAX: Syntax = Syntax { hooks, append, remove };

fn parse(text: &str) -> Parsed<Document<&str>> {
    Document::parse(text).map_err(|error| fault(error.span(), format!("not valid TOML ({})", error.message())))
}

fn hooks(text: &str) -> Parsed<Vec<Hook>> {
    let (document, mut hooks) = (parse(text)?, Vec::new());
    let Some(events) = document.get("hooks") else { return Ok(hooks) };
    let events = events.as_table_like().ok_or_else(|| fault(events.span(), "`hooks` must be a table".into()))?;
    for (event, _) in events.iter().filter(|(key, _)| is_event(key)) {
        for (group_index, group) in tables(events, event)?.into_iter().enumerate() {
            for (handler_index, handler) in tables(group, "hooks")?.into_iter().enumerate() {
                let command = handler.get("command");
                hooks.push(Hook {
                    event: event.to_owned(),
                    group: group_index,
                    handler: handler_index,
                    matcher: group.get("matcher").and_then(Item::as_str).map(str::to_owned),
                    command: command.and_then(Item::as_str).unwrap_or_default().to_owned(),
                    timeout: handler.get("timeout").and_then(Item::as_integer).and_then(|n| n.try_into().ok()),
                    is_async: handler.get("async").and_then(Item::as_bool).unwrap_or(false),
                    command_span: command.and_then(Item::span).unwrap_or_default(),
                });
            }
        }
    }
    Ok(hooks)
}

/// The result does not parse if the event's list, or `hooks` itself, is written inline.
fn append(text: &str, event: &str, handler: &Handler) -> Parsed<String> {
    let gap = if text.ends_with('\n') { "" } else { "\n" };
    let (command, timeout) = (quoted(&handler.command), handler.timeout);
    let headers = format!("[[hooks.{event}]]\n[[hooks.{event}.hooks]]");
    let group = format!("{gap}\n{headers}\ntype = \"command\"\ncommand = {command}\ntimeout = {timeout}\n");
    Ok(format!("{text}{}", group.replace('\n', newline(text))))
}

fn remove(text: &str, hook: &Hook) -> Parsed<String> {
    let inline = || fault(Some(hook.command_span.clone()), "this inline hook has to be taken out by hand".into());
    let document = parse(text)?;
    let groups = document.get("hooks").and_then(|events| events.get(&hook.event)?.as_array_of_tables());
    let group = groups.and_then(|groups| groups.get(hook.group)).ok_or_else(inline)?;
    let handlers = group.get("hooks").and_then(Item::as_array_of_tables).ok_or_else(inline)?;
    let handler = handlers.get(hook.handler).ok_or_else(inline)?;

    let mut edited = text.to_owned();
    // The handler stands after its group, so cutting it first leaves the group's spans true.
    for table in [handler].into_iter().chain((handlers.len() == 1).then_some(group)) {
        let header = table.span().ok_or_else(inline)?;
        let values = table.iter().filter_map(|(_, item)| item.as_value()?.span());
        let end = values.map(|span| span.end).max().unwrap_or(header.start);
        edited.replace_range(whole_lines(&edited, header.start..end), "");
    }
    Ok(edited)
}

/// The lines that a span touches, and the empty line before them if there is one.
fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = line_start(text, span.start);
    let previous = line_start(text, start.saturating_sub(1));
    let end = text[span.end..].find('\n').map_or(text.len(), |offset| span.end + offset + 1);
    (if text[previous..start].trim().is_empty() { previous } else { start })..end
}

/// The tables listed under a key, with headers or inline.
fn tables<'a>(parent: &'a dyn TableLike, key: &str) -> Parsed<Vec<&'a dyn TableLike>> {
    let Some(item) = parent.get(key) else { return Ok(Vec::new()) };
    let tables = match item {
        Item::ArrayOfTables(tables) => Some(tables.iter().map(|table| table as _).collect()),
        _ => item.as_array().and_then(|list| list.iter().map(|value| Some(value.as_inline_table()? as _)).collect()),
    };
    tables.ok_or_else(|| fault(item.span(), format!("`{key}` must be a list of tables")))
}

fn fault(span: Option<Range<usize>>, what: String) -> Fault {
    Fault { at: span.map_or(0, |span| span.start), what }
}
