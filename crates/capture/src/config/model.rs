//! The `[model]` and `[compile]` tables. Only the user's own config has them, never a repository's file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use camino::Utf8PathBuf;
use schemars::JsonSchema;
use serde::Deserialize;

const TIMEOUT_SECONDS: RangeInclusive<u64> = 1..=86_400;
const ATTEMPTS: RangeInclusive<u64> = 1..=10;
const PIECE_BYTES: RangeInclusive<u64> = 2_000..=400_000;

/// The `[model]` table: the model that `compile`, `ask` and `lint` call. It needs either `cli` or `url`.
#[derive(Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelSettings {
    /// The harness whose command line answers, with your own login.
    pub cli: Option<String>,
    /// That harness's executable, if it is not on `PATH`.
    #[schemars(with = "Option<String>")]
    pub program: Option<Utf8PathBuf>,
    /// More variables for that executable.
    pub environment: BTreeMap<String, String>,
    /// An OpenAI-compatible API, up to but without `/chat/completions`.
    pub url: Option<String>,
    /// A file that only you can read, which holds that API's key.
    #[schemars(with = "Option<String>")]
    pub token_file: Option<Utf8PathBuf>,
    /// A variable that holds the key. If it is set, it wins over the file. A scheduled compile does not see it.
    pub token_variable: Option<String>,
    /// Set it if `url` is on this machine but leads off it, as a tunnel or a proxy does.
    pub remote: bool,
    /// The model's name. By default, the harness or the server chooses.
    pub name: Option<String>,
    /// How long one answer may take.
    pub timeout_seconds: u64,
    /// How often one request is tried.
    pub attempts: u64,
    /// The most captured text in one request.
    pub piece_bytes: usize,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            cli: None,
            program: None,
            environment: BTreeMap::new(),
            url: None,
            token_file: None,
            token_variable: None,
            remote: false,
            name: None,
            timeout_seconds: 300,
            attempts: 3,
            piece_bytes: 24_000,
        }
    }
}

impl std::fmt::Debug for ModelSettings {
    /// Leaves out the variables, which may hold credentials.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelSettings").field("cli", &self.cli).field("name", &self.name).finish_non_exhaustive()
    }
}

impl ModelSettings {
    /// Checked only when a model is needed, so that a mistake here does not stop capture.
    pub fn check(&self) -> Result<(), String> {
        if self.cli.is_some() && (self.url.is_some() || self.token_file.is_some() || self.token_variable.is_some()) {
            return Err("[model] has `cli`, so it cannot have `url` or a token".into());
        }
        if self.cli.is_none() && (self.program.is_some() || !self.environment.is_empty()) {
            return Err("[model] has `program` or `environment`, so it needs `cli`".into());
        }
        let numbers = [
            ("timeout_seconds", self.timeout_seconds, TIMEOUT_SECONDS),
            ("attempts", self.attempts, ATTEMPTS),
            ("piece_bytes", self.piece_bytes as u64, PIECE_BYTES),
        ];
        numbers.iter().find(|(_, value, range)| !range.contains(value)).map_or(Ok(()), |(key, _, range)| {
            Err(format!("`{key}` in [model] must be from {} to {}", range.start(), range.end()))
        })
    }
}

/// The `[compile]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CompileSettings {
    /// Compile once a day, at the first flush after this hour (0 to 23). If absent, only `hooktrail compile` does.
    #[schemars(range(min = 0, max = 23))]
    pub after_hour: Option<i8>,
}
