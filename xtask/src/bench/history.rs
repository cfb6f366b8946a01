//! Seeded Claude Code sessions: their transcripts, and their hooks' payloads.

use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use camino::Utf8PathBuf;
use fastrand::Rng;
use jiff::Timestamp;

use super::rig::User;
use super::text::Corpus;

pub(super) const CALLS_A_TURN: usize = 4;
const PROJECTS: usize = 20;
/// Sessions begin at any time in 2025.
const YEAR: std::ops::Range<i64> = 1_735_689_600..1_767_225_600;

pub(super) struct History<'a> {
    corpus: &'a Corpus,
    rng: Rng,
}

impl<'a> History<'a> {
    pub(super) fn new(corpus: &'a Corpus, seed: u64) -> Self {
        Self { corpus, rng: Rng::with_seed(seed) }
    }

    /// Writes transcripts of several projects, the user's repository among them.
    pub(super) fn write(&mut self, user: &User<'_>, sessions: usize, turns: usize) -> Result<()> {
        (0..sessions).try_for_each(|number| {
            let mut session = self.session(user);
            if number % PROJECTS > 0 {
                session.cwd = format!("/home/dev/service-{}", number % PROJECTS).into();
            }
            session.add_turns(turns)
        })
    }

    /// A session in the user's repository, with no turns yet.
    pub(super) fn session(&mut self, user: &User<'_>) -> Session<'a> {
        let mut rng = self.rng.fork();
        let id = uuid(&mut rng);
        Session {
            corpus: self.corpus,
            transcript: user.transcripts().join(format!("{id}.jsonl")),
            id,
            cwd: user.project(),
            second: rng.i64(YEAR),
            parent: "null".into(),
            turn: uuid(&mut rng),
            unwritten: String::new(),
            is_live: false,
            last_call: String::new(),
            rng,
        }
    }
}

pub(super) struct Session<'a> {
    corpus: &'a Corpus,
    rng: Rng,
    id: String,
    transcript: Utf8PathBuf,
    cwd: Utf8PathBuf,
    second: i64,
    /// The last record's id, as JSON.
    parent: String,
    turn: String,
    unwritten: String,
    /// Whether its records are made at the present time.
    is_live: bool,
    last_call: String,
}

