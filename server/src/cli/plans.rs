//! `check` and `apply`.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Args;
use model::{Engine, Plan, limits};
use plan::{Checked, Diagnostic};
use runtime::{Applied, Caller, Environment, orca::Orca};
use serde_json::json;

use super::{Context, bad_usage, block_on, import::Selection, output::count, work::Castings};
use crate::{
    client::Client,
    http::{Failure, wire::NewPlan},
};

/// How every command that takes a plan file reads it.
#[derive(Args)]
pub struct Reading {
    #[command(flatten)]
    castings: Castings,
    #[command(flatten)]
    selection: Selection,
}

impl Reading {
    fn options(&self, context: &Context) -> plan::Options {
        let (selection, castings) = (self.selection.chosen(), self.castings.list());
        plan::Options { selection, castings, ..plan::Options::in_workspace(&context.workspace) }
    }

    pub fn is_given(&self) -> bool {
        self.selection.chosen() != plan::Selection::default() || !self.castings.list().is_empty()
    }
}

#[derive(Args)]
pub struct Check {
    plan: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

/// A plan file that is sound, as far as can be told without an engine.
pub struct PlanFile {
    name: String,
    source: String,
    pub checked: Checked,
}

impl PlanFile {
    /// `-` is standard input.
    pub fn read(context: &Context, path: &Path, how: &Reading) -> Result<Self> {
        Self::read_with(path, &how.options(context))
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
        if checked.import().is_none() && options.selection != plan::Selection::default() {
            return Err(bad_usage(format!(
                "{name} is a plan already; --tag, --group and --unfinished are for another tool's file"
            )));
        }
        Ok(Self { name, source: String::from_utf8_lossy(bytes).into_owned(), checked })
    }

    /// The server is not told the options, so it gets what they led to.
    fn text(&self) -> String {
        if self.checked.is_literal() {
            self.source.clone()
        } else {
            plan::write(self.checked.plan())
        }
    }

    /// The Run's objective, unless the plan states one.
    fn stem(&self) -> Option<String> {
        Path::new(&self.name).file_stem().map(|stem| stem.to_string_lossy().into_owned())
    }

    pub fn on_its_engine(self, context: &Context) -> Result<Plan> {
        let orca = Orca::new(&Environment::of_this_process());
        let engine =
            block_on(runtime::choose_engine(self.checked.engine(), &orca, &context.workspace));
        self.checked.on(engine).map_err(|problems| bad_plan(&self.name, problems.0))
    }

    /// The server's problems with their places in the file, where it was sent other text.
    fn relocate(&self, problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let is_among =
            |own: &&Diagnostic| problems.iter().any(|found| own.message.ends_with(&found.message));
        let own = [Engine::Local, Engine::Orca]
            .into_iter()
            .flat_map(|engine| self.checked.objections(engine));
        let own: Vec<_> =
            own.filter(|own| !self.checked.is_literal() && is_among(own)).cloned().collect();
        if own.is_empty() { problems } else { own }
    }

    pub fn send(&self, client: &Client, start: bool, caller: Caller) -> Result<Applied> {
        let name = self.stem();
        super::import::tell(&self.checked);
        client
            .post("/api/plans", &NewPlan { plan: self.text(), name, start, caller })
            .map(|applied| Applied { import: self.checked.import().cloned(), ..applied })
            .map_err(|error| self.blame(error))
    }

    pub fn as_edit(&self) -> model::Edit {
        model::Edit::File { name: self.name.clone(), text: self.text() }
    }

    /// Puts the file's name to the problems that the server found in it.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast::<Failure>() {
            Ok(failure) if !failure.problems.is_empty() => {
                bad_plan(&self.name, self.relocate(failure.problems))
            }
            Ok(failure) => failure.into(),
            Err(other) => other,
        }
    }
}

/// In the form that editors and agents jump to.
pub fn located(file: &str, problem: &Diagnostic) -> String {
    format!("{file}:{}:{}: {}", problem.line, problem.column, problem.message)
}

fn bad_plan(file: &str, problems: Vec<Diagnostic>) -> anyhow::Error {
    let lines = problems.iter().map(|problem| format!("\n{}", located(file, problem)));
    let message =
        format!("{file} has {}{}", count(problems.len(), "problem"), lines.collect::<String>());
    Failure { problems, ..Failure::bad_request("bad_plan", message) }.into()
}

pub fn check(context: &Context, Check { plan: path, reading }: &Check) -> Result<()> {
    let mut options = reading.options(context);
    let is_workflow = path.parent().is_some_and(|folder| folder.ends_with("workflows"));
    (options.inputs.pretend, options.inputs.ticket) =
        (true, is_workflow.then(|| "TICKET".to_owned()));
    let file = PlanFile::read_with(path, &options)?;
    super::import::tell(&file.checked);
    let (name, stem, import) = (file.name.clone(), file.stem(), file.checked.import().cloned());
    let (environment, workspace) = (Environment::of_this_process(), &context.workspace);
    let plan = file.on_its_engine(context)?;
    let engine = plan.engine.unwrap_or(Engine::Local);
    let outline =
        runtime::outline_of_plan(&plan, &stem.unwrap_or_default(), context.home.path(), workspace)?;
    let warnings =
        block_on(runtime::obstacles(&plan, &Caller::default(), workspace, &environment))?;
    warnings.iter().for_each(|warning| context.out.warn(warning));

    let (tasks, edges) = (plan.tasks.len(), plan.tasks.iter().map(|task| task.needs.len()).sum());
    let gates = plan.tasks.iter().filter(|task| task.gate.is_some()).count();
    if context.out.json {
        context.out.print_json(&json!({ "ok": true, "engine": engine, "tasks": tasks, "edges": edges, "gates": gates, "warnings": warnings, "import": import, "outline": outline, "plan": plan }));
    } else {
        let counts = [count(tasks, "task"), count(edges, "edge"), count(gates, "gate")].join(", ");
        context.out.say(format!(
            "{name} is sound: {counts}, on the {engine} engine\n{}",
            outline.sentences().join("\n")
        ));
    }
    Ok(())
}

pub fn apply(context: &Context, path: &Path, how: &Reading) -> Result<()> {
    let file = PlanFile::read(context, path, how)?;
    make(context, &context.client()?, &file)
}

/// Makes a Run, and does not start it.
pub fn make(context: &Context, client: &Client, file: &PlanFile) -> Result<()> {
    let applied = file.send(client, false, client.caller())?;
    applied.warnings.iter().for_each(|warning| context.out.warn(warning));
    let (id, link) = (&applied.run_id, client.link(&applied.run_id));
    let mut json = json!(applied);
    let ticket = file.checked.plan().ticket.as_deref();
    (json["url"], json["ticket"]) = (json!(link), json!(ticket));
    context.out.result(&json, || {
        let tasks = count(applied.tasks, "task");
 let is_one_word = |name: &&str| name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
 let name = ticket.filter(is_one_word).unwrap_or(id.as_str());
        format!("runId: {id}\nengine: {}\n{link}\n{tasks}, not started. Press Run in the page, or: orca-dag run {name}", applied.engine)
    });
    Ok(())
}
