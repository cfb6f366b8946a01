//! Files and tools whose contents are never stored, however harmless they look.

use camino::Utf8Path;
use envelope::{Action, ToolUse};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde_json::Value;

use crate::path::{is_absolute, parts};
use crate::words::Words;
use crate::{Policy, PolicyError};

static FILES: Words = Words::new(
    ".env .envrc .flaskenv .dev.vars .netrc _netrc .pgpass pgpass.conf .my.cnf .mylogin.cnf .npmrc .yarnrc.yml .pypirc \
     .git-credentials .htpasswd .vault-token .vault_pass .terraformrc .s3cfg .boto .dockercfg .databrickscfg \
     .credentials.json credentials.json credentials.toml credentials.tfrc.json application_default_credentials.json \
     service-account.json kubeconfig secrets.json secrets.yaml secrets.yml secrets.toml terraform.tfstate.backup \
     id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk rclone.conf oauth_creds.json",
);
static EXTENSIONS: Words =
    Words::new("env pem key p8 p12 pfx jks keystore ppk kdbx keytab ovpn tfvars tfstate kubeconfig");
/// A folder and a file in it.
const PLACES: [(&str, &str); 16] = [
    (".aws", "credentials"),
    (".kube", "config"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    (".cargo", "credentials"),
    (".m2", "settings.xml"),
    (".codex", "auth.json"),
    (".composer", "auth.json"),
    ("containers", "auth.json"),
    ("gh", "hosts.yml"),
    ("huggingface", "token"),
    ("etc", "shadow"),
    ("gcloud", "credentials.db"),
    ("gcloud", "access_tokens.db"),
    (".azure", "msal_token_cache.json"),
    (".azure", "accessTokens.json"),
];
static FOLDERS: Words = Words::new(".ssh .gnupg .password-store");
/// Parts of a name that mark a template, or the public half of a key.
static HARMLESS: Words =
    Words::new("example examples sample template tmpl tpl dist defaults schema pub known_hosts authorized_keys");
/// Programs that name a file without showing what is in it.
static BLIND_PROGRAMS: Words =
    Words::new("ls stat test [ [[ touch chmod chown rm mv ln mkdir wc du file cd echo printf ssh scp ssh-add sftp");
static BLIND_GIT: Words = Words::new("add rm status check-ignore ls-files commit restore checkout");
/// Flags that hand a file to a program for its own use.
static USING_FLAGS: Words = Words::new("--env-file --exclude --ignore --cacert --cert --key --kubeconfig -var-file");
/// Programs whose first argument is a pattern or a script, not a file.
static PATTERN_FIRST: Words = Words::new("grep egrep rg ag sed awk jq yq");
/// How far a tool's input is searched for paths.
const MAX_DEPTH: usize = 8;
const MAX_PATH: usize = 4096;

/// The user's additions to the built-in rules.
#[derive(Clone, Default)]
pub(crate) struct Deny {
    paths: Option<GlobSet>,
    tools: Option<GlobSet>,
    variables: Option<GlobSet>,
}

impl Deny {
    pub(crate) fn new(policy: &Policy) -> Result<Self, PolicyError> {
        // A relative glob matches at any depth, and one that matches a folder covers all that is in it.
        let anywhere = |glob: &str| {
            let glob = glob.replace('\\', "/");
            let glob = glob.trim_start_matches("~/").trim_start_matches("./").trim_end_matches('/');
            let root = if glob.starts_with('/') || glob.starts_with("**/") { "" } else { "**/" };
            vec![format!("{root}{glob}"), format!("{root}{glob}/**"), format!("{root}{}", glob.trim_end_matches("/**"))]
        };
        let itself = |glob: &str| vec![glob.to_owned()];
        Ok(Self {
            paths: compile("deny_paths", &policy.deny_paths, anywhere)?,
            tools: compile("deny_tools", &policy.deny_tools, itself)?,
            variables: compile("deny_variables", &policy.deny_variables, itself)?,
        })
    }

    pub(crate) fn variable(&self, name: &str) -> bool {
        self.variables.as_ref().is_some_and(|globs| globs.is_match(name))
    }

    pub(crate) fn tool(&self, name: &str) -> bool {
        self.tools.as_ref().is_some_and(|globs| globs.is_match(name))
    }

    /// Whether a call names a denied file.
    pub(crate) fn call(&self, call: &ToolUse, cwd: Option<&Utf8Path>) -> bool {
        let target = call.target.as_deref().unwrap_or_default();
        let by_target = match call.action {
            Action::Command => self.command(target, cwd),
            Action::Search => target.split_whitespace().chain([target]).any(|word| self.path(word, cwd)),
            Action::Web => target.starts_with("file:") && self.path(target, cwd),
            Action::Agent => false,
            _ => self.path(target, cwd),
        };
        let mut changed =
            call.changes.iter().flat_map(|change| [Some(&change.path), change.moved_to.as_ref()]).flatten();
        by_target
            || changed.any(|path| self.path(path.as_str(), cwd))
            || call.input.as_ref().is_some_and(|input| self.input("", input, cwd, 0))
    }

    fn input(&self, key: &str, value: &Value, cwd: Option<&Utf8Path>, depth: usize) -> bool {
        match value {
            _ if depth > MAX_DEPTH => false,
            Value::String(text) if matches!(key, "command" | "cmd" | "script") => self.command(text, cwd),
            Value::String(text) => {
                let key = key.to_ascii_lowercase();
                let names_file = ["path", "file", "uri", "glob", "source", "src", "dir", "include"];
                let is_path = names_file.iter().any(|word| key.contains(word))
                    || (!text.contains(char::is_whitespace) && text.contains(['/', '\\']) && !text.starts_with("http"))
                    || FILES.has(text);
                is_path && self.path(text, cwd)
            }
            Value::Array(items) => items.iter().any(|item| self.input(key, item, cwd, depth + 1)),
            Value::Object(fields) => fields.iter().any(|(key, item)| self.input(key, item, cwd, depth + 1)),
            _ => false,
        }
    }

    fn command(&self, line: &str, cwd: Option<&Utf8Path>) -> bool {
        // What is not split could name anything.
        if line.len() > shell::MAX_BYTES {
            return true;
        }
        let mut cwd = cwd.map(Utf8Path::to_path_buf);
        shell::parse(line).iter().any(|command| {
            let (program, arguments) = (command.program(), command.words.get(1..).unwrap_or_default());
            if let ("cd", [folder]) = (program, arguments) {
                cwd = Some(cwd.take().unwrap_or_default().join(folder)).filter(|cwd| cwd.as_str().len() < MAX_PATH);
            }
            let is_blind = BLIND_PROGRAMS.has(program)
                || (program == "cp" && !arguments.iter().any(|word| word.starts_with("/dev/")))
                || (program == "git" && arguments.first().is_some_and(|word| BLIND_GIT.has(word)));
            let pattern =
                arguments.iter().position(|word| !word.starts_with('-')).filter(|_| PATTERN_FIRST.has(program));
            let reads = |(at, word): (usize, &String)| {
                let is_used =
                    USING_FLAGS.has(word.split('=').next().unwrap_or_default()) || USING_FLAGS.has(&command.words[at]);
                // A path may be part of a word: `HEAD:.env`, `if=.env`, `"$(cat .env)"`, `open('.env')`.
                let mut parts =
                    word.split(|c: char| c.is_whitespace() || "=:@'\"()<>,;`{}".contains(c)).chain([word.as_str()]);
                Some(at) != pattern
                    && !is_used
                    && parts.any(|part| !is_member(part, word) && self.path(part, cwd.as_deref()))
            };
            let substitutes = || arguments.iter().any(|word| word.contains("$(") || word.contains('`'));
            command.redirects.iter().any(|path| self.path(path, cwd.as_deref()))
                || ((!is_blind
                    || substitutes()
                    || matches!(program, "ssh") && arguments.iter().any(|word| word.contains("cat")))
                    && arguments.iter().enumerate().any(reads))
        })
    }

    /// Whether a path, or a glob such as `.env*`, names a denied file.
    pub(crate) fn path(&self, path: &str, cwd: Option<&Utf8Path>) -> bool {
        if path.is_empty() || path.len() > MAX_PATH {
            return false;
        }
        let base = cwd.filter(|_| !is_absolute(path)).map_or("", Utf8Path::as_str);
        let whole = [base, "/", path].concat();
        let parts = parts(&whole);
        is_built_in(&parts) || self.paths.as_ref().is_some_and(|globs| globs.is_match(format!("/{}", parts.join("/"))))
    }

    /// Replaces the lines that a search printed from denied files, as `path:text`. Returns whether there were any.
    pub(crate) fn matches_in(&self, output: &mut String, cwd: Option<&Utf8Path>, marker: &str) -> bool {
        // A search prints many lines of one file in a row.
        let mut last = (String::new(), false);
        let mut is_denied = |path: &str| {
            if last.0 != path {
                last = (path.to_owned(), self.path(path, cwd));
            }
            last.1
        };
        let mut kept = |line: &str| {
            let colon = line.bytes().take(256).skip(2).position(|byte| byte == b':' || byte == b' ')? + 2;
            let (path, rest) = line.split_at(colon);
            let is_match = rest.starts_with(':') && !rest.starts_with(": ") && !rest[1..].starts_with(marker);
            (is_match && rest.trim_end().len() > 1 && is_denied(path)).then_some(colon + 1)
        };
        let found = output.lines().any(|line| kept(line).is_some());
        if found {
            let clean =
                |line: &str| kept(line).map_or_else(|| line.to_owned(), |end| format!("{}{marker}", &line[..end]));
            *output = output.split('\n').map(clean).collect::<Vec<_>>().join("\n");
        }
        found
    }

    /// Replaces the hunks of denied files in a unified diff. Returns whether there were any.
    pub(crate) fn hunks_in(&self, output: &mut String, cwd: Option<&Utf8Path>, marker: &str) -> bool {
        if !output.contains("\n+++ ") {
            return false;
        }
        // A name may be quoted, be followed by a time, and have git's `a/` or `b/` in front.
        let is_denied = |header: &str| {
            let path = header[4..].split('\t').next().unwrap_or_default().trim_end().trim_matches('"');
            self.path(path, cwd)
                || path.split_once('/').is_some_and(|(side, path)| side.len() == 1 && self.path(path, cwd))
        };
        let (mut lines, mut kept, mut in_denied) = (output.split('\n').peekable(), Vec::new(), false);
        // The old and new lines that are left of a denied hunk, once its header has told.
        let mut left: Option<[usize; 2]> = None;
        while let Some(line) = lines.next() {
            let is_header =
                line.starts_with("--- ") && !(in_denied && left.is_some_and(|[old, new]| old > 0 && new > 0));
            if let Some(new) = lines.next_if(|next| is_header && next.starts_with("+++ ")) {
                (in_denied, left) = (is_denied(line) || is_denied(new), None);
                kept.extend([line, new].into_iter().chain(in_denied.then_some(marker)));
                continue;
            }
            if in_denied {
                match (line.bytes().next(), left) {
                    _ if line.starts_with("diff -") || line.starts_with("commit ") => in_denied = false,
                    // It was redacted before, and what follows is no part of the hunk.
                    (_, None) if line == marker => {
                        left = Some([0, 0]);
                        continue;
                    }
                    (Some(b'@'), _) => left = hunk_lengths(line),
                    (Some(b'\\'), _) => {}
                    (Some(b'+' | b'-'), Some([0, 0])) if !line.starts_with("--") => left = None,
                    (_, Some([0, 0])) => in_denied = false,
                    (None | Some(b' ' | b'\r'), Some([old @ (1..), new @ (1..)])) => left = Some([old - 1, new - 1]),
                    (Some(b'-'), Some([old @ (1..), new])) => left = Some([old - 1, new]),
                    (Some(b'+'), Some([old, new @ (1..)])) => left = Some([old, new - 1]),
                    // A diff by words, or one that was cut, does not keep to its header. Its end cannot be told.
                    _ => left = None,
                }
            }
            kept.extend((!in_denied).then_some(line));
        }
        let kept = kept.join("\n");
        std::mem::replace(output, kept) != *output
    }
}

/// The numbers of old and new lines in `@@ -1,3 +1,4 @@`.
fn hunk_lengths(header: &str) -> Option<[usize; 2]> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let length = |range: &str| range.split_once(',').map_or(Some(1), |(_, length)| length.parse().ok());
    Some([length(old)?, length(new)?])
}

