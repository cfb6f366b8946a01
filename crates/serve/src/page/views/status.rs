//! The health of capture, and what redaction removed.

use axum::extract::State;
use engine::internal::{PageApi, Removed};
use engine::{SinkStatus, Status};
use maud::{Markup, html};

use super::Page;
use crate::page::parts::{self, count, number, sentence};
use crate::page::{App, blocking};

/// The store's own zone may be what is broken.
const IN_UTC: &str = "%-d %b %Y, %H:%M UTC";

pub(in crate::page) async fn show(State(app): State<App>) -> Page {
    let (status, removed) =
        blocking(move || ((app.options.status)(), (app.options.open)().and_then(|engine| engine.removed()))).await;
    let body = html! {
        header.heading { h1 { "Status" } }
        p.notice.(if status.capturing { "good" } else { "warn" }) { (sentence(&status.gate)) }
        @if let Some(problem) = &status.store_problem { p.notice.bad { (sentence(problem)) } }
        div.columns.even {
            div { (harnesses(&status)) (sinks(&status.sinks)) (store(&status)) }
            div {
                section.panel {
                    header { h2 { "Removed by redaction" } span.quiet { "events" } }
                    @match &removed {
                        Ok(removed) => (kinds(removed)),
                        Err(error) => p.quiet { (sentence(&error.to_string())) },
                    }
                }
                (faults(&status))
            }
        }
    };
    Page { section: "/status", title: "Status".into(), body }
}

fn harnesses(status: &Status) -> Markup {
    html! {
        section.panel {
            header { h2 { "Harnesses" } }
            @if status.harnesses.is_empty() {
                p.quiet { (sentence("None was found on this machine. Once one is there, run `hooktrail install`.")) }
            }
            ul.rows.tight {
                @for harness in &status.harnesses {
                    li {
                        div.line {
                            strong { (harness.name) }
                            @match (harness.installed, harness.problems.is_empty()) {
                                (true, true) => span.badge.good { "hooks installed" },
                                (true, false) => span.badge.warn { "needs attention" },
                                (false, _) => span.badge { "no hooks" },
                            }
                        }
                        @if !harness.installed { p.snippet { (sentence("Run `hooktrail install`.")) } }
                        @for problem in &harness.problems { p.snippet { (sentence(problem)) } }
                    }
                }
            }
        }
    }
}

fn sinks(sinks: &[SinkStatus]) -> Markup {
    html! {
        section.panel {
            header { h2 { "Sinks" } }
            @if sinks.is_empty() { p.quiet { "None is set, so no event is sent anywhere." } }
            ul.rows.tight {
                @for sink in sinks {
                    li {
                        div.line {
                            strong { (sink.name) }
                            @match (&sink.last_error, sink.waiting_sessions) {
                                (Some(_), _) => span.badge.bad { "failing" },
                                (None, 0) => span.badge.good { "up to date" },
                                (None, _) => span.badge.warn { "behind" },
                            }
                        }
                        @for problem in sink.last_error.iter().chain(&sink.last_refusal) { p.snippet { (sentence(problem)) } }
                        @if sink.only_by_hand { p.snippet { (sentence("It runs only with `hooktrail sync`.")) } }
                        p.meta {
                            span { (sink.kind) }
                            @if sink.waiting_sessions > 0 { span { (count(sink.waiting_sessions, "session")) " waiting" } }
                            @if sink.set_aside > 0 { span { (sink.set_aside) " refused" } }
                            @if let Some(ts) = sink.last_delivery { span { "last delivery " (ts.strftime(IN_UTC)) } }
                        }
                    }
                }
            }
        }
    }
}

fn store(status: &Status) -> Markup {
    html! {
        section.panel {
            header { h2 { "Store" } }
            dl.facts {
                dt { "Holds" } dd { (count(status.sessions, "session")) " in " (count(status.projects, "project")) }
                @if let Some(scope) = &status.scope { dt { "Scope" } dd { (scope) } }
                @if let Some((level, visibility)) = status.level.zip(status.visibility) {
                    dt { "Level" } dd { (level) ", with " (visibility) " visibility" }
                }
                @if let Some(why) = &status.kept_out { dt { "This folder" } dd { "Nothing is captured: " (why) } }
                dt { "Config" } dd.path { (status.config) }
                dt { "Store" } dd.path { (status.store) }
                @if let Some(vault) = &status.vault { dt { "Notes" } dd.path { (vault) } }
            }
        }
    }
}

fn kinds(removed: &[Removed]) -> Markup {
    let Some(commonest) = removed.first() else {
        return html! { p.quiet { "No secret has been found in what is stored." } };
    };
    html! {
        ul.shares {
            @for kind in removed {
                li title={ "In " (count(kind.sessions, "session")) } {
                    span.path { (kind.rule) }
                    (parts::bar(kind.events, commonest.events, "series-0"))
                    span { (number(kind.events)) }
                }
            }
        }
        p.quiet { "A secret that both a hook and a transcript saw counts twice." }
    }
}

fn faults(status: &Status) -> Markup {
    html! {
        section.panel {
            header { h2 { "Recent faults" } }
            @if status.faults.is_empty() { p.quiet { "Nothing has gone wrong out of sight." } }
            ul.rows.tight {
                @for fault in status.faults.iter().rev() {
                    li {
                        strong { (sentence(&fault.what)) }
                        p.snippet { (parts::ticked(&fault.cause)) }
                        p.meta { span { (fault.ts.strftime(IN_UTC)) } span { (count(fault.count, "time")) } }
                    }
                }
            }
        }
    }
}
