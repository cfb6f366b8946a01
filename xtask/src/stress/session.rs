//! A made-up Claude Code session, as hook calls and as a transcript.

use std::ops::Range;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::home::{self, Home, Invocation};

/// In the first prompts and outputs. No rule knows it, so only a scrub for this value removes it.
pub(super) const SECRET: &str = "nightjar";
pub(super) const TURNS_WITH_SECRET: usize = 2;
pub(super) const TRANSCRIPTS: &str = "transcripts";
const BUSY_CALLS: usize = 15;
const BATCH_BYTES: usize = 4 << 20;

pub(super) struct Session {
    id: String,
    cwd: String,
    number: usize,
    calls_a_turn: usize,
    is_padded: bool,
    transcript: Utf8PathBuf,
}

impl Session {
    pub(super) fn new(home: &Home, number: usize) -> Self {
        let id = format!("session-{number}");
        let transcript = home.path.join(TRANSCRIPTS).join(format!("{id}.jsonl"));
        Self {
            id,
            cwd: format!("/home/dev/project-{}", number % 2),
            number,
            calls_a_turn: 1,
            is_padded: false,
            transcript,
        }
    }

    /// Each turn has many calls with long output. Only the first has a hook.
    pub(super) fn busy(self) -> Self {
        Self { calls_a_turn: BUSY_CALLS, ..self }
    }

    /// White space in its first turn makes its transcript too long to be read in one batch.
    pub(super) fn pad(&mut self) {
        self.is_padded = true;
    }

    pub(super) fn prompt(&self, turn: usize) -> Invocation {
        self.hook("UserPromptSubmit", turn, json!({"prompt": request(turn)}))
    }

    pub(super) fn call(&self, turn: usize) -> Invocation {
        let response = json!({"stdout": bird(turn), "stderr": "", "interrupted": false});
        let fields = json!({"tool_name": "Bash", "tool_use_id": self.call_id(turn), "tool_input": input(turn),
                            "tool_response": response});
        self.hook("PostToolUse", turn, fields)
    }

    /// The hook that also starts a flush.
    pub(super) fn stop(&self, turn: usize) -> Invocation {
        self.hook("Stop", turn, json!({"last_assistant_message": self.answer(turn)}))
    }

    pub(super) fn call_id(&self, turn: usize) -> String {
        format!("toolu_{}_{turn}", self.id)
    }

    /// In its answers, and in no other session's.
    pub(super) fn own_word(&self) -> String {
        format!("wombat{}x", self.number)
    }

    pub(super) fn forget(&self) -> Invocation {
        Invocation::of(&format!("forget --session {} --yes", self.id))
    }

    pub(super) fn write_transcript(&self, turns: Range<usize>) -> Result<()> {
        home::write(&self.transcript, self.records(&self.id, turns).as_bytes())
    }

    /// Writes a transcript that copies the turns of `parent`, and adds one.
    pub(super) fn write_fork(&self, parent: &Self, turns: usize) -> Result<()> {
        let text = parent.records(&self.id, 0..turns) + &self.records(&self.id, turns..turns + 1);
        home::write(&self.transcript, text.as_bytes())
    }

    fn records(&self, session: &str, turns: Range<usize>) -> String {
        let mut text = String::new();
        for turn in turns {
            let mut messages = vec![("user", json!(request(turn)))];
            for call in 0..self.calls_a_turn {
                let id = self.call_id(turn) + &"x".repeat(call);
                let output = bird(turn).to_owned() + &"\nnothing to be done".repeat(if call == 0 { 0 } else { 45 });
                messages.extend([
                    ("assistant", json!([{"type": "tool_use", "id": id, "name": "Bash", "input": input(turn)}])),
                    ("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output}])),
                ]);
            }
            messages.push(("assistant", json!([{"type": "text", "text": self.answer(turn)}])));
            for (step, (role, content)) in messages.into_iter().enumerate() {
                let ts = format!("2020-03-{:02}T09:{turn:02}:{step:02}Z", 1 + self.number % 3);
                let record = json!({"type": role, "uuid": format!("{}-{step}", self.call_id(turn)),
                                    "sessionId": session, "cwd": self.cwd, "timestamp": ts,
                                    "promptId": self.turn_id(turn), "message": {"role": role, "content": content}});
                let padding = if self.is_padded && (turn, step) == (0, 2) { BATCH_BYTES } else { 0 };
                text += &format!("{record}{}\n", " ".repeat(padding));
            }
        }
        text
    }

    fn turn_id(&self, turn: usize) -> String {
        format!("turn-{}-{turn}", self.number)
    }

    fn answer(&self, turn: usize) -> String {
        format!("Part {turn} is done by {}.", self.own_word())
    }

    fn hook(&self, event: &str, turn: usize, mut payload: Value) -> Invocation {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["prompt_id"] = json!(self.turn_id(turn));
        payload["cwd"] = json!(self.cwd);
        payload["transcript_path"] = json!(self.transcript);
        Invocation::with_input(&format!("hook {event} --harness claude-code"), &payload.to_string())
    }
}

fn request(turn: usize) -> String {
    format!("Find the {} in part {turn}", bird(turn))
}

fn input(turn: usize) -> Value {
    json!({"command": format!("make part-{turn}")})
}

fn bird(turn: usize) -> &'static str {
    if turn < TURNS_WITH_SECRET { SECRET } else { "swift" }
}
