//! Questions, answered with a model and without.

use engine::{Answer, Severity};
use serde_json::json;
use testkit::{MONEY, ModelServer, Sandbox, TAX, query, says};

const QUESTION: &str = "When is tax applied?";

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.work("shop", 2, &[MONEY, TAX]);
    sandbox.write("store/vault/shop/knowledge/rates.md", "---\nupdated: 2026-03-01\n---\n# Rates\nThe tax is 20%.");
    sandbox
}

fn ask(sandbox: &Sandbox, question: &str) -> Answer {
    let engine = sandbox.engine();
    let model = engine.model(&sandbox.machine()).unwrap();
    engine.ask(&query(question, Some("shop")), model.as_ref()).unwrap()
}

#[test]
fn with_no_model_the_passages_are_the_answer() {
    let sandbox = shop();
    let nothing = ask(&sandbox, "quokka");
    assert_eq!(nothing.passages, []);
    assert!(sandbox.error(sandbox.engine().propose_answer(&nothing)).contains("no answer to save"));
    assert_eq!(sandbox.error(sandbox.engine().ask(&query(" ", None), None)), "the question is empty");

    let cited = ask(&sandbox, "discount").passages[0].evidence[1].clone();
    let events = sandbox.events();
    let event = events.iter().find(|it| it["idempotency_key"].as_str().unwrap().starts_with(&cited));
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
    let answer = ask(&sandbox, QUESTION);
    assert_eq!(Vec::from_iter(answer.statements.iter().map(|it| &it.text)), ["Tax is applied after the discount."]);

    sandbox.engine().propose_answer(&answer).unwrap().unwrap();
    assert!(!sandbox.notes().keys().any(|path| path.contains("/qa/")));
    sandbox.accept("last");
    let note = &sandbox.notes()["shop/knowledge/qa/when-is-tax-applied.md"];
    assert!(note.contains("- Tax is applied after the discount. [[shop/sessions/2026-03-02-"), "{note}");
    assert!(sandbox.engine().why("when-is-tax-applied").unwrap().evidence.iter().any(|it| it.quote.text == TAX.1));
    assert!(sandbox.engine().lint(None, None).unwrap().findings.iter().all(|it| it.severity != Severity::Error));
}

#[test]
fn a_model_that_fails_or_does_not_know_leaves_the_passages() {
    let (sandbox, server) = (shop(), ModelServer::start());
    server.serve(&sandbox, "");
    let answer = ask(&sandbox, QUESTION);
    assert!(
        answer.statements.is_empty() && answer.failure.is_none() && answer.passages[0].text.contains(TAX.1),
        "{answer:?}"
    );

    server.script(|_| says("Forty-two."));
    let answer = ask(&sandbox, QUESTION);
    assert!(answer.failure.is_some() && answer.passages[0].text.contains(TAX.1), "{answer:?}");
}
