//! OpenCode, which loads every module in a `plugins` folder. The plugin registers the MCP server itself.

use camino::Utf8PathBuf;

use super::bridge::Bridge;
use super::{Harness, Integration};
use crate::{Host, Scope};

pub(super) const HARNESS: Harness = Harness {
    name: "opencode",
    title: "OpenCode",
    program: "opencode",
    folder,
    history: &[],
    integration: Integration::Bridge(Bridge {
        source: include_str!("../../bridges/opencode.ts"),
        file,
        manifests: &[],
        permit: None,
    }),
};

fn folder(host: &Host) -> Utf8PathBuf {
    host.variable("OPENCODE_CONFIG_DIR")
        .map_or_else(|| host.folder("XDG_CONFIG_HOME", ".config").join("opencode"), Into::into)
}

fn file(host: &Host, scope: &Scope) -> Option<Utf8PathBuf> {
    let folder = match scope {
        Scope::User => folder(host),
        Scope::Project(root) => root.join(".opencode"),
    };
    Some(folder.join("plugins").join("hooktrail.ts"))
}
