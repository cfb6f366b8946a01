//! Names a session, or a turn, after what was asked.

use std::collections::HashSet;
use std::sync::LazyLock;

use envelope::PlanStatus;

use crate::Session;
use crate::text::{count, head, list, sentences, shorten};

const TITLE_CHARS: usize = 90;
const LINES_READ: usize = 200;
const TITLE_LINES: usize = 8;
const LINE_CHARS: usize = 600;
/// A title of fewer bytes says too little, and takes in the next sentence.
const SHORT_TITLE: usize = 16;
/// A slash command with this many words after it is named by them alone.
const REQUEST_WORDS: usize = 4;

/// Words that steer a conversation, or wrap up its work, without saying what it is about.
const SMALL_TALK: &str = "yes y yeah yep yup no n nope ok okay sure continue go on ahead proceed do it please pls thanks \
    thank you hi hello hey there next again try retry keep going good great morning that this these those sounds looks \
    lgtm done resume commit commits push pr create open make draft a an the and then now all them changes change let lets \
    s can could we i up for to in with implement implementation plan proposed approved both option cool nice perfect fine \
    right alright from where left off fix everything just also too merge your my work stage amend take look at \
    check give me thoughts got feedback branch what think know is of have pull request update \
    네 응 계속 계속해 안녕 안녕하세요 좋아 はい 続けて お願いします コミットして 继续 好的 提交";
/// Headings that every plan has.
const SECTIONS: [&str; 7] = ["context", "summary", "overview", "goal", "problem", "background", "steps"];
/// How lines start that were pasted, not typed.
const PASTED: [&str; 12] =
    ["<", "{", "}", "$ ", ">", "|", "at ", "File \"", "Traceback", "[Pasted", "[Image", "diff --git"];

pub(crate) fn title(session: &Session) -> String {
    let prompts = || session.prompts().filter(|prompt| !prompt.reverted).chain(session.prompts());
    let accepted = session.plans().find(|plan| plan.status == PlanStatus::Accepted);
    let planned = accepted.or(session.plan()).and_then(|plan| plan_heading(&plan.text));
    let asked = || session.requests().find(|request| is_substantial(request)).and_then(|request| gist(&request));
    let committed = || session.commits().map(|commit| shorten(&commit.subject, TITLE_CHARS)).find(|s| !s.is_empty());
    let changed = || {
        let files = session.files_changed();
        let names = files.iter().take(2).map(|file| file.rsplit('/').next().unwrap_or(file).into());
        (!files.is_empty()).then(|| shorten(&format!("Changes to {}", list(names, files.len())), TITLE_CHARS))
    };
    let said = || prompts().find_map(|prompt| gist(&prompt.text)).or_else(|| gist(session.final_answer()?));
    let delegated =
        || session.turns.iter().flat_map(|turn| &turn.subagents).find_map(|agent| gist(agent.task.as_ref()?));
    planned.or_else(asked).or_else(committed).or_else(changed).or_else(said).or_else(delegated).unwrap_or_else(|| {
        let what = match (session.prompts().count(), crate::checkpoint::call_marks(session).count()) {
            (0, 0) => "Session".into(),
            (prompts, 0) => count(prompts, "request"),
            (_, calls) => count(calls, "tool call"),
        };
        shorten(&format!("{what} in {}", session.place.name), TITLE_CHARS)
    })
}

/// What a plan's first line calls it, without a label such as "Plan:".
pub(crate) fn plan_heading(plan: &str) -> Option<String> {
    let mut headings = plan.lines().take(LINES_READ).filter_map(|line| line.strip_prefix('#'));
    let heading = headings.next()?.trim_start_matches('#').trim();
    let labelled = [": ", " - ", " — "].iter().find_map(|mark| heading.split_once(mark));
    let heading = labelled
        .filter(|(label, _)| is_small_talk(label) && label.to_lowercase().ends_with("plan"))
        .map_or(heading, |(_, rest)| rest);
    let says_nothing = is_small_talk(heading) || SECTIONS.iter().any(|section| section.eq_ignore_ascii_case(heading));
    (!says_nothing).then(|| shorten(&without_markers(heading), TITLE_CHARS))
}

/// Whether a prompt says what the work is.
pub fn is_substantial(text: &str) -> bool {
    match arguments(text) {
        Some(arguments) => !arguments.is_empty(),
        None => typed_lines(text, LINE_CHARS).any(|line| !is_small_talk(&line)),
    }
}

