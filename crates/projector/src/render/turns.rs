//! A note's account of each turn.

use envelope::Dialog;

use super::{Document, Page, clip, fits_heading, heading, work};
use crate::derive::is_command;
use crate::markdown::{quote, verbatim};
use crate::status::Style;
use crate::text::shorten;
use crate::{Answer, Prompt, Session, Turn};

/// A longer session is told in full only at its start and its end.
pub(crate) const FULL_TURNS: usize = 16;
pub(crate) const OPENING_TURNS: usize = 2;
pub(crate) const CLOSING_TURNS: usize = 8;
const PROMPT_CHARS: usize = 1500;
const BRIEF_PROMPT_CHARS: usize = 300;
const ANSWER_CHARS: usize = 1200;
const ASIDE_CHARS: usize = 240;

/// The answer that opens the note: that of the last turn, if it has one.
pub(super) fn concluding_answer(session: &Session) -> Option<&Answer> {
    session.telling_turns().next_back()?.answer().filter(|answer| !answer.text.trim().is_empty())
}

pub(super) fn write(note: &mut Document, session: &Session, page: &Page) {
    let total = session.turns.len();
    if total == 0 {
        return;
    }
    let brief = if total > FULL_TURNS { OPENING_TURNS..total - CLOSING_TURNS } else { 0..0 };
    let mut previous = session.started;
    note.block("## Turns");
    for (index, turn) in session.turns.iter().enumerate() {
        if !brief.contains(&index) {
            note.block(format!(
                "### {}. {}{} · {}",
                index + 1,
                heading(turn),
                undone(turn),
                page.clock(turn.started, previous)
            ));
            in_full(note, session, turn);
            previous = turn.started;
            continue;
        }
        if index == brief.start {
            note.block(format!("### Turns {} to {}, in brief", brief.start + 1, brief.end));
            note.line("");
        }
        match session.settled.briefs.get(index) {
            Some(brief) => note.0.push_str(brief),
            None => note.0.push_str(&brief_turn(index, turn)),
        }
    }
}

pub(crate) fn brief_turn(index: usize, turn: &Turn) -> String {
    let mut note = Document(String::new());
    let words = |prompt: &Prompt| Style::Markdown.quote(&shorten(&prompt.text, BRIEF_PROMPT_CHARS));
    let mut prompts = typed(turn).peekable();
    let name = prompts.next_if(|(label, _)| label.is_none()).map_or_else(|| heading(turn), |(_, said)| words(said));
    note.line(format!("{}. {name}{}{}", index + 1, undone(turn), work::in_brief(turn)));
    prompts.for_each(|(label, said)| note.line(format!("    - {} {}", label.unwrap_or_default(), words(said))));
    note.0
}

pub(super) fn undone(turn: &Turn) -> &'static str {
    if turn.is_reverted() { " (reverted)" } else { "" }
}

/// The user's words, each with how they came unless they are the request. Answers to questions are told as decisions.
pub(super) fn typed(turn: &Turn) -> impl Iterator<Item = (Option<&'static str>, &Prompt)> {
    let is_decision = |prompt: &Prompt| {
        let holds = |reply: &String| reply.len() < BRIEF_PROMPT_CHARS && reply.contains(&prompt.text);
        prompt.dialog == Some(Dialog::Question) && turn.questions.iter().flat_map(|asked| &asked.reply).any(holds)
    };
    let prompts =
        turn.prompts.iter().enumerate().filter(move |(_, said)| !said.text.trim().is_empty() && !is_decision(said));
    prompts.map(|(index, prompt)| {
        let label = match prompt.dialog {
            Some(Dialog::Refusal) => Some("Said when refusing a call:"),
            Some(_) => Some("Said in answer to a question:"),
            None if index > 0 && is_command(&prompt.text) => Some("Then ran:"),
            None => (index > 0 || turn.handoff.is_some()).then_some("Added while the agent worked:"),
        };
        (label, prompt)
    })
}

fn in_full(note: &mut Document, session: &Session, turn: &Turn) {
    if let Some(handoff) =
        turn.handoff.as_ref().filter(|_| turn.is_from_agent() && !turn.request().is_some_and(|it| fits_heading(&it)))
    {
        note.block(quote(&clip(&handoff.text, PROMPT_CHARS)));
    }
    for (label, prompt) in typed(turn).filter(|(label, said)| label.is_some() || !fits_heading(&said.text)) {
        note.block(label.unwrap_or_default());
        note.block(verbatim(&clip(&prompt.text, PROMPT_CHARS)));
    }
    note.list(work::in_full(session, turn, work::findings(turn)));
    // Of several answers, one stands. The others were progress reports, or acknowledged a notification.
    let Some(answer) = turn.answer().filter(|answer| !answer.text.trim().is_empty()) else { return };
    let is_told = |key| session.plan().into_iter().chain(session.closing_plan()).any(|plan| plan.key == key);
    if concluding_answer(session) == Some(answer) && !is_told(answer.key) {
        note.block("The last answer is at the top.");
    } else if !is_told(answer.key) {
        note.block("Answer:");
        note.block(quote(&clip(&answer.text, ANSWER_CHARS)));
    }
    if let Some(aside) = turn.answers.last().filter(|last| last.is_aside && !last.text.trim().is_empty()) {
        note.block(format!("After a notification: {}", Style::Markdown.quote(&shorten(&aside.text, ASIDE_CHARS))));
    }
}
