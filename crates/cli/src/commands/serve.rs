//! `serve`.

use capture::Home;
use clap::Args;
use engine::Engine;
use engine::internal::PageApi;

use crate::failure::{Failure, Outcome};
use crate::{context, output};

#[derive(Debug, Args)]
pub(super) struct Serve {
    /// The port on 127.0.0.1; 0 takes any free one [default: 4665, or any free one if that is taken]
    #[arg(long)]
    port: Option<u16>,
}

impl Serve {
    pub(super) fn run(self) -> Outcome {
        let engine = context::engine()?;
        let (home, machine, folder) = (Home::from_env()?, context::machine()?, context::folder());
        // The token opens one scope's store, whatever the config comes to say of this folder.
        let scope = engine.capture().scope().to_owned();
        let options = serve::PageOptions {
            token: engine.token()?,
            actor: context::actor(),
            status: Box::new({
                let scope = scope.clone();
                move || engine::status(&home, &machine, &folder, Some(&scope))
            }),
            open: Box::new(move || Ok(Engine::new(capture::Capture::from_env()?.in_scope(&scope)?))),
        };
        let failed = |error: serve::PageError| Failure::Message(error.to_string());
        let server = serve::Server::bind(options, self.port).map_err(failed)?;
        output::line(server.address())?;
        output::aside("Open that address in a browser, and keep it to yourself: it holds the token. Ctrl-C stops.");
        server.run().map_err(failed)
    }
}
