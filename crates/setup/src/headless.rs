//! One question to a harness's model, with no tools, hooks or transcript.

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Error, Harness, Host};

/// What to ask. The two files must exist while the harness runs.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The model's name, or else the harness's default.
    pub model: Option<&'a str>,
    /// A file whose text replaces the harness's own instructions.
    pub instructions_file: &'a Utf8Path,
    /// The JSON Schema of the answer.
    pub schema: &'a str,
    /// A file that holds the same schema.
    pub schema_file: &'a Utf8Path,
    /// What the model is to read. Any captured text in it is inside JSON strings.
    pub material: &'a str,
}

/// How to start a harness for a [`Question`].
#[derive(Debug)]
pub struct Invocation {
    /// Its arguments.
    pub arguments: Vec<String>,
    /// Its standard input.
    pub input: String,
}

/// How one harness is asked.
#[derive(Debug)]
pub struct Headless {
    pub(crate) harness: &'static Harness,
    pub(crate) invoke: fn(&Host, &Question<'_>) -> Result<Invocation, Error>,
    pub(crate) answer: fn(&str) -> Result<String, String>,
}

impl Headless {
    /// Every harness that can be asked.
    pub fn all() -> &'static [Self] {
        crate::harness::HEADLESS
    }

    /// The one with this name, or with this executable.
    pub fn named(name: &str) -> Option<&'static Self> {
        let wanted = crate::named(name)?.name();
        Self::all().iter().find(|headless| headless.harness.name() == wanted)
    }

    /// Its executable's name.
    pub fn program(&self) -> &'static str {
        self.harness.program
    }

    /// Where its executable is on `PATH`.
    pub fn locate(&self, host: &Host) -> Option<Utf8PathBuf> {
        host.on_path(self.program()).next()
    }

    /// How to start it on `host`.
    pub fn invoke(&self, host: &Host, question: &Question<'_>) -> Result<Invocation, Error> {
        (self.invoke)(host, question)
    }

    /// The model's answer in what it printed, or else the error that it printed there.
    pub fn answer(&self, output: &str) -> Result<String, String> {
        (self.answer)(output)
    }
}
