//! A pruned session is read whole by every later release. If one of these fails, fix the code, not the expectation.

use projector::internal::PrunedSession;
use serde_json::{Value, json};

use crate::support::*;

fn assert_keeps(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_keeps(&now[name], field)),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| assert_keeps(&now[at], item)),
        _ => assert_eq!(now, then),
    }
}

#[test]
fn every_field_of_format_1_is_kept() {
    let then: Value = serde_json::from_str(include_str!("pruned_format_1.json")).unwrap();
    let session = serde_json::from_value::<PrunedSession>(then.clone()).unwrap().into_session();
    assert!(note(&session).contains("The user was asked “Which way?” and replied “Half up”."));
    assert_keeps(&json!(PrunedSession::from(session)), &then);
}

#[test]
fn todays_fields_are_kept_under_the_same_names() {
    let session = session(transcript(crate::contents::eventful()));
    let stored = serde_json::to_string_pretty(&PrunedSession::from(session.clone())).unwrap();
    assert_eq!(serde_json::from_str::<PrunedSession>(&stored).unwrap().into_session(), session);
    insta::assert_snapshot!(stored);
}
