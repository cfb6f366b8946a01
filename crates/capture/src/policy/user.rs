//! What the user's config and this process's environment allow, before a folder narrows it.

use std::fmt;
use std::sync::Arc;

use inbox::LogId;
use redact::Redactor;

use super::environment;
use super::gate::Gate;
use crate::Error;
use crate::config::{Config, Home};

/// A config that has been checked, with its redaction rules compiled.
#[derive(Clone)]
pub(crate) struct UserPolicy {
    pub home: Home,
    pub config: Config,
    pub gate: Gate,
    pub redactor: Arc<Redactor>,
    /// Every variable, since a repository may deny more of them.
    pub environment: Vec<(String, String)>,
    /// The variables whose values are removed.
    pub secret_variables: Vec<(String, String)>,
}

impl UserPolicy {
    pub(crate) fn new(home: &Home, config: Config, gate: Gate) -> Result<Self, Error> {
        let invalid = |problem| Error::Config { path: home.config_file().to_owned(), problem };
        config.check(home).map_err(invalid)?;
        let redactor = Redactor::new(&config.redaction(home)).map_err(|error| invalid(error.to_string()))?.into();
        Ok(Self { home: home.clone(), config, gate, redactor, environment: Vec::new(), secret_variables: Vec::new() })
    }

    pub(crate) fn add_environment(&mut self, variables: Vec<(String, String)>) {
        if self.gate == Gate::Open && environment::disables(&variables) {
            self.gate = Gate::Disabled;
        }
        self.change_redactor(|redactor| redactor.with_environment(variables.iter().cloned()));
        self.environment.extend_from_slice(&variables);
        self.secret_variables.extend(environment::secrets(variables, &self.redactor));
    }

    pub(crate) fn change_redactor(&mut self, change: impl FnOnce(Redactor) -> Redactor) {
        let redactor = Arc::make_mut(&mut self.redactor);
        *redactor = change(std::mem::take(redactor));
    }

    /// The name of a session's log. It comes from the redacted ids, as the events have them.
    pub(crate) fn log_id(&self, source: &str, session: &str) -> LogId {
        LogId::new(&self.redactor.text(source), &self.redactor.text(session))
    }
}

impl fmt::Debug for UserPolicy {
    /// Leaves out the variables, which hold credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserPolicy").field("gate", &self.gate).finish_non_exhaustive()
    }
}
