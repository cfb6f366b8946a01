//! A running `hooktrail serve`.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::Child;

use testkit::WebClient;

use crate::sandbox::Sandbox;

pub(crate) struct Served {
    child: Child,
    client: WebClient,
}

impl Served {
    pub(crate) fn of(sandbox: &Sandbox) -> Self {
        let mut child = sandbox.command(&["serve", "--port", "0"]).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        Self { client: WebClient::new(sandbox, &address), child }
    }
}

impl Deref for Served {
    type Target = WebClient;

    fn deref(&self) -> &WebClient {
        &self.client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
