//! `check` and `apply`.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::Result;
use model::limits;
use plan::{Checked, Diagnostic};
use runtime::{Applied, Caller, Environment, orca::Orca};
use serde_json::json;

use super::{Context, bad_usage, block_on, output::count};
use crate::{
    client::Client,
    http::{Failure, wire::NewPlan},
};

/// A plan file that is sound, as far as can be told without an engine.
pub struct PlanFile {
    name: String,
    text: String,
    pub checked: Checked,
}

impl PlanFile {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_with(path, &plan::Options::default())
    }

    pub fn read_with(path: &Path, options: &plan::Options) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut read = |source: &mut dyn Read| {
            source.take(limits::PLAN_BYTES as u64 + 1).read_to_end(&mut bytes)
        };
        let done = if path == Path::new("-") {
            read(&mut io::stdin())
        } else {
            File::open(path).and_then(|mut file| read(&mut file))
        };
        done.map_err(|error| bad_usage(format!("cannot read {}: {error}", path.display())))?;
        Self::new(path.display().to_string(), &bytes, options)
    }

    pub fn new(name: String, bytes: &[u8], options: &plan::Options) -> Result<Self> {
        let checked =
            plan::parse_with(bytes, options).map_err(|problems| bad_plan(&name, problems.0))?;
        // The server is not told the options, so it gets what they led to.
        let text = match checked.import() {
            Some(_) => plan::write(checked.plan()),
            None if options.selection != plan::Selection::default() => {
                return Err(bad_usage(format!(
                    "{name} is a plan already; --tag, --group and --unfinished are for another tool's file"
                )));
            }
            None => String::from_utf8_lossy(bytes).into_owned(),
        };
        Ok(Self { name, text, checked })
    }

    pub fn send(&self, client: &Client, start: bool, caller: Caller) -> Result<Applied> {
        let name =
            Path::new(&self.name).file_stem().map(|stem| stem.to_string_lossy().into_owned());
        super::import::tell(&self.checked);
        client
            .post("/api/plans", &NewPlan { plan: self.text.clone(), name, start, caller })
            .map(|applied| Applied { import: self.checked.import().cloned(), ..applied })
            .map_err(|error| self.blame(error))
    }

    pub fn as_edit(&self) -> model::Edit {
        model::Edit::File { name: self.name.clone(), text: self.text.clone() }
    }

    /// Puts the file's name to the problems that the server found in it.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast::<Failure>() {
            Ok(failure) if !failure.problems.is_empty() => bad_plan(&self.name, failure.problems),
            Ok(failure) => failure.into(),
            Err(other) => other,
        }
    }
}

/// In the form that editors and agents jump to.
fn bad_plan(file: &str, problems: Vec<Diagnostic>) -> anyhow::Error {
    let lines = problems.iter().map(|problem| {
        format!("\n{file}:{}:{}: {}", problem.line, problem.column, problem.message)
    });
    let message =
        format!("{file} has {}{}", count(problems.len(), "problem"), lines.collect::<String>());
    Failure { problems, ..Failure::bad_request("bad_plan", message) }.into()
}

pub fn check(context: &Context, path: &Path) -> Result<()> {
    let PlanFile { name, checked, .. } = PlanFile::read(path)?;
    super::import::tell(&checked);
    let import = checked.import().cloned();
    let (environment, workspace) = (Environment::of_this_process(), &context.workspace);
    let engine =
        block_on(runtime::choose_engine(checked.engine(), &Orca::new(&environment), workspace));
    let plan = checked.on(engine).map_err(|problems| bad_plan(&name, problems.0))?;
    let warnings =
        block_on(runtime::obstacles(&plan, &Caller::default(), workspace, &environment))?;
    warnings.iter().for_each(|warning| context.out.warn(warning));

    let (tasks, edges) = (plan.tasks.len(), plan.tasks.iter().map(|task| task.needs.len()).sum());
    let gates = plan.tasks.iter().filter(|task| task.gate.is_some()).count();
    let json = json!({ "ok": true, "engine": engine, "tasks": tasks, "edges": edges, "gates": gates, "warnings": warnings, "import": import, "plan": plan });
    let counts = [count(tasks, "task"), count(edges, "edge"), count(gates, "gate")].join(", ");
    context.out.result(&json, || format!("{name} is sound: {counts}, on the {engine} engine"));
    Ok(())
}

pub fn apply(context: &Context, path: &Path) -> Result<()> {
    let file = PlanFile::read(path)?;
    let client = context.client()?;
    let applied = file.send(&client, false, client.caller())?;
    applied.warnings.iter().for_each(|warning| context.out.warn(warning));
    let (id, link) = (&applied.run_id, client.link(&applied.run_id));
    let mut json = json!(applied);
    json["url"] = json!(link);
    context.out.result(&json, || {
        let tasks = count(applied.tasks, "task");
        format!("runId: {id}\nengine: {}\n{link}\n{tasks}, not started. Press Run in the page, or: orca-dag run {id}", applied.engine)
    });
    Ok(())
}