pub(crate) fn is_command(text: &str) -> bool {
    arguments(text).is_some()
}

/// What follows a slash command or a skill's name, if the text is one.
fn arguments(text: &str) -> Option<&str> {
    let text = text.trim().strip_prefix('/')?;
    let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (!name.contains(['/', '.'])).then(|| rest.trim_start())
}

/// The first sentence that says something, as a heading. A line break alone does not end it.
pub(crate) fn gist(text: &str) -> Option<String> {
    let text = arguments(text).filter(|words| stands_alone(words)).unwrap_or(text);
    let lines = typed_lines(text, LINE_CHARS).skip_while(|line| is_small_talk(line));
    let typed = without_link_targets(&lines.take(TITLE_LINES).reduce(join_lines).unwrap_or_default());
    let mut title = String::new();
    for sentence in sentences(&typed).skip_while(|sentence| is_small_talk(sentence)) {
        if title.len() < SHORT_TITLE {
            title.extend([sentence, " "]);
        }
    }
    if title.is_empty() {
        title = without_markers(head(text, LINE_CHARS));
    }
    Some(shorten(title.trim_end_matches(['.', ':', ',', '。', ' ']), TITLE_CHARS)).filter(|title| !title.is_empty())
}

/// A line that starts with a capital after one with no stop is a further point, and not the rest of a wrapped one.
fn join_lines(text: String, line: String) -> String {
    let is_new_point = line.starts_with(char::is_uppercase) && text.ends_with(char::is_alphanumeric);
    if line.is_empty() { text } else { format!("{text}{} {line}", if is_new_point { ";" } else { "" }) }
}

/// Whether the words after a slash command are a request without the command's name.
fn stands_alone(arguments: &str) -> bool {
    const PREPOSITIONS: [&str; 8] = ["from", "for", "on", "of", "with", "to", "in", "about"];
    let mut words = arguments.split_whitespace();
    words.next().is_some_and(|first| !first.contains(['/', '.']) && !PREPOSITIONS.contains(&first))
        && words.count() + 1 >= REQUEST_WORDS
}

/// `[a.py](src/a.py)` as `a.py`.
fn without_link_targets(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("](")
        && let Some(((outside, label), (_, after))) = before.rsplit_once('[').zip(rest.split_once(')'))
    {
        kept.extend([outside, label]);
        text = after;
    }
    kept + text
}

/// The lines outside code fences and pastes, without list or heading marks.
pub(crate) fn typed_lines(text: &str, line_chars: usize) -> impl Iterator<Item = String> {
    let mut quoted = false;
    let lines = past_leading_blocks(text).lines().take(LINES_READ).filter(move |line| {
        let start = line.trim_start();
        if start.starts_with("```") {
            quoted = !quoted;
            return false;
        }
        quoted |= start.starts_with("<pasted");
        let is_typed = !quoted && !line.starts_with("    ") && !PASTED.iter().any(|mark| start.starts_with(mark));
        quoted &= !line.contains("</pasted");
        is_typed
    });
    lines.map(move |line| {
        let line = line.trim();
        let unmarked = line.trim_start_matches(['#', '-', '*']).strip_prefix(' ').unwrap_or(line);
        without_markers(head(unmarked, line_chars))
    })
}

/// What follows blocks such as `<context>…</context>`, if anything does. Whoever wrote them, the request comes after.
fn past_leading_blocks(mut text: &str) -> &str {
    while let Some(name) = text.trim_start().strip_prefix('<').and_then(|tag| tag.split(['>', ' ']).next())
        && let Some((_, after)) = text.split_once(&format!("</{name}>")).filter(|(_, after)| !after.trim().is_empty())
    {
        text = after;
    }
    text
}

fn without_markers(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("[REDACTED") {
        kept.push_str(before);
        text = rest.split_once(']').map_or("", |(_, after)| after);
        if !text.trim().is_empty() && !kept.trim().is_empty() {
            kept.push('…');
        }
    }
    kept + text
}

fn is_small_talk(text: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| SMALL_TALK.split_ascii_whitespace().collect());
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_choice = |word: &str| word.len() == 1 || word.bytes().all(|byte| byte.is_ascii_digit());
    words.all(|word| is_choice(word) || WORDS.contains(&*word.to_ascii_lowercase()))
}
