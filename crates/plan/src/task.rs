//! Reads the plan's top level and each of its tasks.

use model::{
    Agent, Engine, GateDef, GateOption, Harness, Millis, Permissions, Plan, TaskDef, Terms, Work,
    limits,
};

use crate::{
    diagnostic::Place,
    fields,
    links::Linked,
    reader::{Entry, Object, Reader, items},
    yaml::{Node, Value},
};

const MAX_ID_CHARS: usize = 200;
/// Linux passes no argument over 128 KiB. Commands and specs for Orca are each one argument.
pub const MAX_ARGUMENT_BYTES: usize = 128_000;

pub fn too_long(key: &str) -> String {
    format!("`{key}` is over the limit of 128,000 bytes; move the text to a file and name that")
}

/// The keys that a task shares with `defaults`.
#[derive(Default)]
pub struct Settings {
    pub agent: Agent,
    pub terms: Terms,
}

/// `name` as a Run's name, or why it cannot be one.
pub fn ticket(name: &str) -> Result<&str, String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_ID_CHARS || name.contains(char::is_control) {
        Err(format!("a ticket's name must be one line of at most {MAX_ID_CHARS} characters"))
    } else if name.starts_with("run_") || name.starts_with("lane_") {
        Err(format!("`{name}` looks like a Run's id, so it cannot be a ticket's name"))
    } else {
        Ok(name)
    }
}

