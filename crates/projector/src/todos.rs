//! Follows the agent's to-do list through its updates.

use envelope::TodoStatus;

use crate::Todo;
use crate::observe::{Body, Observation, clean};

/// The oldest items of a longer list are dropped, so that an update stays cheap.
const MAX_TODOS: usize = 500;

/// The main agent's list after the last update.
pub(crate) fn todos(all: &[Observation]) -> Vec<Todo> {
    let mut list = Vec::<(Option<&str>, Todo)>::new();
    for seen in all.iter().filter(|seen| seen.is_main()) {
        let Body::Todos(_, update) = &seen.body else { continue };
        list.drain(..if update.partial { list.len().saturating_sub(MAX_TODOS) } else { list.len() });
        for item in &update.todos {
            let (id, text) = (item.id.as_deref(), clean(item.text.clone()).map(String::from));
            match (list.iter_mut().find(|(known, _)| id.is_some() && *known == id), text) {
                (Some((_, todo)), text) => {
                    todo.status = item.status.unwrap_or(todo.status);
                    todo.text = text.unwrap_or(std::mem::take(&mut todo.text));
                }
                (None, Some(text)) => list.push((id, Todo { text, status: item.status.unwrap_or_default() })),
                // It was made in another session, or its text was not stored.
                (None, None) => {}
            }
        }
    }
    list.into_iter().map(|(_, todo)| todo).filter(|todo| todo.status != TodoStatus::Cancelled).collect()
}
