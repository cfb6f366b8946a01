//! From a sink's settings to the sink.

use std::collections::HashMap;

use capture::internal::{SinkKind, SinkSettings};
use sinks::peer::Folder;
use sinks::{Failure, Outbox, Sink, Token};

use super::replication::Replicator;
use crate::store::Store;

/// It makes no connection, so `status` can call it to check the settings.
pub(super) fn open_sink<'a>(
    store: &'a Store,
    outbox: &'a Outbox<'a>,
    variables: &HashMap<String, String>,
) -> Result<Box<dyn Sink + 'a>, Failure> {
    let settings = outbox.settings();
    let token = sink_token(store, settings, variables)?;
    let home = store.home();
    match &settings.kind {
        SinkKind::Folder(own) => {
            let root = home.resolve(&own.path);
            Folder::check(&root)?;
            let open = move || Ok(Folder::new(root.clone(), store.inbox().machine()?, outbox.file("read.json")));
            Ok(Box::new(Replicator::new(store, outbox, open)))
        }
        #[cfg(feature = "nats")]
        SinkKind::Nats(own) => {
            sinks::peer::Nats::check(own, home)?;
            let connect = move || sinks::peer::Nats::connect(outbox, own, token.as_ref());
            Ok(Box::new(Replicator::new(store, outbox, connect)))
        }
        #[cfg(not(feature = "nats"))]
        SinkKind::Nats(_) => Err(Failure::unavailable("this hooktrail was built without the `nats` feature")),
        #[cfg(feature = "http")]
        SinkKind::Hindsight(own) => Ok(Box::new(sinks::Hindsight::new(outbox, own, token)?)),
        #[cfg(feature = "http")]
        SinkKind::HarnessMem(own) => Ok(Box::new(sinks::HarnessMem::new(outbox, own, token)?)),
        #[cfg(not(feature = "http"))]
        SinkKind::Hindsight(_) | SinkKind::HarnessMem(_) => {
            drop(token);
            Err(Failure::unavailable("this hooktrail was built without the `http` feature"))
        }
    }
}

/// A variable that is set wins over the file.
fn sink_token(
    store: &Store,
    settings: &SinkSettings,
    variables: &HashMap<String, String>,
) -> Result<Option<Token>, Failure> {
    let variable = settings.token_variable.as_deref().map(|name| (name, variables.get(name).map(String::as_str)));
    let is_set = variable.is_some_and(|(_, value)| value.is_some_and(|value| !value.is_empty()));
    Ok(match &settings.token_file {
        Some(file) if !is_set => Some(Token::from_file(&store.home().resolve(file))?),
        _ => variable.map(|(name, value)| Token::from_variable(name, value)).transpose()?,
    })
}
