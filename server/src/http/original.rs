//! The thirteen routes of the original Orca DAG, in its shapes, on both engines.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{Answer, Channel, Choice, Command, Harness, ItemId, Run, RunId};
use runtime::{
    Caller,
    config::{self, Config},
    orca::OrcaError,
};
use serde_json::{Map, Value};

use super::{
    Failure, Server,
    failure::{Answered, Body, Params},
    runs::carry_out,
    wire::{
        CreatedRun, Dag, Done, Health, InWorkspace, Models, NewRun, OfRun, Reset, Resolution,
        RunList, RunRow, RunStatus, StartRun, StopRun, Terminal, Terminals,
    },
};

fn required(run: Option<String>, name: &str) -> Result<RunId, Failure> {
    let run = run.as_deref().map(str::trim).filter(|run| !run.is_empty());
    run.map(RunId::from)
        .ok_or_else(|| Failure::bad_request("run_required", format!("`{name}` is required")))
}

/// The local engine works while Orca does not, so a list of Orca's is then empty, with a warning
/// for those who have Orca at all.
fn without_orca<T>(list: Result<Vec<T>, OrcaError>) -> Result<(Vec<T>, Option<String>), Failure> {
    match list {
        Ok(rows) => Ok((rows, None)),
        Err(OrcaError::Unusable(problem)) => {
            Ok((Vec::new(), (problem.code != "orca_missing").then(|| problem.to_string())))
        }
        Err(error) => Err(runtime::Error::from(error).into()),
    }
}

/// Needs no token.
#[utoipa::path(get, path = "/api/health", security(()), responses((status = OK, body = Health)))]
pub async fn health(State(server): State<Server>) -> Json<Health> {
    let workspace = server.service.first_workspace().to_string_lossy().into_owned();
    Json(Health { ok: true, workspace, worktree: server.service.orca().worktree().to_owned() })
}

/// The workspace's Runs, and those in Orca that belong to no workspace yet. Newest first.
#[utoipa::path(get, path = "/api/runs", params(InWorkspace), responses((status = OK, body = RunList), (status = "default", body = Failure)))]
pub async fn list_runs(
    State(server): State<Server>,
    Params(place): Params<InWorkspace>,
) -> Answered<RunList> {
    let (in_orca, warning) = without_orca(server.service.read_orca_runs().await)?;
    let runs = server.service.runs_of(place.workspace.as_deref()).await?;
    Ok(Json(RunList {
        runs: runs.into_iter().map(|run| RunRow::new(run, &in_orca)).collect(),
        warning,
    }))
}

/// Makes an empty Run, in Orca if that knows the workspace.
#[utoipa::path(post, path = "/api/runs", request_body = NewRun, responses((status = OK, body = CreatedRun), (status = "default", body = Failure)))]
pub async fn create_run(
    State(server): State<Server>,
    Body(new): Body<NewRun>,
) -> Answered<CreatedRun> {
    let id = server.service.create_run(&new.objective, new.workspace.as_deref()).await?;
    let run = server.service.run(&id).await?;
    let in_orca = if run.on_orca() {
        without_orca(server.service.read_orca_runs().await)?.0
    } else {
        Vec::new()
    };
    Ok(Json(CreatedRun { run: RunRow::new(run.summary(), &in_orca) }))
}

/// A Run's tasks, edges and gates.
#[utoipa::path(get, path = "/api/dag", params(OfRun), responses((status = OK, body = Dag), (status = "default", body = Failure)))]
pub async fn dag(State(server): State<Server>, Params(of): Params<OfRun>) -> Answered<Dag> {
    Ok(Json(Dag::new(&server.service.fresh_run(&required(of.run, "run")?).await?)))
}

/// Orca's terminals. Empty when there is no Orca.
#[utoipa::path(get, path = "/api/terminals", responses((status = OK, body = Terminals), (status = "default", body = Failure)))]
pub async fn terminals(State(server): State<Server>) -> Answered<Terminals> {
    let (rows, _) = without_orca(server.service.orca().terminals().await)?;
    Ok(Json(Terminals { terminals: rows.into_iter().map(Terminal::from).collect() }))
}

/// Starts a Run, or changes the settings of one that is running. On Orca this takes the Run from
/// whichever terminal has it.
#[utoipa::path(post, path = "/api/run", request_body = StartRun, responses((status = OK, body = RunStatus), (status = "default", body = Failure)))]
pub async fn start(
    State(server): State<Server>,
    Body(start): Body<StartRun>,
) -> Answered<RunStatus> {
    let id = required(start.run_id.clone(), "runId")?;
    let choices = choices(&start, &server.service.fresh_run(&id).await?);
    server
        .service
        .execute(
            &id,
            Command::Start,
            Caller { workspace: start.workspace, choices, ..Caller::default() },
        )
        .await?;
    server.service.await_orca(&id).await?;
    Ok(Json(RunStatus::new(Some(&server.service.run(&id).await?))))
}

