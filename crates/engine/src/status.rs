//! Whether capture works, and what has gone wrong.

use camino::Utf8PathBuf;
use capture::{Capture, Gate, Home};
use inbox::files::{self, Durability};
use serde::Serialize;
use setup::Scope;

use crate::{Engine, Error, Fault, Faults, Machine};

/// The health of capture on this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Whether hooks and producers may capture.
    pub capturing: bool,
    /// The same in words, with the reason if they may not.
    pub gate: String,
    /// When the pause began, if capture is paused.
    pub paused_since: Option<envelope::Timestamp>,
    /// The config file.
    pub config: Utf8PathBuf,
    /// The store's folder.
    pub store: Utf8PathBuf,
    /// The notes' folder, if the config can be read.
    pub vault: Option<Utf8PathBuf>,
    /// How many sessions have a note.
    pub sessions: u32,
    /// How many projects they belong to.
    pub projects: usize,
    /// Why the store cannot be used now, if it cannot.
    pub store_problem: Option<String>,
    /// Each harness that is present or wired.
    pub harnesses: Vec<HarnessStatus>,
    /// What has gone wrong out of sight, oldest first.
    pub faults: Vec<Fault>,
}

/// Whether one harness calls hooktrail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HarnessStatus {
    /// Its name, as `--harness` takes it.
    pub name: &'static str,
    /// Whether its settings hold hooktrail's hooks.
    pub installed: bool,
    /// What keeps the hooks from running, each with its mend.
    pub problems: Vec<String>,
}

/// Looks at the config, the store and each harness. It cannot fail, since failures are what it reports.
pub fn status(home: &Home, machine: &Machine) -> Status {
    let engine = Capture::open(home.clone()).map(Engine::new);
    let counts = engine.as_ref().ok().filter(|_| home.store().exists()).map(|engine| {
        probe(engine)?;
        engine.read(|catalog| Ok(catalog.projects()?))
    });
    let projects = counts.as_ref().and_then(|counts| counts.as_ref().ok());
    let paused_since = engine.as_ref().ok().and_then(|engine| engine.capture().pauses().ok()?.since());
    Status {
        paused_since,
        capturing: paused_since.is_none() && engine.as_ref().is_ok_and(|engine| engine.capture().gate() == Gate::Open),
        gate: engine.as_ref().map_or_else(
            |error| format!("capture is off because of {error}"),
            |engine| match (engine.capture().gate(), paused_since) {
                (Gate::Open, Some(since)) => {
                    format!("capture is paused since {}; run `hooktrail unpause`", since.strftime("%F %R UTC"))
                }
                (gate, _) => gate.to_string(),
            },
        ),
        config: home.config_file().to_owned(),
        store: home.store().to_owned(),
        vault: engine.as_ref().ok().map(Engine::vault_folder),
        sessions: projects.map_or(0, |projects| projects.values().sum()),
        projects: projects.map_or(0, |projects| projects.len()),
        store_problem: counts.as_ref().and_then(|counts| counts.as_ref().err()).map(Error::to_string),
        harnesses: harnesses(machine),
        faults: Faults::of(home).list(),
    }
}

/// A full or read-only disk shows only on a write.
fn probe(engine: &Engine) -> Result<(), Error> {
    let path = engine.inbox().state(&format!("probe.{}", std::process::id()));
    files::replace(&path, &[0; 4096], Durability::Rebuildable)?;
    Ok(files::remove(&path)?)
}

fn harnesses(machine: &Machine) -> Vec<HarnessStatus> {
    let inspect = |harness: &'static setup::Harness| {
        let (installed, problems) = match harness.inspect(&machine.host, &Scope::User) {
            Ok(wiring) => {
                (wiring.installed, wiring.problems.iter().map(|p| format!("{}; {}", p.what, p.mend)).collect())
            }
            Err(error) => (false, vec![error.to_string()]),
        };
        (installed || harness.is_present(&machine.host)).then(|| HarnessStatus {
            name: harness.name(),
            installed,
            problems,
        })
    };
    setup::harnesses().iter().filter_map(inspect).collect()
}
