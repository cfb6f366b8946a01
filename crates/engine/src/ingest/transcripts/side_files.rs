//! The files that a harness keeps beside a transcript.

use std::io::Read;

use adapters::SideFiles;
use camino::{Utf8Component, Utf8Path};
use inbox::lines::MAX_LINE_BYTES;

/// A subagent's transcript reaches its session's files this many folders up.
const MAX_STEPS_UP: usize = 2;

pub(super) struct Beside<'a>(pub &'a Utf8Path);

impl SideFiles for Beside<'_> {
    fn read(&self, relative: &Utf8Path) -> Option<String> {
        let mut path = self.0.with_extension("");
        for (step, component) in relative.components().enumerate() {
            match component {
                Utf8Component::Normal(name) => path.push(name),
                Utf8Component::ParentDir if step < MAX_STEPS_UP => drop(path.pop()),
                _ => return None,
            }
        }
        // All or nothing: a piece could begin inside a secret, which redaction would then not recognise.
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let mut bytes = Vec::new();
        std::fs::File::open(path).ok().filter(|_| size <= MAX_LINE_BYTES as u64)?.read_to_end(&mut bytes).ok()?;
        Some(encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned())
    }

    fn transcript(&self) -> Option<&Utf8Path> {
        Some(self.0)
    }
}