/// Whether part of an inline script is a field, such as `process.env` or `item.key`, and not a file.
fn is_member(part: &str, word: &str) -> bool {
    let is_quoted = || word.contains(&format!("'{part}'")) || word.contains(&format!("\"{part}\""));
    let is_field = (part.ends_with(".env") || part.ends_with(".key")) && !part.starts_with('.') && !part.contains('/');
    is_field && (word.len() > MAX_PATH || word.contains('(') && !word.contains("$(") && !is_quoted())
}

fn is_built_in(parts: &[&str]) -> bool {
    let Some((name, folders)) = parts.split_last() else { return false };
    let name = name.trim_end_matches(['*', '?']);
    let folder = folders.last().copied().unwrap_or_default();
    let starts = |start: &str| name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let is_listed = FILES.has(name)
        || [".env.", ".env-", ".env_", "id_rsa", "id_ed25519", "client_secret_"].iter().any(|start| starts(start))
        || name
            .rsplit_once('.')
            .is_some_and(|(stem, extension)| EXTENSIONS.has(extension) && !matches!(stem, "process" | "import.meta"))
        || parts.iter().any(|part| FOLDERS.has(part)) && name != "config"
        || PLACES
            .iter()
            .any(|&(place, file)| place == folder && (file == name || name.is_empty() && folder.starts_with('.')))
        || (name == "environ" && parts.first() == Some(&"proc"))
        || folders.ends_with(&["run", "secrets"]);
    is_listed && !name.split(['.', '-']).any(|part| HARMLESS.has(part))
}

fn compile(
    list: &'static str,
    entries: &[String],
    forms: impl Fn(&str) -> Vec<String>,
) -> Result<Option<GlobSet>, PolicyError> {
    let Some(first) = entries.first() else { return Ok(None) };
    let mut set = GlobSetBuilder::new();
    for entry in entries {
        for form in forms(entry) {
            let glob = GlobBuilder::new(&form).case_insensitive(true).literal_separator(list == "deny_paths").build();
            set.add(glob.map_err(|error| PolicyError::new(list, entry, error.kind()))?);
        }
    }
    set.build().map(Some).map_err(|error| PolicyError::new(list, first, error.kind()))
}
