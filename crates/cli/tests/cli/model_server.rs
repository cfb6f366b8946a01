//! A mock of a model, and sessions for it to read.

pub(crate) use testkit::ModelServer;

pub(crate) fn work(sandbox: &testkit::Sandbox, project: &str, day: u32, turns: &[(&str, &str)]) {
    sandbox.work(project, day, turns);
}
