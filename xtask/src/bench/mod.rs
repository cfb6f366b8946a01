//! Times whole processes against yardsticks from the same run. `docs/performance.md` gives the method.

mod chart;
mod embedded;
mod flush;
mod history;
mod hook;
mod import;
mod page;
mod peers;
mod provenance;
mod publish;
mod removal;
mod report;
mod rig;
mod scale;
mod search;
mod text;

use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;

use self::report::Report;
use self::rig::Rig;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The benchmarks to run [default: all]. Set HOOKTRAIL_BIN to skip the release build
    names: Vec<Name>,
    /// A tenth of the data and of the rounds
    #[arg(long)]
    quick: bool,
    /// Put the results in docs/performance.md and its chart
    #[arg(long, conflicts_with_all = ["names", "quick"])]
    write: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    /// A hook on a tool event, beside the floor and what HOOKTRAIL_STATIC_BIN, BASIC_MEMORY_BIN and CLAUDE_MEM_MODULES name
    Hook,
    /// An import, a second one, and the size of the store
    Import,
    /// An import of the real transcripts in the folder that HOOKTRAIL_TRANSCRIPTS names
    Real,
    /// An import of one transcript of 300 MB
    Huge,
    /// A flush after one turn, in a large store and in a long session
    Flush,
    // After `Flush`: it leaves a hundred live sessions in only the larger of the stores that `Flush` compares.
    /// The hooks that begin a session and end a turn, in a large store
    Session,
    /// A search for common words, in a small store and in a large one
    Search,
    /// The views of `serve`, in a large store and of a long session
    Page,
    /// `blame` of a long file with a long history, in a large store
    Blame,
    /// The look at a large work tree when a turn starts
    Observe,
    /// Batches from a Rust program
    Embedded,
    /// A backlog published to a NATS server
    Publish,
    /// A search, a session's start and a flush, in a store of ten times the size
    Scale,
    /// `forget` of one session in a large store
    Forget,
    /// A search during a rebuild and during an import
    Busy,
    /// A flush after a large store was pruned
    Prune,
}

/// Fails if something could not be measured. A missed target is only reported, since load alone can cause one.
pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let rig = Rig::new(args.quick)?;
    let (mut report, mut failed) = (Report::new()?, false);
    for name in Name::value_variants().iter().filter(|name| args.names.is_empty() || args.names.contains(name)) {
        let measured = match name {
            Name::Hook => hook::tool_event(&rig, &mut report),
            Name::Session => hook::session(&rig, &mut report),
            Name::Import => import::run(&rig, &mut report),
            Name::Real => import::real(&rig, &mut report),
            Name::Huge => import::huge(&rig, &mut report),
            Name::Flush => flush::run(&rig, &mut report),
            Name::Search => search::run(&rig, &mut report),
            Name::Page => page::run(&rig, &mut report),
            Name::Blame => provenance::blame(&rig, &mut report),
            Name::Observe => provenance::observe(&rig, &mut report),
            Name::Embedded => embedded::run(&rig, &mut report),
            Name::Scale => scale::run(&rig, &mut report),
            Name::Forget => removal::forget(&rig, &mut report),
            Name::Busy => search::during_writes(&rig, &mut report),
            Name::Prune => removal::prune(&rig, &mut report),
            Name::Publish => publish::run(&rig, &mut report),
        };
        if let Err(error) = measured {
            eprintln!("error: {error:#}");
            failed = true;
        }
    }
    println!("{report}");
    if args.write && !failed {
        report.publish()?;
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
