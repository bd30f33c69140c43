//! A worker: who does a task, in front matter, and its standing instructions below.

use std::{collections::HashMap, rc::Rc};

use model::{Agent, Engine, Permissions, Plan, TaskDef, Work};

use super::{Kind, Pack};
use crate::{
    Diagnostic, Diagnostics,
    diagnostic::{Place, likely},
    fields,
    reader::{Entry, Object, Reader},
    task::{MAX_ARGUMENT_BYTES, too_long},
    yaml,
};

#[derive(Debug, Default)]
pub struct Worker {
    pub description: Option<String>,
    pub agent: Agent,
    pub permissions: Option<Permissions>,
    pub instructions: String,
    objections: Vec<(Engine, Diagnostic)>,
}

impl Worker {
    pub fn parse(bytes: &[u8]) -> Result<Self, Diagnostics> {
        let text = crate::decode(bytes)?.replace("\r\n", "\n");
        let (front, instructions) = split(&text)?;
        let mut worker =
            Self { instructions: instructions.trim().replace('\0', ""), ..Self::default() };
        let says_nothing =
            |line: &str| matches!(line.trim(), "" | "---") || line.trim().starts_with('#');
        if front.lines().all(says_nothing) {
            return Ok(worker);
        }
        let (root, mut reader) = (yaml::parse(front)?, Reader::new(front));
        let object = reader.object(&root, "a worker", fields::WORKER).unwrap_or_default();
        let settings = reader.settings(&object, &Agent::default());
        (worker.agent, worker.permissions) = (settings.agent, settings.terms.permissions);
        worker.description = object.get("description").and_then(|entry| reader.prose(entry));
        let (problems, objections) = reader.finish();
        Diagnostics::unless_empty(problems)?;
        Ok(Self { objections, ..worker })
    }

    /// Its agent, as far as `own` says nothing else. Its model means nothing to another harness.
    pub fn agent_under(&self, own: Agent) -> Agent {
        let is_replaced = own.harness.is_some()
            && self.agent.harness.is_some()
            && own.harness != self.agent.harness;
        let base = if is_replaced { Agent::default() } else { self.agent.clone() };
        Agent {
            harness: own.harness.or(base.harness),
            model: own.model.or(base.model),
            effort: own.effort.or(base.effort),
            on: own.on,
        }
    }

    /// Its instructions, and then `spec`.
    pub fn prompt(&self, spec: &str) -> String {
        let parts = [self.instructions.as_str(), spec].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n\n---\n\n")
    }
}

/// The front matter, with its opening rule so that lines keep their numbers, and the rest.
fn split(text: &str) -> Result<(&str, &str), Diagnostic> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), *end, line.trim_end()))
    });
    match lines.find(|(.., line)| !line.is_empty()) {
        Some((.., "---")) => {
            let (start, end, _) = lines
                .find(|(.., line)| *line == "---")
                .ok_or_else(|| Place::START.problem("this front matter has no `---` at its end"))?;
            Ok((&text[..start], &text[end..]))
        }
        Some((.., line))
            if fields::WORKER.iter().any(|field| line.split(':').next() == Some(field.key)) =>
        {
            Err(Place::START.problem("a worker's settings go between two lines of `---`"))
        }
        _ => Ok(("", text)),
    }
}

/// A worker in place of the one that the plan names.
#[derive(Clone, Debug)]
pub struct Casting {
    /// `None` for every agent task.
    pub task: Option<String>,
    pub worker: String,
}

/// The workers that a plan may name.
#[derive(Default)]
pub(crate) struct Crew<'a> {
    pub pack: Option<&'a Pack>,
    pub castings: &'a [Casting],
    /// The one in `defaults`.
    pub usual: Option<(Rc<Worker>, Place)>,
    /// `None` for one whose problems have been reported.
    pub read: HashMap<String, Option<Rc<Worker>>>,
}

/// A task's worker.
pub(crate) struct Hired {
    pub worker: Rc<Worker>,
    place: Place,
    /// It also replaces the harness, model and effort that the task names.
    is_cast: bool,
}

impl Reader<'_> {
    pub(crate) fn worker(&mut self, entry: Entry<'_>) -> Option<(Rc<Worker>, Place)> {
        let name = self.text(entry)?.trim();
        Some((self.worker_named(name, entry.node.place)?, entry.key_place))
    }

    fn worker_named(&mut self, name: &str, place: Place) -> Option<Rc<Worker>> {
        if let Some(known) = self.crew.read.get(name) {
            return known.clone();
        }
        let worker = self.read_worker(name, place).map(Rc::new);
        self.crew.read.insert(name.to_owned(), worker.clone());
        worker
    }

    fn read_worker(&mut self, name: &str, place: Place) -> Option<Worker> {
        let pack = self.crew.pack;
        let Some(file) = pack.and_then(|pack| pack.file(Kind::Worker, name)) else {
            let meant = pack.and_then(|pack| likely(name, pack.names(Kind::Worker)));
            let hint = meant.map_or_default(|meant| format!("; did you mean `{meant}`?"));
            return self
                .reject(place, format!("there is no worker `{name}` in .orca-dag/workers{hint}"));
        };
        let problem = |found: &Diagnostic| {
            format!("{}:{}:{}: {}", file.path, found.line, found.column, found.message)
        };
        match file.bytes().and_then(Worker::parse) {
            Ok(worker) => {
                worker
                    .objections
                    .iter()
                    .for_each(|(engine, found)| self.object_on(*engine, place, problem(found)));
                Some(worker)
            }
            Err(problems) => {
                problems.0.iter().for_each(|found| self.report(place, problem(found)));
                None
            }
        }
    }

    /// The worker of an agent task.
    pub(crate) fn hire(&mut self, task: &Object<'_>, start: Place) -> Option<Hired> {
        let id = task.get("id").and_then(|entry| self.text(entry)).map(str::trim);
        let cast_for = |wanted: Option<&str>| {
            self.crew.castings.iter().rfind(|casting| casting.task.as_deref() == wanted)
        };
        let casting = cast_for(id).or(cast_for(None));
        let (worker, place) = match (casting, task.get("worker")) {
            (Some(casting), _) => (self.worker_named(&casting.worker, start)?, start),
            (None, Some(entry)) => self.worker(entry)?,
            (None, None) => self.crew.usual.clone()?,
        };
        Some(Hired { worker, place, is_cast: casting.is_some() })
    }

    pub(crate) fn check_castings(&mut self, plan: &Plan) {
        for id in self.crew.castings.iter().filter_map(|casting| casting.task.as_deref()) {
            if !plan.tasks.iter().any(|task| task.id.as_str() == id && task.is_agent()) {
                self.report(
                    Place::START,
                    format!("--worker names `{id}`, which is no agent task of this plan"),
                );
            }
        }
    }

    /// Gives the task its worker's agent and instructions.
    pub(crate) fn assign(&mut self, def: TaskDef, hired: Option<&Hired>) -> TaskDef {
        let Some(Hired { worker, place, is_cast }) = hired else { return def };
        let spec = worker.prompt(def.text());
        if spec.len() > MAX_ARGUMENT_BYTES {
            self.object_on(Engine::Orca, *place, too_long("spec"));
        }
        let own = if *is_cast && worker.agent != Agent::default() {
            Agent { on: def.agent.on, ..Agent::default() }
        } else {
            def.agent
        };
        TaskDef { agent: worker.agent_under(own), work: Work::Spec(spec), ..def }
    }
}
