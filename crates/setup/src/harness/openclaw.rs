//! OpenClaw, which shows a conversation only to plugins that its config allows to see one.

use camino::Utf8PathBuf;

use super::bridge::{Bridge, Permit};
use super::{Harness, Integration};
use crate::plan::{Change, Kind};
use crate::settings::Json5;
use crate::{Error, Host, Plan, Problem, Scope};

pub(super) const HARNESS: Harness = Harness {
    name: "openclaw",
    title: "OpenClaw",
    program: "openclaw",
    folder,
    history: &[],
    integration: Integration::Bridge(Bridge {
        source: include_str!("../../bridges/openclaw.ts"),
        file,
        manifests: &[("openclaw.plugin.json", include_str!("../../bridges/openclaw.plugin.json"))],
        permit: Some(Permit { give, withdraw, obstacles }),
    }),
};

const ID: &str = "hooktrail";
const ENTRY: &[&str] = &["plugins", "entries", ID];
const ENABLED: &[&str] = &["plugins", "entries", ID, "enabled"];
const ACCESS: &[&str] = &["plugins", "entries", ID, "hooks", "allowConversationAccess"];
const INJECTION: &[&str] = &["plugins", "entries", ID, "hooks", "allowPromptInjection"];

fn folder(host: &Host) -> Utf8PathBuf {
    let profile = host.variable("OPENCLAW_PROFILE").filter(|name| !name.eq_ignore_ascii_case("default"));
    let name = profile.map_or_else(|| ".openclaw".into(), |profile| format!(".openclaw-{profile}"));
    host.variable("OPENCLAW_STATE_DIR").map_or_else(|| host.folder("OPENCLAW_HOME", "").join(name), Into::into)
}

fn file(host: &Host, scope: &Scope) -> Option<Utf8PathBuf> {
    (*scope == Scope::User).then(|| folder(host).join("extensions").join(ID).join("index.ts"))
}

fn config(host: &Host) -> Result<Json5, Error> {
    Json5::read(host.variable("OPENCLAW_CONFIG_PATH").map_or_else(|| folder(host).join("openclaw.json"), Into::into))
}

fn give(host: &Host, is_first: bool) -> Result<Plan, Error> {
    let (mut config, mut plan) = (config(host)?, Plan::default());
    config.turn_on(ENABLED)?;
    config.turn_on(ACCESS)?;
    if config.found() != Some(&config.text()) {
        let mut rest = config.clone();
        rest.remove(ENTRY)?;
        let kind = if is_first { Kind::first_install(config.file(), rest.text()) } else { Kind::Update };
        plan.changes.push(change(&config, kind));
    }
    plan.next_steps = refusals(&config)?.iter().map(Problem::as_step).collect();
    if is_first {
        plan.next_steps.push("If the OpenClaw gateway is running, run `openclaw gateway restart`.".into());
    }
    Ok(plan)
}

fn withdraw(host: &Host) -> Result<Plan, Error> {
    let (mut config, mut plan) = (config(host)?, Plan::default());
    config.remove(ENTRY)?;
    if config.found().is_some_and(|found| found != config.text()) {
        plan.changes.push(change(&config, Kind::Removal { rest: config.text() }));
    }
    Ok(plan)
}

fn change(config: &Json5, kind: Kind) -> Change {
    Change { file: config.file().to_owned(), before: config.found().map(Into::into), after: Some(config.text()), kind }
}

fn obstacles(host: &Host) -> Result<Vec<Problem>, Error> {
    let config = config(host)?;
    let mut problems = refusals(&config)?;
    if config.get(ACCESS, |_| Some(()))?.is_none() {
        let what = format!("{} does not let the plugin see conversations", config.file());
        problems.push(Problem::new(what, "run `hooktrail install --harness openclaw`"));
    }
    Ok(problems)
}

/// What the user has chosen that keeps the plugin from working. An install leaves it as it is.
fn refusals(config: &Json5) -> Result<Vec<Problem>, Error> {
    let (file, mut fixes) = (config.file(), Vec::new());
    for switch in [&["plugins", "enabled"], ENABLED, ACCESS, INJECTION] {
        if config.get(switch, |value| Some(value.as_boolean_lit()?.value))? == Some(false) {
            fixes.push(format!("set `{}` to true in {file}", switch.join(".")));
        }
    }
    let is_listed = |list| {
        config.get(&["plugins", list], |value| {
            let ids = &value.as_array()?.elements;
            (!ids.is_empty()).then(|| ids.iter().any(|id| id.as_string_lit().is_some_and(|id| id.value == ID)))
        })
    };
    if is_listed("allow")? == Some(false) {
        fixes.push(format!("add \"{ID}\" to `plugins.allow` in {file}"));
    }
    if is_listed("deny")? == Some(true) {
        fixes.push(format!("take \"{ID}\" out of `plugins.deny` in {file}"));
    }
    Ok(fixes.into_iter().map(|fix| Problem::new("OpenClaw's config holds the plugin back", fix)).collect())
}
