//! Claude Code.

use camino::Utf8PathBuf;

use super::hooks::{Hooks, Site};
use super::{Harness, Way};
use crate::settings::{Settings, json};
use crate::{Error, Host, Problem, Scope};

pub(super) const HARNESS: Harness = Harness {
    name: "claude-code",
    title: "Claude Code",
    program: "claude",
    folder,
    history: &["projects"],
    way: Way::Hooks(Hooks {
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "StopFailure",
            "SubagentStart",
            "SubagentStop",
            "PreCompact",
            "SessionEnd",
            "Elicitation",
            "ElicitationResult",
        ],
        // Seconds. Without one, a stuck hook holds the agent for ten minutes and SessionEnd gets only 1.5 s.
        timeout: |_| 10,
        files,
        read: Settings::read,
        servers,
        obstacles,
        trusts_by_position: false,
        blocks_on_failure: false,
    }),
};

fn folder(host: &Host) -> Utf8PathBuf {
    host.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// Where early versions left `.config.json`, Claude Code still reads that instead.
fn servers(host: &Host) -> Utf8PathBuf {
    let early = folder(host).join(".config.json");
    if early.exists() { early } else { host.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json") }
}

fn files(host: &Host, scope: &Scope) -> (Utf8PathBuf, Vec<Utf8PathBuf>) {
    match scope {
        Scope::User => (folder(host).join("settings.json"), Vec::new()),
        // The command holds a path on this machine, so it stays out of the file that a team shares.
        Scope::Project(root) => (root.join(".claude").join("settings.local.json"), Vec::new()),
    }
}

fn obstacles(site: &Site) -> Result<Vec<Problem>, Error> {
    // The first layer that sets the switch decides.
    let mut layers = site.files().to_vec();
    if let Scope::Project(root) = site.scope {
        layers.push(Settings::read(root.join(".claude").join("settings.json"))?);
        layers.push(Settings::read(files(site.host, &Scope::User).0)?);
    }
    let switch = layers.iter().find_map(|settings| {
        let root = json::root(settings.body()).ok()??;
        Some((settings.file(), root.get_boolean("disableAllHooks")?.value))
    });
    let mut problems = Vec::new();
    for settings in site.files() {
        let what = format!("Claude Code cannot read {}, so it skips every hook there", settings.file());
        problems.extend(json::plain_json_mend(settings.body()).map(|mend| Problem::new(what, mend)));
    }
    if let Some((file, true)) = switch {
        problems.push(Problem::new(
            "Claude Code has all hooks turned off",
            format!("take `disableAllHooks` out of {file}"),
        ));
    }
    Ok(problems)
}
