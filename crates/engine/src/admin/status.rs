//! Whether capture works, and what has gone wrong.

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::CapturePolicy;
use capture::{Capture, Gate, Home};
use envelope::Visibility;
use inbox::files::{self, Durability};
use redact::Level;
use serde::Serialize;

use crate::{Engine, Error, Fault, Faults, Machine, SinkStatus, sites};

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
    /// The scope that the rest is about, if the config can be read.
    pub scope: Option<String>,
    /// How much is stored of a session in this folder, if anything is.
    pub level: Option<Level>,
    /// Who may see it, if the config can be read.
    pub visibility: Option<Visibility>,
    /// Why nothing is captured in this folder even while the gate is open.
    pub kept_out: Option<String>,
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
    /// Each of the scope's sinks.
    pub sinks: Vec<SinkStatus>,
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
    /// What keeps the hooks from running, each with its fix.
    pub problems: Vec<String>,
}

/// Looks at the config, the store and each harness. It cannot fail, since failures are what it reports.
///
/// The store is that of `scope`, or else of the scope that `folder` is in.
pub fn status(home: &Home, machine: &Machine, folder: &Utf8Path, scope: Option<&str>) -> Status {
    let scoped = |all: Capture| scope.map_or_else(|| all.in_scope_of(folder), |name| all.in_scope(name));
    let engine = Capture::open(home.clone()).and_then(scoped).map(Engine::new);
    let terms = engine.as_ref().ok().map(|engine| CapturePolicy::in_folder(engine.capture(), folder));
    let (main, home) = (home, engine.as_ref().map_or(home, |engine| engine.capture().home()));
    // A hook that fails may not have learnt its scope.
    let mut faults = if main == home { Vec::new() } else { Faults::of(main).of_hooks() };
    let counts = engine.as_ref().ok().filter(|_| home.store().exists()).map(|engine| {
        probe(engine)?;
        engine.read(|index| Ok(index.projects()?))
    });
    let projects = counts.as_ref().and_then(|counts| counts.as_ref().ok());
    let sinks = engine.as_ref().map_or(Ok(Vec::new()), Engine::sink_statuses);
    let paused_since = engine.as_ref().ok().and_then(|engine| engine.capture().pauses().ok()?.since());
    faults.extend(Faults::of(home).list());
    faults.sort_by_key(|fault| fault.ts);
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
        scope: engine.as_ref().ok().map(|engine| engine.capture().scope().to_owned()),
        level: terms.as_ref().and_then(|terms| terms.level.clone().ok()),
        visibility: terms.as_ref().map(|terms| terms.visibility),
        kept_out: terms.and_then(|terms| Some(terms.level.err()?.to_string())),
        config: home.config_file().to_owned(),
        store: home.store().to_owned(),
        vault: engine.as_ref().ok().map(Engine::vault_folder),
        sessions: projects.map_or(0, |projects| projects.values().sum()),
        projects: projects.map_or(0, |projects| projects.len()),
        store_problem: counts
            .as_ref()
            .and_then(|counts| counts.as_ref().err())
            .or(sinks.as_ref().err())
            .map(Error::to_string),
        harnesses: harnesses(main, machine),
        sinks: sinks.unwrap_or_default(),
        faults,
    }
}

impl Engine {
    /// Brings the store up to date, and makes sure that it can be written.
    ///
    /// # Errors
    ///
    /// If it cannot be read or written.
    pub fn check_store(&self) -> Result<(), Error> {
        probe(self)?;
        self.read(|index| Ok(index.projects().map(drop)?))
    }
}

/// A full or read-only disk shows only on a write.
fn probe(engine: &Engine) -> Result<(), Error> {
    let path = engine.inbox().paths().state().join(format!("probe.{}", std::process::id()));
    files::replace(&path, &[0; 4096], Durability::Rebuildable)?;
    Ok(files::remove(&path)?)
}

fn harnesses(home: &Home, machine: &Machine) -> Vec<HarnessStatus> {
    let inspect = |harness: &'static setup::Harness| {
        let (mut installed, mut problems) = (harness.plugin(&machine.host).is_some(), Vec::new());
        for (_, found) in sites::of(harness, home, &machine.host) {
            installed |= found.is_ok();
            match found {
                Ok(wiring) => problems.extend(wiring.problems.iter().map(|p| format!("{}; {}", p.what, p.fix))),
                Err(error) => problems.push(error.to_string()),
            }
        }
        (installed || harness.is_present(&machine.host)).then(|| HarnessStatus {
            name: harness.name(),
            installed,
            problems,
        })
    };
    setup::harnesses().iter().filter_map(inspect).collect()
}
