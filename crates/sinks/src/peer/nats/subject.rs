//! Subjects: `<stream>.<project>.<member>.<machine>.<session>`. The server's permissions can tie a login to one
//! member's, which is how a reader knows who sent a message.

use envelope::Key;

/// The project of what concerns every project. No name becomes this.
pub(super) const ALL_PROJECTS: &str = "_all";

pub(super) struct Subject<'a> {
    pub project: &'a str,
    pub member: &'a str,
    pub machine: &'a str,
}

impl<'a> Subject<'a> {
    pub(super) fn parse(subject: &'a str) -> Option<Self> {
        let mut tokens = subject.split('.').skip(1);
        Some(Self { project: tokens.next()?, member: tokens.next()?, machine: tokens.next()? })
    }

    /// Whether it falls to the worker with this number, counted from 1, of `workers`.
    pub(super) fn falls_to(&self, worker: u16, workers: u16) -> bool {
        let key = Key::of([self.project]);
        let hash = u16::from_be_bytes([key.as_bytes()[0], key.as_bytes()[1]]);
        self.project == ALL_PROJECTS || hash.checked_rem(workers).map(|share| share + 1) == Some(worker)
    }
}

/// A project's name as one token.
pub(super) fn token(project: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
    let token: String = project.to_lowercase().chars().take(64).map(safe).collect();
    match token.trim_start_matches('_') {
        "" => "unknown".to_owned(),
        token => token.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_a_wildcard_or_more_than_one_token() {
        assert_eq!(["Shop.web", "a *>", "_all", ""].map(token), ["shop-web", "a---", "all", "unknown"]);
    }

    #[test]
    fn each_project_falls_to_one_worker() {
        for project in ["shop", "api", "docs", "infra"] {
            let subject = Subject { project, member: "ada", machine: "one" };
            assert_eq!((1..=3).filter(|&worker| subject.falls_to(worker, 3)).count(), 1);
        }
    }
}
