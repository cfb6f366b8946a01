//! A made-up Claude Code session, as hook calls and as a transcript.

use std::ops::Range;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::home::{self, Home, Invocation};

/// In every prompt and output. No rule knows it, so only a scrub for this value removes it.
pub(super) const SECRET: &str = "nightjar";
pub(super) const TRANSCRIPTS: &str = "transcripts";

pub(super) struct Session {
    id: String,
    cwd: String,
    day: usize,
    transcript: Utf8PathBuf,
}

impl Session {
    pub(super) fn new(home: &Home, number: usize) -> Self {
        let id = format!("session-{number}");
        let transcript = home.path.join(TRANSCRIPTS).join(format!("{id}.jsonl"));
        Self { id, cwd: format!("/home/dev/project-{}", number % 2), day: 1 + number % 3, transcript }
    }

    pub(super) fn prompt(&self, turn: usize) -> Invocation {
        self.hook("UserPromptSubmit", turn, json!({"prompt": request(turn)}))
    }

    pub(super) fn call(&self, turn: usize) -> Invocation {
        let response = json!({"stdout": SECRET, "stderr": "", "interrupted": false});
        let fields = json!({"tool_name": "Bash", "tool_use_id": self.call_id(turn), "tool_input": input(turn),
                            "tool_response": response});
        self.hook("PostToolUse", turn, fields)
    }

    /// The hook that also starts a flush.
    pub(super) fn stop(&self, turn: usize) -> Invocation {
        self.hook("Stop", turn, json!({"last_assistant_message": answer(turn)}))
    }

    pub(super) fn call_id(&self, turn: usize) -> String {
        format!("toolu_{}_{turn}", self.id)
    }

    pub(super) fn write_transcript(&self, turns: Range<usize>) -> Result<()> {
        let mut text = String::new();
        for turn in turns {
            let id = self.call_id(turn);
            let messages = [
                ("user", json!(request(turn))),
                ("assistant", json!([{"type": "tool_use", "id": id, "name": "Bash", "input": input(turn)}])),
                ("user", json!([{"type": "tool_result", "tool_use_id": id, "content": SECRET}])),
                ("assistant", json!([{"type": "text", "text": answer(turn)}])),
            ];
            for (step, (role, content)) in messages.into_iter().enumerate() {
                let ts = format!("2020-03-{:02}T09:{turn:02}:{step:02}Z", self.day);
                let record = json!({"type": role, "uuid": format!("{id}-{step}"), "sessionId": self.id,
                                    "cwd": self.cwd, "timestamp": ts, "promptId": format!("turn-{turn}"),
                                    "message": {"role": role, "content": content}});
                text += &format!("{record}\n");
            }
        }
        home::write(&self.transcript, text.as_bytes())
    }

    fn hook(&self, event: &str, turn: usize, mut payload: Value) -> Invocation {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["prompt_id"] = json!(format!("turn-{turn}"));
        payload["cwd"] = json!(self.cwd);
        payload["transcript_path"] = json!(self.transcript);
        Invocation::with_input(&format!("hook {event} --harness claude-code"), &payload.to_string())
    }
}

fn request(turn: usize) -> String {
    format!("Find the {SECRET} in part {turn}")
}

fn input(turn: usize) -> Value {
    json!({"command": format!("make part-{turn}")})
}

fn answer(turn: usize) -> String {
    format!("Part {turn} is done.")
}
