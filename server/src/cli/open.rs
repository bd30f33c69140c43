//! Bare `orca-dag` and `open`: the two commands that sign a browser in.

use anyhow::Result;
use model::RunId;
use runtime::Environment;
use serde_json::json;

use super::{Context, output::Output};
use crate::{
    browser,
    client::Client,
    http::wire::{Done, OpenWorkspace, Shutdown},
    launch,
    serve::{self, Role},
    skill::{self, Action},
    switched_on,
};

pub fn serve_here(context: &Context, no_skill: bool) -> Result<()> {
    let Context { home, workspace, out } = context;
    if !no_skill && !switched_on("ORCA_DAG_NO_SKILL") {
        install_skill(*out);
    }
    if let Some(other) = Client::to_running(home, workspace)?
        .filter(|client| client.address.version != crate::VERSION)
    {
        // One that is busy stays, and serves this workspace too.
        super::control::end_server(context, &other, &Shutdown { only_if_idle: true }).ok();
    }
    let lock = if launch::is_under_orca_agent() { None } else { home.lock()? };
    let Some(lock) = lock else { return open(context, None) };
    let (home_copy, workspace_copy, out) = (home.clone(), workspace.clone(), *out);
    serve::serve(home, lock, workspace, Role::Foreground, move |address| {
        match Client::new(&home_copy, address.clone(), &workspace_copy) {
            Ok(client) => show(out, &client, None),
            Err(error) => out.warn(error),
        }
    })
}

pub fn open(context: &Context, run: Option<&RunId>) -> Result<()> {
    let client = context.client()?;
    let path = context.workspace.to_string_lossy().into_owned();
    client.post::<Done>(
        "/api/workspaces",
        &OpenWorkspace { path, environment: Some(Environment::of_this_process()) },
    )?;
    let run = match run {
        Some(run) => Some(client.run(run)?.id().clone()),
        // The front page is the first workspace's, which may be another.
        None => super::status::runs(&client)
            .ok()
            .and_then(|list| list.runs.into_iter().min_by_key(|run| !run.state.is_active()))
            .map(|run| run.id.into()),
    };
    show(context.out, &client, run.as_ref());
    Ok(())
}

fn show(out: Output, client: &Client, run: Option<&RunId>) {
    let (link, tunnel) = (client.sign_in_link(run), browser::tunnel_command(client.address.port));
    let json = json!({ "url": link, "workspace": client.workspace, "port": client.address.port, "tunnel": tunnel });
    out.result(&json, || {
        format!("orca-dag serves {}\n{link}{}", client.workspace.display(), tunnel_advice(client))
    });
    browser::open(&link, &client.workspace);
}

pub fn tunnel_advice(client: &Client) -> String {
    let advice = |tunnel| {
        format!("\nTo reach it from your own machine, run this there first:\n    {tunnel}")
    };
    browser::tunnel_command(client.address.port).map_or_default(advice)
}

fn install_skill(out: Output) {
    for step in skill::install() {
        match step {
            Ok(step) if step.action == Action::BackUp => {
                out.say(format!("Kept your edited skill as {}", step.path.display()))
            }
            Ok(step) => out.say(format!("Installed the skill: {}", step.path.display())),
            Err(error) => out.warn(format!("the skill was not installed in {error}")),
        }
    }
}
