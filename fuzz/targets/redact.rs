//! Any text, as prose, as JSON and as a command line.
#![no_main]

use envelope::{Action, Draft, Event, ToolUse};
use hooktrail_fuzz::{LEVELS, store};
use redact::{Level, Redactor};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (text, redactor) = (String::from_utf8_lossy(data), Redactor::default());
    let once = redactor.text(&text);
    assert_eq!(redactor.text(&once), once);

    if let Ok(value) = serde_json::from_str::<Value>(&text) {
        let mut once = value.clone();
        redactor.json(&mut once);
        if !once.to_string().contains("[REDACTED:too-deep]") {
            assert_eq!(shape(&once), shape(&value));
        }
        let mut twice = once.clone();
        redactor.json(&mut twice);
        assert_eq!(twice, once);
    }

    let quoted = format!("echo '{}'", text.replace('\'', r"'\''"));
    let words: Vec<_> = shell::parse(&quoted).into_iter().map(|command| command.words).collect();
    assert_eq!(words, [["echo", &*text]]);

    let (level, _) = LEVELS[data.len() % LEVELS.len()];
    let call = ToolUse::new(Action::Command).with_target(&*text).with_output(&*text);
    let stored = store(Draft::new("fuzz", "s", Event::ToolFinished(call)), level).unwrap();
    if let (Level::Pointer, Event::ToolFinished(call)) = (level, stored.event()) {
        assert_eq!(call.output, None);
        assert!(!call.target.as_deref().unwrap_or_default().contains(['"', '\'', '=', '\n']), "{call:?}");
    }
    assert_eq!(redactor.rescan(stored.clone()).unwrap().into_envelope(), stored);
});

/// All of a value but its texts. Keys are texts too, so an object's values are sorted.
fn shape(value: &Value) -> String {
    match value {
        Value::String(_) => "text".into(),
        Value::Array(items) => format!("[{}]", items.iter().map(shape).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let mut shapes: Vec<_> = fields.values().map(shape).collect();
            shapes.sort();
            format!("{{{}}}", shapes.join(","))
        }
        other => other.to_string(),
    }
}
