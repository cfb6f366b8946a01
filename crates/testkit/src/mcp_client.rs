//! A client that speaks to the MCP server as a harness does.

use std::io::{BufRead, BufReader, Read, Write};

use serde_json::{Value, json};

/// A client of one server. Dropping it hangs up.
pub struct McpClient {
    requests: Box<dyn Write>,
    replies: Box<dyn BufRead>,
}

impl McpClient {
    /// Greets the server at the other end of these streams.
    pub fn new(requests: impl Write + 'static, replies: impl Read + 'static) -> Self {
        let mut client = Self { requests: Box::new(requests), replies: Box::new(BufReader::new(replies)) };
        // Harnesses probe before they initialise.
        assert!(client.ask("server/discover", json!({}))["error"].is_object());
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "hooktrail");
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: &Value) {
        self.requests.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Sends a request, and returns the whole reply.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The answer's text, after `error: ` if it is one.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        let mark = if result["isError"] == true { "error: " } else { "" };
        format!("{mark}{}", result["content"][0]["text"].as_str().unwrap())
    }
}
