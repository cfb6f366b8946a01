//! The queue of candidates, each beside its evidence, and the decisions on them.

use axum::extract::rejection::FormRejection;
use axum::extract::{Form, Path, State};
use axum::http::StatusCode;
use axum::response::{Redirect, Response};
use engine::internal::PageApi;
use engine::{Acceptance, Accepted, Actor, Candidate, Change, Engine, Error, Rejection};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Page, Shown, given, with_engine};
use crate::page::{App, href, layout, parts};

const PAGE_CANDIDATES: usize = 20;
const BY_RULE: &str = "hooktrail/projector";
const NOT_A_PERSON: &str = "this page was started from an agent's shell, and only a person decides what is remembered; \
    run `hooktrail serve` in a terminal of your own";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Asked {
    project: String,
    page: usize,
    /// The place in the queue to go on from.
    at: Option<usize>,
    /// The memory that was just made.
    accepted: Option<String>,
    /// The candidate that was just rejected.
    rejected: Option<String>,
}

/// What a candidate's forms send.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Decision {
    /// The project whose queue was shown.
    queue: String,
    at: usize,
    text: Option<String>,
    title: String,
    all_projects: bool,
}

pub(in crate::page) fn show(engine: &Engine, asked: Asked) -> Shown {
    let (candidates, zone) = (engine.candidates(given(&asked.project))?, engine.zone()?);
    let first_of_page = asked.page.saturating_sub(1).saturating_mul(PAGE_CANDIDATES);
    let current = asked.at.unwrap_or(first_of_page).min(candidates.len().saturating_sub(1));
    let (page, pages) = (current / PAGE_CANDIDATES + 1, candidates.len().div_ceil(PAGE_CANDIDATES));
    let fix = "Corrections, stated rules and fixes from your sessions appear here, and so does what agents propose. \
                Nothing is remembered until you accept it.";
    let body = html! {
        header.heading {
            div {
                h1 { "Review" }
                p.meta { span { (parts::count(candidates.len(), "candidate")) ". New sessions are told of what you accept." } }
            }
            (parts::chooser("/review", &parts::project_select(&asked.project, &engine.projects_with_sessions()?)))
        }
        @if candidates.is_empty() { (receipt(&asked)) (parts::empty("Nothing to review", fix)) }
        @for (at, candidate) in candidates.iter().enumerate().skip((page - 1) * PAGE_CANDIDATES).take(PAGE_CANDIDATES) {
            @if at == current { (receipt(&asked)) }
            article.candidate tabindex="-1" data-item autofocus[at == current] aria-label={ "Candidate " (at + 1) } {
                div.claim { (claim(candidate)) (controls(candidate, &place(&asked.project, at))) }
                div.grounds { h2 { "Evidence" } (parts::evidence(&candidate.evidence, &zone)) }
            }
        }
        (parts::pager(page, page < pages, Some(pages), |page| href::with("/review", &[("project", &asked.project), ("page", page)])))
    };
    Ok(Page { section: "/review", title: "Review".into(), body })
}

/// Stands where the decided candidate stood.
fn receipt(asked: &Asked) -> Markup {
    html! {
        @if let Some(memory) = &asked.accepted {
            div.notice.good.line role="status" { "Accepted." a href=(href::memory(memory)) { "Open the memory" } }
        } @else if let Some(id) = &asked.rejected {
            form.notice.line role="status" method="post" action=(href::decision(id, "accept")) {
                "Rejected. It will not come back." (place(&asked.project, asked.at.unwrap_or(0)))
                button { "Accept it after all" }
            }
        }
    }
}

fn place(project: &str, at: usize) -> Markup {
    html! { input type="hidden" name="queue" value=(project); input type="hidden" name="at" value=(at); }
}

