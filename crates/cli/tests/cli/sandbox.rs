//! A scratch home, and the events and transcripts that tests put into it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: Utf8PathBuf,
    pub store: Utf8PathBuf,
}

impl Sandbox {
    /// With capture on.
    pub(crate) fn new() -> Self {
        let sandbox = Self::bare();
        sandbox.configure("capture_events = true\n");
        sandbox
    }

    /// With no config and no store.
    pub(crate) fn bare() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(folder.path()).unwrap().canonicalize_utf8().unwrap();
        Self { _folder: folder, store: home.join("store"), home }
    }

    pub(crate) fn configure(&self, text: &str) {
        self.write("store/config.toml", text);
    }

    /// Writes a file below the home, and returns its path.
    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn append(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::File::options().append(true).open(self.home.join(path)).unwrap().write_all(contents.as_ref()).unwrap();
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_hooktrail"));
        command.args(args);
        command
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.home).env("PATH", "/usr/bin:/bin").env("TZ", "UTC");
        command.env("HOME", &self.home).env("USERPROFILE", &self.home).env("TMPDIR", &self.home);
        command.env("HOOKTRAIL_HOME", &self.store);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Standard output of a command that must succeed.
    pub(crate) fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args), b"")
    }

    /// What a person sees: the exit status and both streams, with the home as `~`.
    pub(crate) fn screen(&self, args: &[&str]) -> String {
        let output = feed(&mut self.command(args), b"");
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        format!("exit {}\n{err}{out}", output.status.code().unwrap()).replace(self.home.as_str(), "~")
    }

    pub(crate) fn rows(&self, args: &[&str]) -> Vec<Value> {
        self.run(&[args, &["--json"]].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn show(&self, session: &str) -> Value {
        self.rows(&["show", session]).remove(0)
    }

    /// Fires a Claude Code hook, and returns what it printed.
    pub(crate) fn hook(&self, payload: &Value) -> String {
        self.hook_with("claude-code", payload, &[])
    }

    pub(crate) fn hook_with(&self, harness: &str, payload: &Value, variables: &[(&str, &str)]) -> String {
        let mut command = self.command(&["hook", payload["hook_event_name"].as_str().unwrap(), "--harness", harness]);
        succeed(command.envs(variables.iter().copied()), payload.to_string().as_bytes())
    }

    /// Every note, ledger and daily log, by its path in the vault.
    pub(crate) fn notes(&self) -> BTreeMap<String, String> {
        let notes = files(&self.store.join("vault")).into_iter();
        notes.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
    }

    /// The store's files whose name or contents hold `text`.
    pub(crate) fn files_holding(&self, text: &str) -> Vec<String> {
        let holds =
            |(path, bytes): &(String, Vec<u8>)| path.contains(text) || String::from_utf8_lossy(bytes).contains(text);
        files(&self.store).into_iter().filter(holds).map(|(path, _)| path).collect()
    }

    /// Makes a repository with one commit, using the real git.
    pub(crate) fn repository(&self, path: &str) -> Utf8PathBuf {
        self.git(".", &["init", "-q", "-b", "main", path]);
        self.git(path, &["commit", "-q", "--allow-empty", "-m", "First"]);
        self.home.join(path)
    }

    pub(crate) fn git(&self, folder: &str, args: &[&str]) {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", folder];
        succeed(self.program("git").args(identity).args(args), b"");
    }
}

pub(crate) fn feed(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A program may stop reading early.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().unwrap()
    })
}

pub(crate) fn succeed(command: &mut Command, input: &[u8]) -> String {
    let output = feed(command, input);
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Every file below a folder, by relative path. A detached flush may still be removing some.
pub(crate) fn files(folder: &Utf8Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        let name = entry.file_name();
        found.extend(fs::read(entry.path()).map(|bytes| (name.to_owned(), bytes)));
        found.extend(files(entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
    }
    found
}

pub(crate) fn fixture(path: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

/// A Claude Code session, from which hook payloads and transcript lines are made.
#[derive(Clone)]
pub(crate) struct Claude {
    pub id: String,
    pub cwd: String,
    pub transcript: Option<Utf8PathBuf>,
}

impl Claude {
    pub(crate) fn new(id: &str) -> Self {
        Self::in_folder(id, "/home/dev/shop")
    }

    pub(crate) fn in_folder(id: &str, cwd: impl ToString) -> Self {
        Self { id: id.into(), cwd: cwd.to_string(), transcript: None }
    }

    pub(crate) fn event(&self, name: &str, mut fields: Value) -> Value {
        let common = json!({"hook_event_name": name, "session_id": self.id, "cwd": self.cwd, "transcript_path": self.transcript});
        fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        fields
    }

    pub(crate) fn start(&self, source: &str) -> Value {
        self.event("SessionStart", json!({"source": source}))
    }

    pub(crate) fn prompt(&self, turn: u32, text: &str) -> Value {
        self.event("UserPromptSubmit", json!({"prompt_id": format!("turn-{turn}"), "prompt": text}))
    }

    pub(crate) fn ran(&self, call: u32, command: &str, output: &str) -> Value {
        let response = json!({"stdout": output, "stderr": "", "interrupted": false});
        let id = format!("toolu_{call}");
        self.event("PostToolUse", json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}, "tool_response": response}))
    }

    pub(crate) fn edited(&self, call: u32, file: &str) -> Value {
        let input = json!({"file_path": format!("{}/{file}", self.cwd), "old_string": "a", "new_string": "b"});
        let id = format!("toolu_{call}");
        self.event(
            "PostToolUse",
            json!({"tool_name": "Edit", "tool_use_id": id, "tool_input": input, "tool_response": {}}),
        )
    }

    pub(crate) fn stop(&self, turn: u32, answer: &str) -> Value {
        self.event("Stop", json!({"prompt_id": format!("turn-{turn}"), "last_assistant_message": answer}))
    }

    /// One line of its transcript, written at `ts`.
    pub(crate) fn record(&self, ts: &str, turn: u32, role: &str, content: Value) -> String {
        let uuid = format!("{}-{ts}-{role}", self.id);
        let record = json!({"type": role, "uuid": uuid, "sessionId": self.id, "cwd": self.cwd, "timestamp": ts,
                            "promptId": format!("turn-{turn}"), "message": {"role": role, "content": content}});
        format!("{record}\n")
    }

    /// A prompt and its answer as transcript lines, in minute `turn` of the hour `2026-03-02T09`.
    pub(crate) fn turn(&self, turn: u32, prompt: &str, answer: &str) -> String {
        self.turn_at("2026-03-02T09", turn, prompt, answer)
    }

    pub(crate) fn turn_at(&self, hour: &str, turn: u32, prompt: &str, answer: &str) -> String {
        self.record(&format!("{hour}:{turn:02}:00Z"), turn, "user", json!(prompt))
            + &self.record(
                &format!("{hour}:{turn:02}:30Z"),
                turn,
                "assistant",
                json!([{"type": "text", "text": answer}]),
            )
    }
}
