//! A made-up harness whose adapter has two versions, and a store to read it into.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adapters::{Adapter, Detail, Error, Hook, Record, SideFiles, TranscriptReader};
use camino::{Utf8Path, Utf8PathBuf};
use capture::Capture;
use engine::Engine;
use envelope::{
    Action, Author, CompactionSummary, Dialog, Draft, Event, Origin, Outcome, Plan, Prompt, Provenance, Response,
    SessionStart, SessionTitle, Timestamp, Todo, TodoList, ToolUse, Usage,
};
use inbox::LogId;
use serde_json::{Map, Value, json};
use testkit::Sandbox;

const SOURCE: &str = "made-up";
/// The time of each transcript's first record, in seconds. The others follow a second apart.
pub(crate) const START: i64 = 1_700_000_000;

/// No rule knows it by its shape.
pub(crate) fn secret() -> String {
    ["plum", "7", "Orchard", "Gate"].concat()
}

#[derive(Clone)]
struct MadeUp {
    version: u32,
    lines_read: Arc<AtomicUsize>,
}

struct Reader {
    adapter: MadeUp,
    session: Option<String>,
}

impl MadeUp {
    fn events(&self, record: &Value, output: Option<String>) -> Vec<Event> {
        let (text, is_later) = (|name: &str| record[name].as_str(), self.version > 1);
        let prompt = text("prompt").map(|text| match is_later {
            true if record["scheduled"] == true => Prompt::new(text).with_author(Author::Agent),
            true => Prompt::new(text.trim_start_matches("<host>tabs</host>")),
            false => Prompt::new(text),
        });
        let call = text("call").map(|line| {
            let line = if is_later && line == "make" { "cd app && make" } else { line };
            let mut call = ToolUse::new(Action::Command).with_target(line).with_outcome(Outcome::Succeeded);
            call.output = output;
            call
        });
        let first = [
            text("parent").map(|parent| Event::SessionStarted(SessionStart::new().with_forked_from(parent))),
            prompt.map(Event::PromptSubmitted),
            call.map(Event::ToolFinished),
            text("answer").map(|text| Event::ResponseCompleted(Response::new(text))),
        ];
        let later = [
            text("notice").map(|text| Event::ToolFinished(ToolUse::new(Action::Command).with_target(text))),
            text("plan").map(|text| Event::PlanUpdated(Plan::new(text))),
            text("todo").map(|text| Event::TodosUpdated(TodoList::new([Todo::new().with_text(text)]))),
            text("refusal").map(|text| Event::PromptSubmitted(Prompt::new(text).with_dialog(Dialog::Refusal))),
            record["tokens"].as_u64().map(|count| Event::UsageReported(Usage::new().with_output_tokens(count))),
            text("summary").map(|text| Event::CompactionFinished(CompactionSummary::new(text))),
        ];
        first.into_iter().chain(later.into_iter().filter(|_| is_later)).flatten().collect()
    }
}

impl Adapter for MadeUp {
    fn source(&self) -> &str {
        SOURCE
    }

    fn hook(&self, session: &str, payload: &str, _: Detail) -> Result<Hook, Error> {
        let (record, mut hook) = (serde_json::from_str::<Value>(payload)?, Hook::new(SOURCE, session));
        let draft = |event| Draft::new(SOURCE, session, event).with_provenance_ref(Provenance::new(Origin::Hook));
        hook.drafts.extend(self.events(&record, None).into_iter().map(draft));
        hook.transcripts.extend(record["transcript"].as_str().map(Utf8PathBuf::from));
        Ok(hook)
    }

    fn recognises(&self, line: &str) -> bool {
        line.contains("\"made_up_session\"")
    }

    fn reader(&self, checkpoint: Option<Value>, _: Detail) -> Option<Box<dyn TranscriptReader>> {
        let session = checkpoint.and_then(|state| state.as_str().map(str::to_owned));
        Some(Box::new(Reader { adapter: self.clone(), session }))
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn session_index(&self, transcript: &Utf8Path) -> Option<Utf8PathBuf> {
        Some(transcript.with_file_name("names"))
    }
}

fn recorded(session: &str, record: &str, position: u64, event: Event) -> Draft {
    Draft::new(SOURCE, session, event)
        .with_ts(Timestamp::from_second(START + position.cast_signed()).unwrap())
        .with_provenance_ref(Provenance::new(Origin::Transcript).with_record(record).with_position(position))
}

impl TranscriptReader for Reader {
    fn read(&mut self, line: &str, side: &dyn SideFiles, out: &mut Vec<Draft>) -> Result<Record, Error> {
        self.adapter.lines_read.fetch_add(1, Ordering::Relaxed);
        let record: Value = serde_json::from_str(line)?;
        let text = |name: &str| record[name].as_str().unwrap();
        let session = self.session.insert(text("made_up_session").to_owned());
        let output = record["output"].as_str().map(|name| side.read(name.into()).unwrap_or_else(|| "a preview".into()));
        for event in self.adapter.events(&record, output) {
            let is_call = matches!(event, Event::ToolFinished(_));
            let draft = recorded(session, text("id"), record["line"].as_u64().unwrap(), event);
            let draft = if is_call { draft.with_source_tool("tool").with_subject(text("id")) } else { draft };
            out.push(draft.with_cwd(record["cwd"].as_str().unwrap_or("/work/shop")));
        }
        Ok(Record::Known)
    }

