//! Takes a person through the candidates, one at a time.

use std::io::{self, Write};

use engine::{Acceptance, Candidate, Engine, Rejection};

use super::{report, show};
use crate::failure::{Failure, Outcome};
use crate::output;

const CHOICES: &str = "[a]ccept, accept for a[l]l projects, [e]dit and accept, [r]eject, [s]kip, [q]uit? ";

/// What follows an answer.
enum Then {
    Decided,
    Skip,
    AskAgain,
    Quit,
}

pub(super) fn review(engine: &Engine, candidates: &[Candidate]) -> Outcome {
    let (zone, mut open) = (engine.zone()?, candidates.len());
    'candidates: for (at, candidate) in candidates.iter().enumerate() {
        output::line(format_args!("\n── {} of {} ──", at + 1, candidates.len()))?;
        show::candidate(candidate)?;
        show::evidence(candidate.evidence.iter().map(|quote| (quote, String::new())), &zone)?;
        loop {
            match ask(engine, candidate) {
                Ok(Then::Decided) => break open -= 1,
                Ok(Then::Skip) => break,
                Ok(Then::AskAgain) => {}
                Ok(Then::Quit) => break 'candidates,
                // One that cannot be accepted can still be rejected or skipped.
                Err(error @ (Failure::Engine(_) | Failure::Message(_))) => {
                    output::aside(format_args!("error: {error}"))
                }
                Err(error) => return Err(error),
            }
        }
    }
    Ok(output::line(format_args!("\n{} left to review.", output::count(open, "candidate")))?)
}

/// A whole line is read, so that a stray key decides nothing.
fn ask(engine: &Engine, candidate: &Candidate) -> Result<Then, Failure> {
    let (mut answer, mut acceptance) = (String::new(), Acceptance::default());
    write!(io::stdout(), "\n{CHOICES}")?;
    io::stdout().flush()?;
    if io::stdin().read_line(&mut answer)? == 0 {
        return Ok(Then::Quit);
    }
    match answer.trim().to_lowercase().as_str() {
        "a" | "accept" => {}
        "l" | "all" => acceptance.all_projects = true,
        "e" | "edit" => acceptance.text = Some(edit(&candidate.text)?),
        "r" | "reject" => {
            engine.reject(&candidate.id, &Rejection::default())?;
            output::line("Rejected.")?;
            return Ok(Then::Decided);
        }
        "s" | "skip" => return Ok(Then::Skip),
        "q" | "quit" => return Ok(Then::Quit),
        _ => return Ok(Then::AskAgain),
    }
    report(engine, &engine.accept(&candidate.id, &acceptance)?).map(|()| Then::Decided)
}

fn edit(text: &str) -> Result<String, Failure> {
    match dialoguer::Editor::default().extension(".md").require_save(false).edit(text) {
        Ok(Some(edited)) if edited.trim() != text => Ok(edited),
        Ok(_) => Err(Failure::Message("the text was not changed, so nothing was accepted".into())),
        Err(error) => Err(Failure::Message(format!("cannot run your editor ({error}); set VISUAL or EDITOR"))),
    }
}
