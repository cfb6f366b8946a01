//! A harness's own command line as the back end.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use capture::{Home, ModelSettings};
use setup::{Headless, Host, Question};

use super::{BackEnd, ModelError, Request};
use crate::store::Machine;

const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const POLL: Duration = Duration::from_millis(20);
/// For a program to end once it is told to, and for its pipes to close once it has.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Program {
    harness: &'static Headless,
    path: Utf8PathBuf,
    host: Host,
    model: Option<String>,
    timeout: Duration,
}

impl Program {
    pub(super) fn new(cli: &str, settings: &ModelSettings, home: &Home, machine: &Machine) -> Result<Self, String> {
        let harness = Headless::named(cli).ok_or_else(|| {
            let known: Vec<_> = Headless::all().iter().map(|harness| format!("{:?}", harness.program())).collect();
            format!("`cli` in [model] must be {}", known.join(" or "))
        })?;
        let internal = ("HOOKTRAIL_INTERNAL".to_owned(), "1".to_owned());
        let host = machine.host.with_variables(settings.environment.clone().into_iter().chain([internal]));
        let path = settings.program.as_ref().map(|program| home.resolve(program)).or_else(|| harness.locate(&host));
        let missing = || format!("`{}` is not on PATH; install it, or set `program` in [model]", harness.program());
        let timeout = Duration::from_secs(settings.timeout_seconds);
        Ok(Self { harness, path: path.ok_or_else(missing)?, host, model: settings.name.clone(), timeout })
    }

    /// Starts it in an empty folder, where it finds no project's settings. Captured text goes only through the pipe.
    fn start(&self, request: &Request, folder: &std::path::Path) -> io::Result<Child> {
        let folder =
            Utf8Path::from_path(folder).ok_or_else(|| io::Error::other("the temporary folder is not UTF-8"))?;
        let question = Question {
            model: self.model.as_deref(),
            instructions_file: &folder.join("instructions.txt"),
            schema: &request.schema.to_string(),
            schema_file: &folder.join("schema.json"),
            material: &request.material,
        };
        std::fs::write(question.instructions_file, &request.instructions)?;
        std::fs::write(question.schema_file, question.schema)?;
        let invocation = self.harness.invoke(&self.host, &question).map_err(io::Error::other)?;
        let mut command = Command::new(&self.path);
        command.args(invocation.arguments).current_dir(folder).env_clear().envs(self.host.variables());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let stdin = child.stdin.take();
        // If it stops reading, its exit status says why.
        std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(invocation.input.as_bytes())));
        Ok(child)
    }
}

impl BackEnd for Program {
    fn send(&self, request: &Request) -> Result<String, ModelError> {
        let unusable = |error: io::Error| ModelError::Unusable(format!("cannot run {}: {error}", self.path));
        let failed =
            |what: String| ModelError::Unavailable { cause: format!("`{}` {what}", self.name()), retry_after: None };
        let folder = tempfile::Builder::new().prefix("hooktrail-model-").tempdir().map_err(unusable)?;
        let mut child = self.start(request, folder.path()).map_err(unusable)?;
        let streams = [drain(child.stdout.take()), drain(child.stderr.take())];
        let Some(status) = wait(&mut child, self.timeout).map_err(unusable)? else {
            stop(&mut child);
            let (name, seconds) = (self.name(), self.timeout.as_secs());
            return Err(ModelError::TimedOut(format!("`{name}` did not answer within {seconds} s")));
        };
        let [output, errors] = streams.map(|stream| stream.recv_timeout(GRACE).unwrap_or_default());
        match self.harness.answer(&output) {
            Ok(answer) if status.success() => Ok(answer),
            Ok(_) => Err(failed(format!("failed ({status}): {}", complaint(&errors)))),
            Err(error) => Err(failed(format!("failed: {error}"))),
        }
    }

    /// Its own settings may send it anywhere.
    fn is_local(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        self.harness.program()
    }
}

/// Only a line that calls itself an error: the others may echo the request.
fn complaint(errors: &str) -> &str {
    let is_error = |line: &&str| line.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("error"));
    errors.lines().rfind(is_error).unwrap_or("run it yourself to see whether it works and is logged in")
}

/// Never joined, since a program's children may hold its pipes open.
fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let deadline = Instant::now() + timeout;
    while child.try_wait()?.is_none() && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
    child.try_wait()
}

fn stop(child: &mut Child) {
    // A launcher, such as npm's, passes this signal on to the real program. It could not pass on a kill.
    #[cfg(unix)]
    if rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM).is_ok() {
        let _ = wait(child, GRACE);
    }
    let _ = child.kill().and_then(|()| child.wait());
}
