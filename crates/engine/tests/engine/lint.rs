//! What lint finds in the vault.

use engine::{Acceptance, Actor, LintCheck};
use serde_json::json;
use testkit::{Claude, MONEY, ModelServer, Sandbox, says};

fn note(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    sandbox.write(&format!("store/vault/shop/knowledge/{name}.md"), text);
}

/// Each finding of one check, as `NAME: MESSAGE`.
fn found(sandbox: &Sandbox, check: LintCheck) -> Vec<String> {
    let findings = lint(sandbox).findings.into_iter().filter(|finding| finding.check == check);
    findings.map(|finding| format!("{}: {}", finding.path, finding.message).replace("shop/knowledge/", "")).collect()
}

fn lint(sandbox: &Sandbox) -> engine::Linted {
    let engine = sandbox.engine();
    engine.lint(None, engine.model(&sandbox.machine()).unwrap().as_ref()).unwrap()
}

#[test]
fn links_resolve_as_obsidian_and_basic_memory_read_them() {
    let sandbox = Sandbox::new();
    sandbox.work("shop", 2, &[MONEY]);
    sandbox.write("store/vault/images/chart.png", "");
    note(&sandbox, "concepts/sales tax", "# VAT: the rules\n[[a]]");
    let good = "[[Sales Tax]] [[concepts/sales tax.md|tax]] [[shop/knowledge/concepts/sales tax#Rates]] [[VAT: the rules]] \
                [[#Here]] [[daily/2026-03-02]] ![[chart.png]] [t](../concepts/sales%20tax.md) [web](https://a.test/x.md) \
                `[[code]]` \\[\\[escaped]]\n```\n[[fenced]]\n```\n| [[sales tax\\|cell]] |\n";
    note(&sandbox, "qa/a", format!("\u{feff}{good}[[tax]] [[qa/sales tax]] [x](gone.md)").replace('\n', "\r\n"));
    let broken =
        ["[[qa/sales tax]]", "[[tax]]", "the link to gone.md"].map(|it| format!("qa/a.md: {it} leads nowhere"));
    assert_eq!(found(&sandbox, LintCheck::BrokenLink), broken);
    assert_eq!([found(&sandbox, LintCheck::Orphan), found(&sandbox, LintCheck::MissingBacklink)].concat(), [""; 0]);
}

#[test]
fn a_file_that_other_tools_would_misread_is_named() {
    let sandbox = Sandbox::new();
    let wide: Vec<u8> = "\u{feff}---\r\ntitle: A\r\n---\r\nText".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sound = "\u{feff}---\r\n# a: comment\r\ntitle: \"A: b\"\r\ntags: [a,\r\n  b]\r\nurl: http://a.test # b: c\r\n\r\nlist:\r\n- a\r\n---\r\nText";
    let long = "word ".repeat(60_000);
    let files: [(&str, &[u8]); 14] = [
        ("mac", b"---\ra: 1\ra: 2\r---\rText"),
        ("sound", sound.as_bytes()),
        ("wide", &wide),
        ("bare", b"Only text"),
        ("rule", b"---\nA rule above"),
        ("unclosed", b"---\ntitle: A\nText"),
        ("colon", b"---\ntitle: A: b\n---\nText"),
        ("bracket", b"---\ntitle: A\ntags: [a, b\n---\nText"),
        ("twice", b"---\na: 1\na: 2\n---\nText"),
        ("tab", b"---\ntags:\n\t- a\n---\nText"),
        ("prose", b"---\na: 1\nand more\n---\nText"),
        ("latin", b"caf\xe9"),
        ("empty", b""),
        ("long", long.as_bytes()),
    ];
    files.iter().for_each(|(name, bytes)| note(&sandbox, name, bytes));
    insta::assert_snapshot!(found(&sandbox, LintCheck::MalformedFile).join("\n"));
}

#[test]
fn a_file_that_is_gone_is_named_and_other_dotted_words_are_not() {
    let sandbox = Sandbox::new();
    let claude = Claude::in_folder("s1", sandbox.repository("shop"));
    sandbox.write("shop/src/kept.py", "");
    for (call, file) in [(1, "src/kept.py"), (2, "lib/old_tax.py")] {
        sandbox.hook(&claude.edited(call, file));
    }
    let text = "See `src/kept.py`, kept.py, `src/gone.py:12` and (old\\_tax.py). Node.js, e.g. 1.5, and/or.x, \
                github.com/a/b.git, /etc/no.conf, src/*.py and `self.total` are none.";
    note(&sandbox, "a", text);
    let gone =
        ["old_tax.py", "src/gone.py"].map(|file| format!("a.md: it names {file}, which is not in {}", claude.cwd));
    assert_eq!(found(&sandbox, LintCheck::MissingFile), gone);
}

#[test]
fn a_memory_that_was_accepted_on_nothing_lacks_evidence() {
    let sandbox = Sandbox::new();
    sandbox.work("shop", 2, &[MONEY]);
    sandbox.remember(Some("shop"), "Deploy on Mondays");
    let mut by_agent = Acceptance::default();
    (by_agent.actor, by_agent.project) = (Actor::Agent, Some("shop".into()));
    sandbox.engine().remember("Prefer tabs", &by_agent).unwrap();
    sandbox.accept("last");
    let [finding] = &found(&sandbox, LintCheck::MissingEvidence)[..] else { panic!("not one finding") };
    assert!(finding.starts_with("concepts/prefer-tabs.md: it was accepted with no evidence"), "{finding}");
}

#[test]
fn a_contradiction_must_quote_both_memories() {
    let (sandbox, server) = (Sandbox::new(), ModelServer::start());
    server.serve(&sandbox, "attempts = 1");
    note(&sandbox, "a", "Indent with tabs.");
    note(&sandbox, "b", "Indent with spaces.");
    sandbox.write("store/vault/blog/knowledge/c.md", "Indent with nothing.");
    sandbox.engine().lint(None, None).unwrap();
    assert!(server.take().is_empty());

    let quoting = |quote: &'static str| {
        server.script(move |request| {
            let side = |word, quote| json!({"id": request.id_of(word), "quote": quote});
            says(json!({"conflicts": [{"first": side("spaces", quote), "second": side("tabs", "with tabs")}]}))
        });
    };
    quoting("with spaces");
    assert_eq!(found(&sandbox, LintCheck::Contradiction), ["a.md: it says “with tabs”, but b.md says “with spaces”"]);
    assert!(!server.take_text().contains("with nothing"), "projects are not compared");

    quoting("never tabs");
    let linted = lint(&sandbox);
    assert!(linted.failure.is_some() && linted.memories == 3, "{linted:?}");
}
