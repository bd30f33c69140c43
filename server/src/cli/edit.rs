//! `apply --run` and `publish`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use model::{Edit, EditReport, Landing, RunId};
use runtime::EditOrder;
use serde_json::json;

use super::{
    Context,
    output::count,
    plans::{self, PlanFile},
    run::confirm_seat,
};
use crate::{
    client::{Client, run_path},
    http::edits::EditRequest,
};

#[derive(Args)]
pub struct Apply {
    plan: PathBuf,
    /// Bring this Run in line with the file, instead of making a new one
    #[arg(long)]
    run: Option<RunId>,
    #[command(flatten)]
    how: How,
    #[command(flatten)]
    reading: plans::Reading,
}

#[derive(Args, Default)]
pub struct How {
    /// Only print what would change
    #[arg(long, requires = "run")]
    pub dry_run: bool,
    /// The revision of the Run's plan that the file was made from; any later change refuses it
    #[arg(long, value_name = "N", requires = "run")]
    pub revision: Option<u64>,
    /// Take the Run from another Orca terminal without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Publish {
    run: RunId,
    /// Drop the draft instead
    #[arg(long)]
    discard: bool,
    /// Only print what would change
    #[arg(long)]
    dry_run: bool,
}

fn send(
    client: &Client,
    run: &RunId,
    edit: Edit,
    base: Option<u64>,
    dry_run: bool,
) -> Result<EditReport> {
    let request = EditRequest { order: EditOrder { edit, base, dry_run }, caller: client.caller() };
    client.post(&run_path(run, "/edits"), &request)
}

pub fn apply(context: &Context, options: &Apply) -> Result<()> {
    let Some(run) = &options.run else {
        return plans::apply(context, &options.plan, &options.reading);
    };
    let file = PlanFile::read(context, &options.plan, &options.reading)?;
    bring_in_line(context, run, &file, &options.how)
}

pub fn bring_in_line(context: &Context, run: &RunId, file: &PlanFile, options: &How) -> Result<()> {
    super::import::tell(&file.checked);
    let client = context.client()?;
    let edit = |base, dry_run| {
        send(&client, run, file.as_edit(), base, dry_run).map_err(|error| file.blame(error))
    };
    let notes = file.checked.import().map_or_default(|import| import.notes.clone());
    let foreseen = edit(options.revision, true)?;
    if options.dry_run {
        print(context, &client, EditReport { notes, ..foreseen }, true);
        return Ok(());
    }
    if foreseen.landing == Landing::InPlace {
        confirm_seat(context, &client, run, options.yes)?;
    }
    let mut report = edit(Some(foreseen.revision), false)?;
    if client.run(run)?.check_publishable().is_ok() {
        report = send(&client, run, Edit::Publish, Some(report.revision), false)?;
    }
    print(context, &client, EditReport { notes, ..report }, false);
    Ok(())
}

pub fn publish(context: &Context, options: &Publish) -> Result<()> {
    let client = context.client()?;
    let edit = if options.discard { Edit::Discard } else { Edit::Publish };
    let report = send(&client, &options.run, edit, None, options.dry_run)?;
    if options.discard && !options.dry_run {
        let dropped = count(report.changes.len(), "change");
        context
            .out
            .result(&json!({ "runId": report.run_id, "dropped": report.changes.len() }), || {
                format!("Dropped {dropped}.")
            });
    } else {
        print(context, &client, report, options.dry_run);
    }
    Ok(())
}

fn print(context: &Context, client: &Client, report: EditReport, dry_run: bool) {
    report.not_started.iter().for_each(|why| context.out.warn(format!("not started: {why}")));
    let (id, revision) = (&report.run_id, report.revision);
    let mut lines: Vec<_> = report.changes.iter().map(ToString::to_string).collect();
    let changes = count(report.changes.len(), "change");
    if !report.outdated.is_empty() {
        let names: Vec<_> = report.outdated.iter().map(|name| name.as_str()).collect();
        lines.push(format!("out of date: {}", names.join(", ")));
    }
    lines.push(match (report.landing, dry_run) {
        (Landing::Nowhere, _) => format!("Nothing to change; the plan is at revision {revision}."),
        (Landing::InPlace, true) => format!("Dry run: {changes} to revision {revision}."),
        (_, true) => format!("Dry run: {changes} to revision {revision}. Orca would take them as a new Run."),
        (Landing::InPlace, false) => format!("{changes}; the plan is now at revision {revision}."),
        (Landing::Draft, false) => format!(
            "{changes} in the draft, as Orca cannot change a task. Once nothing is running: orca-dag publish {id}"
        ),
        (Landing::Successor, false) => format!(
            "{changes}. Orca cannot change a task, so the Run goes on as a new one.\nrunId: {id}\n{}",
            client.link(id)
        ),
    });
    if !dry_run && report.landing != Landing::Draft && !report.outdated.is_empty() {
        lines.push(format!("Nothing reruns until you ask: orca-dag rerun {id}"));
    }
    let url = client.link(id);
    let mut json = json!(EditReport { undo: String::new(), ..report });
    (json["url"], json["dryRun"]) = (json!(url), json!(dry_run));
    context.out.result(&json, || lines.join("\n"));
}
