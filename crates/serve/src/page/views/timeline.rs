//! One session: where it stands, then its turns.

use engine::Engine;
use engine::internal::{PageApi, Part, Step, StepKind, Timeline};
use envelope::{Change, Outcome};
use maud::{Markup, html};
use projector::{Call, Digest, Edit, Ending, Prompt, Subagent, TestRun};
use serde::Deserialize;

use super::{Page, Shown, given};
use crate::page::parts::{self, count};
use crate::page::{href, markdown};

const FILES_SHOWN: usize = 100;
const SHA_CHARS: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Asked {
    /// Tells apart the sessions that have one id.
    harness: String,
    page: usize,
    turn: Option<usize>,
    only: Option<Only>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Only {
    Failures,
}

pub(in crate::page) fn show(engine: &Engine, name: &str, Asked { harness, page, turn, only }: Asked) -> Shown {
    let only_failures = only.is_some();
    let timeline = engine.timeline(name, given(&harness), Part { page, turn, only_failures })?;
    let Timeline { card, steps, page, pages, .. } = &timeline;
    let address = |only_failures: bool, page: &str| {
        let only = if only_failures { "failures" } else { "" };
        href::with(&href::session(&card.info.note), &[("only", only), ("page", page)])
    };
    let body = html! {
        header.heading {
            div {
                h1 { (card.info.title) }
                p.meta {
                    (parts::moment(&card.info.started))
                    span { a href=(href::with("/sessions", &[("project", &card.info.project)])) { (card.info.project) } }
                    @if let Some(branch) = &card.info.branch { span { (branch) } }
                    span { (card.info.source) }
                }
            }
            nav.tabs aria-label="Steps to show" {
                a href=(address(false, "")) aria-current=[(!only_failures).then_some("page")] { "Everything" }
                a href=(address(true, "")) aria-current=[only_failures.then_some("page")] { "Failures" }
            }
        }
        div.columns {
            div {
                @if let Some(through) = timeline.pruned_through {
                    p.notice { "Its events up to " (through.strftime("%-d %b %Y")) " were pruned. This is what was kept for its note." }
                }
                @if steps.is_empty() { (parts::empty("Nothing failed", "No call, test run or turn of this session is known to have failed.")) }
                @for turn in steps.chunk_by(|a, b| a.turn == b.turn) { (self::turn(&timeline, turn)) }
                (parts::pager(*page, page < pages, Some(*pages), |page| address(only_failures, page)))
            }
            (summary(&timeline))
        }
    };
    Ok(Page { section: "/sessions", title: card.info.title.clone(), body })
}

fn summary(Timeline { card, work, files, resume, .. }: &Timeline) -> Markup {
    html! {
        aside {
            section.panel {
                header { h2 { "Where it stands" } (parts::badges(&card.digest)) }
                (status_line(&card.digest))
                p.meta {
                    span { (count(work.prompts, "prompt")) }
                    span { (count(work.calls, "call")) }
                    @if work.failed_calls > 0 { span { (parts::number(work.failed_calls)) " failed" } }
                }
                @if let Some(command) = resume { h3 { "Resume" } pre.command { (command) } }
            }
            @if !files.is_empty() {
                section.panel {
                    header { h2 { "Files changed" } span.quiet { (files.len()) } }
                    ul.list {
                        @for (path, (added, removed)) in files.iter().take(FILES_SHOWN) {
                            li.line { a.path href=(href::file(&card.info.project, path)) { (path) } (lines(*added, *removed)) }
                        }
                    }
                    @if files.len() > FILES_SHOWN { p.quiet { "and " (files.len() - FILES_SHOWN) " more" } }
                }
            }
        }
    }
}

fn status_line(digest: &Digest) -> Markup {
    // A digest holds no control character, so one can mark where code begins and ends.
    let sentences = digest.status_sentences(&|code| format!("\0{code}\0"), &|quote| format!("“{quote}”"));
    html! {
        @if sentences.iter().all(Option::is_none) { p { (digest.status_line()) } }
        @for sentence in sentences.iter().flatten() { p { (parts::with_code(sentence, '\0')) } }
    }
}

fn turn(timeline: &Timeline, steps: &[Step]) -> Markup {
    let first = &steps[0];
    let began = timeline.zone.to_datetime(first.ts);
    html! {
        section.turn id={ "turn-" (first.turn) } tabindex="-1" data-item {
            header { h2 { "Turn " (first.turn) } time datetime=(first.ts) { (began.strftime("%-d %b, %H:%M")) } }
            ol { @for step in steps { (kind(&step.kind, &timeline.card.info.project)) } }
        }
    }
}

fn kind(kind: &StepKind, project: &str) -> Markup {
    html! {
        @match kind {
            StepKind::Prompt(said) => (prompt(said)),
            StepKind::Remark(label, text) => li.call.subagent {
                details {
                    summary { span.tool { (label) } span.target { (text.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])) } }
                    (markdown::render(text))
                }
            },
            StepKind::Call(made) => (call(made)),
            StepKind::Edit(made) => (edit(made, project)),
            StepKind::Test(run) => (test(run)),
            StepKind::Commit(commit) => li.result {
                span.badge.accent { "committed" }
                @if let Some(sha) = &commit.sha { code { (format!("{sha:.SHA_CHARS$}")) } }
                span { (commit.subject) }
            },
            StepKind::Subagent(agent) => (subagent(agent)),
            StepKind::Question(question) => li.result {
                span.badge { "asked you" }
                span { (question.text.as_deref().unwrap_or("a question")) }
                @if let Some(reply) = &question.reply { strong { (reply) } }
            },
            StepKind::Answer(answer) => li.answer {
                @if answer.text.is_empty() { p.quiet { "The answer's text was not stored." } } @else { (markdown::render(&answer.text)) }
            },
            StepKind::Stop(ending, error) => li.stop {
                @match ending {
                    Ending::Failed => span.badge.bad { "ended in an error" },
                    Ending::Interrupted => span.badge.warn { "interrupted" },
                    _ => span.badge.warn { "no answer recorded" },
                }
                @if let Some(error) = error { span { (error) } }
            },
            StepKind::Compaction => li.stop { span.badge { "conversation compacted" } },
        }
    }
}

