//! Where each thing is in a store.

use camino::{Utf8Path, Utf8PathBuf};
use envelope::Key;

use crate::LogId;

/// The layout of the store in one folder. No other code spells a store's paths.
#[derive(Clone, Copy, Debug)]
pub struct StorePaths<'a>(&'a Utf8Path);

macro_rules! paths {
    ($($(#[$doc:meta])+ $name:ident = $($part:literal)/+;)+) => {$(
        $(#[$doc])+
        pub fn $name(self) -> Utf8PathBuf {
            self.0$(.join($part))+
        }
    )+};
}

impl<'a> StorePaths<'a> {
    /// The paths of the store in `root`.
    pub fn of(root: &'a Utf8Path) -> Self {
        Self(root)
    }

    /// Held while a session's logs are changed. Sessions share 4,096 locks, so that there are never more such files.
    pub fn log_lock(self, id: &LogId) -> Utf8PathBuf {
        self.log_locks().join(format!("{:.3}.lock", Key::of([&id.source, &id.session])))
    }

    paths! {
        /// The version of the layout.
        format = "format";
        /// This machine's id.
        machine = "machine";
        /// What tells this store from a copy of it.
        identity = "identity";
        /// Held while the id, or another setting that is made once, is written.
        identity_lock = "identity" / ".lock";
        /// The time zone of the notes.
        timezone = "timezone";
        /// The secret that opens the web page.
        token = "token";
        /// The names that the user gave to projects.
        aliases = "projects.json";
        /// Hashes of what a model has compiled, a file for each day.
        compiled = "compiled";
        /// The receipts of installs.
        backups = "backups";
        /// The projects in which hooks are installed.
        installed_projects = "backups" / "projects.json";
        /// The stores of the other scopes.
        scopes = "scopes";
        /// The notes, unless the config puts them elsewhere.
        vault = "vault";
        /// Where the notes were last written, unless that is `vault`.
        vault_location = "vault-location";
        /// Everything that was captured and cannot be rebuilt.
        inbox = "inbox";
        /// The logs, a folder for each machine.
        logs = "inbox" / "log";
        /// The compressed logs.
        archives = "inbox" / "archive";
        /// What is kept of pruned sessions.
        pruned = "inbox" / "pruned";
        /// The transcripts that hooks named. Nothing else says where a killed session's transcript is.
        watches = "inbox" / "watch";
        /// The places in which an import found another agent's history, and flushes look for more.
        followed = "inbox" / "followed";
        /// Files of envelopes that producers drop.
        spool = "inbox" / "spool";
        /// Invalid envelopes, kept for a person.
        rejected = "inbox" / "rejected";
        /// Envelopes of a newer version, kept for a later hooktrail.
        later = "inbox" / "later";
        /// What each memory service was sent, for a later removal.
        sent = "inbox" / "sent";
        /// The plan of a `forget` that has not finished.
        forget_plan = "inbox" / "forgetting.json";
        /// The plans of scrubs that have not finished.
        scrub_plans = "inbox" / "scrubbing";
        /// Digests of the memories that were last seen in the vault.
        seen_memories = "inbox" / "memories.json";
        /// The time zone as the last sync left it.
        synced_zone = "inbox" / "zone.json";
        /// Everything that can be rebuilt.
        state = "state";
        /// The index.
        index = "state" / "index.sqlite";
        /// The cached briefings.
        briefings = "state" / "briefings";
        /// The sessions that were just briefed.
        briefed = "state" / "briefed";
        /// Hashes of what each session has been told.
        told = "state" / "told";
        /// The files that each live session has changed.
        live_edits = "state" / "live";
        /// Each work tree as each session last saw it.
        work_trees = "state" / "work-trees";
        /// A marker for each session that has grown.
        pending = "state" / "pending";
        /// How far each transcript has been read.
        cursors = "state" / "cursors";
        /// Hashes of the versions of the followed histories that were last read.
        followed_versions = "state" / "followed.json";
        /// Hashes of the lines of long logs that hold no secret.
        clean_lines = "state" / "clean";
        /// Where each record's limits are among the control records, a file for each machine.
        record_tables = "state" / "records";
        /// Each sink's queue and cursors.
        sinks = "state" / "sinks";
        /// Disk space that is set aside for when the disk is full.
        reserve = "state" / "reserve";
        /// What went wrong in hooks and detached flushes.
        faults = "state" / "faults";
        /// Held while the faults are changed.
        faults_lock = "state" / "faults.lock";
        /// The locks of the logs.
        log_locks = "state" / "locks";
        /// Held while a control record is added.
        control_lock = "state" / "control.lock";
        /// Held by whoever changes the index or the vault, or rewrites a log.
        flush_lock = "state" / "flush.lock";
        /// Held by an import or a rebuild, during which readers do not wait.
        long_write_lock = "state" / "long-write.lock";
        /// Present while text is being removed, during which readers do wait.
        removal_running = "state" / "removal.running";
        /// What detached flushes say when `HOOKTRAIL_LOG` is set.
        debug_log = "state" / "debug.log";
        /// Asks the holder of the lock to flush again when it is done.
        flush_wanted = "state" / "flush.wanted";
        /// Present while the notes may be ahead of the index.
        flush_unfinished = "state" / "flush.unfinished";
        /// Written whenever every log is compared with the index.
        last_sweep = "state" / "flush.swept";
        /// Written whenever idle logs are archived.
        last_archiving = "state" / "archive.swept";
        /// Written whenever old events are pruned.
        last_retention = "state" / "retention.applied";
        /// The day of the last scheduled compile.
        last_scheduled_compile = "state" / "compile.scheduled";
        /// Held by a compile.
        compile_lock = "state" / "compile.lock";
        /// Held while a watched transcript is read.
        transcripts_lock = "state" / "transcripts.lock";
        /// Held while the spool is read.
        spool_lock = "state" / "spool.lock";
        /// Present if the last flush found capture switched off.
        gate_was_closed = "state" / "spool.closed";
    }
}
