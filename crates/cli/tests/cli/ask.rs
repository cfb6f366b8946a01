//! `ask`, with a model and without.

use serde_json::json;

use crate::sandbox::Sandbox;
use testkit::{MONEY, ModelServer, TAX, says};

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.work("shop", 2, &[MONEY, TAX]);
    sandbox.write("store/vault/shop/knowledge/rates.md", "---\nupdated: 2026-03-01\n---\n# Rates\nThe tax is 20%.");
    sandbox
}

fn ask(sandbox: &Sandbox, more: &[&str]) -> String {
    sandbox.screen(&[&["ask", "When is tax applied?", "--project", "shop"], more].concat())
}

#[test]
fn with_no_model_the_passages_are_the_answer() {
    let sandbox = shop();
    insta::assert_snapshot!(ask(&sandbox, &[]));
    assert!(sandbox.screen(&["ask", "--all", "quokka"]).starts_with("exit 0\nNothing found."));
    assert!(sandbox.screen(&["ask", "--all", "quokka", "--save"]).contains("no answer to save"));
    assert_eq!(sandbox.screen(&["ask", " "]), "exit 1\nerror: the question is empty\n");

    let cited = sandbox.rows(&["ask", "--all", "discount"])[0]["passages"][0]["evidence"][1].clone();
    let events = sandbox.rows(&["events"]);
    let event = events.iter().find(|it| it["idempotency_key"].as_str().unwrap().starts_with(cited.as_str().unwrap()));
    assert_eq!(event.unwrap()["payload"]["text"], TAX.1);
}

#[test]
fn an_answer_keeps_what_its_passages_bear_out_and_is_saved_only_as_a_candidate() {
    let (sandbox, server) = (shop(), ModelServer::start());
    server.serve(&sandbox, "");
    server.script(|request| {
        let invented = json!({"claim": "The tax is due in April.", "sources": ["9"]});
        says(json!({"claims": [request.claim("Tax is applied after the discount.", "discount"), invented]}))
    });
    insta::assert_snapshot!(ask(&sandbox, &[]));

    assert!(ask(&sandbox, &["--save"]).contains("Proposed as"));
    assert!(!sandbox.notes().keys().any(|path| path.contains("/qa/")));
    sandbox.run(&["review", "accept", "last"]);
    let note = &sandbox.notes()["shop/knowledge/qa/when-is-tax-applied.md"];
    assert!(note.contains("- Tax is applied after the discount. [[shop/sessions/2026-03-02-"), "{note}");
    assert!(sandbox.run(&["why", "when-is-tax-applied"]).contains(TAX.1));
    sandbox.run(&["lint", "--structural-only"]);
}

#[test]
fn a_model_that_fails_or_does_not_know_leaves_the_passages() {
    let (sandbox, server) = (shop(), ModelServer::start());
    server.serve(&sandbox, "");
    let screen = ask(&sandbox, &[]);
    assert!(screen.starts_with("exit 0\nThe model found no answer") && screen.contains(TAX.1), "{screen}");

    server.script(|_| says("Forty-two."));
    let screen = ask(&sandbox, &["--save"]);
    assert!(screen.starts_with("exit 1\nerror: the model gave no answer") && screen.contains(TAX.1), "{screen}");
    assert!(sandbox.rows(&["review", "list", "--all"]).is_empty());

    server.take();
    assert!(ask(&sandbox, &["--no-model", "--save"]).contains("Proposed as") && server.take().is_empty());
}
