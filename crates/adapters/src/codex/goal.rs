//! Follows a thread's goal, whose objective is the user's request though no message holds it.

use envelope::Author;
use serde::{Deserialize, Serialize};

use super::wire::Item;
use crate::json::Text;
use crate::speaker::Said;
use crate::text::{Element, element, fingerprint};

wire! {
    Stated {
        objective: Text<'a> = "objective",
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Goal {
    /// The fingerprint of the objective, which every update and every turn repeats.
    objective: Option<u32>,
    /// Whether the model has set a goal whose objective is yet to be seen.
    is_set_by_model: bool,
}

impl Goal {
    pub(super) fn note_call(&mut self, call: &Item) {
        let in_script = call.name == "exec" && call.arguments.0.contains("tools.create_goal(");
        self.is_set_by_model |= in_script || call.name == "create_goal";
    }

    /// The user's new objective, from a `thread_goal_updated` event.
    pub(super) fn in_event(&mut self, event: &Item) -> Option<Said> {
        self.set(&event.goal.get::<Stated>().objective)
    }

    /// The user's new objective, from the message that tells the model to go on.
    pub(super) fn in_reminder(&mut self, text: &str) -> Option<Said> {
        let reminder =
            Element::whole(text).filter(|it| it.name == "goal_context" || it.attributes.contains("\"goal\""))?;
        let objective = [element(reminder.body, "objective"), element(reminder.body, "untrusted_objective")].concat();
        self.set(&objective.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
    }

    fn set(&mut self, objective: &str) -> Option<Said> {
        let said = Said::by(Author::User, objective)?;
        let (print, is_models) = (fingerprint(&said.text), std::mem::take(&mut self.is_set_by_model));
        (self.objective.replace(print) != Some(print) && !is_models).then_some(said)
    }
}
