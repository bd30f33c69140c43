//! `real-agent NAME PROGRAM [ARGS]...` runs a real coding agent against a scripted model.
//!
//! It serves the model on loopback, points the agent at it with a dummy key, and leaves when the
//! agent does. The script is in the prompt: see [`script`].

mod dialects;
mod script;
mod setup;

use std::process::ExitCode;

use axum::{Router, extract::DefaultBodyLimit};
use tokio::{net::TcpListener, process::Command};

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [name, program, arguments @ ..] = &words[..] else { return Ok(ExitCode::from(2)) };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let variables = setup::point_at(name, &format!("http://{}", listener.local_addr()?))?;
    let model = Router::new().fallback(dialects::answer).layer(DefaultBodyLimit::disable());
    tokio::spawn(axum::serve(listener, model).into_future());
    let status = Command::new(program).args(arguments).envs(variables).status().await?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
