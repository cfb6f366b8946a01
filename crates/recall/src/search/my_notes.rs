//! The generated files, and the `## My notes` that a person added to them.
//!
//! Their chunks have an owner of their own, so that a session is indexed without them: the session's log, a line break
//! and the file. A daily log has no session.

use std::collections::BTreeMap;

use inbox::LogId;
use jiff::civil::Date;
use rusqlite::{Row, params};

use super::{Document, Indexer};
use crate::index::{damaged, log};
use crate::{Error, Index};

pub(crate) const SCHEMA: &str = "
    CREATE TABLE pages (
        file TEXT PRIMARY KEY, log TEXT NOT NULL, project TEXT, day TEXT NOT NULL, version TEXT NOT NULL,
        has_notes INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX pages_by_day ON pages (day, version);
    CREATE INDEX pages_by_project ON pages (project, day, version);
    CREATE INDEX pages_with_notes ON pages (version) WHERE has_notes;
";

/// A note, a ledger or a daily log.
#[derive(Clone, Debug)]
pub struct GeneratedFile {
    /// Relative to the vault.
    pub file: String,
    /// Its session's log, which is empty for a daily log.
    pub log: String,
    /// Its project, unless it is a daily log.
    pub project: Option<String>,
    /// The last day that it tells of.
    pub day: Date,
}

/// The session or memory that an owner stands for, and the file if it is that of `## My notes`.
pub(super) fn split_owner(owner: &str) -> (&str, Option<&str>) {
    owner.split_once('\n').map_or((owner, None), |(log, file)| (log, Some(file)))
}

impl Index {
    /// The version at which files were read: the `latest` of one project or of all, and those that had notes.
    pub fn page_versions(&self, project: Option<&str>, latest: u32) -> Result<BTreeMap<String, String>, Error> {
        let pair = |row: &Row<'_>| Ok((row.get(0)?, row.get(1)?));
        let mut versions: BTreeMap<_, _> = self.rows("SELECT file, version FROM pages WHERE has_notes", [], pair)?;
        let (test, keys) = match project {
            Some(_) => ("project IS ?1", vec![project, None]),
            None => ("?1 IS NULL", vec![None]),
        };
        let sql = format!("SELECT file, version FROM pages WHERE {test} ORDER BY day DESC LIMIT ?2");
        for key in keys {
            versions.extend(self.rows::<_, Vec<_>>(&sql, params![key, latest], pair)?);
        }
        Ok(versions)
    }

    /// What a file was generated from.
    pub fn page(&self, file: &str) -> Result<Option<GeneratedFile>, Error> {
        let mut pages: Vec<_> = self.rows("SELECT log, project, day FROM pages WHERE file = ?", [file], |row| {
            let day = row.get_ref(2)?.as_str()?.parse().map_err(damaged)?;
            Ok(GeneratedFile { file: file.to_owned(), log: row.get(0)?, project: row.get(1)?, day })
        })?;
        Ok(pages.pop())
    }

    /// The sessions that a file tells of.
    pub fn logs_on_page(&self, file: &str) -> Result<Vec<LogId>, Error> {
        let sql = "SELECT log FROM pages WHERE file = ?1 AND log != ''
                   UNION ALL SELECT days.log FROM pages JOIN days USING (day) WHERE file = ?1 AND pages.log = ''";
        self.rows(sql, [file], log)
    }
}

impl Indexer {
    /// Indexes the `## My notes` that a file has at some version. With no version, it has notes that are yet to be read.
    pub fn set_page(
        &mut self,
        index: &Index,
        page: &GeneratedFile,
        version: Option<&str>,
        notes: &str,
    ) -> Result<(), Error> {
        let GeneratedFile { file, log, project, day } = page;
        let values = params![
            file,
            log,
            project,
            day.to_string(),
            version.unwrap_or("unread"),
            version.is_none() || !notes.is_empty()
        ];
        index.run("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)", values)?;
        self.set(index, &format!("{log}\n{file}"), Some(Document::of_my_notes(project.as_deref(), *day, notes)))
    }

    /// Takes out a file that is no longer generated.
    pub fn remove_page(&mut self, index: &Index, file: &str) -> Result<(), Error> {
        let Some(page) = index.page(file)? else { return Ok(()) };
        index.run("DELETE FROM pages WHERE file = ?", [file])?;
        self.set(index, &format!("{}\n{file}", page.log), None)
    }
}
