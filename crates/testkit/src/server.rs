//! A loopback server that answers as a test tells it to, and a sandbox with a sink that points at it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::Sandbox;

/// What a client sent.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method and the path.
    pub line: String,
    /// That header.
    pub authorization: Option<String>,
    /// Null unless it was JSON.
    pub body: Value,
}

/// What the server does.
#[derive(Clone)]
pub enum Reply {
    /// A status, more header lines, and a body.
    Raw(u16, &'static str, String),
    /// Nothing, until the client gives up.
    Hang,
}

impl Reply {
    /// A status and a JSON body.
    pub fn json(status: u16, body: Value) -> Self {
        Self::Raw(status, "", body.to_string())
    }
}

type Script = Box<dyn FnMut(&Request) -> Option<Reply> + Send>;

/// A mock of an HTTP server.
pub struct Server {
    /// Its address.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    script: Arc<Mutex<Script>>,
}

impl Server {
    /// It agrees to everything, in words that both Hindsight's and harness-mem's clients accept.
    pub fn start() -> Self {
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
    pub fn answer(&self, script: impl FnMut(&Request) -> Option<Reply> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// The bodies of the posts since the last call.
    pub fn posts(&self) -> Vec<Value> {
        self.take().into_iter().filter(|request| request.line.starts_with("POST")).map(|post| post.body).collect()
    }

    /// The contents of the harness-mem events that were posted since the last call.
    pub fn contents(&self) -> Vec<String> {
        self.posts().iter().map(|post| post["event"]["payload"]["content"].as_str().unwrap().to_owned()).collect()
    }

    /// A sandbox with one sink of this type, and `more` lines in its table.
    pub fn sandbox(&self, kind: &str, more: &str) -> Sandbox {
        let sandbox = Sandbox::bare();
        self.configure(&sandbox, kind, more);
        sandbox
    }

    /// Makes it a sandbox's only sink, with `more` lines in its table.
    pub fn configure(&self, sandbox: &Sandbox, kind: &str, more: &str) {
        sandbox
            .configure(&format!("capture_events = true\n[[sinks]]\ntype = '{kind}'\nurl = '{}'\n{more}\n", self.url));
    }
}

fn serve(mut stream: TcpStream, requests: &Mutex<Vec<Request>>, script: &Mutex<Script>) {
    let mut input = BufReader::new(stream.try_clone().unwrap());
    let head: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = || head.iter().filter_map(|line| line.split_once(": "));
    let header =
        |name: &str| fields().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned());
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut body).unwrap();
    let request = Request {
        line: head[0].trim_end_matches(" HTTP/1.1").to_owned(),
        authorization: header("authorization"),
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
