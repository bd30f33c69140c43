//! Changing a Run's plan.

use axum::{
    Json,
    extract::{Path, State},
};
use model::{EditReport, RunId};
use runtime::{Caller, EditOrder};
use serde::{Deserialize, Serialize};

use super::{
    Failure, Server,
    failure::{Answered, Body},
};

#[derive(Serialize, Deserialize)]
pub struct EditRequest {
    #[serde(flatten)]
    pub order: EditOrder,
    #[serde(default)]
    pub caller: Caller,
}

/// Edits a Run's plan: `{edit, base, dryRun}`. It is refused unless `base` is the plan's revision.
#[utoipa::path(post, path = "/api/runs/{id}/edits", params(("id" = String, Path)), request_body = Object, responses((status = OK, body = Object), (status = "default", body = Failure)))]
pub async fn edit(
    State(server): State<Server>,
    Path(id): Path<RunId>,
    Body(request): Body<EditRequest>,
) -> Answered<EditReport> {
    let report = server.service.edit(&id, request.order, request.caller).await?;
    server.service.await_orca(&report.run_id).await?;
    Ok(Json(report))
}
