//! A scratch home.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use setup::{Harness, Host, Plan, Scope};
use testkit::Sandbox;

pub(crate) const CLAUDE: &str = ".claude/settings.json";
pub(crate) const CLAUDE_STATE: &str = ".claude.json";
pub(crate) const CODEX: &str = ".codex/hooks.json";
pub(crate) const CODEX_CONFIG: &str = ".codex/config.toml";
pub(crate) const PROGRAM: &str = "/opt/bin/hooktrail";

pub(crate) struct Home {
    pub root: Utf8PathBuf,
    pub host: Host,
    pub harness: &'static Harness,
    pub scope: Scope,
    sandbox: Sandbox,
}

impl Home {
    pub(crate) fn new(harness: &str) -> Self {
        let sandbox = Sandbox::bare();
        let root = sandbox.home.clone();
        let host = Host::new(root.clone(), []).with_system_root(root.join("system"));
        Self { root, host, harness: setup::named(harness).unwrap(), scope: Scope::User, sandbox }
    }

    pub(crate) fn with(harness: &str, file: &str, text: impl AsRef<[u8]>) -> Self {
        let home = Self::new(harness);
        home.write(file, text);
        home
    }

    pub(crate) fn set_var(&mut self, name: &str, value: impl ToString) {
        self.host = Host::new(self.root.clone(), [(name.to_owned(), value.to_string())])
            .with_system_root(self.root.join("system"));
    }

    pub(crate) fn write(&self, file: &str, text: impl AsRef<[u8]>) -> Utf8PathBuf {
        self.sandbox.write(file, text)
    }

    /// A script that prints its arguments.
    pub(crate) fn write_program(&self, file: &str) -> Utf8PathBuf {
        let path = self.write(file, "#!/bin/sh\necho \"$@\"\n");
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    pub(crate) fn backups(&self) -> Utf8PathBuf {
        self.root.join("backups")
    }

    pub(crate) fn install(&self, program: impl AsRef<Utf8Path>) -> Plan {
        self.applied(self.harness.install(&self.host, &self.scope, program.as_ref()).unwrap())
    }

    pub(crate) fn remove(&self) -> Plan {
        self.applied(self.harness.remove(&self.host, &self.scope).unwrap())
    }

    fn applied(&self, plan: Plan) -> Plan {
        plan.apply(&self.backups()).unwrap();
        plan
    }

    /// One problem a line, with `~` for the home.
    pub(crate) fn problems(&self) -> String {
        let problems = self.harness.inspect(&self.host, &self.scope).unwrap().problems;
        self.shorten(problems.iter().map(|problem| format!("{}: {}\n", problem.what, problem.fix)).collect::<String>())
    }

    pub(crate) fn shorten(&self, text: impl ToString) -> String {
        text.to_string().replace(self.root.as_str(), "~").replace('\\', "/")
    }
}
