//! `ask`, with a model and without.

use serde_json::json;
use testkit::{MONEY, ModelServer, TAX, says};

use crate::sandbox::Sandbox;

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
