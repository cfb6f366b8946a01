//! A seeded session in which everything happens that a projection has to reconcile.

use fastrand::Rng;
use serde_json::{Value, json};

const PROMPTS: [&str; 8] = [
    "Fix the rounding of invoice totals",
    "go on",
    "",
    "No, never use floats for money",
    "Let's go with integer cents in the ledger",
    "Actually, forget that",
    "/compact",
    "Always run the linter before you commit",
];
/// Each with what it prints when it works.
const COMMANDS: [(&str, &str); 11] = [
    ("pytest", "3 passed"),
    ("pytest", "3 passed"),
    ("npm test", "Tests: 4 passed"),
    ("npm install", "added 3 packages"),
    ("ruff check .", "All checks passed!"),
    ("ls src", "quillon.py"),
    ("git status", "On branch main"),
    ("git commit -m Round", "[main 1a2b3c4] Round"),
    ("git push", "To example.com:acme/shop.git\n   1a2b3c4..5d6e7f8  main -> main"),
    ("cat notes.txt", "<private>a plan</private>"),
    ("sed -i s/a/b/ src/a.py", ""),
];
const FILES: [&str; 3] = ["src/a.py", "src/b.py", "README.md"];

/// Its events as drafts with times, in the order in which they arrive. The seed also decides whether it has hooks and
/// a transcript, which ids they give, and how often something comes late or reaches far back. With a multiple
/// of three, nothing comes late.
pub fn busy_session(seed: u64, turns: usize) -> Vec<Value> {
    let mut random = Rng::with_seed(seed);
    let has_transcript = random.u8(..6) > 0;
    let first_hooked = if has_transcript { [0, 0, 0, turns / 2, turns][random.usize(..5)] } else { 0 };
    let mut session = Busy {
        has_transcript,
        has_hooks: false,
        has_turn_ids: random.u8(..3) > 0,
        has_call_ids: [random.u8(..4) > 0, random.u8(..8) > 0],
        is_handed_over: seed.is_multiple_of(2),
        mishaps: [0.0, 0.003, 0.02][(seed % 3) as usize],
        random,
        ..Busy::default()
    };
    for turn in 0..turns {
        (session.turn, session.has_hooks) = (turn, turn >= first_hooked);
        session.add_turn();
    }
    session.events.sort_by_key(|(arrival, _)| *arrival);
    session.events.into_iter().map(|(_, event)| event).collect()
}

#[derive(Default)]
struct Busy {
    random: Rng,
    has_transcript: bool,
    has_hooks: bool,
    has_turn_ids: bool,
    /// In hooks, and in the transcript.
    has_call_ids: [bool; 2],
    is_handed_over: bool,
    mishaps: f64,
    turn: usize,
    second: u32,
    last_look: u32,
    commits: u32,
    /// Each with the second at which it arrives.
    events: Vec<(u32, Value)>,
}

fn time(second: u32) -> String {
    format!("2026-03-{:02}T{:02}:{:02}:{:02}Z", 1 + second / 86_400, second / 3600 % 24, second / 60 % 60, second % 60)
}

