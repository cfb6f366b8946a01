//! Finds hooktrail's plugin, which the user installs with the harness's own commands. It is never changed here.

use camino::{Utf8Path, Utf8PathBuf};
use toml_edit::{DocumentMut, Item};

use crate::Host;
use crate::settings::{Settings, json};

/// Where a harness's folder says that the plugin is on: Claude Code's way, Codex's, or Gemini CLI's.
pub(crate) fn enabled_in(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let [settings, config, extension] =
        ["settings.json", "config.toml", "extensions/hooktrail"].map(|name| folder.join(name));
    let found =
        [(in_settings(&settings), settings), (in_config(&config), config), (Some(extension.is_dir()), extension)];
    found.into_iter().find_map(|(is_on, place)| is_on?.then_some(place))
}

impl Host {
    /// Whether a plugin's hooks would find the program.
    pub fn serves_plugins(&self) -> bool {
        self.can_run(&self.folder("HOOKTRAIL_BIN", "")) || self.can_run("hooktrail".into())
    }
}

fn in_settings(file: &Utf8Path) -> Option<bool> {
    let settings = Settings::read(file.to_owned()).ok()?;
    let root = json::root(settings.body()).ok()??;
    let mut own = root.get_object("enabledPlugins")?.properties.iter().filter(|plugin| is_own(plugin.name.as_str()));
    Some(own.any(|plugin| plugin.value.as_boolean_lit().is_some_and(|on| on.value)))
}

fn in_config(file: &Utf8Path) -> Option<bool> {
    let config: DocumentMut = Settings::read(file.to_owned()).ok()?.body().parse().ok()?;
    let mut own = config.get("plugins")?.as_table_like()?.iter().filter(|(name, _)| is_own(name));
    Some(own.any(|(_, plugin)| plugin.get("enabled").and_then(Item::as_bool) != Some(false)))
}

/// A plugin is listed as `NAME@MARKETPLACE`.
fn is_own(plugin: &str) -> bool {
    plugin.starts_with("hooktrail@")
}
