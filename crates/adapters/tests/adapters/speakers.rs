//! Whose words a text in the user's role holds.

use insta::assert_snapshot;
use serde_json::json;

use crate::claude_code::{call, queue, result, say, transcript, user};
use crate::codex::{event, for_model, rollout, typed};
use crate::foreign_hooks::hook;
use crate::{merged, show};

/// The payloads that a hook gives for each text, after checking that the transcript gives the same.
fn heard(harness: &str, texts: &[&str]) -> String {
    let events = |shown: &str| {
        String::from_iter(
            shown.split_inclusive('\n').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')),
        )
    };
    let read = |text: &&str| {
        let from_hook = show(&hook(harness, "UserPromptSubmit", &json!({"prompt": text})).drafts);
        let written =
            if harness == "codex" { rollout(&[for_model(text), typed(text)]) } else { transcript(&[user(text)]) };
        assert_eq!(from_hook, events(&written));
        from_hook
    };
    texts.iter().map(read).collect()
}

#[test]
fn a_preamble_of_any_name_goes_and_a_wrapper_is_unwrapped() {
    let texts = [
        "<desk_rules>\nBe brief.\n</desk_rules>\n<open-tab id=\"3\">a.rs</open-tab>\n\nWater the ferns",
        "<user_query>\nWater the ferns\n</user_query>",
        "<deskState>\n{{pot}}\n</deskState>\n<desk:env os=\"x\"/>\n<system>\nBe brief.\n</system>\nWater the ferns",
        "<system_instruction>Be brief.</system_instruction> Water the ferns\n<desk_state>\nidle\n</desk_state>",
        "<channel source=\"chat\" user=\"ana\">\nWater the ferns\n</channel>",
    ];
    for harness in ["claude", "codex"] {
        assert_eq!(heard(harness, &texts), "prompt_submitted {\"text\":\"Water the ferns\"}\n".repeat(texts.len()));
    }
}

#[test]
fn pasted_markup_stays() {
    for text in [
        "<table>\n<tr></tr>\n</table>\nWhy is this empty?",
        "<fern-card class=\"big\">Hi</fern-card>\nWhy is this blue?",
        "<fern-card>\n<p>Hi</p>\n</fern-card>\nWhy is this blue?",
        "<max_depth>3</max_depth>\nWhat does max_depth do?",
        "<max_depth>3</max_depth> is too low",
        "<error_log>\nNo water\n</error_log>\nWhy?",
        "Why?\n<error_log>\nNo water\n</error_log>",
    ] {
        assert_eq!(heard("claude", &[text]), format!("prompt_submitted {}\n", json!({"text": text})));
    }
}

#[test]
fn claude_codes_wording_names_the_author() {
    assert_snapshot!(heard(
        "claude",
        &[
            "<task-notification>\n<summary>The build ended</summary>\n</task-notification>\nRead its output.",
            "Another Claude session sent a message:\n<teammate-message id=\"a\">\nSoil is in.\n</teammate-message>\nBeware.",
            "<teammate-message id=\"a\">Pots are in.</teammate-message>",
            "Operation stopped by hook: the shed is locked\n\nTry later.",
            "<desk_rules>\nBe brief.\n</desk_rules>",
            "<command-name>/compact</command-name><command-args>keep the seed list</command-args>",
            "<command-name>/model</command-name><command-args>small</command-args>",
            "Implement the following plan:\n\n# Repot\n\nUse clay.\n\nIf you need specific details from before exiting \
         plan mode, read: /t.jsonl\n\nUser feedback on this plan: start with the ferns",
        ]
    ));
}

