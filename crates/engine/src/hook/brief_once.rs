//! Keeps a session from being briefed twice when the hook is run from several places: a plugin, the harness's own
//! settings, another harness's.

use std::io::{self, Read, Seek, Write};

use camino::Utf8Path;
use envelope::Key;
use inbox::files;
use serde::{Deserialize, Serialize};

use crate::store::Store;

/// The variable that a plugin's hooks set.
pub(super) const PLUGIN_VARIABLE: &str = "HOOKTRAIL_PLUGIN";
/// A harness that runs its hooks one after another may let another tool's take this long in between.
const SAME_START_SECONDS: u64 = 60;
const MAX_CLAIMS: usize = 32;

/// A place that runs the hook: the harness that its command names, and whether it is a plugin.
type Route = (String, bool);

#[derive(Serialize, Deserialize)]
struct Claim {
    session: String,
    routes: Vec<Route>,
    second: i64,
}

/// Whether this hook is the one to brief the session. If that cannot be told, twice is better than never.
pub(super) fn claim_briefing(store: &Store, source: &str, session: &str, route: Route) -> bool {
    let session = Key::of([source, session]).citation();
    let own = Claim { session, routes: vec![route], second: store.now().as_second() };
    claim(&store.paths().briefed(), own).unwrap_or(true)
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

    // A route that comes again marks a new start of the session.
    claims.retain(|claim| claim.session != own.session || !own.routes.iter().any(|it| claim.routes.contains(it)));
    let rival = claims.iter().position(|claim| claim.session == own.session);
    match rival {
        Some(at) => claims[at].routes.extend(own.routes),
        None => {
            claims.truncate(MAX_CLAIMS - 1);
            claims.insert(0, own);
        }
    }
    file.rewind()?;
    file.write_all(&serde_json::to_vec(&claims)?)?;
    Ok(rival.is_none())
}
