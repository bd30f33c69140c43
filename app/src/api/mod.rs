//! The page's server functions. Reads are GETs, which the cookie allows; writes are POSTs.

mod client;
mod supervising;

pub use client::Failure;
use client::KeyedClient;
#[cfg(feature = "ssr")]
pub use client::{KEY_HEADER, KEY_SLOT};
use leptos::{
    prelude::*,
    server_fn::codec::{GetUrl, Json},
};
use model::{Command, Harness, LogPage, Preview, Problem, RunId, Steer, TaskId, TranscriptPage};

pub use supervising::*;

#[cfg(feature = "ssr")]
fn service() -> runtime::Service {
    expect_context()
}

/// Also marks the response as a refusal, which would otherwise count as a fault of the server.
#[cfg(feature = "ssr")]
fn refused(error: runtime::Error) -> Failure {
    expect_context::<leptos_axum::ResponseOptions>()
        .set_status(axum::http::StatusCode::UNPROCESSABLE_ENTITY);
    Failure::new(error.to_string())
}

#[server(prefix = "/api/page", endpoint = "preview", input = GetUrl, client = KeyedClient)]
pub async fn read_preview(
    run: RunId,
    workspace: Option<String>,
    isolation: Option<model::Isolation>,
) -> Result<Preview, Failure> {
    let choices = isolation.map(model::Choice::Isolation).into_iter().collect();
    service()
        .preview(&run, runtime::Caller { workspace, choices, ..Default::default() })
        .await
        .map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "log", input = GetUrl, client = KeyedClient)]
pub async fn read_log(
    run: RunId,
    task: TaskId,
    attempt: u32,
    stage: Option<model::Stage>,
    from: Option<u64>,
) -> Result<LogPage, Failure> {
    service().output(&run, Some(&task), attempt, stage, from).await.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "transcript", input = GetUrl, client = KeyedClient)]
pub async fn read_transcript(
    run: RunId,
    task: TaskId,
    attempt: u32,
    from: Option<u64>,
) -> Result<TranscriptPage, Failure> {
    service().transcript(&run, &task, attempt, from).await.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "steer", input = Json, client = KeyedClient)]
pub async fn steer_agent(run: RunId, task: TaskId, steer: Steer) -> Result<(), Failure> {
    let service = service();
    let sent = match steer {
        Steer::FollowUp { text, images }
            if images.is_empty() && service.lane(&run).await.is_ok() =>
        {
            service.prompt(&run, text).await
        }
        steer => service.steer(&run, &task, steer, &runtime::Caller::default()).await,
    };
    sent.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "plan", input = GetUrl, client = KeyedClient)]
pub async fn read_plan(run: RunId) -> Result<String, Failure> {
    service().plan_file(&run).await.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "problems", input = GetUrl, client = KeyedClient)]
pub async fn read_orca_problems() -> Result<Vec<Problem>, Failure> {
    Ok(service().orca_problems().await)
}

#[server(prefix = "/api/page", endpoint = "models", input = GetUrl, client = KeyedClient)]
pub async fn read_models(harness: Harness) -> Result<Vec<String>, Failure> {
    Ok(service().models(&harness).await)
}

#[server(prefix = "/api/page", endpoint = "environments", input = GetUrl, client = KeyedClient)]
pub async fn read_environments() -> Result<Vec<String>, Failure> {
    service().environments().await.map_err(refused)
}

/// `workspace` pins a Run that is not pinned yet.
#[server(prefix = "/api/page", endpoint = "execute", input = Json, client = KeyedClient)]
pub async fn execute(
    run: RunId,
    command: Command,
    workspace: Option<String>,
) -> Result<(), Failure> {
    let caller = runtime::Caller { workspace, ..Default::default() };
    service().execute(&run, command, caller).await.map_err(refused)
}

/// Without `run`, the edit is a file to make a new Run of in `workspace`.
#[server(prefix = "/api/page", endpoint = "edit", input = Json, client = KeyedClient)]
pub async fn edit(
    run: Option<RunId>,
    workspace: Option<String>,
    edit: model::Edit,
    base: u64,
    dry_run: bool,
) -> Result<model::EditReport, Failure> {
    let caller = runtime::Caller { workspace, ..Default::default() };
    let order = runtime::EditOrder { edit, base: Some(base), dry_run };
    match run {
        Some(run) => service().edit(&run, order, caller).await,
        None => service().open_file(order, caller).await,
    }
    .map_err(refused)
}

/// The keys of a task that its form has no field for, in YAML.
#[server(prefix = "/api/page", endpoint = "keys", input = GetUrl, client = KeyedClient)]
pub async fn read_task_keys(run: RunId, task: TaskId) -> Result<String, Failure> {
    service().task_keys(&run, task).await.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "runs", input = Json, client = KeyedClient)]
pub async fn create_run(objective: String, workspace: Option<String>) -> Result<RunId, Failure> {
    service().create_run(&objective, workspace.as_deref()).await.map_err(refused)
}

#[server(prefix = "/api/page", endpoint = "reset", input = Json, client = KeyedClient)]
pub async fn reset_orca() -> Result<(), Failure> {
    service().reset().await.map_err(refused)
}

/// A POST only because the text may be long.
#[server(prefix = "/api/page", endpoint = "markdown", input = Json, client = KeyedClient)]
pub async fn render_markdown(sources: Vec<String>) -> Result<Vec<String>, Failure> {
    Ok(sources.iter().map(|source| crate::markdown::render(source)).collect())
}

#[server(prefix = "/api/page", endpoint = "export-style", input = GetUrl, client = KeyedClient)]
pub async fn read_export_style() -> Result<String, Failure> {
    Ok(crate::export::style())
}

/// The diff of a task or of the whole Run, as markup.
#[server(prefix = "/api/page", endpoint = "changes", input = GetUrl, client = KeyedClient)]
pub async fn read_changes(run: RunId, task: Option<TaskId>) -> Result<String, Failure> {
    /// More would stall the page.
    const BYTES: u64 = 512 * 1024;
    let diff = service().diff(&run, task.as_ref(), BYTES).await.map_err(refused)?;
    Ok(crate::patch::render(&diff))
}

/// What can be done with a Run's result.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub enum Delivery {
    Land,
    Push,
    /// Also the files that were uncommitted at the start.
    PushAll,
    Refresh,
    Archive,
    Delete,
}

/// Says what came of it.
#[server(prefix = "/api/page", endpoint = "deliver", input = Json, client = KeyedClient)]
pub async fn deliver(run: RunId, what: Delivery) -> Result<String, Failure> {
    let (service, caller) = (service(), runtime::Caller::default());
    let pushed = |request: model::PullRequest| format!("Pushed, for {}", request.url);
    match what {
        Delivery::Land => service.land(&run, &caller).await.map(|landed| landed.to_string()),
        Delivery::Push => service.open_pull_request(&run, false, &caller).await.map(pushed),
        Delivery::PushAll => service.open_pull_request(&run, true, &caller).await.map(pushed),
        Delivery::Refresh => {
            service.refresh_pull_request(&run, &caller).await.map(|_| String::new())
        }
        Delivery::Archive => service.archive(&run, &caller).await.map(|done| done.to_string()),
        Delivery::Delete => service.delete(&run, &caller).await.map(|done| done.to_string()),
    }
    .map_err(refused)
}