impl Reader<'_> {
    pub fn plan(&mut self, root: &Node) -> Plan {
        let Some(top) = self.object(root, "the plan", fields::PLAN) else { return Plan::default() };
        let engine = top.get("engine").and_then(|entry| self.word(entry));

        let reuse = top.get("reuse_workers").filter(|&entry| self.flag(entry) == Some(true));
        if let Some(entry) = reuse {
            self.object_on(
                Engine::Local,
                entry.key_place,
                "the local engine cannot honour `reuse_workers`; it needs Orca",
            );
        }
        let defaults = top
            .get("defaults")
            .and_then(|entry| self.object(entry.node, "`defaults`", fields::DEFAULTS));
        let defaults = defaults.unwrap_or_default();
        self.crew.usual = defaults.get("worker").and_then(|entry| self.worker(entry));
        let defaults = self.settings(&defaults, &Agent::default());
        let tasks = self.tasks(&top, root.place, &defaults);
        Plan {
            objective: top
                .get("objective")
                .and_then(|entry| self.prose(entry))
                .map(|text| text.trim().to_owned()),
            ticket: top.get("ticket").and_then(|entry| {
                let name = ticket(&self.prose(entry)?).map(str::to_owned);
                name.map_err(|why| self.report(entry.node.place, why)).ok()
            }),
            engine: engine.map(|word| if word == "orca" { Engine::Orca } else { Engine::Local }),
            max_parallel: top.get("max_parallel").and_then(|entry| self.count(entry)),
            reuse_workers: reuse.is_some(),
            defaults: defaults.agent,
            terms: defaults.terms,
            code: self.code(&top, reuse),
            tasks: self.link(tasks),
        }
    }

    fn tasks(&mut self, top: &Object<'_>, start: Place, defaults: &Settings) -> Vec<Linked> {
        let (place, message) =
            match top.get("tasks").map(|entry| (entry.key_place, &entry.node.value)) {
                Some((place, Value::List(tasks))) if tasks.len() > limits::TASKS => (
                    place,
                    format!("this plan has {} tasks, over the limit of 10,000 tasks", tasks.len()),
                ),
                Some((_, Value::List(tasks))) if !tasks.is_empty() => {
                    return tasks.iter().filter_map(|task| self.task(task, defaults)).collect();
                }
                Some((place, _)) => (
                    place,
                    "`tasks` must be a list with at least one task, each starting `- id: ...`"
                        .to_owned(),
                ),
                None if top.mentions("tasks") => return Vec::new(),
                None => (start, "this plan has no `tasks`".to_owned()),
            };
        self.report(place, message);
        Vec::new()
    }

    fn task(&mut self, node: &Node, defaults: &Settings) -> Option<Linked> {
        let task = self.object(node, "a task", fields::TASK)?;
        let work = self.work(&task, node.place);
        let is_agent = matches!(work, Work::Spec(_));
        let hired = is_agent.then(|| self.hire(&task, node.place)).flatten();
        let worker = hired.as_ref().map(|hired| &*hired.worker);
        let named = worker.map(|worker| &worker.agent).filter(|agent| **agent != Agent::default());
        let own = self.settings(&task, named.unwrap_or(&defaults.agent));
        let inherited = if is_agent { defaults.terms } else { Terms::default() };
        let needs = task.get("needs").map_or_default(|entry| items(entry.node));
        let needs = needs
            .into_iter()
            .filter_map(|need| Some((self.scalar(need, "a need")?.trim().into(), need.place)))
            .collect();
        let def = TaskDef {
            title: task
                .get("title")
                .and_then(|entry| self.prose(entry))
                .map(|text| text.trim().to_owned()),
            gate: task.get_even_if_null("gate").and_then(|entry| self.gate(entry)),
            done: task.get("done").and_then(|entry| self.flag(entry)).unwrap_or(false),
            agent: own.agent,
            permissions: own
                .terms
                .permissions
                .or(worker.and_then(|worker| worker.permissions))
                .or(inherited.permissions),
            retries: own.terms.retries.or(inherited.retries).unwrap_or(0),
            timeout: own.terms.timeout.or(inherited.timeout),
            estimate: task.get("estimate").and_then(|entry| self.duration(entry)),
            artifacts: self.artifacts(&task),
            verify: self.command(&task, "verify"),
            review: task.get_even_if_null("review").and_then(|entry| self.review(entry)),
            ..TaskDef::new("".into(), work)
        };
        let def = self.assign(def, hired.as_ref());
        let (id, place) = self.id(&task, node.place)?;
        Some(Linked { def: TaskDef { id: id.into(), ..def }, place, needs })
    }

    fn id<'n>(&mut self, task: &Object<'n>, start: Place) -> Option<(&'n str, Place)> {
        let Some(entry) = task.get_even_if_null("id") else {
            return if task.mentions("id") {
                None
            } else {
                self.reject(start, "this task has no `id`")
            };
        };
        let id = self.text(entry)?.trim();
        if id.chars().count() > MAX_ID_CHARS || id.contains(char::is_control) {
            return self.reject(
                entry.node.place,
                format!("an id must be one line of at most {MAX_ID_CHARS} characters"),
            );
        }
        Some((id, entry.node.place))
    }

    fn work(&mut self, task: &Object<'_>, start: Place) -> Work {
        let work = match (task.get("spec"), task.get("run")) {
            (Some(spec), run) => {
                if let Some(run) = run {
                    self.report(run.key_place, "a task has either `spec` or `run`, not both");
                }
                let text = self.prose(spec).unwrap_or_default();
                if text.len() > MAX_ARGUMENT_BYTES {
                    self.object_on(Engine::Orca, spec.key_place, too_long("spec"));
                }
                return Work::Spec(text);
            }
            (None, Some(run)) => {
                let command = self.prose(run).unwrap_or_default();
                if command.len() > MAX_ARGUMENT_BYTES {
                    self.report(run.key_place, too_long("run"));
                }
                Work::Run(command)
            }
            (None, None) if task.mentions("spec") || task.mentions("run") => return Work::Decision,
            (None, None) => {
                if !task.mentions("gate") {
                    self.report(start, "this task needs one of `spec`, `run` or `gate`");
                }
                for entry in
                    ["artifacts", "verify", "review"].into_iter().filter_map(|key| task.get(key))
                {
                    let message =
                        format!("`{}` is only for a task with a `spec` or `run`", entry.field.key);
                    self.report(entry.key_place, message);
                }
                Work::Decision
            }
        };
        for entry in ["worker", "harness", "model", "effort", "permissions", "on"]
            .into_iter()
            .filter_map(|key| task.get(key))
        {
            self.report(
                entry.key_place,
                format!("`{}` is only for a task with a `spec`", entry.field.key),
            );
        }
        work
    }

    pub fn settings(&mut self, object: &Object<'_>, defaults: &Agent) -> Settings {
        let mut text = |key| {
            object.get(key).and_then(|entry| self.text(entry)).map(|text| text.trim().to_owned())
        };
        let harness = text("harness").as_deref().map(Harness::from);
        let agent = Agent { harness, model: text("model"), effort: text("effort"), on: text("on") };

        let harness = agent.harness.as_ref().or(defaults.harness.as_ref());
        if let (Some(entry), Some(harness)) =
            (object.get("model"), harness.filter(|harness| !harness.takes_model()))
        {
            let message = format!("`{harness}` takes no `model`");
            if harness.speaks_acp() {
                let message = format!("on Orca, {message}; claude, codex, cursor and opencode do");
                self.object_on(Engine::Orca, entry.key_place, message);
            } else {
                self.report(entry.key_place, format!("{message}, as it is a shell command"));
            }
        }
        if let Some(entry) = object.get("effort") {
            if let Some(harness) = harness.filter(|harness| !harness.takes_effort()) {
                self.report(
                    entry.key_place,
                    format!("`{harness}` takes no `effort`; claude, codex and cursor do"),
                );
            } else if agent.model.is_none() && defaults.model.is_none() {
                self.report(entry.key_place, "`effort` needs a `model`");
            }
        }
        if let Some(entry) = object.get("on") {
            self.object_on(
                Engine::Local,
                entry.key_place,
                "the local engine cannot honour `on`; it needs Orca",
            );
        }
        let permissions = object.get("permissions").and_then(|entry| {
            let permissions = self.word(entry)?.parse().ok()?;
            if permissions != Permissions::Allow {
                let message = "Orca starts its workers without approvals, so it can honour only `permissions: allow`";
                self.object_on(Engine::Orca, entry.key_place, message);
            }
            Some(permissions)
        });
        let timeout = object.get("timeout").and_then(|entry| match self.duration(entry)? {
            Millis(0) => self.reject(
                entry.node.place,
                "`timeout` must be more than zero; leave it out for no limit",
            ),
            timeout => Some(timeout),
        });
        let retries = object.get("retries").and_then(|entry| self.count(entry));
        Settings { agent, terms: Terms { permissions, retries, timeout } }
    }

    fn gate(&mut self, entry: Entry<'_>) -> Option<GateDef> {
        let place = entry.node.place;
        match &entry.node.value {
            // Reading an unfinished `gate:` as no gate would let the task through unasked.
            Value::Scalar { text, .. }
                if entry.node.is_null() || matches!(text.as_str(), "true" | "false") =>
            {
                self.reject(
                    entry.key_place,
                    "`gate` takes the question to ask, such as `gate: Deploy to staging?`",
                )
            }
            Value::Scalar { .. } => Some(GateDef {
                question: self.prose(entry)?.trim().to_owned(),
                options: Vec::new(),
            }),
            _ => {
                let gate = self.object(entry.node, "a gate", fields::GATE)?;
                let options = gate.get("options").map_or_default(|entry| items(entry.node));
                let options =
                    options.into_iter().filter_map(|option| self.gate_option(option)).collect();
                let question = match gate.get("question") {
                    Some(entry) => self.prose(entry)?,
                    None if gate.mentions("question") => return None,
                    None => return self.reject(place, "this gate has no `question`"),
                };
                Some(GateDef { question: question.trim().to_owned(), options })
            }
        }
    }

    fn gate_option(&mut self, node: &Node) -> Option<GateOption> {
        if !matches!(node.value, Value::Map(_)) {
            return Some(GateOption::new(self.scalar(node, "an option")?.trim()));
        }
        let option = self.object(node, "an option", fields::GATE_OPTION)?;
        let marked = option.get("refuses").and_then(|entry| self.flag(entry)).unwrap_or(false);
        let Some(label) = option.get("label") else {
            return self.reject(node.place, "this option has no `label`");
        };
        let option = GateOption::new(self.text(label)?.trim());
        Some(GateOption { refuses: option.refuses || marked, ..option })
    }
}
