//! A loopback server that answers as a test tells it to, and a sandbox with a sink that points at it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, succeed};

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The method and the path.
    pub line: String,
    pub authorization: Option<String>,
    pub body: Value,
}

#[derive(Clone)]
pub(crate) enum Reply {
    /// A status, more header lines, and a body.
    Raw(u16, &'static str, String),
    /// Nothing, until the client gives up.
    Hang,
}

impl Reply {
    pub(crate) fn json(status: u16, body: Value) -> Self {
        Self::Raw(status, "", body.to_string())
    }
}

type Script = Box<dyn FnMut(&Request) -> Option<Reply> + Send>;

pub(crate) struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    script: Arc<Mutex<Script>>,
}

impl Server {
    /// It agrees to everything, in words that both Hindsight's and harness-mem's clients accept.
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, requests: Arc::default(), script: Arc::new(Mutex::new(Box::new(|_| None))) };
        let (requests, script) = (Arc::clone(&server.requests), Arc::clone(&server.script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, script) = (Arc::clone(&requests), Arc::clone(&script));
                std::thread::spawn(move || serve(stream, &requests, &script));
            }
        });
        server
    }

    /// From now on `script` answers, except where it gives `None`.
    pub(crate) fn answer(&self, script: impl FnMut(&Request) -> Option<Reply> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since the last call.
    pub(crate) fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// The bodies of the posts since the last call.
    pub(crate) fn posts(&self) -> Vec<Value> {
        self.take().into_iter().filter(|request| request.line.starts_with("POST")).map(|post| post.body).collect()
    }

    /// The contents of the harness-mem events that were posted since the last call.
    pub(crate) fn contents(&self) -> Vec<String> {
        self.posts().iter().map(|post| post["event"]["payload"]["content"].as_str().unwrap().to_owned()).collect()
    }

    /// A sandbox with one sink of this type, and `more` lines in its table.
    pub(crate) fn sandbox(&self, kind: &str, more: &str) -> Sandbox {
        let sandbox = Sandbox::bare();
        self.configure(&sandbox, kind, more);
        sandbox
    }

    pub(crate) fn configure(&self, sandbox: &Sandbox, kind: &str, more: &str) {
        sandbox
            .configure(&format!("capture_events = true\n[[sinks]]\ntype = '{kind}'\nurl = '{}'\n{more}\n", self.url));
    }
}

fn serve(mut stream: TcpStream, requests: &Mutex<Vec<Request>>, script: &Mutex<Script>) {
    let mut input = BufReader::new(stream.try_clone().unwrap());
    let head: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| Some(line.strip_prefix(name)?.to_owned()));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut body).unwrap();
    let request = Request {
        line: head[0].trim_end_matches(" HTTP/1.1").to_owned(),
        authorization: header("authorization: "),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let reply = script.lock().unwrap()(&request);
    requests.lock().unwrap().push(request);
    match reply.unwrap_or_else(|| Reply::json(200, json!({"ok": true, "success": true, "status": "completed"}))) {
        Reply::Hang => drop(input.read(&mut [0])),
        Reply::Raw(status, headers, body) => {
            let length = body.len();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
            );
        }
    }
}

impl Sandbox {
    /// Stores a producer's prompt, with `more` fields. Unlike `emit`, it starts no delivery.
    pub(crate) fn say(&self, session: &str, text: &str, more: Value) {
        let mut event = json!({"source": "bot", "source_session_id": session, "event": "prompt_submitted",
                               "cwd": "/home/dev/shop", "payload": {"text": text}});
        event.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.write("store/inbox/spool/said.json", event.to_string());
        self.run(&["flush"]);
    }

    /// The first sink in `status`.
    pub(crate) fn sink(&self) -> Value {
        self.rows(&["status"])[0]["sinks"][0].clone()
    }

    /// What follows a hook, run to its end.
    pub(crate) fn detached_flush(&self) {
        let request = serde_json::to_vec(&engine::FlushRequest::default()).unwrap();
        succeed(&mut self.command(&["detached-flush"]), &request);
    }
}
