//! `lint`.

use testkit::{MONEY, ModelServer, says};

use crate::sandbox::Sandbox;

fn note(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    sandbox.write(&format!("store/vault/shop/knowledge/{name}.md"), text);
}

#[test]
fn an_untidy_vault_is_described_and_left_alone() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.screen(&["lint"]), "exit 0\nChecked 0 memories: 0 errors, 0 warnings, 0 suggestions.\n");
    sandbox.work("shop", 2, &[MONEY]);
    sandbox.work("shop", 3, &[MONEY]);
    let front = "---\nid: one\nevidence:\n  - The auditor said so\n---\n";
    note(&sandbox, "money", format!("{front}Always keep invoice totals in Decimal, rounded once. [[tax]] [[nowhere]]"));
    note(&sandbox, "money copy", format!("{front}Keep invoice totals in Decimal and round once."));
    note(&sandbox, "tax", "Tax follows the discount.");
    sandbox.run(&["flush"]);
    let before = sandbox.notes();
    insta::assert_snapshot!(sandbox.screen(&["lint"]));
    assert_eq!(sandbox.notes(), before);
}

#[test]
fn the_model_is_asked_unless_that_is_turned_off_and_its_failure_is_an_error() {
    let (sandbox, server) = (Sandbox::new(), ModelServer::start());
    server.serve(&sandbox, "attempts = 1");
    server.script(|_| says("Hmm."));
    note(&sandbox, "a", "Indent with tabs.");
    note(&sandbox, "b", "Indent with spaces.");
    assert!(sandbox.screen(&["lint", "--structural-only"]).contains("Checked 2 memories: 0 errors"));
    assert!(server.take().is_empty());
    let screen = sandbox.screen(&["lint"]);
    assert!(screen.starts_with("exit 1\nerror: contradictions were not checked") && screen.contains("Checked 2"));
}
