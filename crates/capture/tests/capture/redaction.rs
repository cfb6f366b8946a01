//! Secrets and private text are masked before they reach the disk.

use testkit::{Claude, Sandbox};

#[test]
fn private_text_goes_from_every_field_by_hook_and_by_transcript() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("hooked"));
    let text = "open <private>nightjar</private> again";
    let events = [session.prompt(1, text), session.ran(1, &format!("echo '{text}'"), text), session.stop(1, text)];
    events.iter().for_each(|event| drop(sandbox.hook(event)));
    sandbox.import(&[sandbox.write("s.jsonl", Claude::new("read").turn(1, text, text))]);
    for id in ["hooked", "read"] {
        assert_eq!(sandbox.facts(id).final_answer.unwrap(), "open [REDACTED:private] again");
    }
    sandbox.assert_kept_out("nightjar");
}

#[test]
fn plain_secrets_are_masked_and_code_that_looks_like_one_is_not() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PGP PRIVATE {}-----", "KEY BLOCK"));
    let (key, dull) = ("lQOYBGk3".repeat(8), "abab1212".repeat(3));
    let secrets = [
        ("Authorization: Basic §".to_owned(), "c2FtOm9wZW4gdXA="),
        ("redis://:§@cache".into(), "hunter2"),
        (format!("{begin}\n\n§\n{end}"), &key),
        ("DB_PASSWORD=§".into(), "k9x!q"),
        (["sb_", "secret_§"].concat(), &dull),
    ];
    let harmless = "accessTokenExpirationInMilliseconds src/auth/token_store/RefreshTokenV2.ts \
                    04d0d26f1c9b7a3e5d8c2b6a4f0e9d7c5b3a1f82 if apiKey == \"\" {";
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.prompt(0, harmless));
    for (turn, (text, value)) in (1..).zip(&secrets) {
        sandbox.hook(&session.prompt(turn, &text.replace('§', value)));
    }
    let prompts = sandbox.facts("s").prompts;
    assert_eq!(prompts[0], harmless);
    for (turn, (_, value)) in (1..).zip(&secrets) {
        assert!(prompts[turn].contains("[REDACTED:"), "{}", prompts[turn]);
        sandbox.assert_kept_out(value);
    }
}

#[test]
fn a_command_too_long_to_split_counts_as_naming_a_denied_file() {
    let (sandbox, session) = (Sandbox::new(), Claude::new("s"));
    sandbox.hook(&session.ran(1, &format!("{}cat .env", "a;".repeat(1 << 19)), "plain-contents"));
    sandbox.assert_kept_out("plain-contents");
    sandbox.assert_stored("denied-path");
}
