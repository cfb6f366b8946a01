//! Follows the agent's to-do list through its updates.

use envelope::{TodoList, TodoStatus};
use serde::{Deserialize, Serialize};

use crate::Todo;
use crate::observe::clean;

/// The oldest items of a longer list are dropped, so that an update stays cheap.
const MAX_TODOS: usize = 500;

/// The main agent's list, each item with its id.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Todos(Vec<(Option<String>, Todo)>);

impl Todos {
    pub(crate) fn update(&mut self, update: &TodoList) {
        let list = &mut self.0;
        list.drain(..if update.partial { list.len().saturating_sub(MAX_TODOS) } else { list.len() });
        for item in &update.todos {
            let (id, text) = (&item.id, clean(item.text.clone()).map(String::from));
            match (list.iter_mut().find(|(known, _)| id.is_some() && known == id), text) {
                (Some((_, todo)), text) => {
                    todo.status = item.status.unwrap_or(todo.status);
                    todo.text = text.unwrap_or(std::mem::take(&mut todo.text));
                }
                (None, Some(text)) => list.push((id.clone(), Todo { text, status: item.status.unwrap_or_default() })),
                // It was made in another session, or its text was not stored.
                (None, None) => {}
            }
        }
    }

    pub(crate) fn finish(self) -> Vec<Todo> {
        self.0.into_iter().map(|(_, todo)| todo).filter(|todo| todo.status != TodoStatus::Cancelled).collect()
    }
}
