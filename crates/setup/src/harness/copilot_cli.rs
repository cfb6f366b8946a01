//! GitHub Copilot CLI, which reads every file in a `hooks` folder.

use camino::Utf8PathBuf;

use super::hooks::{Hooks, Site};
use super::{Harness, Way};
use crate::settings::{Json5, Settings};
use crate::{Error, Host, Problem, Scope};

pub(super) const HARNESS: Harness = Harness {
    name: "copilot-cli",
    title: "Copilot CLI",
    program: "copilot",
    folder,
    history: &["session-state"],
    way: Way::Hooks(Hooks {
        // Not `preToolUse`, which denies the call if the program is gone.
        events: &[
            "sessionStart",
            "userPromptSubmitted",
            "postToolUse",
            "postToolUseFailure",
            "subagentStop",
            "preCompact",
            "agentStop",
            "sessionEnd",
        ],
        // Seconds.
        timeout: |_| 10,
        files,
        read: Settings::read_flat,
        servers: |host| folder(host).join("mcp-config.json"),
        obstacles,
        trusts_by_position: false,
        blocks_on_failure: false,
    }),
};

fn folder(host: &Host) -> Utf8PathBuf {
    host.folder("COPILOT_HOME", ".copilot")
}

fn files(host: &Host, scope: &Scope) -> (Utf8PathBuf, Vec<Utf8PathBuf>) {
    let folder = match scope {
        Scope::User => folder(host),
        Scope::Project(root) => root.join(".github"),
    };
    (folder.join("hooks").join("hooktrail.json"), Vec::new())
}

fn obstacles(site: &Site) -> Result<Vec<Problem>, Error> {
    let file = folder(site.host).join("settings.json");
    // Nothing is written there, so a fault in it does not hold up an install.
    let switch =
        Json5::read(file.clone()).and_then(|it| it.get(&["disableAllHooks"], |on| Some(on.as_boolean_lit()?.value)));
    let problem =
        || Problem::new("Copilot CLI has all hooks turned off", format!("take `disableAllHooks` out of {file}"));
    Ok(Vec::from_iter(matches!(switch, Ok(Some(true))).then(problem)))
}
