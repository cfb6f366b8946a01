//! An OpenAI-compatible server on loopback that answers as a test says.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub(crate) struct Request {
    pub head: String,
    pub body: Value,
}

impl Request {
    /// What the model is given to read.
    pub(crate) fn material(&self) -> Value {
        serde_json::from_str(self.body["messages"][1]["content"].as_str().unwrap()).unwrap()
    }

    /// The id of the first event, passage or note that holds `text`.
    pub(crate) fn id_of(&self, text: &str) -> Value {
        let material = self.material();
        let items = [&material["events"], &material["passages"], &material].into_iter().find_map(Value::as_array);
        let found = items.unwrap().iter().find(|item| item["text"].as_str().unwrap().contains(text));
        found.map_or(json!("none"), |item| item["id"].clone())
    }

    pub(crate) fn claim(&self, claim: &str, cited: &str) -> Value {
        json!({"claim": claim, "sources": [self.id_of(cited)]})
    }
}

pub(crate) enum Reply {
    Says(String),
    Raw(u16, Value),
    Hangs,
}

pub(crate) fn says(answer: Value) -> Reply {
    Reply::Says(answer.to_string())
}

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

pub(crate) struct ModelServer {
    pub url: String,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ModelServer {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let silent: Script = Box::new(|_| says(json!({"articles": [], "claims": [], "conflicts": []})));
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let server = Self { url, script: Arc::new(Mutex::new(silent)), requests: Arc::default() };
        let (script, requests) = (Arc::clone(&server.script), Arc::clone(&server.requests));
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream);
                let reply = script.lock().unwrap()(&request);
                requests.lock().unwrap().push(request);
                let (status, body) = match reply {
                    Reply::Says(text) => (200, json!({"choices": [{"message": {"content": text}}]})),
                    Reply::Raw(status, body) => (status, body),
                    Reply::Hangs => {
                        held.push(stream);
                        continue;
                    }
                };
                let body = body.to_string();
                let headers = format!("Content-Length: {}\r\nRetry-After: 0\r\nConnection: close", body.len());
                let _ = write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}");
            }
        });
        server
    }

    /// Makes it the sandbox's model. `more` goes on in the `[model]` table.
    pub(crate) fn serve(&self, sandbox: &Sandbox, more: &str) {
        sandbox.configure(&format!("capture_events = true\n[model]\nurl = \"{}\"\n{more}\n", self.url));
    }

    pub(crate) fn script(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since this was last called.
    pub(crate) fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub(crate) fn take_text(&self) -> String {
        self.take().iter().map(|request| request.body.to_string()).collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap() }
}

/// Imports a session of `project` on a day of March 2026, with these prompts and answers.
pub(crate) fn work(sandbox: &Sandbox, project: &str, day: u32, turns: &[(&str, &str)]) {
    let claude = crate::sandbox::Claude::in_folder(&format!("{project}-{day}"), sandbox.home.join(project));
    let hour = format!("2026-03-{day:02}T09");
    let lines: String = (1..).zip(turns).map(|(at, (asked, said))| claude.turn_at(&hour, at, asked, said)).collect();
    sandbox.run(&["import", sandbox.write(&format!("{}.jsonl", claude.id), lines).as_str()]);
}

pub(crate) const MONEY: (&str, &str) = ("Invoice totals are off by a cent", "Totals now use Decimal and round once.");
pub(crate) const TAX: (&str, &str) = ("Where does the tax go?", "The tax is applied after the discount.");
