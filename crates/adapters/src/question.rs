//! The questions that a call puts to the user, and their answers.

use envelope::{Elicitation, Outcome};

use crate::json::Text;
use crate::text::tidy;

wire! {
    /// A question, as every harness's tool takes it.
    Question {
        id: Text<'a> = "id",
        text: Text<'a> = "question",
        options: Vec<Choice<'a>> = "options",
        is_secret: bool = "isSecret" | "is_secret",
    }
}

wire! {
    Choice {
        label: Text<'a> = "label",
    }
}

/// The choices that harnesses add to those of the model.
const BUILT_IN: [&str; 5] = ["Yes", "No", "None of the above", "(no option selected)", "(notes only)"];

/// What the user answered to one question.
#[derive(Default)]
pub(crate) struct Answer {
    /// The question's id, text or index.
    pub(crate) to: String,
    /// The labels that they chose and what they typed, with commas between.
    pub(crate) text: String,
    pub(crate) note: String,
}

impl Answer {
    pub(crate) fn new(to: &str, text: &str) -> Self {
        Self { to: to.into(), text: text.trim().into(), note: String::new() }
    }
}

/// A question that awaits its answer.
pub(crate) struct Asked {
    id: String,
    text: String,
    labels: Vec<String>,
    is_secret: bool,
}

impl Asked {
    pub(crate) fn new(question: &Question) -> Self {
        let labels = question.options.iter().map(|choice| choice.label.trim().into()).collect();
        Self { id: question.id.to_string(), text: question.text.to_string(), labels, is_secret: question.is_secret }
    }

    pub(crate) fn open(&self) -> Elicitation {
        let mut asked = Elicitation::new();
        asked.question = tidy(&self.text);
        asked
    }

    /// The question at `index` with its answer, and the part of that which the user typed.
    pub(crate) fn close(&self, index: usize, outcome: Outcome, answers: &[Answer]) -> (Elicitation, Option<String>) {
        let mut asked = self.open().with_status(match outcome {
            Outcome::Succeeded => "accept",
            Outcome::Denied => "decline",
            _ => "cancel",
        });
        let is_meant = |answer: &&Answer| [&self.id, &self.text, &index.to_string()].contains(&&answer.to);
        let Some(answer) = answers.iter().find(is_meant).filter(|_| !self.is_secret) else { return (asked, None) };
        let note = Some(answer.note.trim()).filter(|note| !answer.text.ends_with(note)).unwrap_or_default();
        asked.answer = tidy(&format!("{}\n{note}", answer.text));
        (asked, tidy(&format!("{}\n{note}", self.typed(&answer.text))))
    }

    /// What is left of an answer after the labels that it starts with.
    fn typed<'a>(&self, mut answer: &'a str) -> &'a str {
        if BUILT_IN.contains(&answer) {
            return "";
        }
        loop {
            let rests = self.labels.iter().filter_map(|label| answer.strip_prefix(label.as_str()));
            let rests = rests.filter_map(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix(", ") });
            match rests.min_by_key(|rest| rest.len()) {
                Some(rest) if !answer.is_empty() => answer = rest,
                _ => return answer,
            }
        }
    }
}
