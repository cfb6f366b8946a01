//! Makes a sink from the settings of Hindsight's own retain hook.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use capture::internal::MAX_CONFIG_BYTES;
use inbox::files::{self, Durability};
use serde::Deserialize;
use serde_json::{Map, Value};
use sinks::Token;
use toml_edit::{Array, InlineTable, Item, Table, value};

use super::settings;
use crate::store::{BadRequest, Error, Store};

const SINK: &str = "hindsight";
/// The hook's name for itself, as its bank, agent and context.
const HOOK: &str = "codex";
/// Later ones win, and variables win over both.
const FILES: [&str; 2] = ["~/.hindsight/codex/settings.json", "~/.hindsight/codex.json"];
const VARIABLES: [(&str, &str); 8] = [
    ("HINDSIGHT_API_URL", "hindsightApiUrl"),
    ("HINDSIGHT_API_TOKEN", "hindsightApiToken"),
    ("HINDSIGHT_API_PORT", "apiPort"),
    ("HINDSIGHT_BANK_ID", "bankId"),
    ("HINDSIGHT_DYNAMIC_BANK_ID", "dynamicBankId"),
    ("HINDSIGHT_AGENT_NAME", "agentName"),
    ("HINDSIGHT_BANK_MISSION", "bankMission"),
    ("HINDSIGHT_RETAIN_MODE", "retainMode"),
];

/// A sink that was added to the config.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportedSink {
    /// Its table, as TOML. It holds no token.
    pub table: String,
    /// What is left for the user to do.
    pub next_steps: Vec<String>,
}

/// The settings that bear on retaining, with the hook's own defaults.
#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Hook {
    hindsight_api_url: String,
    hindsight_api_token: String,
    api_port: u16,
    bank_id: String,
    bank_id_prefix: String,
    dynamic_bank_id: bool,
    dynamic_bank_granularity: Vec<String>,
    agent_name: String,
    bank_mission: String,
    retain_mission: String,
    auto_retain: bool,
    retain_mode: String,
    retain_every_n_turns: i64,
    retain_overlap_turns: i64,
    retain_roles: Vec<String>,
    retain_tool_calls: bool,
    retain_tags: Vec<String>,
    retain_metadata: BTreeMap<String, Value>,
    retain_context: String,
}

impl Default for Hook {
    fn default() -> Self {
        Self {
            hindsight_api_url: String::new(),
            hindsight_api_token: String::new(),
            api_port: 9077,
            bank_id: String::new(),
            bank_id_prefix: String::new(),
            dynamic_bank_id: false,
            dynamic_bank_granularity: Vec::new(),
            agent_name: HOOK.into(),
            bank_mission: String::new(),
            retain_mission: String::new(),
            auto_retain: true,
            retain_mode: String::new(),
            retain_every_n_turns: 10,
            retain_overlap_turns: 2,
            retain_roles: Vec::new(),
            retain_tool_calls: true,
            retain_tags: Vec::new(),
            retain_metadata: BTreeMap::new(),
            retain_context: HOOK.into(),
        }
    }
}

pub(crate) fn import_hindsight_hook(store: &Store, variables: &HashMap<String, String>) -> Result<ImportedSink, Error> {
    let home = store.home();
    let (config, files) = (home.config_file(), FILES.map(|file| home.resolve(file.into())));
    if store.capture().all_sinks().iter().any(|sink| sink.name().eq_ignore_ascii_case(SINK)) {
        return Err(BadRequest::SinkExists(config.to_owned(), SINK).into());
    }
    let hook = Hook::read(&files, variables)?;
    let mut table = hook.table(variables.get("HINDSIGHT_USER_ID").filter(|user| !user.is_empty()));
    if store.capture().scope() != "default" {
        table["scope"] = value(store.capture().scope());
    }
    // The hook has sent what it wanted of earlier sessions, and extracting them again would cost model calls.
    table["since"] = value(store.now().strftime("%F").to_string());
    settings::try_edit(config, |document| {
        let sinks = document.entry("sinks").or_insert(Item::ArrayOfTables(Default::default()));
        let sinks = sinks.as_array_of_tables_mut().ok_or_else(|| Error::Unreadable {
            path: config.to_owned(),
            reason: "write `sinks` as [[sinks]] tables, so that one can be added".into(),
        })?;
        if !hook.hindsight_api_token.trim().is_empty() {
            table["token_file"] = value(save_token(config, &hook.hindsight_api_token)?.as_str());
        }
        sinks.push(table.clone());
        Ok(())
    })?;
    let steps = [
        (hook.auto_retain, format!("Set \"autoRetain\": false in {}, or sessions are stored twice.", files[1])),
        (hook.hindsight_api_url.is_empty(), "hooktrail does not start Hindsight's daemon; keep it running.".into()),
        (true, "Remove `since` to send earlier sessions too.".into()),
    ];
    let next_steps = steps.into_iter().filter_map(|(applies, step)| applies.then_some(step)).collect();
    Ok(ImportedSink { table: format!("[[sinks]]\n{table}"), next_steps })
}

