//! The overview: activity by day, project and harness, and how the tests went.

use engine::Engine;
use engine::internal::{DayOfWork, Overview, PageApi, Share};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Page, Shown, given};
use crate::page::href;
use crate::page::parts::{self, count, number, percent};

const SPANS: [(&str, &str); 3] = [("7", "7 days"), ("30", "30 days"), ("90", "90 days")];
const DEFAULT_DAYS: u8 = 30;
const SHARES_SHOWN: usize = 6;
/// The stylesheet has this many colours for sources. The rest share the last.
const SERIES: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Asked {
    project: String,
    days: Option<u8>,
}

pub(in crate::page) fn show(engine: &Engine, Asked { project, days }: Asked) -> Shown {
    let length = days.unwrap_or(DEFAULT_DAYS);
    let overview = engine.overview(given(&project), length)?;
    let choices = html! {
        (parts::project_select(&project, &engine.projects_with_sessions()?))
        (parts::select("Span", "days", &length.to_string(), SPANS))
    };
    let body = html! {
        header.heading {
            div {
                h1 { (given(&project).unwrap_or("Overview")) }
                @if let [first, .., last] = &overview.days[..] { p.meta { span { (parts::date(first.date)) " to " (parts::date(last.date)) } } }
            }
            (parts::chooser("/", &choices))
        }
        @if overview.recent.total == 0 { (parts::no_sessions()) } @else { (panels(&overview, &project, length)) }
    };
    Ok(Page { section: "/", title: "Overview".into(), body })
}

fn panels(overview: &Overview, project: &str, length: u8) -> Markup {
    let Overview { days, total, projects, sources, recent } = overview;
    let work = total.work;
    let figures = [
        ("Sessions", total.sessions),
        ("Prompts", work.prompts),
        ("Tool calls", work.calls),
        ("Failed calls", work.failed_calls),
        ("Edits", work.edits),
        ("Commits", work.commits),
    ];
    let since = days.first().map(|day| day.date.to_string()).unwrap_or_default();
    let sessions = |day: &DayOfWork| day.sessions.iter().enumerate().map(|(at, &n)| (series(at), n)).collect();
    let tests = |day: &DayOfWork| vec![("passed".into(), day.work.tests_passed), ("bad".into(), day.work.tests_failed)];
    html! {
        dl.figures { @for (name, figure) in figures { div { dt { (name) } dd { (number(figure)) } } } }
        div.columns {
            div {
                section.panel {
                    header {
                        h2 { "Sessions by day" }
                        ul.legend { @for (at, source) in sources.iter().enumerate().take(SERIES) { li class=(series(at)) { (source.name) } } }
                    }
                    (chart(days, project, "tall", sessions, |day| {
                        format!("{}, {}", count(day.sessions.iter().sum::<u32>(), "session"), count(day.work.calls, "call"))
                    }))
                }
                section.panel {
                    header {
                        h2 { "Test runs" }
                        ul.legend {
                            li.passed { (number(work.tests_passed)) " passed" }
                            li.bad { (number(work.tests_failed)) " failed" }
                        }
                    }
                    @if work.tests_passed + work.tests_failed == 0 {
                        p.quiet { "No agent ran a test suite to its end in these days." }
                    } @else {
                        (chart(days, project, "low", tests, |day| {
                            format!("{} passed, {} failed", day.work.tests_passed, day.work.tests_failed)
                        }))
                    }
                }
            }
            div {
                (shares("By project", projects, |_| "plain".into(), |name| href::with("/", &[("project", name), ("days", &length.to_string())])))
                (shares("By harness", sources, series, |name| href::with("/search", &[("project", project), ("harness", name), ("since", &since)])))
            }
        }
        section.panel {
            header { h2 { "Latest sessions" } a href=(href::with("/sessions", &[("project", project)])) { "All " (number(recent.total)) } }
            (parts::session_rows(&recent.cards))
        }
    }
}

fn series(index: usize) -> String {
    format!("series-{}", index.min(SERIES - 1))
}

/// A column for each day, stacked from its `pieces`: a class and a number each.
fn chart(
    days: &[DayOfWork],
    project: &str,
    size: &str,
    pieces: impl Fn(&DayOfWork) -> Vec<(String, u32)>,
    describe: impl Fn(&DayOfWork) -> String,
) -> Markup {
    let height = |day| pieces(day).iter().map(|(_, piece)| piece).sum::<u32>();
    let most = days.iter().map(height).max().unwrap_or(0);
    let stack = |day| {
        let mut top = most;
        html! {
            svg aria-hidden="true" {
                @for (class, piece) in pieces(day).into_iter().filter(|(_, piece)| *piece > 0) {
                    rect class=(class) y=({ top -= piece; percent(top, most) }) height=(percent(piece, most)) width="100%" {}
                }
            }
        }
    };
    let marks = [days.first(), days.get(days.len() / 2), days.last()];
    html! {
        div.chart.(size) {
            div.scale aria-hidden="true" { span { (number(most)) } span { "0" } }
            div.days {
                @for day in days {
                    @let label = format!("{}: {}", day.date.strftime("%a %-d %b"), describe(day));
                    @if height(day) == 0 {
                        span title=(label) {}
                    } @else {
                        a href=(href::day(project, day.date)) title=(label) aria-label=(label) { (stack(day)) }
                    }
                }
            }
            div.axis aria-hidden="true" { @for day in marks.into_iter().flatten() { span { (day.date.strftime("%-d %b")) } } }
        }
    }
}

fn shares(heading: &str, shares: &[Share], colour: fn(usize) -> String, address: impl Fn(&str) -> String) -> Markup {
    let most = shares.first().map_or(0, |share| share.sessions);
    html! {
        section.panel {
            header { h2 { (heading) } span.quiet { "sessions" } }
            ul.shares {
                @for (at, share) in shares.iter().enumerate().take(SHARES_SHOWN) {
                    li {
                        a href=(address(&share.name)) title=(count(share.work.calls, "call")) { (share.name) }
                        (parts::bar(share.sessions, most, &colour(at)))
                        span { (number(share.sessions)) }
                    }
                }
            }
            @if shares.len() > SHARES_SHOWN { p.quiet { "and " (shares.len() - SHARES_SHOWN) " more" } }
        }
    }
}
