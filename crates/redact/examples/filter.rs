//! Redacts JSON Lines from standard input to standard output.

use std::io::{BufRead, BufWriter, Write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let redactor = redact::Redactor::default();
    let mut out = BufWriter::new(std::io::stdout().lock());
    for line in std::io::stdin().lock().lines() {
        let mut value = serde_json::from_str(&line?)?;
        redactor.json(&mut value);
        writeln!(out, "{value}")?;
    }
    Ok(out.flush()?)
}
