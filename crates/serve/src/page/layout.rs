//! The frame around every view.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::parts;

const SECTIONS: [(&str, &str); 7] = [
    ("/", "Overview"),
    ("/sessions", "Sessions"),
    ("/search", "Search"),
    ("/files", "Files"),
    ("/knowledge", "Knowledge"),
    ("/review", "Review"),
    ("/status", "Status"),
];

pub(super) struct Page {
    /// The path of the section that it belongs to.
    pub section: &'static str,
    pub title: String,
    pub body: Markup,
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · hooktrail" }
                    link rel="icon" href="/assets/icon.svg";
                    link rel="stylesheet" href="/assets/page.css";
                    script type="module" src="/assets/page.js" {}
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    (bar(self.section))
                    main #main { (self.body) }
                    footer.keys {
                        span { kbd { "/" } " search" }
                        span { kbd { "j" } kbd { "k" } " next and previous" }
                        span { kbd { "Enter" } " open" }
                    }
                }
            }
        };
        // Whatever a name or a path holds, nothing reverses or hides the text around it. Escapes go first, and alone:
        // `neutralise` would take the markup after one for its argument.
        Html(projector::neutralise(&page.0.replace(['\u{1b}', '\u{9b}'], "")).into_owned()).into_response()
    }
}

fn bar(section: &str) -> Markup {
    html! {
        header.bar {
            a.brand href="/" { img src="/assets/icon.svg" alt="" width="22" height="22"; "hooktrail" }
            nav aria-label="Sections" {
                @for (path, name) in SECTIONS {
                    a href=(path) aria-current=[(path == section).then_some("page")] { (name) }
                }
            }
            @if section != "/search" {
                form action="/search" role="search" {
                    input #query type="search" name="q" placeholder="Search" aria-label="Search" autocomplete="off";
                }
            }
        }
    }
}

/// A page that says only why the request failed.
pub(super) fn problem(status: StatusCode, why: &str) -> Response {
    let title = match status {
        StatusCode::UNAUTHORIZED => "This page is locked",
        StatusCode::NOT_FOUND => "Not found",
        status if status.is_client_error() => "That cannot be done",
        _ => "Something went wrong",
    };
    let body = html! { div.empty { h1 { (title) } p { (parts::sentence(why)) } } };
    (status, Page { section: "", title: title.into(), body }).into_response()
}
