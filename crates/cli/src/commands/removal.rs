//! `scrub`, `forget` and `prune`.

use std::io::{self, IsTerminal};

use camino::Utf8PathBuf;
use clap::{ArgGroup, Args};
use engine::{Forgetting, Selection};
use indicatif::HumanBytes;
use jiff::civil::Date;

use crate::context;
use crate::failure::{Failure, Outcome};
use crate::output::{self, count};

const DEFAULT_DAYS: u32 = 90;

#[derive(Debug, Args)]
pub(super) struct Scrub {
    /// Also remove this value; alone, it is asked for or read from standard input, and stays out of shell history
    #[arg(long, num_args = 0..=1, default_missing_value = "-")]
    value: Option<String>,
    /// Also rewrite what you wrote in the vault yourself
    #[arg(long)]
    my_notes: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Scrub {
    pub(super) fn run(self) -> Outcome {
        let mut request = engine::Scrub::default();
        request.value = self.value.map(|value| if value == "-" { read_value() } else { Ok(value) }).transpose()?;
        (request.personal, request.dry_run) = (self.my_notes, self.dry_run);
        let (mut sessions, mut events, mut set_aside, mut personal) = (0, 0, 0, Vec::new());
        for engine in every_store()? {
            let scrubbed = engine.scrub(&request)?;
            (sessions, events) = (sessions + scrubbed.sessions, events + scrubbed.events);
            set_aside += scrubbed.set_aside;
            personal.extend(scrubbed.personal);
        }
        let verb = if self.dry_run { "Would scrub" } else { "Scrubbed" };
        match sessions {
            0 => output::line("Found nothing to scrub in the log.")?,
            _ => output::line(format_args!("{verb} {}, with {}.", count(sessions, "session"), count(events, "event")))?,
        }
        if sessions > 0 && !self.dry_run {
            super::sync::mention_copies()?;
        }
        if set_aside > 0 {
            output::line(format_args!("{verb} {} in inbox/rejected and inbox/later.", count(set_aside, "envelope")))?;
        }
        match self.my_notes {
            true => list(&format!("{verb} your own text in:"), &personal),
            false => list(
                "The name or your own text of these still holds a secret; edit them, or add --my-notes:",
                &personal,
            ),
        }
    }
}

/// The engines to remove something from, after naming the stores in which it may stay.
pub(super) fn every_store() -> Result<Vec<engine::Engine>, Failure> {
    let unnamed = context::engine()?.capture().unnamed_stores()?;
    list("These are left out, as the config no longer has their scopes; add those again, or delete them:", &unnamed)?;
    context::engines()
}

fn read_value() -> io::Result<String> {
    if !io::stdin().is_terminal() {
        return Ok(io::read_to_string(io::stdin())?.trim_start_matches('\u{feff}').to_owned());
    }
    let terminal = console::Term::stderr();
    terminal.write_str("The value to remove (not shown): ")?;
    terminal.read_secure_line()
}

#[derive(Debug, Args)]
pub(super) struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Consent {
    fn is_given(&self) -> Result<bool, Failure> {
        if self.dry_run {
            output::line("This was a dry run: nothing was removed.")?;
            return Ok(false);
        }
        if self.yes {
            return Ok(true);
        }
        if !io::stdin().is_terminal() {
            return Err(Failure::Message("nothing was removed, as there is no terminal to ask on; add --yes".into()));
        }
        match output::confirm("This cannot be undone. Go on?")? {
            true => Ok(true),
            false => Err(Failure::Message("nothing was removed".into())),
        }
    }
}

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("which").required(true).multiple(true)))]
pub(super) struct Forget {
    /// This session: its id, the start of it, or `last`
    #[arg(long, group = "which", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// The sessions of this project, by name or folder
    #[arg(long, group = "which")]
    project: Option<String>,
    /// The sessions that were active before this day, as YYYY-MM-DD
    #[arg(long, group = "which", value_name = "DAY")]
    before: Option<Date>,
    /// The sessions that were active on this day or later
    #[arg(long, group = "which", value_name = "DAY")]
    since: Option<Date>,
    /// The sessions that were active on this day
    #[arg(long, group = "which", value_name = "DAY", conflicts_with_all = ["before", "since"])]
    date: Option<Date>,
    #[command(flatten)]
    consent: Consent,
}

