//! Tells Orca what we decided. Each correction is worked out afresh from a read, so one that was
//! cut short by a crash is simply made again. A task does not start while it has one outstanding.

use model::{GateDef, ItemId, Phase, Run, Status, TaskId, TaskIndex};

use super::{
    Orca,
    calls::Authority,
    cli::Reply,
    wire::{GateRow, TaskRow},
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Correction {
    pub task: TaskId,
    resolve: Vec<(ItemId, String)>,
    ask: Vec<GateDef>,
    status: Option<(Status, Option<String>)>,
    /// Orca may count a dispatch as live that we know nothing of.
    may_have_worker: bool,
}

/// What it takes to make `row` and `gates` agree with us, if anything.
pub(super) fn correction(
    run: &Run,
    index: TaskIndex,
    row: &TaskRow,
    gates: &[&GateRow],
) -> Option<Correction> {
    let task = run.task(index);
    let answered_here = |row: &&GateRow| {
        let (_, answer) = task
            .gates
            .iter()
            .find(|gate| gate.id == row.id && row.is_pending())?
            .answer
            .as_ref()?;
        Some((row.id.clone(), answer.text.clone()))
    };
    let resolve: Vec<_> = gates.iter().filter_map(answered_here).collect();
    let ask = task.unasked.clone();
    let has_gate =
        !ask.is_empty() || task.pending_gates().next().is_some() || task.open_referral().is_some();

    let wanted = match run.phase(index) {
        Phase::Failed => (Status::Failed, run.reason(index)),
        Phase::Completed => {
            (Status::Completed, task.result().map(str::to_owned).or_else(|| run.reason(index)))
        }
        _ if has_gate => (Status::Blocked, None),
        Phase::Waiting | Phase::HeldBack => (Status::Pending, None),
        _ => (Status::Ready, None),
    };
    // Making a gate sets the task `blocked`, and resolving one sets it `ready` whatever the answer.
    let afterwards = match (ask.is_empty(), resolve.is_empty()) {
        (false, _) => Status::Blocked,
        (true, false) => Status::Ready,
        (true, true) => row.status,
    };
    // A worker's report is its result already.
    let keeps_result = !row.report().outcome.is_empty()
        && wanted.0 == Status::Completed
        && !row.report().is_sample();
    let status = (wanted.0 != afterwards).then(|| (wanted.0, wanted.1.filter(|_| !keeps_result)));
    let may_have_worker = row.status == Status::Dispatched
        || row.status == Status::Blocked && !gates.iter().any(|gate| gate.is_pending());
    (status.is_some() || !resolve.is_empty() || !ask.is_empty()).then(|| Correction {
        task: row.id.clone(),
        resolve,
        ask,
        status,
        may_have_worker,
    })
}

impl Correction {
    pub async fn make(&self, orca: &Orca, authority: &Authority) -> Reply<()> {
        // Setting a task `ready` beside a live dispatch would allow a second worker.
        if self.may_have_worker
            && let Some(dispatch) =
                orca.latest_dispatch(&self.task).await?.filter(|dispatch| dispatch.is_live())
        {
            orca.stop_worker(&dispatch.id).await?;
        }
        for (gate, answer) in &self.resolve {
            orca.order(
                authority
                    .unscoped_call("orchestration gate-resolve")
                    .with("id", gate)
                    .with("resolution", answer),
            )
            .await?;
        }
        for gate in &self.ask {
            let labels: Vec<_> = gate.offered().into_iter().map(|option| option.label).collect();
            let create =
                authority.unscoped_call("orchestration gate-create").with("task", &self.task);
            orca.order(
                create.with("question", &gate.question).with("options", serde_json::json!(labels)),
            )
            .await?;
        }
        if let Some((status, result)) = &self.status {
            let result = result.as_ref().filter(|result| !result.is_empty());
            orca.order(authority.set_status(&self.task, *status).maybe("result", result)).await?;
        }
        Ok(())
    }
}
