//! A file's history, or the files that changed last.

use engine::internal::{ChangedFile, PageApi};
use engine::{Engine, LedgerQuery, LedgerRow};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Page, Shown, given};
use crate::page::{href, parts};

const PAGE_ROWS: usize = 20;
const BY_TOOLS: &str =
    "A file is listed once an agent changes it with an edit tool. A shell command's changes are not seen.";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Asked {
    path: String,
    project: String,
    page: u16,
}

pub(in crate::page) fn show(engine: &Engine, Asked { path, project, page }: Asked) -> Shown {
    let content = match given(&path) {
        Some(file) => {
            let (mut query, page) = (LedgerQuery::default(), usize::from(page.max(1)));
            (query.file, query.project) = (Some(file.into()), given(&project).map(Into::into));
            (query.offset, query.limit) = ((page - 1) * PAGE_ROWS, PAGE_ROWS + 1);
            let rows = engine.ledger(&query)?;
            html! {
                (history(&rows[..rows.len().min(PAGE_ROWS)]))
                (parts::pager(page, rows.len() > PAGE_ROWS, None, |page| {
                    href::with("/files", &[("project", &project), ("path", file), ("page", page)])
                }))
            }
        }
        None => latest(&engine.changed_files(given(&project))?),
    };
    let body = html! {
        header.heading {
            @if let Some(file) = given(&path) {
                div { h1.path { (file) } p.meta { span { "The requests that changed it, the latest first" } } }
            } @else {
                div { h1 { "Files" } p.meta { span { "What changed last, and why" } } }
            }
            form.chooser action="/files" {
                label { span { "File or folder" } input name="path" value=(path) placeholder="File or folder"; }
                (parts::project_select(&project, &engine.projects_with_sessions()?))
                button { "Show" }
            }
        }
        (content)
    };
    Ok(Page { section: "/files", title: given(&path).unwrap_or("Files").into(), body })
}

fn latest(files: &[ChangedFile]) -> Markup {
    if files.is_empty() {
        return parts::empty("No changed files yet", BY_TOOLS);
    }
    html! {
        section.panel {
            ul.rows.tight {
                @for file in files {
                    li.line {
                        a.title.path data-item href=(href::file(&file.project, &file.path)) { (file.path) }
                        p.meta { span { (file.project) } (parts::moment(&file.changed.to_string())) }
                    }
                }
            }
        }
    }
}

fn history(rows: &[LedgerRow]) -> Markup {
    if rows.is_empty() {
        return parts::empty("No recorded change", &format!("Try the end of its path, or all projects. {BY_TOOLS}"));
    }
    html! {
        section.panel {
            ul.rows {
                @for row in rows {
                    li {
                        a.title data-item href=(href::turn(&row.note, row.turn)) { (given(&row.asked).unwrap_or(&row.title)) }
                        ul.then { @for step in [&row.what].into_iter().chain(&row.then) { li { (parts::ticked(step)) } } }
                        p.meta { (parts::moment(&row.ts)) span { (row.project) } span { (row.source) } span { "turn " (row.turn) } }
                    }
                }
            }
        }
    }
}
