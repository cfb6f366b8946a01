//! `compile`, `ask` and `lint`.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use engine::{Answer, Compilation, Compiled, Engine, Model, Query, Severity};

use crate::failure::{Failure, Outcome};
use crate::output::{self, count};
use crate::{context, progress};

fn model(engine: &Engine) -> Result<Option<Model>, Failure> {
    Ok(engine.model(&context::machine()?)?)
}

#[derive(Debug, Args)]
pub(super) struct Compile {
    /// Only this project, by name or folder
    #[arg(long)]
    project: Option<String>,
    /// Only from this day on: 2026-03-02, yesterday, "last week", May
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only say what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Compile {
    pub(super) fn run(self) -> Outcome {
        let mut wanted = Compilation::default();
        (wanted.project, wanted.since, wanted.dry_run) = (self.project, self.since, self.dry_run);
        let engine = context::engine()?;
        let model = model(&engine)?;
        let logs = progress::with_bar(engine, |engine| engine.compile(model.as_ref(), &wanted))?;
        if self.json {
            logs.iter().try_for_each(output::json)?;
        } else {
            logs.iter().try_for_each(|log| print_log(log, self.dry_run))?;
            output::line(summary(&logs, model.as_ref(), self.dry_run))?;
        }
        match logs.iter().filter(|log| log.failure.is_some()).count() {
            0 => Ok(()),
            failed => Err(Failure::Message(format!(
                "{} could not be compiled; the next run goes on from there",
                count(failed, "log")
            ))),
        }
    }
}

fn print_log(log: &Compiled, dry_run: bool) -> std::io::Result<()> {
    let facts = [
        (log.events > 0).then(|| format!("{} in {}", count(log.events, "event"), count(log.pieces, "piece"))),
        (log.events > 0 && dry_run).then(|| format!("{} kB", log.bytes.div_ceil(1000))),
        (log.dropped > 0).then(|| format!("{} dropped", count(log.dropped, "unsupported claim"))),
        (log.private > 0).then(|| format!("{} held back", count(log.private, "private session"))),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    output::line(format_args!("{}  {}  {}", log.date, log.project, facts.join(", ")))?;
    for article in &log.articles {
        let changes = article.changes.as_ref().map(|path| format!(" (changes {path})")).unwrap_or_default();
        output::line(format_args!("  {}  {}{changes}", article.candidate, article.title))?;
    }
    log.failure.iter().try_for_each(|cause| output::line(format_args!("  not compiled: {cause}")))
}

fn summary(logs: &[Compiled], model: Option<&Model>, dry_run: bool) -> String {
    let pieces = logs.iter().map(|log| log.pieces).sum();
    match (logs.iter().map(|log| log.articles.len()).sum(), model) {
        _ if logs.is_empty() => "Every daily log is compiled.".into(),
        _ if pieces == 0 => "Nothing was sent: private sessions go only to a model on this machine.".into(),
        (_, None) => "Nothing was sent. To compile these, add a [model] table to the config.".into(),
        (_, Some(model)) if dry_run => format!("Would send {} to {}.", count(pieces, "piece"), model.name()),
        (0, _) => "No article was proposed.".into(),
        (articles, _) => format!("Proposed {}. `hooktrail review` shows what waits.", count(articles, "article")),
    }
}

#[derive(Debug, Args)]
pub(super) struct Ask {
    /// What you want to know
    #[arg(required = true)]
    question: Vec<String>,
    /// The project, by name or folder
    #[arg(long, default_value = ".")]
    project: String,
    /// Ask of every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// How many passages to read at most
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=50))]
    limit: usize,
    /// Print the passages, and call no model
    #[arg(long)]
    no_model: bool,
    /// Propose the answer as a Q&A article
    #[arg(long)]
    save: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Ask {
    pub(super) fn run(self) -> Outcome {
        let mut query = Query::default();
        (query.text, query.limit) = (self.question.join(" "), self.limit);
        query.project = (!self.all).then_some(self.project);
        let engine = context::engine()?;
        let model = if self.no_model { None } else { model(&engine)? };
        let answer = engine.ask(&query, model.as_ref())?;
        if answer.passages.is_empty() {
            output::aside(format_args!("Nothing found. {}", answer.searched));
        } else if model.is_none() && !self.no_model {
            output::aside("No model is set, so these are the passages that fit best.");
        } else if model.is_some() && answer.private > 0 {
            output::aside(format_args!("The model was not shown {}.", count(answer.private, "private passage")));
        } else if model.is_some() && answer.statements.is_empty() && answer.failure.is_none() {
            output::aside("The model found no answer in these passages.");
        }
        if self.json { output::json(&answer) } else { print_answer(&answer) }?;
        if let Some(cause) = answer.failure {
            return Err(Failure::Message(format!("the model gave no answer: {cause}")));
        }
        if self.save {
            match engine.propose_answer(&answer)?.map(|candidate| candidate.id) {
                Some(id) => output::aside(format_args!("Proposed as {id}. `hooktrail review accept {id}` keeps it.")),
                None => output::aside("You have already decided on this answer."),
            }
        }
        Ok(())
    }
}

fn print_answer(answer: &Answer) -> std::io::Result<()> {
    for statement in &answer.statements {
        let citations: String = statement.passages.iter().map(|number| format!("[{number}]")).collect();
        output::line(format_args!("{} {citations}", statement.text))?;
    }
    for (index, passage) in answer.cited().enumerate() {
        let gap = if index == 0 && answer.statements.is_empty() { "" } else { "\n" };
        output::line(format_args!("{gap}[{}] {}", passage.number, super::search::heading(&passage.hit)))?;
        let text = if answer.statements.is_empty() { &passage.text } else { &passage.hit.snippet };
        text.lines().chain([passage.hit.note.as_str()]).try_for_each(|line| output::line(format_args!("  {line}")))?;
    }
    Ok(())
}

#[derive(Debug, Args)]
pub(super) struct Lint {
    /// Only this project, by name or folder, and the memories for all projects
    #[arg(long)]
    project: Option<String>,
    /// Call no model, and so look for no contradictions
    #[arg(long)]
    structural_only: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Lint {
    pub(super) fn run(self) -> Outcome {
        let engine = context::engine()?;
        let model = if self.structural_only { None } else { model(&engine)? };
        let linted = engine.lint(self.project.as_deref(), model.as_ref())?;
        let severities =
            [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Suggestion, "suggestion")];
        let of = |severity| linted.findings.iter().filter(move |finding| finding.severity == severity);
        if self.json {
            linted.findings.iter().try_for_each(output::json)?;
        } else {
            for (severity, name) in severities {
                of(severity).try_for_each(|it| output::line(format_args!("{name}: {}: {}", it.path, it.message)))?;
            }
            let memories =
                if linted.memories == 1 { "1 memory".into() } else { format!("{} memories", linted.memories) };
            let counts = severities.map(|(severity, name)| count(of(severity).count(), name));
            output::line(format_args!("Checked {memories}: {}.", counts.join(", ")))?;
        }
        if linted.private > 0 {
            output::aside("Private memories were not compared, since the model is not on this machine.");
        }
        match (&linted.failure, of(Severity::Error).count()) {
            (Some(cause), _) => Err(Failure::Message(format!("contradictions were not checked: {cause}"))),
            (None, 0) => Ok(()),
            (None, errors) => Err(Failure::Message(format!("the vault has {}", count(errors, "broken link")))),
        }
    }
}
