//! Every session, the latest first.

use engine::Engine;
use engine::internal::PageApi;
use maud::html;
use serde::Deserialize;

use super::{Page, Shown, given};
use crate::page::{href, parts};

const PAGE_SESSIONS: u32 = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Asked {
    project: String,
    page: u32,
}

pub(in crate::page) fn show(engine: &Engine, Asked { project, page }: Asked) -> Shown {
    let page = page.max(1);
    let listing = engine.latest_sessions(given(&project), (page - 1).saturating_mul(PAGE_SESSIONS), PAGE_SESSIONS)?;
    let (page, pages) = (page as usize, listing.total.div_ceil(PAGE_SESSIONS) as usize);
    let body = html! {
        header.heading {
            div { h1 { "Sessions" } p.meta { span { (parts::count(listing.total, "session")) ", the latest first" } } }
            (parts::chooser("/sessions", &parts::project_select(&project, &engine.projects_with_sessions()?)))
        }
        @if listing.total == 0 {
            (parts::no_sessions())
        } @else if listing.cards.is_empty() {
            (parts::empty("No more sessions", &format!("The last page is {pages}.")))
        } @else {
            section.panel { (parts::session_rows(&listing.cards)) }
        }
        (parts::pager(page, page < pages, Some(pages), |page| href::with("/sessions", &[("project", &project), ("page", page)])))
    };
    Ok(Page { section: "/sessions", title: "Sessions".into(), body })
}
