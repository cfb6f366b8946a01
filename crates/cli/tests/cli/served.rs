//! A running `hooktrail serve`, and a client that sends exactly the headers it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use crate::sandbox::Sandbox;

pub(crate) struct Served {
    child: Child,
    /// `127.0.0.1:PORT`.
    pub host: String,
    pub token: String,
}

pub(crate) struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Served {
    pub(crate) fn of(sandbox: &Sandbox) -> Self {
        Self::start(&mut sandbox.command(&[]))
    }

    pub(crate) fn start(hooktrail: &mut Command) -> Self {
        let mut child = hooktrail.args(["serve", "--port", "0"]).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        let (host, token) = address.trim_end().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into(), child }
    }

    /// `request` is a method and a path. `Host` is this server's own unless `headers` has one.
    pub(crate) fn send(&self, request: &str, headers: &[&str], body: &[u8]) -> Reply {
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
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub(crate) fn with_token(&self, request: &str, body: &str) -> Reply {
        let form = "Content-Type: application/x-www-form-urlencoded";
        self.send(request, &[&format!("Authorization: Bearer {}", self.token), form], body.as_bytes())
    }

    /// The HTML of a view that must open.
    pub(crate) fn html(&self, path: &str) -> String {
        let reply = self.with_token(&format!("GET {path}"), "");
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        reply.body
    }

    /// The words of a view, without the frame around it.
    pub(crate) fn text(&self, path: &str) -> String {
        let html = self.html(path);
        let main = &html[html.find("<main").unwrap()..html.find("</main>").unwrap()];
        let words = regex::Regex::new("<[^>]*>").unwrap().replace_all(main, " ");
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