fn prompt(prompt: &Prompt) -> Markup {
    html! {
        li.prompt.undone[prompt.reverted] {
            @if prompt.reverted { span.badge.warn { "rewound" } }
            @if prompt.mid_turn { span.badge { "while it worked" } }
            @if prompt.text.is_empty() { p.quiet { "The prompt's text was not stored." } } @else { p.typed dir="auto" { (prompt.text) } }
        }
    }
}

fn call(call: &Call) -> Markup {
    let has_failed = call.outcome.ok() == Some(false);
    html! {
        li.call.(tone(call.outcome)).delegated[call.agent.is_some()] {
            details open[has_failed && call.output.is_some()] {
                summary {
                    span.tool { (call.name) }
                    span.target { (call.target.as_deref().unwrap_or_default()) }
                    @if call.outcome != Outcome::Succeeded {
                        span.outcome { (call.outcome) @if let Some(code) = call.exit_code { ", exit " (code) } }
                    }
                }
                @if let Some(reason) = call.reason.as_deref().and_then(given) { p.quiet { (reason) } }
                @if let Some(output) = &call.output { pre { (output.trim_matches('\n')) } } @else { p.quiet { "No output was stored." } }
            }
        }
    }
}

fn edit(edit: &Edit, project: &str) -> Markup {
    let verb = match edit.change {
        _ if edit.moved_to.is_some() => "moved",
        Change::Created => "created",
        Change::Deleted => "deleted",
        _ => "edited",
    };
    html! {
        li.result {
            span.badge { (verb) }
            a.path href=(href::file(project, &edit.path)) { (edit.path) }
            @if let Some(to) = &edit.moved_to { "to" a.path href=(href::file(project, to)) { (to) } }
            (lines(edit.added.unwrap_or(0), edit.removed.unwrap_or(0)))
        }
    }
}

fn test(run: &TestRun) -> Markup {
    let verdict = match run.outcome {
        Outcome::Succeeded => "tests passed",
        Outcome::Failed => "tests failed",
        Outcome::Unknown => "test result unknown",
        _ => "tests did not finish",
    };
    html! {
        li.result {
            span.badge.(tone(run.outcome)) { (verdict) }
            span.path { (run.error.as_ref().or(run.summary.as_ref()).unwrap_or(&run.runner)) }
        }
    }
}

fn subagent(agent: &Subagent) -> Markup {
    html! {
        li.call.subagent {
            details {
                summary {
                    span.tool { "Subagent" }
                    span.target { (agent.role.as_ref().or(agent.task.as_ref()).map_or("", String::as_str)) }
                }
                @if let Some(task) = &agent.task { p.typed.quiet { (task) } }
                @if let Some(report) = &agent.report { (markdown::render(report)) } @else { p.quiet { "No report was stored." } }
            }
        }
    }
}

fn lines(added: u32, removed: u32) -> Markup {
    html! { span.lines { @if added > 0 { ins { "+" (added) } } @if removed > 0 { del { "−" (removed) } } } }
}

fn tone(outcome: Outcome) -> &'static str {
    outcome.ok().map_or("unknown", |ok| if ok { "good" } else { "bad" })
}
