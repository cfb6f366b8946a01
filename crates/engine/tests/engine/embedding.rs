//! The library as an embedding program holds it.

use envelope::{Draft, Event, Prompt, Response};
use testkit::Sandbox;

#[test]
fn a_batch_keeps_its_order_under_a_stopped_clock_and_from_another_thread() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = Sandbox::new();
    let engine = std::sync::Arc::new(sandbox.engine_at("2026-03-02T12:00:00Z"));

    let texts = ["one", "two", "three", "four", "five"];
    let turn = |text: &str| [Event::PromptSubmitted(Prompt::new(text)), Event::ResponseCompleted(Response::new(text))];
    let batch: Vec<_> = texts.into_iter().flat_map(turn).map(|event| Draft::new("my-agent", "run-1", event)).collect();
    let shared = engine.clone();
    let receipt = std::thread::spawn(move || shared.capture().record_all(batch)).join().map_err(|_| "panicked")??;

    let facts = engine.facts("run-1")?;
    assert_eq!((receipt.stored, facts.prompts), (10, texts.map(String::from).to_vec()));
    assert_eq!(facts.final_answer.as_deref(), Some("five"));
    assert_eq!(facts.session.started, "2026-03-02T12:00:00+00:00");
    Ok(())
}
