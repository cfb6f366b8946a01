//! Asks Codex's model.

use toml_edit::{DocumentMut, InlineTable, Item, Value};

use crate::settings::Settings;
use crate::{Error, Headless, Host, Invocation, Question};

pub(super) const HEADLESS: Headless =
    Headless { harness: &super::codex::HARNESS, invoke, answer: |output| Ok(output.to_owned()) };

/// No switch removes the patch tool, so the sandbox refuses it. `--ephemeral` alone would still fire hooks.
const QUIET: [&str; 5] = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"];
const FEATURES_OFF: [&str; 10] = [
    "hooks",
    "shell_tool",
    "apps",
    "plugins",
    "memories",
    "view_image",
    "image_generation",
    "goals",
    "sleep_tool",
    "tool_suggest",
];
const SETTINGS: [&str; 7] = [
    "approval_policy=never",
    "web_search=disabled",
    "agents.enabled=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
];

fn invoke(host: &Host, question: &Question<'_>) -> Result<Invocation, Error> {
    let instructions = format!("model_instructions_file={}", Value::from(question.instructions_file.as_str()));
    let servers = format!("mcp_servers={}", servers_off(host)?);
    let settings = SETTINGS.into_iter().chain([instructions.as_str(), &servers]);
    let arguments = (QUIET.into_iter())
        .chain(FEATURES_OFF.into_iter().flat_map(|feature| ["--disable", feature]))
        .chain(settings.flat_map(|setting| ["--config", setting]))
        .chain(question.model.into_iter().flat_map(|name| ["--model", name]))
        .chain(["--output-schema", question.schema_file.as_str(), "-"]);
    Ok(Invocation { arguments: arguments.map(str::to_owned).collect(), input: question.material.to_owned() })
}

/// Each by name, since tables are merged and `--ignore-user-config` would lose the user's provider too.
fn servers_off(host: &Host) -> Result<InlineTable, Error> {
    // `Settings::read` has refused a file that does not parse.
    let config: DocumentMut = Settings::read(super::codex::user_config(host))?.body().parse().unwrap_or_default();
    let servers = config.get("mcp_servers").and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
    Ok(servers.map(|(name, _)| (name, InlineTable::from_iter([("enabled", false)]))).collect())
}
