//! Reads the totals that Copilot CLI writes when it shuts down. It records no count for each reply.

use envelope::Draft;

use crate::json::{Entries, Raw, Text, first_of};
use crate::usage;

wire! {
    /// The totals of a session, or of one of its agents.
    Totals {
        snapshot: Option<Box<Totals<'a>>> = "accountingSnapshot",
        since: Text<'a> = "sessionStartTime",
        models: Entries<'a, Model<'a>> = "modelMetrics",
        agents: Entries<'a, Totals<'a>> = "agentMetrics",
    }
}

wire! {
    Model {
        tokens: Entries<'a, Option<u64>> = "usage",
    }
}

wire! {
    Shutdown {
        data: Totals<'a> = "data",
    }
}

/// One draft for each agent and model of a `session.shutdown` line.
pub(super) fn at_shutdown(line: &str, session: &str) -> Vec<Draft> {
    let data = Raw(line).get::<Shutdown>().data;
    let totals = data.snapshot.as_deref().unwrap_or(&data);
    let mut agents = Vec::from_iter(totals.agents.0.iter().map(|(agent, totals)| (&**agent, totals)));
    if agents.is_empty() {
        agents.push(("main", totals));
    }
    let mut drafts = Vec::new();
    for (agent, own) in agents {
        for (model, Model { tokens }) in &own.models.0 {
            let [input, cached, output] =
                ["inputTokens", "cacheReadTokens", "outputTokens"].map(|key| tokens.count(key));
            let Some(used) = usage::tokens(model, &[input], cached, &[output]) else { continue };
            // Totals that run from the same time are readings of one count.
            let mut draft = usage::reported(used, &format!("{}:{agent}:{model}", first_of([&totals.since, session])));
            draft.agent = (agent != "main").then(|| agent.into());
            drafts.push(draft);
        }
    }
    drafts
}