impl Busy {
    fn mishap(&mut self) -> bool {
        self.random.f64() < self.mishaps
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn add_turn(&mut self) {
        self.second += self.pick(&[5, 60, 3000]);
        if self.random.u8(..4) == 0 {
            self.hook("session_started", &json!({"trigger": "resume"}), &json!({"idempotency_key": "resumed"}));
        }
        let prompt = self.pick(&PROMPTS);
        // Another agent takes over for a while.
        let author = if (20..34).contains(&self.turn) && self.is_handed_over { "agent" } else { "user" };
        self.both("prompt_submitted", &json!({"text": prompt, "author": author}), &json!({}));
        self.look(false);
        if prompt == "/compact" {
            return self.both("compaction_imminent", &json!({}), &json!({}));
        }
        for _ in 0..self.pick(&[0, 1, 3, 9]) {
            self.step();
        }
        let answer = self.pick(&["Done.", "Shall I go on?", "The totals are now rounded once, at the end."]);
        self.both("response_completed", &json!({"text": answer, "phase": "answer"}), &json!({}));
        self.record("usage_reported", &json!({"cost_micro_usd": self.second}), &json!({"subject": "cost"}));
        self.hook("turn_ended", &json!({"reason": "answered"}), &json!({}));
        self.look(true);
        if self.mishap() {
            let to = self.events.len().saturating_sub(self.random.usize(..200));
            self.record("turn_ended", &json!({"reason": "rewound", "rewound_to": to}), &json!({}));
        }
    }

    fn step(&mut self) {
        self.second += 2;
        let (id, none) = (json!({"subject": format!("id-{}", self.second)}), json!({}));
        self.record("usage_reported", &json!({"model": "small", "input_tokens": 90, "output_tokens": 7}), &id);
        match self.random.u8(..14) {
            _ if self.mishap() => match self.random.u8(..4) {
                0 => self.command("git reset --soft HEAD~1", "", none),
                1 => self.command("git worktree list", "/work/base  1a2b3c4 [main]\n/work/shop  5d6e7f8 [fix]", none),
                2 => self.record("session_titled", &json!({"title": format!("Part {}", self.turn)}), &none),
                _ => self.command("ls", "", json!({"agent": "helper-0"})),
            },
            0 => {
                let todo = json!({"id": self.random.u8(..4).to_string(), "text": "Round", "status": "pending"});
                let list = json!({"todos": [todo], "partial": self.random.bool()});
                self.both("todos_updated", &list, &id);
            }
            1 => {
                let agent = json!({"agent": format!("helper-{}", self.turn)});
                self.both("subagent_started", &json!({"role": "reviewer", "task": "Check the totals"}), &agent);
                self.command("pytest", "3 passed", agent);
            }
            2 => self.record("response_completed", &json!({"text": "Let me look.", "phase": "commentary"}), &none),
            3 => self.command("ls", "", json!({"agent": "teammate"})),
            4..=6 => {
                let path = format!("/work/shop/{}", self.pick(&FILES));
                let call = json!({"action": "edit", "target": path, "changes": [self.change(&path)]});
                self.call("Edit", call, "", none);
            }
            _ => {
                let (line, output) = self.pick(&COMMANDS[usize::from(self.turn > 9) * 2..]);
                self.commits += u32::from(line.starts_with("git commit"));
                self.command(line, output, none);
            }
        }
    }

    fn change(&mut self, path: &str) -> Value {
        json!({"path": path, "added": 1, "fingerprints": format!("+{:08x}", self.random.u32(1..9))})
    }

    fn command(&mut self, line: &str, output: &str, more: Value) {
        self.call("Bash", json!({"action": "command", "target": line}), output, more);
    }

    fn call(&mut self, tool: &str, mut call: Value, output: &str, mut more: Value) {
        more["source_tool"] = tool.into();
        let [hooked, recorded] = self.has_call_ids.map(|has_id| {
            let mut more = more.clone();
            more["subject"] = has_id.then(|| format!("call-{}", self.events.len())).into();
            more
        });
        self.hook("tool_called", &call, &hooked);
        self.record("tool_called", &call, &recorded);
        self.second += 3;
        let outcome = if self.mishap() { "denied" } else { self.pick(&["succeeded", "succeeded", "failed"]) };
        let output = if outcome == "failed" { "Error: Cannot find module 'cents'" } else { output };
        (call["outcome"], call["output"]) = (outcome.into(), output.into());
        self.hook("tool_finished", &call, &hooked);
        self.record("tool_finished", &call, &recorded);
    }

    /// An observation of the work tree.
    fn look(&mut self, in_turn: bool) {
        let since = if self.mishap() { 0 } else { self.last_look };
        let (file, changed) = (self.pick(&FILES), time(self.random.u32(since..=self.second)));
        let changes = Vec::from_iter(self.random.bool().then(|| json!({"file": self.change(file), "ts": changed})));
        let commit = json!({"sha": format!("{:07x}", self.second), "subject": "By hand", "ts": changed});
        let commits = Vec::from_iter((self.random.u8(..8) == 0).then_some(commit));
        let tree = json!({"since": time(since), "in_turn": in_turn, "changes": changes, "commits": commits, "uncommitted": [file]});
        self.hook("work_tree_observed", &tree, &json!({}));
        self.last_look = self.second;
    }

    fn both(&mut self, event: &str, payload: &Value, more: &Value) {
        self.second += 1;
        self.hook(event, payload, more);
        self.second += self.random.u32(..2);
        self.record(event, payload, more);
    }

    fn hook(&mut self, event: &str, payload: &Value, more: &Value) {
        if self.has_hooks && !self.mishap() {
            self.add(event, payload, more, json!({"origin": "hook"}), 0);
        }
    }

    fn record(&mut self, event: &str, payload: &Value, more: &Value) {
        if self.has_transcript {
            let place = json!({"origin": "transcript", "stream": more["agent"], "position": self.events.len()});
            self.add(event, payload, more, place, 8);
        }
    }

    fn add(&mut self, event: &str, payload: &Value, more: &Value, provenance: Value, lag: u32) {
        let is_clock_wrong = self.mishap() && self.random.bool();
        let ts = time(self.second.saturating_sub(if is_clock_wrong { self.random.u32(..9000) } else { 0 }));
        let (branch, commit) = (if self.turn % 16 < 9 { "main" } else { "fix" }, format!("{:07x}", self.commits));
        let mut draft = json!({
            "source": "agent", "source_session_id": "busy", "event": event, "payload": payload, "ts": ts,
            "idempotency_key": self.events.len().to_string(), "provenance_ref": provenance, "cwd": "/work/shop",
            "source_turn_id": self.has_turn_ids.then(|| self.turn.to_string()),
            "git": {"root": "/work/shop", "branch": branch, "commit": commit},
        });
        draft.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        if self.mishap() && self.random.bool() {
            self.events.push((self.second + self.random.u32(..9000), draft.clone()));
        }
        let delay = if self.mishap() && self.random.bool() { self.random.u32(..9000) } else { lag };
        self.events.push((self.second + delay, draft));
    }
}
