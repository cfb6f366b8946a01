//! The table of results, and its place in the docs.

use std::{fmt, fs};

use anyhow::{Context, Result};

use super::chart::Latencies;
use crate::workspace;

const BEGIN: &str = "<!-- begin: cargo xtask bench --write -->\n";
const END: &str = "<!-- end -->";

#[derive(Clone, Copy)]
pub(super) enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    fn is_met_by(self, result: f64) -> bool {
        match self {
            Self::AtMost(limit) => result <= limit,
            Self::AtLeast(limit) => result >= limit,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(limit) => write!(f, "≤ {limit}"),
            Self::AtLeast(limit) => write!(f, "≥ {limit}"),
        }
    }
}

pub(super) struct Report {
    machine: String,
    rows: Vec<String>,
    pub(super) latencies: Option<Latencies>,
}

impl Report {
    pub(super) fn new() -> Result<Self> {
        let (processors, load) = (fs::read_to_string("/proc/cpuinfo")?, fs::read_to_string("/proc/loadavg")?);
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let machine = format!(
            "Linux, {} cores ({}), with a load average of {} at the start",
            std::thread::available_parallelism()?,
            model.map_or(std::env::consts::ARCH, |(_, model)| model),
            load.split(' ').next().unwrap_or_default(),
        );
        Ok(Self { machine, rows: Vec::new(), latencies: None })
    }

    pub(super) fn add(&mut self, work: &str, target: Target, result: f64, unit: &str, detail: &str) {
        let verdict = if target.is_met_by(result) { "met" } else { "**missed**" };
        let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
        self.rows.push(format!("| {work} | {target}{unit} | {}{unit}{detail} | {verdict} |", figure(result)));
    }

    pub(super) fn beside_floor(&mut self, work: &str, limit: f64, seconds: f64, floor: f64) {
        let detail = format!("{} against {}", duration(seconds), duration(floor));
        self.add(work, Target::AtMost(limit), seconds / floor, " × the floor", &detail);
    }

    /// A row for which `variable` would have to name something.
    pub(super) fn skip(&mut self, work: &str, target: Target, unit: &str, variable: &str) {
        self.rows.push(format!("| {work} | {target}{unit} | `{variable}` is not set | **not measured** |"));
    }

    pub(super) fn publish(&self) -> Result<()> {
        let page = workspace::root().join("docs/performance.md");
        let text = between_markers(&fs::read_to_string(&page)?, &self.to_string())
            .with_context(|| format!("{page} lacks `{}` or `{END}`", BEGIN.trim()))?;
        let chart = self.latencies.as_ref().context("the hook was not measured")?;
        fs::write(page.with_file_name("hook-latency.svg"), chart.to_string())?;
        Ok(fs::write(page, text)?)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Work | Target | Result | |\n|---|---|---|---|")?;
        self.rows.iter().try_for_each(|row| writeln!(f, "{row}"))?;
        write!(f, "\nFrom one run of `cargo xtask bench` on {}.", self.machine)
    }
}

fn between_markers(page: &str, table: &str) -> Option<String> {
    let (before, rest) = page.split_once(BEGIN)?;
    let (_, after) = rest.split_once(END)?;
    let chart = "![The time of one hook call, for hooktrail and its peers](hook-latency.svg)";
    Some(format!("{before}{BEGIN}{table}\n\n{chart}\n{END}{after}"))
}

/// To three significant digits, or as a whole number.
pub(super) fn figure(number: f64) -> String {
    let decimals = [10.0, 100.0].into_iter().filter(|limit| number < *limit).count();
    format!("{number:.decimals$}")
}

pub(super) fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", figure(seconds * 1000.0)) } else { format!("{} s", figure(seconds)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_says_whether_its_target_was_met() {
        let mut report = Report { machine: String::new(), rows: Vec::new(), latencies: None };
        report.beside_floor("hook", 2.0, 0.003, 0.002);
        report.add("batches", Target::AtLeast(500.0), 499.0, "/s", "");
        assert_eq!(report.rows[0], "| hook | ≤ 2 × the floor | 1.50 × the floor (3.00 ms against 2.00 ms) | met |");
        assert_eq!(report.rows[1], "| batches | ≥ 500/s | 499/s | **missed** |");
    }

    #[test]
    fn a_second_table_replaces_the_first_in_the_docs() {
        let page = include_str!("../../../docs/performance.md");
        let twice = between_markers(&between_markers(page, "an old table").unwrap(), "a new table").unwrap();
        assert_eq!(twice, between_markers(page, "a new table").unwrap());
        assert!(twice.starts_with("# Performance") && twice.contains("a new table") && twice.contains("## Method"));
    }
}
