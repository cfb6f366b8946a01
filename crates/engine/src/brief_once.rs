//! Keeps a session from being briefed twice when a plugin and the harness's settings both run the hook.

use std::io::{self, Read, Seek, Write};

use camino::Utf8Path;
use envelope::Key;
use inbox::files;
use serde::{Deserialize, Serialize};

use crate::Engine;

/// The variable that a plugin's hooks set.
pub(crate) const PLUGIN_VARIABLE: &str = "HOOKTRAIL_PLUGIN";
/// A harness that runs its hooks one after another may let another tool's take this long in between.
const SAME_START_SECONDS: u64 = 60;
const MAX_CLAIMS: usize = 32;

#[derive(Serialize, Deserialize)]
struct Claim {
    session: String,
    by_plugin: bool,
    second: i64,
}

impl Engine {
    /// Whether this hook is the one to brief the session. If that cannot be told, twice is better than never.
    pub(crate) fn claim_briefing(&self, source: &str, session: &str, by_plugin: bool) -> bool {
        let session = Key::of([source, session]).citation();
        let own = Claim { session, by_plugin, second: self.capture().now().as_second() };
        claim(&self.inbox().state("briefed"), own).unwrap_or(true)
    }
}

fn claim(path: &Utf8Path, own: Claim) -> io::Result<bool> {
    let mut file = files::touch(path).map_err(io::Error::other)?;
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    // A shorter list leaves the end of a longer one behind it. Truncating would cost a write to disk on some systems.
    let latest = serde_json::Deserializer::from_slice(&bytes).into_iter::<Vec<Claim>>().next();
    let mut claims = latest.and_then(Result::ok).unwrap_or_default();
    claims.retain(|claim| claim.second.abs_diff(own.second) < SAME_START_SECONDS);

    let rival = claims.iter().any(|claim| claim.session == own.session && claim.by_plugin != own.by_plugin);
    // Once both have come, the session's next start is a new one.
    claims.retain(|claim| claim.session != own.session);
    if !rival {
        claims.truncate(MAX_CLAIMS - 1);
        claims.insert(0, own);
    }
    file.rewind()?;
    file.write_all(&serde_json::to_vec(&claims)?)?;
    Ok(!rival)
}