fn save_token(config: &Utf8Path, text: &str) -> Result<Utf8PathBuf, Error> {
    let token = Token::from_variable("", Some(text)).map_err(|_| BadRequest::HindsightToken)?;
    let path = config.with_file_name(format!("{SINK}.token"));
    if path.exists() && Token::from_file(&path).ok().as_ref() != Some(&token) {
        return Err(BadRequest::TokenInTheWay(path).into());
    }
    files::replace(&path, format!("{}\n", token.expose()).as_bytes(), Durability::Synced)?;
    Ok(path)
}

impl Hook {
    fn read(files: &[Utf8PathBuf; 2], variables: &HashMap<String, String>) -> Result<Self, Error> {
        let mut merged = Map::new();
        for path in files {
            let Some(text) = files::read_text(path, MAX_CONFIG_BYTES)? else { continue };
            merged.extend(fields(&text).map_err(|reason| Error::Unreadable { path: path.clone(), reason })?);
        }
        for (name, key) in VARIABLES {
            let typed = |text: &String| match key {
                "apiPort" => text.trim().parse::<u16>().ok().map(Value::from),
                "dynamicBankId" => Some(["true", "1", "yes"].contains(&text.to_lowercase().as_str()).into()),
                _ => Some(text.as_str().into()),
            };
            merged.extend(variables.get(name).and_then(typed).map(|value| (key.to_owned(), value)));
        }
        if merged.is_empty() {
            return Err(BadRequest::NoHindsightSettings(files[0].clone(), files[1].clone()).into());
        }
        Self::deserialize(merged).map_err(|_| BadRequest::HindsightSettings.into())
    }

    fn table(&self, user: Option<&String>) -> Table {
        let mut table = Table::new();
        table["type"] = value(SINK);
        let daemon = format!("http://127.0.0.1:{}", self.api_port);
        table["url"] = value(if self.hindsight_api_url.is_empty() { &daemon } else { &self.hindsight_api_url });
        table["bank"] = value(self.bank(user));
        // The hook sets neither without the first.
        if !self.bank_mission.trim().is_empty() {
            table["mission"] = value(&self.bank_mission);
            if !self.retain_mission.is_empty() {
                table["retain_mission"] = value(&self.retain_mission);
            }
        }
        let is_chunked = self.retain_mode == "chunked" && self.retain_every_n_turns > 1;
        table["mode"] = value(if is_chunked { "chunked" } else { "full-session" });
        table["every_turns"] = value(self.retain_every_n_turns.max(1));
        if is_chunked {
            table["overlap_turns"] = value(self.retain_overlap_turns.max(0));
        }
        let is_kept = |role: &&str| self.retain_roles.is_empty() || self.retain_roles.iter().any(|kept| kept == role);
        table["roles"] = value(Array::from_iter(["user", "assistant"].into_iter().filter(is_kept)));
        table["tool_calls"] = value(self.retain_tool_calls);
        table["tags"] = value(Array::from_iter(&self.retain_tags));
        if !self.retain_metadata.is_empty() {
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let fields = self.retain_metadata.iter().map(|(key, value)| (key, text(value)));
            table["metadata"] = value(InlineTable::from_iter(fields));
        }
        table["context"] = value(for_every_harness(&self.retain_context));
        table
    }

    fn bank(&self, user: Option<&String>) -> String {
        let part = |field: &str| match field {
            "agent" => for_every_harness(&self.agent_name),
            "project" => "{project}",
            "session" => "{session_id}",
            "user" => user.map_or("anonymous", String::as_str),
            _ => "unknown",
        };
        let base = match (self.dynamic_bank_id, &self.dynamic_bank_granularity[..]) {
            (false, _) if self.bank_id.is_empty() => HOOK.to_owned(),
            (false, _) => self.bank_id.clone(),
            (true, []) => ["agent", "project"].map(part).join("::"),
            (true, fields) => Vec::from_iter(fields.iter().map(|field| part(field))).join("::"),
        };
        if self.bank_id_prefix.is_empty() { base } else { format!("{}-{base}", self.bank_id_prefix) }
    }
}

/// One file's settings, without the null ones. No reason quotes a value, which may be the token.
fn fields(text: &str) -> Result<Map<String, Value>, String> {
    let json = serde_json::from_str(text);
    let Value::Object(mut fields) = json.map_err(|error| format!("it is not valid JSON: {error}"))? else {
        return Err("it must hold one JSON object".into());
    };
    fields.retain(|_, value| !value.is_null());
    let is_bad = |(key, value): &(&String, &Value)| {
        Hook::deserialize(Map::from_iter([((*key).clone(), (*value).clone())])).is_err()
    };
    match fields.iter().find(is_bad) {
        Some((key, _)) => Err(format!("`{key}` holds the wrong kind of value")),
        None => Ok(fields),
    }
}

/// The same name for the hook's own sessions, and a true one for those of other harnesses.
fn for_every_harness(name: &str) -> &str {
    if name == HOOK { "{source}" } else { name }
}
