//! A backlog published to a real NATS server on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::history::History;
use super::report::{Report, Target};
use super::rig::{Rig, User, bytes_below, medians, settle_disk, timed};
use crate::workspace;

const TURNS_A_SESSION: usize = 37;

pub(super) fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let mut install = Command::new("python3");
    install.args(["-B", "-m", "e2e.nats.install"]).current_dir(workspace::root());
    let program = timed(install.env("E2E_TOOLS", workspace::target().join("e2e")))?.stdout;
    let (user, sessions) = (rig.user("publish")?, rig.scaled(200));
    History::new(&rig.corpus, 5).write(&user, sessions, TURNS_A_SESSION)?;
    timed(user.hooktrail(["import"]).arg(user.transcripts()))?.expect(&format!("Brought {sessions} "))?;
    let recorded = timed(&mut user.hooktrail(["events", "--json"]))?.stdout.lines().count() as f64;
    let [rate, bytes] = medians(rig.scaled(3), |round| {
        let data = user.home.join(format!("stream-{round}"));
        settle_disk()?;
        let server = Server::start(user.command(program.trim()).args(["-js", "-sd"]).arg(&data))?;
        let sink = format!("name = 'round-{round}'\ntype = 'nats'\nurl = 'nats://{}'\nmember = 'dev'", server.address);
        fs::write(user.store().join("config.toml"), format!("[[sinks]]\n{sink}\npull = []\n"))?;
        let (seconds, events) = sync(&user)?;
        ensure!(events == recorded, "{events} of {recorded} events were published");
        Ok([events / seconds, bytes_below(&data)? as f64 / events])
    })?;
    let work = format!("`sync` of {recorded} events to JetStream, each acknowledged");
    report.add(&work, Target::AtLeast(10_000.0), rate, " events/s", &format!("{bytes:.0} bytes each in the stream"));
    Ok(())
}

/// Not by `timed`, which would wait for the server too.
fn sync(user: &User<'_>) -> Result<(f64, f64)> {
    let started = Instant::now();
    let output = user.hooktrail(["sync", "--json"]).output()?;
    let (seconds, said) = (started.elapsed().as_secs_f64(), String::from_utf8(output.stdout)?);
    ensure!(output.status.success(), "`hooktrail sync` failed: {said}{}", String::from_utf8_lossy(&output.stderr));
    let synced: serde_json::Value = serde_json::from_str(&said)?;
    Ok((seconds, synced["events"].as_f64().context("`sync` gave no count")?))
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    /// On a port of its own choosing.
    fn start(command: &mut Command) -> Result<Self> {
        let process = command.args(["-a", "127.0.0.1", "-p", "-1"]).stderr(Stdio::piped()).spawn()?;
        let mut server = Self { process, address: String::new() };
        let log = BufReader::new(server.process.stderr.as_mut().context("nats-server has no log")?);
        let address = |line: String| Some(line.split_once("client connections on ")?.1.to_owned());
        server.address = log.lines().map_while(Result::ok).find_map(address).context("nats-server did not start")?;
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