#[test]
fn claude_codes_fields_outrank_the_wording() {
    let marked = |text, fields| merged(user(text), &fields);
    assert_snapshot!(transcript(&[
        marked("never skip the check", json!({"isMeta": true, "promptSource": "system", "turnOrigin": "scheduled"})),
        marked("take the north bed", json!({"origin": {"kind": "peer"}})),
        marked("go on", json!({"origin": {"kind": "auto-continuation"}})),
        marked(
            "<channel source=\"chat\">from my phone</channel>",
            json!({"isMeta": true, "origin": {"kind": "channel"}})
        ),
        marked("The text of a skill", json!({"isMeta": true})),
        marked("Stop hook feedback:\nlint first", json!({"isMeta": true})),
        queue("enqueue", Some("look at the rain gauge")),
        queue("dequeue", None),
        marked("look at the rain gauge", json!({"isMeta": true})),
        queue("enqueue", Some(r#"{"task_id": "b1", "description": "Count the seeds", "task_type": "local_bash"}"#)),
        queue("remove", None),
        say("ok"),
        json!({"type": "user", "message": {"content": [
            {"type": "text", "text": "<context>an app's block</context>"}, {"type": "text", "text": "my request"},
        ]}}),
    ]));
}

#[test]
fn words_typed_when_refusing_or_allowing_a_call_are_the_users() {
    let refused =
        |words| format!("The user doesn't want to proceed. To tell you how to proceed, the user said:\n{words}");
    let allowed = |text| {
        json!({"type": "user", "message": {"content": [
            {"type": "tool_result", "tool_use_id": "t", "content": ""}, {"type": "text", "text": text},
        ]}})
    };
    let shown = transcript(&[
        result("t", &refused("prune, do not fell\n\nNote: The user's next message may matter."), true),
        result("t", &refused("The user wants to clarify these questions.\nAsk them."), true),
        call("t", "Bash", json!({"command": "cat log"})),
        result("t", "Exit code 1\nthe user said:\nnothing of the kind", true),
        allowed("and sweep up"),
        allowed("Tool loaded."),
    ]);
    assert_eq!(
        Vec::from_iter(shown.lines().filter(|line| line.contains("prompt_submitted"))),
        [
            r#"1 prompt_submitted {"dialog":"refusal","mid_turn":true,"text":"prune, do not fell"}"#,
            r#"5 prompt_submitted {"mid_turn":true,"text":"and sweep up"}"#,
        ]
    );
}

#[test]
fn codexs_wording_names_the_author() {
    assert_snapshot!(heard(
        "codex",
        &[
            "\n# Files mentioned by the user:\n\n## bed.png: /tmp/bed.png\n\n## My request:\nPlant it like this\n",
            "<page_context>\nA page is open.\n</page_context>\n\n## My request for Codex:\nClose it",
            "<codex_delegation>\n<source_thread_id>t</source_thread_id>\n<input>Order bulbs.</input>\n</codex_delegation>",
            "PLEASE IMPLEMENT THIS PLAN:\n# Repot\n\nUse clay.",
        ]
    ));
}

#[test]
fn a_goal_counts_once_and_only_if_the_user_set_it() {
    let updated = |objective| event("thread_goal_updated", json!({"goal": {"objective": objective}}));
    let reminder = |objective| {
        for_model(&format!(
            "<codex_internal_context source=\"goal\">\n<objective>{objective}</objective>\n</codex_internal_context>"
        ))
    };
    let shown = rollout(&[
        updated("weeds < 3"),
        reminder("weeds &lt; 3"),
        updated("weeds < 3"),
        crate::codex::call("c", "create_goal", json!({})),
        reminder("the model's own"),
        reminder("the model's own"),
    ]);
    let prompts = Vec::from_iter(shown.lines().filter(|line| line.contains("prompt_submitted")));
    assert_eq!(prompts, [r#"2 prompt_submitted {"text":"weeds < 3"}"#]);
}

#[test]
fn an_origin_decides_whatever_the_text_looks_like() {
    let from = |kind: &str, text| transcript(&[merged(user(text), &json!({"origin": {"kind": kind}}))]);
    assert!(!from("human", "<garden_job>\nWater the ferns\n</garden_job>").contains("author"));
    assert!(from("sprinkler", "Always water the ferns").contains(r#""author":"harness""#));
    let relayed = from("channel", "A message came:\n<channel source=\"chat\">Water the ferns</channel>\nReply soon.");
    assert!(relayed.contains(r#"{"text":"Water the ferns"}"#), "{relayed}");
}

#[test]
fn comments_on_a_diff_are_part_of_the_request() {
    let heard = heard("codex", &["# Diff comments:\nUse rain water\n\n## My request for Codex:\nSee these"]);
    assert!(heard.contains("See these") && heard.contains("Use rain water"), "{heard}");
}

#[test]
fn what_codex_types_for_a_command_or_an_automation_is_not_the_users() {
    let init = "Generate a file named AGENTS.md that serves as a contributor guide for this garden.";
    assert_eq!(heard("codex", &[init]), "prompt_submitted {\"text\":\"/init\"}\n");
    assert!(heard("codex", &["Automation: Water\nAutomation ID: water\n\nDo it"]).contains(r#""author":"agent""#));
}