impl Session<'_> {
    pub(super) fn add_turns(&mut self, turns: usize) -> Result<()> {
        (0..turns).try_for_each(|_| self.turn())?;
        self.save()
    }

    /// Adds a turn that happens now, and returns the payload of the hook that follows its last call.
    pub(super) fn add_live_turn(&mut self) -> Result<String> {
        self.is_live = true;
        self.add_turns(1)?;
        Ok(self.payload("PostToolUse", &self.last_call))
    }

    /// Adds a turn that puts lines into a file of the project.
    pub(super) fn add_edit(&mut self, file: &str, lines: &str) -> Result<()> {
        let prompt = self.corpus.prose.cut(&mut self.rng, 2);
        self.user(&format!(r#""{prompt}""#), "")?;
        let edit = format!(r#"{{"file_path":"{}/{file}","old_string":"","new_string":"{lines}"}}"#, self.cwd);
        self.call("Edit", &edit, "The file has been updated.", "{}")?;
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.transcript.parent().map(fs::create_dir_all).transpose()?;
        let mut file = File::options().create(true).append(true).open(&self.transcript)?;
        Ok(file.write_all(std::mem::take(&mut self.unwritten).as_bytes())?)
    }

    /// A hook's payload, with `more` fields, each after a comma.
    pub(super) fn payload(&self, event: &str, more: &str) -> String {
        let Self { id, transcript, cwd, turn, .. } = self;
        let place = format!(r#""transcript_path":"{transcript}","cwd":"{cwd}""#);
        format!(r#"{{"session_id":"{id}","prompt_id":"{turn}",{place},"hook_event_name":"{event}"{more}}}"#)
    }

    /// The payload that follows a test run with 2 KB of output.
    pub(super) fn tool_payload(&mut self) -> String {
        let (call, output) = (self.call_id(), self.corpus.tests.cut(&mut self.rng, 36));
        let input = r#""tool_name":"Bash","tool_input":{"command":"pytest -v","description":"Run the tests"}"#;
        let response = shell_result(output);
        self.payload("PostToolUse", &format!(r#",{input},"tool_use_id":"{call}","tool_response":{response}"#))
    }

    /// The payload that begins a new turn.
    pub(super) fn prompt_payload(&mut self) -> String {
        self.turn = uuid(&mut self.rng);
        let prompt = self.corpus.prose.cut(&mut self.rng, 2);
        self.payload("UserPromptSubmit", &format!(r#","prompt":"{prompt}""#))
    }

    /// The payload that follows an edit of 8 lines in a file of 70.
    pub(super) fn edit_payload(&mut self) -> String {
        let [original, old, new] = [70, 6, 8].map(|lines| self.corpus.code.cut(&mut self.rng, lines));
        let signed =
            |sign, text: &str| Vec::from_iter(text.split_terminator("\\n").map(|it| format!(r#""{sign}{it}""#)));
        let patch = [signed('-', old), signed('+', new)].concat().join(",");
        let response = format!(r#""originalFile":"{original}","structuredPatch":[{{"lines":[{patch}]}}]"#);
        self.file_payload("Edit", &format!(r#""old_string":"{old}","new_string":"{new}""#), &response)
    }

    /// The payload that follows the writing of a new file of 10 KB.
    pub(super) fn write_payload(&mut self) -> String {
        let content = format!(r#""content":"{}""#, self.corpus.code.cut(&mut self.rng, 250));
        self.file_payload("Write", &content, &format!(r#""type":"create",{content},"structuredPatch":[]"#))
    }

    fn file_payload(&mut self, tool: &str, input: &str, response: &str) -> String {
        let (call, file) = (self.call_id(), format!("{}/shop/orders.py", self.cwd));
        let input = format!(r#""tool_name":"{tool}","tool_input":{{"file_path":"{file}",{input}}}"#);
        let response = format!(r#""tool_response":{{"filePath":"{file}",{response}}}"#);
        self.payload("PostToolUse", &format!(r#",{input},"tool_use_id":"{call}",{response}"#))
    }

    /// A prompt, a search, a read, an edit, a test run and an answer.
    fn turn(&mut self) -> Result<()> {
        self.turn = uuid(&mut self.rng);
        let (corpus, rng) = (self.corpus, &mut self.rng);
        let (word, module) = (corpus.word(rng), corpus.word(rng));
        let file = format!("{}/shop/{module}.py", self.cwd);
        let [prompt, answer] = [2, 6].map(|lines| corpus.prose.cut(rng, lines));
        let [content, original, old, new] = [130, 70, 6, 8].map(|lines| corpus.code.cut(rng, lines));
        let (found, shown) = (corpus.matches.cut(rng, 28), corpus.numbered.cut(rng, 130));
        let report = format!("{}18 passed in 0.37s", corpus.tests.cut(rng, 18));

        self.user(&format!(r#""{prompt}""#), "")?;
        self.call("Bash", &format!(r#"{{"command":"grep -rn {word} shop"}}"#), found, &shell_result(found))?;
        let read = format!(r#"{{"type":"text","file":{{"filePath":"{file}","content":"{content}"}}}}"#);
        self.call("Read", &format!(r#"{{"file_path":"{file}"}}"#), shown, &read)?;
        let edit = format!(r#"{{"file_path":"{file}","old_string":"{old}","new_string":"{new}"}}"#);
        let edited = format!(r#"{{"filePath":"{file}","originalFile":"{original}"}}"#);
        self.call("Edit", &edit, &format!("The file {file} has been updated."), &edited)?;
        self.call("Bash", &format!(r#"{{"command":"pytest -v -k {module}"}}"#), &report, &shell_result(&report))?;
        self.assistant(&format!(r#"{{"type":"text","text":"{answer}"}}"#), "end_turn")
    }

    fn call(&mut self, tool: &str, input: &str, output: &str, result: &str) -> Result<()> {
        let id = self.call_id();
        self.last_call =
            format!(r#","tool_name":"{tool}","tool_input":{input},"tool_use_id":"{id}","tool_response":{result}"#);
        self.assistant(&format!(r#"{{"type":"tool_use","id":"{id}","name":"{tool}","input":{input}}}"#), "tool_use")?;
        let content = format!(r#"[{{"tool_use_id":"{id}","type":"tool_result","content":"{output}"}}]"#);
        self.user(&content, &format!(r#","toolUseResult":{result}"#))
    }

    fn user(&mut self, content: &str, more: &str) -> Result<()> {
        let turn = &self.turn;
        self.record("user", &format!(r#""promptId":"{turn}","message":{{"role":"user","content":{content}}}{more}"#))
    }

    fn assistant(&mut self, block: &str, stop: &str) -> Result<()> {
        let (id, read, written) = (self.rng.u64(..), self.rng.u32(..90_000), self.rng.u32(..900));
        let usage =
            format!(r#""usage":{{"input_tokens":4,"cache_read_input_tokens":{read},"output_tokens":{written}}}"#);
        let message = format!(r#""id":"msg_{id:024x}","role":"assistant","content":[{block}],"stop_reason":"{stop}""#);
        self.record("assistant", &format!(r#""message":{{{message},{usage}}}"#))
    }

    fn record(&mut self, kind: &str, fields: &str) -> Result<()> {
        self.second += self.rng.i64(1..6);
        let time = if self.is_live { Timestamp::now() } else { Timestamp::from_second(self.second)? };
        let uuid = uuid(&mut self.rng);
        let Self { id, cwd, parent, .. } = self;
        let place = format!(r#""cwd":"{cwd}","sessionId":"{id}","version":"2.1.0","gitBranch":"main""#);
        let identity = format!(r#""parentUuid":{parent},"isSidechain":false,"uuid":"{uuid}","timestamp":"{time:.3}""#);
        self.unwritten += &format!("{{{identity},\"type\":\"{kind}\",{fields},{place}}}\n");
        self.parent = format!(r#""{uuid}""#);
        Ok(())
    }

    fn call_id(&mut self) -> String {
        format!("toolu_01{}", String::from_iter((0..22).map(|_| self.rng.alphanumeric())))
    }
}

fn shell_result(output: &str) -> String {
    format!(r#"{{"stdout":"{output}","stderr":"","interrupted":false}}"#)
}

fn uuid(rng: &mut Rng) -> String {
    uuid::Builder::from_random_bytes(rng.u128(..).to_le_bytes()).into_uuid().to_string()
}
