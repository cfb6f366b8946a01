//! `sessions`, `show` and `events`.

use clap::Args;
use envelope::{Envelope, Event};

use crate::failure::Outcome;
use crate::{context, output};

const GIST_CHARS: usize = 80;

#[derive(Debug, Args)]
pub(super) struct Sessions {
    /// Only this project, by name or folder
    #[arg(long)]
    project: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Sessions {
    pub(super) fn run(self) -> Outcome {
        let sessions = context::engine()?.sessions(self.project.as_deref())?;
        if self.json {
            return Ok(sessions.iter().try_for_each(output::json)?);
        }
        if let (true, Some(project)) = (sessions.is_empty(), &self.project) {
            output::aside(format_args!("No sessions in the project of {project}. Leave out --project to see all."));
        } else if sessions.is_empty() {
            output::aside(
                "No sessions yet. `hooktrail install` captures new ones, and `hooktrail import` reads old ones.",
            );
        }
        let row = |s: engine::SessionInfo| {
            [output::minute(&s.started), output::short_id(&s.id).to_owned(), s.source, s.project, s.title]
        };
        Ok(output::table(&sessions.into_iter().map(row).collect::<Vec<_>>())?)
    }
}

#[derive(Debug, Args)]
pub(super) struct Show {
    /// The session's id, the start of it, or `last`
    #[arg(default_value = "last")]
    session: String,
    /// Print what happened as one JSON object: prompts, plan, to-dos, calls, commits, usage and more
    #[arg(long)]
    json: bool,
}

impl Show {
    pub(super) fn run(self) -> Outcome {
        let engine = context::engine()?;
        Ok(if self.json {
            output::json(&engine.facts(&self.session)?)
        } else {
            output::line(engine.note(&self.session)?.trim_end())
        }?)
    }
}

#[derive(Debug, Args)]
pub(super) struct Events {
    /// Only this session: its id, the start of it, or `last`
    #[arg(long)]
    session: Option<String>,
    /// Print each whole envelope as one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Events {
    pub(super) fn run(self) -> Outcome {
        let engine = context::engine()?;
        let zone = engine.zone()?;
        let mut printed = Ok(());
        engine.events(self.session.as_deref(), |envelope| {
            if printed.is_ok() {
                let time = zone.to_datetime(envelope.ts()).strftime("%Y-%m-%d %H:%M:%S");
                printed = if self.json {
                    output::json(&envelope)
                } else {
                    output::line(format_args!("{time}  {}", describe(&envelope)))
                };
            }
        })?;
        Ok(printed?)
    }
}

fn describe(envelope: &Envelope) -> String {
    let text = match envelope.event() {
        Event::PromptSubmitted(prompt) => &prompt.text,
        Event::ResponseCompleted(response) => &response.text,
        Event::PlanUpdated(plan) => &plan.text,
        Event::PullRequestLinked(request) => &request.url,
        Event::ToolCalled(call) | Event::ToolFinished(call) => {
            call.target.as_deref().or(envelope.source_tool()).unwrap_or_default()
        }
        _ => "",
    };
    let gist: String = text.lines().next().unwrap_or_default().chars().take(GIST_CHARS).collect();
    let line =
        format!("{}  {:10}  {:19}  {gist}", envelope.key().citation(), envelope.origin(), envelope.event().kind());
    line.trim_end().to_owned()
}
