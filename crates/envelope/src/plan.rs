//! What the agent means to do: its plan and its to-do list.

record! {
    /// A plan that the agent put to the user. A proposal and the verdict on it share a `subject`.
    Plan {
        required {
            /// The plan, in Markdown. Empty at the `pointer` level, and in a verdict that does not repeat it.
            text: String,
        }
        optional {}
        defaulted {
            /// What the user made of it.
            status / with_status: PlanStatus,
        }
    }
}

choice! {
    /// What the user made of a plan.
    #[derive(Default)]
    PlanStatus {
        /// Nothing yet.
        #[default]
        Proposed = "proposed",
        /// They told the agent to carry it out.
        Accepted = "accepted",
        /// They turned it down.
        Rejected = "rejected",
    }
}

record! {
    /// The agent's to-do list.
    TodoList {
        required {
            /// Its items, in order.
            todos: Vec<Todo>,
        }
        optional {}
        defaulted {
            /// Whether these are only the items that are new or changed, each known by its `id`.
            partial / with_partial: bool,
        }
    }
}

record! {
    /// One item of a to-do list. In a partial list, what is absent stays as it was.
    Todo {
        required {}
        optional {
            /// The source's own id for it.
            id / with_id: String,
            /// What is to be done.
            text / with_text: String,
            /// How far it has come. A new item is `pending`.
            status / with_status: TodoStatus,
        }
    }
}

default_is_new!(Todo);

choice! {
    /// How far a to-do has come.
    #[derive(Default)]
    TodoStatus {
        /// It has not been started.
        #[default]
        Pending = "pending",
        /// It is being worked on.
        InProgress = "in_progress",
        /// It is done.
        Completed = "completed",
        /// It was taken off the list.
        Cancelled = "cancelled",
    }
}
