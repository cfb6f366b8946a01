//! Teaches hooktrail another harness's hooks. Run it with `cargo run -p hooktrail-examples --example adapter`.

use adapters::{Adapter, Detail, Error, Hook};
use capture::Capture;
use engine::Engine;
use envelope::{Action, Draft, Event, FileChange, Origin, Prompt, Provenance, Response, ToolUse};
use serde::Deserialize;

/// What the made-up harness, Quill, sends to its hooks in one session.
const HOOKS: [(&str, &str); 3] = [
    ("asked", r#"{"chat": "quill-1", "dir": "/home/dev/blog", "step": 1, "text": "Fix the typo in the title"}"#),
    ("wrote", r#"{"chat": "quill-1", "dir": "/home/dev/blog", "step": 2, "text": "posts/hello.md"}"#),
    ("replied", r#"{"chat": "quill-1", "dir": "/home/dev/blog", "step": 3, "text": "It now says Hello."}"#),
];

#[derive(Deserialize)]
struct Payload {
    chat: String,
    dir: String,
    step: u32,
    text: String,
}

struct Quill;

impl Adapter for Quill {
    fn source(&self) -> &str {
        "quill"
    }

    fn hook(&self, event: &str, payload: &str, _: Detail) -> Result<Hook, Error> {
        let Payload { chat, dir, step, text } = serde_json::from_str(payload)?;
        let event = match event {
            "asked" => Event::PromptSubmitted(Prompt::new(text)),
            "replied" => Event::ResponseCompleted(Response::new(text)),
            "wrote" => {
                let edit = ToolUse::new(Action::Edit).with_changes([FileChange::new(&text)]);
                Event::ToolFinished(edit.with_target(text).with_outcome(true))
            }
            _ => return Err(Error::UnknownEvent),
        };
        // The subject makes a hook that fires twice count once.
        let draft = Draft::new(self.source(), &chat, event).with_cwd(dir).with_subject(step.to_string());
        let mut hook = Hook::new(self.source(), chat);
        hook.drafts.push(draft.with_provenance_ref(Provenance::new(Origin::Hook)));
        Ok(hook)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Engine::new(Capture::from_env()?).with_adapter(Quill);
    if engine.capture().gate() != capture::Gate::Open {
        return Err(engine.capture().gate().to_string().into());
    }
    for (event, payload) in HOOKS {
        engine.capture().record_hook(&Quill, event, payload.as_bytes())?;
    }
    println!("{}", engine.note("quill-1")?);
    Ok(())
}
