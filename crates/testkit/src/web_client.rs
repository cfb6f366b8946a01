//! A client of the web UI that sends exactly the headers it is given.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::Sandbox;

/// A client of one running server.
pub struct WebClient {
    sandbox: Sandbox,
    /// `127.0.0.1:PORT`.
    pub host: String,
    /// What opens its views.
    pub token: String,
}

/// What the server answered.
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The status line and the headers.
    pub head: String,
    /// The rest.
    pub body: String,
}

impl WebClient {
    /// For the server of this sandbox, at the address that it gave out.
    pub fn new(sandbox: &Sandbox, address: &str) -> Self {
        let (host, token) = address.trim_end().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { sandbox: sandbox.clone(), host: host.into(), token: token.into() }
    }

    /// `request` is a method and a path. `Host` is this server's own unless `headers` has one.
    pub fn send(&self, request: &str, headers: &[&str], body: &[u8]) -> Response {
        self.sandbox.note_input(body);
        let mut head = format!("{request} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n", body.len());
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.host);
        }
        head.extend(headers.iter().flat_map(|header| [header, "\r\n"]));
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        // The server may refuse, and hang up, before it has read everything.
        let _ = stream.write_all(&[head.as_bytes(), b"\r\n", body].concat());
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// Sends a request with the token, and its body as a form.
    pub fn with_token(&self, request: &str, body: &str) -> Response {
        let form = "Content-Type: application/x-www-form-urlencoded";
        self.send(request, &[&format!("Authorization: Bearer {}", self.token), form], body.as_bytes())
    }

    /// The HTML of a view that must open.
    pub fn html(&self, path: &str) -> String {
        let reply = self.with_token(&format!("GET {path}"), "");
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        reply.body
    }

    /// The words of a view, without the frame around it.
    pub fn text(&self, path: &str) -> String {
        let html = self.html(path);
        let main = &html[html.find("<main").unwrap()..html.find("</main>").unwrap()];
        let words = regex::Regex::new("<[^>]*>").unwrap().replace_all(main, " ");
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Response {
    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
