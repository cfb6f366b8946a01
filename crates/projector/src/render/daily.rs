//! The daily log: one day's sessions, across projects.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Document, file_stem, link, source_observation};
use crate::markdown::{code, inline};
use crate::status::Style;
use crate::text::{count, list, sentence};
use crate::{Day, Digest};

/// The log that lives at `daily/YYYY-MM-DD.md`, of the given sessions, each with its project, that were active on `date`.
pub fn render_daily(date: Date, zone: &TimeZone, sessions: &[(&str, &Digest)]) -> String {
    let mut active: Vec<(&str, &Digest, &Day)> = sessions
        .iter()
        .filter_map(|&(project, digest)| Some((project, digest, digest.days.iter().find(|day| day.date == date)?)))
        .collect();
    active.sort_by_key(|&(project, digest, day)| (project, day.first, &digest.source, &digest.id));
    active.dedup();

    let evidence: Vec<String> = active.iter().map(|(_, digest, _)| digest.key.clone()).collect();
    let title = date.strftime("%A %Y-%m-%d").to_string();
    let mut log =
        Document::new(&title, "daily_log", &format!("daily/{date}"), &[("date", date.to_string())], &evidence);
    if active.is_empty() {
        log.block("No session was recorded.");
        return log.0;
    }
    for sessions in active.chunk_by(|one, other| one.0 == other.0) {
        log.block(format!("## Project {}", inline(sessions[0].0)));
        for &(project, digest, day) in sessions {
            log.block(format!("### {}", inline(&digest.title)));
            log.list(entry(project, digest, day, zone));
        }
    }
    log.block("## Observations");
    log.block(
        active.iter().map(|(_, digest, _)| source_observation(&digest.source, &digest.id) + "\n").collect::<String>(),
    );
    log.0
}

fn entry(project: &str, digest: &Digest, day: &Day, zone: &TimeZone) -> Vec<String> {
    let style = Style::Markdown;
    let [first, last] = [day.first, day.last].map(|ts| zone.to_datetime(ts).strftime("%H:%M").to_string());
    let when = if first == last { format!("At {first}") } else { format!("From {first} to {last}") };
    let branch = digest.branch.as_deref().map(|branch| format!(" on {}", code(branch))).unwrap_or_default();
    let counts =
        [(day.requests, "request"), (day.calls, "tool call"), (day.files, "changed file"), (day.commits, "commit")];
    let counts = list(counts.iter().filter(|(n, _)| *n > 0).map(|&(n, noun)| count(n, noun)), 0);
    let colon = if counts.is_empty() { "" } else { ": " };
    let mut lines = vec![format!("{when} with {}{branch}{colon}{counts}.", inline(&digest.source))];

    let topic = day.topic.as_deref().filter(|topic| *topic != digest.title);
    lines.extend(topic.map(|topic| sentence(&format!("asked {}", style.quote(topic)))));
    let next = digest.days.iter().find(|later| later.date > day.date);
    // Where it stands names the last commit.
    let commits = &digest.commits[..digest.commits.len().saturating_sub(usize::from(next.is_none()))];
    let commits = commits.iter().filter(|commit| zone.to_datetime(commit.ts).date() == day.date);
    lines.extend(commits.map(|commit| sentence(&format!("committed{}", style.commit(commit)))));
    lines.push(next.map_or_else(|| digest.status_line_in(style), |next| format!("Continued on {}.", next.date)));
    let stem = file_stem(&digest.source, &digest.id, digest.started, zone);
    lines.push(format!("[[{}]]", link(project, "sessions", &stem)));
    lines
}