    fn finish(&mut self, session_index: &str, out: &mut Vec<Draft>) -> Result<(), Error> {
        let entry: Value = serde_json::from_str(session_index).unwrap_or_default();
        if let Some(session) = self.session.as_deref().filter(|session| entry["id"] == *session) {
            let title = SessionTitle::new(entry["name"].as_str().unwrap());
            out.push(recorded(session, &format!("{session}:name"), 99, Event::SessionTitled(title)));
        }
        Ok(())
    }

    fn checkpoint(&self) -> Option<Value> {
        Some(json!(self.session))
    }
}

pub(crate) struct Store {
    sandbox: Sandbox,
    lines_read: Arc<AtomicUsize>,
}

impl Deref for Store {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Store {
    pub(crate) fn new() -> Self {
        let store = Self { sandbox: Sandbox::new(), lines_read: Arc::default() };
        std::fs::create_dir(store.transcripts()).unwrap();
        store
    }

    pub(crate) fn transcripts(&self) -> Utf8PathBuf {
        self.home.join("transcripts")
    }

    pub(crate) fn configure(&self, settings: &str) {
        self.sandbox.configure(&format!("capture_events = true\n{settings}"));
    }

    pub(crate) fn engine(&self, version: u32) -> Engine {
        self.engine_with(version, |capture| capture)
    }

    pub(crate) fn engine_with(&self, version: u32, change: impl FnOnce(Capture) -> Capture) -> Engine {
        Engine::new(change(self.capture())).with_adapter(self.adapter(version))
    }

    fn adapter(&self, version: u32) -> MadeUp {
        MadeUp { version, lines_read: Arc::clone(&self.lines_read) }
    }

    pub(crate) fn write(&self, session: &str, records: &[Value]) {
        let line = |(number, mut record): (usize, Value)| {
            (record["made_up_session"], record["line"]) = (session.into(), number.into());
            record.to_string() + "\n"
        };
        let text: String = records.iter().cloned().enumerate().map(line).collect();
        self.sandbox.write(&format!("transcripts/{session}.jsonl"), text);
    }

    pub(crate) fn hook(&self, engine: &Engine, session: &str, mut record: Value) {
        record["transcript"] = self.transcripts().join(format!("{session}.jsonl")).as_str().into();
        engine
            .capture()
            .record_hook(&self.adapter(2), session, self.note_input(record.to_string()).as_bytes())
            .unwrap();
    }

    /// Returns how many events were new.
    pub(crate) fn import(&self, version: u32) -> usize {
        let imported = self.engine(version).import(&[self.transcripts()]).unwrap();
        assert!(imported.failures.is_empty() && imported.skipped.is_empty(), "{imported:?}");
        imported.events
    }

    pub(crate) fn lines_read(&self) -> usize {
        self.lines_read.load(Ordering::Relaxed)
    }

    pub(crate) fn edit_cursors(&self, edit: impl Fn(&mut Map<String, Value>)) {
        for path in inbox::files::walk(&self.store.join("state/cursors")).unwrap() {
            let mut cursor = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            edit(&mut cursor);
            std::fs::write(path, Value::Object(cursor).to_string()).unwrap();
        }
    }

    /// The last revision of each event, in the order of the transcript. It fails if one is in the log twice.
    pub(crate) fn events(&self, session: &str) -> Vec<Event> {
        let mut latest = HashMap::new();
        let add = |event: envelope::Envelope| {
            let Provenance { position, revision, .. } = *event.provenance_ref().unwrap();
            let earlier = latest.insert(event.key(), (position, revision, event.event().clone()));
            assert!(earlier.is_none_or(|(_, earlier, _)| earlier < revision), "{event:?}");
        };
        self.engine(2).capture().inbox().read(&LogId::new(SOURCE, session), add).unwrap();
        let mut events = Vec::from_iter(latest.into_values());
        events.sort_by_key(|(position, _, event)| (*position, event.kind().to_owned()));
        events.into_iter().map(|(.., event)| event).collect()
    }

    pub(crate) fn tokens(&self, session: &str) -> u64 {
        let count = |event| if let Event::UsageReported(usage) = event { usage.output_tokens } else { 0 };
        self.events(session).into_iter().map(count).sum()
    }
}
