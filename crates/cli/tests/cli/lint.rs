//! `lint`.

use serde_json::json;

use crate::sandbox::{Claude, Sandbox};
use testkit::{MONEY, ModelServer, says};

fn note(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    sandbox.write(&format!("store/vault/shop/knowledge/{name}.md"), text);
}

/// Each finding of one check, as `NAME: MESSAGE`.
fn found(sandbox: &Sandbox, check: &str) -> Vec<String> {
    let output = String::from_utf8(sandbox.command(&["lint", "--json"]).output().unwrap().stdout).unwrap();
    let rows = output.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let line =
        |row: serde_json::Value| format!("{}: {}", row["path"].as_str().unwrap(), row["message"].as_str().unwrap());
    rows.filter(|row| row["check"] == check).map(|row| line(row).replace("shop/knowledge/", "")).collect()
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
    assert_eq!(found(&sandbox, "broken_link"), broken);
    assert_eq!([found(&sandbox, "orphan"), found(&sandbox, "missing_backlink")].concat(), [""; 0]);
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
    insta::assert_snapshot!(found(&sandbox, "malformed_file").join("\n"));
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
    assert_eq!(found(&sandbox, "missing_file"), gone);
}

#[test]
fn a_memory_that_was_accepted_on_nothing_lacks_evidence() {
    let sandbox = Sandbox::new();
    sandbox.work("shop", 2, &[MONEY]);
    sandbox.run(&["remember", "Deploy on Mondays", "--project", "shop"]);
    let propose = ["remember", "Prefer tabs", "--project", "shop"];
    crate::sandbox::feed(sandbox.command(&propose).env("CLAUDECODE", "1"), b"");
    sandbox.run(&["review", "accept", "last"]);
    let [finding] = &found(&sandbox, "missing_evidence")[..] else { panic!("not one finding") };
    assert!(finding.starts_with("concepts/prefer-tabs.md: it was accepted with no evidence"), "{finding}");
}

#[test]
fn a_contradiction_must_quote_both_memories() {
    let (sandbox, server) = (Sandbox::new(), ModelServer::start());
    server.serve(&sandbox, "attempts = 1");
    note(&sandbox, "a", "Indent with tabs.");
    note(&sandbox, "b", "Indent with spaces.");
    sandbox.write("store/vault/blog/knowledge/c.md", "Indent with nothing.");
    sandbox.run(&["lint", "--structural-only"]);
    assert!(server.take().is_empty());

    let quoting = |quote: &'static str| {
        server.script(move |request| {
            let side = |word, quote| json!({"id": request.id_of(word), "quote": quote});
            says(json!({"conflicts": [{"first": side("spaces", quote), "second": side("tabs", "with tabs")}]}))
        });
    };
    quoting("with spaces");
    assert_eq!(found(&sandbox, "contradiction"), ["a.md: it says “with tabs”, but b.md says “with spaces”"]);
    assert!(!server.take_text().contains("with nothing"), "projects are not compared");

    quoting("never tabs");
    let screen = sandbox.screen(&["lint"]);
    assert!(screen.starts_with("exit 1\nerror: contradictions were not checked") && screen.contains("Checked 3"));
}