/// The maps may also name the tasks of other Runs, as the config file's do.
fn choices(start: &StartRun, run: &Run) -> Vec<Choice> {
    let given = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let per_task = |map: &Option<std::collections::BTreeMap<String, String>>| {
        let known = map.iter().flatten().filter_map(|(task, text)| {
            Some((vec![run.task(run.find(task)?).def.id.clone()], given(text)?))
        });
        known.collect::<Vec<_>>()
    };
    let default = start
        .default_harness
        .as_ref()
        .and_then(given)
        .map(|harness| Choice::DefaultHarness(harness.as_str().into()));
    let harnesses = per_task(&start.harness_by_task)
        .into_iter()
        .map(|(task, harness)| Choice::Harness(task, Some(harness.as_str().into())));
    let models = per_task(&start.model_by_task)
        .into_iter()
        .map(|(task, model)| Choice::Model(task, Some(model)));
    default
        .into_iter()
        .chain(start.max_concurrency.map(Choice::MaxParallel))
        .chain(harnesses)
        .chain(models)
        .collect()
}

/// Stops the named Run, or else every active Run of the workspace.
#[utoipa::path(post, path = "/api/run-stop", request_body = StopRun, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn stop(State(server): State<Server>, Body(stop): Body<StopRun>) -> Answered<Done> {
    let runs = match stop.run_id {
        Some(id) => vec![id.into()],
        None => active_in(&server, stop.workspace.as_deref()).await?,
    };
    for id in &runs {
        server.service.execute(id, Command::Stop, Caller::default()).await?;
    }
    for id in &runs {
        server.service.await_stop(id).await?;
    }
    Ok(Json(Done::OK))
}

/// The coordinator's view of the named Run, or else of the workspace's newest active one.
#[utoipa::path(get, path = "/api/run-status", params(OfRun, InWorkspace), responses((status = OK, body = RunStatus), (status = "default", body = Failure)))]
pub async fn status(
    State(server): State<Server>,
    Params(of): Params<OfRun>,
    Params(place): Params<InWorkspace>,
) -> Answered<RunStatus> {
    let id = match of.run {
        Some(id) => Some(id.into()),
        None => active_in(&server, place.workspace.as_deref()).await?.into_iter().next(),
    };
    let Some(id) = id else { return Ok(Json(RunStatus::new(None))) };
    Ok(Json(RunStatus::new(Some(&server.service.run(&id).await?))))
}

async fn active_in(server: &Server, workspace: Option<&str>) -> Result<Vec<RunId>, Failure> {
    let runs = server.service.runs_of(workspace).await?;
    Ok(runs.into_iter().filter(|run| run.state.is_active()).map(|run| run.id).collect())
}

/// Answers a gate. On Orca this takes the Run from whichever terminal has it.
#[utoipa::path(post, path = "/api/gates/{id}/resolve", params(("id" = String, Path)), request_body = Resolution, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn resolve_gate(
    State(server): State<Server>,
    Path(gate): Path<ItemId>,
    Body(body): Body<Resolution>,
) -> Answered<Done> {
    let answer = Answer { text: body.resolution, note: body.note, by: Channel::Api };
    let caller = Caller { workspace: body.workspace, ..Caller::default() };
    carry_out(&server, &required(body.run_id, "runId")?, Command::Answer(gate, answer), caller)
        .await
}

/// Clears the tasks of every Run, in Orca too. Refused while a Run is active.
#[utoipa::path(post, path = "/api/reset", request_body = Reset, responses((status = OK, body = Done), (status = "default", body = Failure)))]
pub async fn reset(State(server): State<Server>, Body(reset): Body<Reset>) -> Answered<Done> {
    if !reset.confirm_all_runs {
        return Err(Failure::bad_request(
            "confirm_required",
            "a reset clears the tasks of all Runs; send `confirmAllRuns: true` to go ahead",
        ));
    }
    server.service.reset_all().await?;
    Ok(Json(Done::OK))
}

/// The workspace's `.orca-dag.config.json`.
#[utoipa::path(get, path = "/api/config", params(InWorkspace), responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn read_config(
    State(server): State<Server>,
    Params(place): Params<InWorkspace>,
) -> Answered<Map<String, Value>> {
    Ok(Json(config::load_whole(&server.service.workspace(place.workspace.as_deref())?)?))
}

/// Replaces the given keys of the config file, and returns all of it.
#[utoipa::path(put, path = "/api/config", params(InWorkspace), request_body = Object, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn write_config(
    State(server): State<Server>,
    Params(place): Params<InWorkspace>,
    Body(patch): Body<Config>,
) -> Answered<Map<String, Value>> {
    Ok(Json(config::merge(&server.service.workspace(place.workspace.as_deref())?, &patch)?))
}

/// A harness's models. Only opencode can list its own.
#[utoipa::path(get, path = "/api/models/{harness}", params(("harness" = String, Path)), responses((status = OK, body = Models)))]
pub async fn models(State(server): State<Server>, Path(name): Path<String>) -> Json<Models> {
    let harness = Harness::from(name.as_str());
    Json(Models { models: server.service.models(&harness).await, harness: harness.to_string() })
}
