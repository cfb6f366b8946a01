//! An OpenAI-compatible server on loopback that answers as a test says.

use serde_json::{Value, json};

use crate::{Reply, Request, Sandbox, Server};

/// A prompt and its answer, for a model to read.
pub const MONEY: (&str, &str) = ("Invoice totals are off by a cent", "Totals now use Decimal and round once.");
/// Another.
pub const TAX: (&str, &str) = ("Where does the tax go?", "The tax is applied after the discount.");

/// A mock of a model.
pub struct ModelServer {
    /// What the config calls `url`.
    pub url: String,
    server: Server,
}

impl ModelServer {
    /// It finds nothing to say, until it is given a script.
    pub fn start() -> Self {
        let server = Server::start();
        let model = Self { url: format!("{}/v1", server.url), server };
        model.script(|_| says(json!({"articles": [], "claims": [], "conflicts": []})));
        model
    }

    /// Makes it the sandbox's model. `more` goes on in the `[model]` table.
    pub fn serve(&self, sandbox: &Sandbox, more: &str) {
        sandbox.configure(&format!("capture_events = true\n[model]\nurl = \"{}\"\n{more}\n", self.url));
    }

    /// From now on `script` answers. A client may try again at once.
    pub fn script(&self, mut script: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.server.answer(move |request| match script(request) {
            Reply::Raw(status, "", body) => Some(Reply::Raw(status, "retry-after: 0\r\n", body)),
            reply => Some(reply),
        });
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        self.server.take()
    }

    /// Their bodies, end to end.
    pub fn take_text(&self) -> String {
        self.take().iter().map(|request| request.body.to_string()).collect()
    }
}

/// A model's reply whose content is this JSON or text.
pub fn says(answer: impl ToString) -> Reply {
    Reply::json(200, json!({"choices": [{"message": {"content": answer.to_string()}}]}))
}

/// A request to a model.
impl Request {
    /// What the model is given to read.
    pub fn material(&self) -> Value {
        serde_json::from_str(self.body["messages"][1]["content"].as_str().unwrap()).unwrap()
    }

    /// The id of the first event, passage or note that holds `text`.
    pub fn id_of(&self, text: &str) -> Value {
        let material = self.material();
        let items = [&material["events"], &material["passages"], &material].into_iter().find_map(Value::as_array);
        let found = items.unwrap().iter().find(|item| item["text"].as_str().unwrap().contains(text));
        found.map_or(json!("none"), |item| item["id"].clone())
    }

    /// A claim whose source is what holds `cited`.
    pub fn claim(&self, claim: &str, cited: &str) -> Value {
        json!({"claim": claim, "sources": [self.id_of(cited)]})
    }
}
