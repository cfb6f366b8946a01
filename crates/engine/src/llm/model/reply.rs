//! Finds the JSON in a model's reply, which may come after its thinking, in a fence or with a remark.

use serde::de::DeserializeOwned;

const MAX_BYTES: usize = 1 << 20;
/// How many opening braces are tried.
const MAX_STARTS: usize = 16;

pub(super) fn parse<A: DeserializeOwned>(reply: &str) -> Result<A, &'static str> {
    if reply.len() > MAX_BYTES {
        return Err("the model's answer is larger than 1 MiB");
    }
    let is_bare = reply.trim_start().starts_with('{');
    let reply = reply.split_once("</think>").filter(|_| !is_bare).map_or(reply, |(_, answer)| answer);
    let read = |(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter().next()?.ok();
    reply.match_indices('{').take(MAX_STARTS).find_map(read).ok_or(if reply.trim().is_empty() {
        "the model's answer is empty"
    } else {
        "the model did not answer with the JSON that was asked for"
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Answer {
        n: u8,
    }

    #[test]
    fn the_answer_is_found_wherever_a_model_puts_it() {
        for reply in [
            r#"{"n": 1}"#,
            "\u{feff}```json\r\n{\"n\": 1}\r\n```",
            r#"Here is {the} answer: {"n": 1, "more": true}. Anything else?"#,
            r#"<think>Perhaps {"n": 2}?</think> {"n": 1}"#,
            r#"{"n": 1, "quote": "</think>"}"#,
        ] {
            assert_eq!(parse(reply), Ok(Answer { n: 1 }), "{reply}");
        }
        for reply in ["", "I cannot help with that.", r#"{"n": 1"#, r#"{"m": 1}"#, "[1]", &r#"{"a":"#.repeat(100_000)] {
            assert!(parse::<Answer>(reply).is_err());
        }
    }
}
