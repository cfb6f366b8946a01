//! Follows the file in which the model writes its plan, since the call that offers the plan only names the file.

use super::wire::{Input, ToolCall};

#[derive(Default)]
pub(super) struct PlanFile {
    name: String,
    text: String,
}

impl PlanFile {
    /// Applies a call that succeeded.
    pub(super) fn apply(&mut self, call: &ToolCall) {
        if !matches!(&*call.tool, "write_file" | "replace") {
            return;
        }
        let input: Input = call.arguments.get();
        let Some(name) = plan_name(&input.file) else { return };
        if input.content.is_given() {
            *self = Self { name: name.into(), text: input.content.text().into() };
        } else if self.name == name {
            // The tool also matches loosely. The text is then no longer known.
            let old = input.old.text();
            self.text =
                if self.text.contains(&*old) { self.text.replacen(&*old, &input.new.text(), 1) } else { String::new() };
        }
    }

    /// The text of the plan that an `exit_plan_mode` call offers, or nothing.
    pub(super) fn offered_by(&self, call: &ToolCall) -> &str {
        if call.arguments.get::<Input>().plan.ends_with(&self.name) { &self.text } else { "" }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

/// The file's name, if it is one in which Gemini CLI keeps a plan.
pub(super) fn plan_name(path: &str) -> Option<&str> {
    let mut parts = path.rsplit(['/', '\\']);
    parts.next().filter(|_| parts.next() == Some("plans") && parts.any(|part| part == ".gemini"))
}
