//! The user's patterns, the environment, and JSON.

use redact::{KNOWN_VALUE_MARKER, Policy, Redactor};
use serde_json::{Value, json};

use crate::synthetic::Random;

pub(crate) fn with_policy(policy: Value) -> Redactor {
    Redactor::new(&serde_json::from_value(policy).unwrap()).unwrap()
}

#[test]
fn a_bad_entry_is_named() {
    let error = |policy| Redactor::new(&serde_json::from_value(policy).unwrap()).unwrap_err().to_string();
    assert_eq!(
        error(json!({"patterns": ["ok", "a(b"]})),
        "`a(b` in redact.patterns is not valid (unclosed group); fix or remove it"
    );
    assert!(error(json!({"allow": ["a)(b"]})).starts_with("`a)(b` in redact.allow"));
    assert!(error(json!({"deny_paths": ["a[b"]})).starts_with("`a[b` in redact.deny_paths"));
    assert!(serde_json::from_value::<Policy>(json!({"pattern": []})).is_err());
}

#[test]
fn patterns_add_and_the_allow_list_spares() {
    let redactor = with_policy(json!({"patterns": [r"badge (?<secret>\d+)", "RED|x*", "é+"], "allow": [r"local\d"]}));
    assert_eq!(redactor.text("badge 12, é"), "badge [REDACTED:pattern], [REDACTED:pattern]");
    assert_eq!(
        redactor.text("A_PASSWORD=local1 B_PASSWORD=local12"),
        "A_PASSWORD=local1 B_PASSWORD=[REDACTED:password]"
    );
}

#[test]
fn only_distinct_values_of_credentials_are_taken_from_the_environment() {
    let secret = Random::new(1).expand("{a20}");
    let variables = [
        ("ACME_API_KEY", secret.as_str()),
        ("CUSTOMER_NAME", "Nightjar"),
        ("PWD", "/home/dev/shop2"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xk29fQ/agent.1"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/dev/gcp-2.json"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("USE_AUTH", "true"),
        ("MAX_THINKING_TOKENS", "12800000"),
    ];
    let redactor = with_policy(json!({"deny_variables": ["CUSTOMER_*"]}))
        .with_environment(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    assert_eq!(redactor.values().len(), 2);
    assert_eq!(
        redactor.text(&format!("x{secret}y Night%6Aar")),
        format!("x{KNOWN_VALUE_MARKER}y {KNOWN_VALUE_MARKER}")
    );
    assert!(!format!("{redactor:?}").contains(&secret));
}

#[test]
fn json_is_judged_by_its_keys_and_loses_no_field() {
    let mut random = Random::new(1);
    let [one, two] = [(); 2].map(|()| format!("gh{}", random.expand("p_{a36}")));
    let mut value = json!({
        one: 1, two: 2, "max_tokens": 4096, "key": "Enter", "argv": ["--password", "swordfish", "shop"],
        "env": [{"name": "DB_PASSWORD", "value": "swordfish"}], "headers": {"Cookie": random.expand("a=1; sid={a20}")},
    });
    Redactor::default().json(&mut value);
    let mut twins = ["", " 2"].map(|suffix| {
        value.as_object_mut().unwrap().remove(&format!("[REDACTED:github-token]{suffix}")).unwrap().as_u64()
    });
    twins.sort_unstable();
    assert_eq!(twins, [Some(1), Some(2)]);
    let expected = json!({
        "max_tokens": 4096, "key": "Enter", "argv": ["--password", "[REDACTED:password]", "shop"],
        "env": [{"name": "DB_PASSWORD", "value": "[REDACTED:password]"}], "headers": {"Cookie": "a=1; sid=[REDACTED:cookie]"},
    });
    assert_eq!(value, expected);
}

#[test]
fn a_name_that_gains_a_marker_leaves_nothing_for_a_second_pass() {
    let mut random = Random::new(1);
    let (name, text) = (random.expand("run --password {a12}"), random.expand("call+_{a24}"));
    let mut once = json!([{name.clone(): text}, {"name": name, "value": text}]);
    Redactor::default().json(&mut once);
    let mut twice = once.clone();
    Redactor::default().json(&mut twice);
    assert_eq!(twice, once);
    assert!(!once.to_string().contains(&text), "{once}");
}

#[test]
fn input_past_the_hard_limits_is_dropped() {
    let mut value = (0..100).fold(json!("deep"), |inner, _| json!([inner]));
    Redactor::default().json(&mut value);
    assert_eq!(value.to_string().trim_matches(['[', ']']), "\"[REDACTED:too-deep]\"");
    assert_eq!(Redactor::default().text(&"a".repeat((64 << 20) + 1)), "[REDACTED:too-large]");
}

#[test]
fn a_partial_hash_finds_its_value_and_cannot_confirm_a_guess() {
    let hash = redact::PartialHash::of("walrus77");
    assert_eq!(hash.to_string(), "8:5:44");
    for text in ["-pwalrus77x", "key=%77alrus77", "wal\u{1b}[0mrus77"] {
        assert!(hash.matches_in(text).contains("walrus77"), "{text}");
    }
    let guesses = (0..10_000).map(|number| redact::PartialHash::of(&format!("pass{number:04}")));
    assert!(guesses.filter(|guess| *guess == hash).count() > 10);
}