/// Not rendered as Markdown, which could hide words from the person that an agent would be told.
fn claim(candidate: &Candidate) -> Markup {
    html! {
        div.line {
            span.badge.accent { (candidate.kind.replace('_', " ")) }
            p.meta {
                span { (candidate.project.as_deref().unwrap_or("all projects")) }
                span { (parts::count(candidate.repeats, "session")) }
                span { @if candidate.proposed_by == BY_RULE { "found by hooktrail" } @else { "proposed by " (candidate.proposed_by) } }
            }
        }
        @if let Some(title) = &candidate.title { h2 { (title) } }
        @if let Some(change) = &candidate.change { (difference(change)) } @else { p.typed dir="auto" { (candidate.text) } }
    }
}

fn difference(change: &Change) -> Markup {
    html! {
        p.quiet { "It would change " a href=(href::memory(&change.path)) { (change.path) } }
        @if change.is_stale { p.notice.warn { "That file has changed since. Edit it yourself, and reject this." } }
        pre.diff {
            @for line in change.diff.split_inclusive('\n') {
                @if line.starts_with('+') { ins { (line) } } @else if line.starts_with('-') { del { (line) } } @else { (line) }
            }
        }
    }
}

fn controls(candidate: &Candidate, place: &Markup) -> Markup {
    let [accept, reject] = ["accept", "reject"].map(|verdict| href::decision(&candidate.id, verdict));
    let key = |key| html! { kbd aria-hidden="true" { (key) } };
    html! {
        div.controls {
            form method="post" action=(accept) { (place) button.primary aria-keyshortcuts="a" { "Accept" (key("a")) } }
            details.edit {
                summary.button aria-keyshortcuts="e" { span.if-closed { "Edit" (key("e")) } span.if-open { "Cancel" (key("Esc")) } }
                form method="post" action=(accept) {
                    (place)
                    label { span { "Text, in Markdown" } textarea name="text" rows="6" required { (candidate.text) } }
                    @if candidate.change.is_none() {
                        label { span { "Title, if it needs one" } input name="title" value=[&candidate.title]; }
                        @if candidate.project.is_some() {
                            label.check { input type="checkbox" name="all_projects" value="true"; "Keep it for all projects" }
                        }
                    }
                    button.primary { "Save and accept" (key("Ctrl Enter")) }
                }
            }
            form method="post" action=(reject) { (place) button aria-keyshortcuts="r" { "Reject" (key("r")) } }
        }
    }
}

type Sent = Result<Form<Decision>, FormRejection>;

pub(in crate::page) async fn accept(State(app): State<App>, Path(id): Path<String>, sent: Sent) -> Response {
    decide(app, sent, move |engine, decision| {
        let mut how = Acceptance::default();
        // A browser sends a text area's lines with CRLF.
        how.text = decision.text.as_ref().map(|text| text.replace("\r\n", "\n"));
        (how.title, how.all_projects) = (given(&decision.title).map(Into::into), decision.all_projects);
        match engine.accept(&id, &how)? {
            Accepted::Memory(memory) => Ok(("accepted", memory.id)),
            _ => Err(engine::BadRequest::NotAPerson.into()),
        }
    })
    .await
}

pub(in crate::page) async fn reject(State(app): State<App>, Path(id): Path<String>, sent: Sent) -> Response {
    decide(app, sent, move |engine, _| Ok(("rejected", engine.reject(&id, &Rejection::default())?.id))).await
}

/// Goes back to the same place in the queue, with the parameter that `act` gives.
async fn decide(
    app: App,
    sent: Sent,
    act: impl FnOnce(&Engine, &Decision) -> Result<(&'static str, String), Error> + Send + 'static,
) -> Response {
    let decision = match sent {
        Ok(_) if app.options.actor != Actor::User => return layout::problem(StatusCode::FORBIDDEN, NOT_A_PERSON),
        Ok(Form(decision)) => decision,
        Err(cause) => return layout::problem(cause.status(), &cause.body_text()),
    };
    with_engine(app, move |engine| {
        let (verdict, id) = act(&engine, &decision)?;
        let parameters = [("project", decision.queue.as_str()), ("at", &decision.at.to_string()), (verdict, &id)];
        Ok(Redirect::to(&href::with("/review", &parameters)))
    })
    .await
}
