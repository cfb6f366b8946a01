//! Real sessions, read by the real adapters.

use std::fs;

use adapters::{Adapter, Detail, SideFiles, repair_json};
use camino::{Utf8Path, Utf8PathBuf};
use envelope::{Envelope, Outcome};
use jiff::tz::TimeZone;
use projector::{Session, project, render_daily};
use serde_json::Value;

use crate::support::{at, ledger, note, observe};

pub(crate) const RECORDINGS: [&str; 8] = [
    "claude-code/fix-bug",
    "claude-code/lifecycle",
    "claude-code/messy",
    "codex/fix-bug",
    "codex/fix-bug-0.77.0",
    "codex/fix-bug-code-mode",
    "codex/lifecycle",
    "codex/messy",
];
/// Later than any recording.
const REPLAYED: i64 = 90_000_000;

pub(crate) struct Recording {
    pub transcripts: Vec<Envelope>,
    pub hooks: Vec<Envelope>,
    expected: Value,
}

struct Beside(Utf8PathBuf);

impl SideFiles for Beside {
    fn read(&self, relative: &Utf8Path) -> Option<String> {
        fs::read_to_string(self.0.join(relative)).ok()
    }
}

impl Recording {
    pub(crate) fn read(name: &str) -> Self {
        let folder = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name);
        let adapter = adapters::named(name.split('/').next().unwrap()).unwrap();
        let mut transcripts = Vec::new();
        read_transcripts(adapter, &folder, &mut transcripts);
        let mut hooks = Vec::new();
        for (line, second) in fs::read_to_string(folder.join("hooks.jsonl")).unwrap_or_default().lines().zip(REPLAYED..)
        {
            let payload = &serde_json::from_str::<Value>(&repair_json(line.as_bytes())).unwrap()["payload"];
            let hook =
                adapter.hook(payload["hook_event_name"].as_str().unwrap(), &payload.to_string(), Detail::Summary);
            hooks.extend(hook.unwrap().drafts.into_iter().map(|draft| draft.seal(at(second)).unwrap()));
        }
        let expected = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        Self { transcripts, hooks, expected }
    }

    pub(crate) fn both(&self) -> Vec<Envelope> {
        [&self.transcripts[..], &self.hooks].concat()
    }

    fn texts(&self, field: &str) -> Vec<&str> {
        self.expected[field].as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
    }
}

fn read_transcripts(adapter: &dyn Adapter, folder: &Utf8Path, events: &mut Vec<Envelope>) {
    let mut paths: Vec<_> = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            read_transcripts(adapter, &path, events);
        } else if path.extension() == Some("jsonl") && path.file_stem() != Some("hooks") {
            let (mut reader, mut drafts) = (adapter.reader(None, Detail::Summary).unwrap(), Vec::new());
            for line in fs::read_to_string(&path).unwrap().lines() {
                reader.read(&repair_json(line.as_bytes()), &Beside(path.with_extension("")), &mut drafts).unwrap();
            }
            events.extend(drafts.into_iter().map(|draft| draft.seal(at(REPLAYED)).unwrap()));
        }
    }
}

fn sessions(events: Vec<Envelope>) -> Vec<Session> {
    let mut sessions = project(observe(events));
    sessions.sort_by_key(|session| session.started);
    sessions
}

fn typed(sessions: &[Session]) -> Vec<&str> {
    let texts = sessions.iter().flat_map(Session::prompts).map(|prompt| prompt.text.as_str());
    texts.filter(|text| !text.starts_with('/')).collect()
}

#[test]
fn sessions_are_what_really_happened() {
    for name in RECORDINGS {
        let recording = Recording::read(name);
        for sessions in [sessions(recording.transcripts.clone()), sessions(recording.both())] {
            assert_eq!(typed(&sessions), recording.texts("prompts"), "{name}");
            let reverted = sessions.iter().flat_map(Session::prompts).filter(|prompt| prompt.reverted);
            assert_eq!(reverted.map(|p| &p.text).collect::<Vec<_>>(), recording.texts("reverted_prompts"), "{name}");
            let commits = sessions.iter().flat_map(Session::commits).map(|commit| &commit.subject);
            assert_eq!(commits.collect::<Vec<_>>(), recording.texts("commits"), "{name}");

            let runs: Vec<_> = sessions.iter().flat_map(Session::test_runs).map(|run| run.outcome.ok()).collect();
            let expected = recording.expected["test_runs"].as_array().unwrap();
            assert_eq!(runs, expected.iter().map(|run| run["ok"].as_bool()).collect::<Vec<_>>(), "{name}");

            let mut files: Vec<_> = sessions.iter().flat_map(Session::files_changed).collect();
            files.extend(recording.texts("files_changed_by_shell"));
            let mut expected = recording.texts("files_changed");
            files.sort_unstable();
            expected.sort_unstable();
            assert_eq!(files, expected, "{name}");

            for call in
                recording.expected["tool_calls"].as_array().unwrap().iter().filter(|call| call["nested"].is_null())
            {
                let twins =
                    sessions.iter().flat_map(Session::calls).filter(|got| got.id.as_deref() == call["id"].as_str());
                let outcomes: Vec<_> = twins.map(|got| got.outcome == Outcome::Succeeded).collect();
                assert_eq!(outcomes, [call["ok"] == true], "{name}: {call}");
            }
            let answer = recording.expected["final_answer"].as_str();
            assert!(answer.is_none() || sessions.iter().any(|session| session.final_answer() == answer), "{name}");
        }
    }
}

#[test]
fn hooks_alone_give_the_prompts_and_commits() {
    for name in RECORDINGS.into_iter().filter(|name| !name.ends_with("0.77.0")) {
        let recording = Recording::read(name);
        let sessions = sessions(recording.hooks.clone());
        assert_eq!(typed(&sessions), recording.texts("prompts"), "{name}");
        let mut commits = sessions.iter().flat_map(Session::commits);
        assert!(commits.all(|commit| recording.texts("commits").contains(&commit.subject.as_str())), "{name}");
    }
}

#[test]
fn replayed_hooks_move_no_dates() {
    for name in RECORDINGS {
        let recording = Recording::read(name);
        let dates = |events| sessions(events).iter().map(|s| (s.started, s.last_active)).collect::<Vec<_>>();
        assert_eq!(dates(recording.both()), dates(recording.transcripts), "{name}");
    }
}

#[test]
fn pages() {
    let mut digests = Vec::new();
    for name in ["claude-code/fix-bug", "claude-code/lifecycle", "claude-code/messy", "codex/lifecycle", "codex/messy"]
    {
        let sessions = sessions(Recording::read(name).both());
        let file = name.replace('/', "-");
        insta::assert_snapshot!(format!("{file}-note"), sessions.iter().map(note).collect::<Vec<_>>().join("\n"));
        if name.ends_with("messy") {
            insta::assert_snapshot!(format!("{file}-ledger"), ledger(&sessions[0]));
        }
        digests.extend(sessions.iter().map(|session| (session.place.name.clone(), session.digest(&TimeZone::UTC))));
    }
    let mut listed: Vec<_> = digests.iter().map(|(project, digest)| (project.as_str(), digest)).collect();
    let date = listed[0].1.days[0].date;
    let daily = render_daily(date, &TimeZone::UTC, &listed);
    listed.reverse();
    assert_eq!(render_daily(date, &TimeZone::UTC, &listed), daily);
    insta::assert_snapshot!("daily", daily);
}