impl Forget {
    pub(super) fn run(self) -> Outcome {
        let mut selection = Selection::default();
        (selection.session, selection.project) = (self.session, self.project);
        selection.since = self.date.or(self.since);
        selection.before = self.date.map_or(self.before, |day| day.tomorrow().ok());
        let (mut plans, mut not_found) = (Vec::new(), None);
        for engine in every_store()? {
            match engine.plan_forgetting(&selection) {
                Ok(forgetting) if forgetting.count() == 0 => {}
                Ok(forgetting) => plans.push((engine, forgetting)),
                Err(error @ engine::Error::NotFound { .. }) => not_found = not_found.or(Some(error)),
                Err(error) => return Err(error.into()),
            }
        }
        if plans.is_empty() {
            return not_found
                .map_or_else(|| Ok(output::line("No stored session matches.")?), |error| Err(error.into()));
        }
        // `last`, or the start of an id, can mean another session in each store.
        let ids = plans.iter().flat_map(|(_, forgetting)| &forgetting.sessions).map(|session| session.id.as_str());
        let ids = Vec::from_iter(ids.collect::<std::collections::BTreeSet<_>>());
        if selection.session.is_some() && ids.len() > 1 {
            return Err(Failure::Message(format!("that matches {} in your scopes; give one id", ids.join(" and "))));
        }
        plans.iter().try_for_each(|(_, forgetting)| preview(forgetting))?;
        if self.consent.is_given()? {
            plans.iter().try_for_each(|(engine, forgetting)| engine.forget(forgetting))?;
            let total = plans.iter().map(|(_, forgetting)| forgetting.count()).sum();
            output::line(format_args!(
                "Forgot {}. The agent's own transcripts are not touched.",
                count(total, "session")
            ))?;
            super::sync::mention_copies()?;
        }
        Ok(())
    }
}

fn preview(forgetting: &Forgetting) -> Outcome {
    output::line("To forget, with every event, note and ledger:")?;
    let row = |s: &engine::SessionInfo| {
        [String::new(), output::minute(&s.started), s.id.clone(), s.project.clone(), s.title.clone()]
    };
    output::table(&forgetting.sessions.iter().map(row).collect::<Vec<_>>())?;
    forgetting.unlisted.iter().try_for_each(|log| output::line(format_args!("  {log}, which has no note")))?;
    if forgetting.forks > 0 {
        output::line(format_args!("The copied history also goes from {}.", count(forgetting.forks, "fork")))?;
    }
    if forgetting.reviews > 0 {
        output::line(format_args!("Proposals and decisions that quote them go too: {}.", forgetting.reviews))?;
    }
    list("These go too, with your edits in them:", &forgetting.edited)?;
    list("Your \"My notes\" sections are kept as:", &forgetting.my_notes)?;
    list("These files of yours cite what is forgotten, and are left for you to check:", &forgetting.citing)
}

#[derive(Debug, Args)]
pub(super) struct Prune {
    /// Sessions idle for more than this many days; by default `retention_days`, or else 90
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u32>,
    #[command(flatten)]
    consent: Consent,
}

impl Prune {
    pub(super) fn run(self) -> Outcome {
        let engines = context::engines()?;
        let configured = engines.iter().find_map(|engine| engine.capture().config().retention_days);
        let days = self.older_than.or(configured.map(u32::from)).unwrap_or(DEFAULT_DAYS);
        let found = engines.iter().map(|engine| engine.prunable(days)).collect::<Result<Vec<_>, _>>()?;
        let idle = format!("idle for more than {}", count(days as usize, "day"));
        if found.iter().all(|pruned| pruned.sessions == 0) {
            return Ok(output::line(format_args!("No session with events has been {idle}."))?);
        }
        output::line(format_args!("To prune: {} {idle}. Notes, ledgers and daily logs stay.", describe(&found)))?;
        if self.consent.is_given()? {
            let pruned = engines.iter().map(|engine| engine.prune(days)).collect::<Result<Vec<_>, _>>()?;
            output::line(format_args!("Pruned {}.", describe(&pruned)))?;
        }
        Ok(())
    }
}

fn describe(stores: &[engine::Pruned]) -> String {
    let events = count(stores.iter().map(|pruned| pruned.events).sum(), "event");
    let sessions = count(stores.iter().map(|pruned| pruned.sessions).sum(), "session");
    format!("{events} ({}) of {sessions}", HumanBytes(stores.iter().map(|pruned| pruned.bytes).sum()))
}

pub(super) fn list(heading: &str, files: &[Utf8PathBuf]) -> Outcome {
    if !files.is_empty() {
        output::line(heading)?;
    }
    Ok(files.iter().try_for_each(|file| output::line(format_args!("  {file}")))?)
}
