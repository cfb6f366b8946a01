//! Wires hooktrail into harnesses, and takes it out again.

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::Watch;
use capture::{Capture, Gate, Home};
use inbox::files::{self, Durability};
use setup::{Harness, Host, Plan, Scope};

use crate::{Engine, Error, settings};

const NEW_CONFIG: &str = "\
# hooktrail captures nothing unless this is true.
capture_events = true
";

/// The user's machine, as far as finding harnesses goes.
pub struct Machine {
    pub(crate) host: Host,
}

impl std::fmt::Debug for Machine {
    /// Leaves out the variables, which may hold credentials.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Machine").finish_non_exhaustive()
    }
}

impl Machine {
    /// From the user's home folder and environment variables.
    pub fn new(home: impl Into<Utf8PathBuf>, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { host: Host::new(home.into(), variables) }
    }

    /// The folders in which harnesses have left transcripts.
    pub fn history(&self) -> Vec<Utf8PathBuf> {
        setup::harnesses()
            .iter()
            .flat_map(|harness| harness.history(&self.host))
            .filter(|folder| folder.is_dir())
            .collect()
    }
}

/// What to install or remove.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The harnesses by name. If empty: for an install those that are present, and for a removal all.
    pub harnesses: Vec<String>,
    /// Only say what would change.
    pub dry_run: bool,
}

/// What an install or a removal did, or would do, to one harness.
#[derive(Debug)]
#[non_exhaustive]
pub struct Wired {
    /// The harness's name as people write it.
    pub title: &'static str,
    /// The files that changed; none if all was as it should be.
    pub files: Vec<Utf8PathBuf>,
    /// The change as a unified diff.
    pub diff: String,
    /// What is left for the user to do.
    pub next_steps: Vec<String>,
    /// Why nothing was changed. It does not stop the other harnesses.
    pub error: Option<Error>,
}

/// Adds hooks and an MCP server that run `program` to each harness's settings, and opens the gate.
///
/// # Errors
///
/// If no harness is known or found, or hooktrail's own config cannot be used.
pub fn install(home: &Home, machine: &Machine, program: &Utf8Path, what: &Setup) -> Result<Vec<Wired>, Error> {
    let host = &machine.host;
    let harnesses = chosen(what, |harness| harness.is_present(host))?;
    if harnesses.is_empty() {
        return Err(Error::Refused(format!("found no harness on this machine; name one with --harness ({})", names())));
    }
    let engine = Engine::new(Capture::open(home.clone())?);
    let program = setup::stable_program(host, program);
    let wired = carry_out(home, &harnesses, what, |harness| harness.install(host, &Scope::User, &program));
    if !what.dry_run && wired.iter().any(|wired| wired.error.is_none()) {
        if engine.capture().gate() != Gate::Open {
            open_gate(home.config_file())?;
        }
        // Fixes the time zone while the user's own environment is at hand.
        engine.flush()?;
        engine.create_spool()?;
    }
    Ok(wired)
}

/// Takes hooktrail's hooks and MCP server out of each harness's settings. The store and the gate stay as they are.
///
/// # Errors
///
/// If a harness's name is not known.
pub fn remove(home: &Home, machine: &Machine, what: &Setup) -> Result<Vec<Wired>, Error> {
    let harnesses = chosen(what, |_| true)?;
    let wired = carry_out(home, &harnesses, what, |harness| harness.remove(&machine.host, &Scope::User));
    // A session that is still running must not be captured through its transcript from here on.
    if let (false, Ok(capture)) = (what.dry_run, Capture::open(home.clone())) {
        let engine = Engine::new(capture);
        engine.catch_up(|_| true)?;
        let removed = |watch: &&Watch| harnesses.iter().any(|harness| harness.name() == watch.source);
        Watch::all(engine.inbox())?
            .iter()
            .filter(removed)
            .try_for_each(|watch| files::remove(&watch.path(engine.inbox())))?;
    }
    Ok(wired)
}

fn carry_out(
    home: &Home,
    harnesses: &[&'static Harness],
    what: &Setup,
    plan: impl Fn(&Harness) -> Result<Plan, setup::Error>,
) -> Vec<Wired> {
    let wire = |harness: &&'static Harness| {
        let mut wired = Wired {
            title: harness.title(),
            files: Vec::new(),
            diff: String::new(),
            next_steps: Vec::new(),
            error: None,
        };
        let applied = plan(harness).and_then(|plan| {
            if !what.dry_run {
                plan.apply(&home.store().join("backups"))?;
            }
            wired.files = plan.files().into_iter().map(Utf8Path::to_owned).collect();
            (wired.diff, wired.next_steps) = (plan.diff(), plan.next_steps().to_vec());
            Ok(())
        });
        Wired { error: applied.err().map(Error::from), ..wired }
    };
    harnesses.iter().map(wire).collect()
}

fn chosen(what: &Setup, by_default: impl Fn(&Harness) -> bool) -> Result<Vec<&'static Harness>, Error> {
    if what.harnesses.is_empty() {
        return Ok(setup::harnesses().iter().filter(|harness| by_default(harness)).collect());
    }
    let named = |name: &String| {
        setup::named(name).ok_or_else(|| Error::not_found("harness", name, format!("use one of {}", names())))
    };
    what.harnesses.iter().map(named).collect()
}

fn names() -> String {
    setup::harnesses().iter().map(Harness::name).collect::<Vec<_>>().join(", ")
}

/// Sets `capture_events = true`, keeping the rest of the config as the user wrote it.
fn open_gate(path: &Utf8Path) -> Result<(), Error> {
    if !path.exists() {
        return Ok(files::replace(path, NEW_CONFIG.as_bytes(), Durability::Synced)?);
    }
    settings::edit(path, |config| {
        let key = settings::gate_key(config);
        settings::set(config.as_table_mut(), key, true);
    })
}
