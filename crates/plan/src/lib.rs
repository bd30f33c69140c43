//! The plan file: YAML, JSON or another tool's file in, a checked [`Plan`] or every problem at
//! once out.

mod code;
mod diagnostic;
mod emit;
mod export;
mod fields;
mod import;
mod links;
mod reader;
mod schema;
mod task;
pub mod workflow;
mod write;
mod yaml;

use model::{Engine, Plan, limits};

use diagnostic::Place;
pub use diagnostic::{Diagnostic, Diagnostics};
pub use emit::yaml;
pub use export::{export, export_file, exported_at, extra_gates};
pub use import::{Format, Import, Selection};
use reader::Reader;
pub use schema::schema;
pub use task::ticket;
use workflow::{Casting, Inputs, Pack};
pub use write::{document, write};

/// A plan that is sound whichever engine it gets.
#[derive(Clone, Debug)]
pub struct Checked {
    plan: Plan,
    /// What each engine could not honour.
    objections: Vec<(Engine, Diagnostic)>,
    import: Option<Import>,
    is_literal: bool,
}

impl Checked {
    /// The engine that the file asks for.
    pub fn engine(&self) -> Option<Engine> {
        self.plan.engine
    }

    /// The plan, before an engine has had its say.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Set when the file was another tool's.
    pub fn import(&self) -> Option<&Import> {
        self.import.as_ref()
    }

    /// The file alone gives this plan: it was not imported, and needed no inputs or workers.
    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    /// What each engine could not honour.
    pub fn objections(&self, engine: Engine) -> impl Iterator<Item = &Diagnostic> {
        self.objections
            .iter()
            .filter(move |(objector, _)| *objector == engine)
            .map(|(_, found)| found)
    }

    /// The plan, pinned to `engine`.
    pub fn on(self, engine: Engine) -> Result<Plan, Diagnostics> {
        Diagnostics::unless_empty(self.objections(engine).cloned().collect())?;
        Ok(Plan { engine: Some(engine), ..self.plan })
    }

    fn imported((plan, import): (Plan, Import)) -> Self {
        let too_long = plan.tasks.iter().filter(|def| def.text().len() > task::MAX_ARGUMENT_BYTES);
        let objection = |def: &model::TaskDef| {
            let message = format!("the text of `{}` is over Orca's limit of 128,000 bytes", def.id);
            (Engine::Orca, Place::START.problem(message))
        };
        Self {
            objections: too_long.map(objection).collect(),
            plan,
            import: Some(import),
            is_literal: false,
        }
    }
}

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub selection: Selection,
    pub inputs: Inputs,
    /// Has the workers that the plan may name.
    pub pack: Pack,
    pub castings: Vec<Casting>,
}

impl Options {
    pub fn in_workspace(workspace: &std::path::Path) -> Self {
        Self { pack: Pack::of_workspace(workspace), ..Self::default() }
    }
}

/// Reads a plan, or a file in any [`Format`], told apart by their contents.
pub fn parse(bytes: &[u8]) -> Result<Checked, Diagnostics> {
    parse_with(bytes, &Options::default())
}

pub fn parse_with(bytes: &[u8], options: &Options) -> Result<Checked, Diagnostics> {
    let text = decode(bytes)?;
    if let Some(imported) = import::import(text, &options.selection)? {
        let imported = Checked::imported(imported);
        if options.castings.is_empty() && options.inputs.ticket.is_none() {
            return Ok(imported);
        }
        // Only a plan of ours is given workers and a ticket. Braces in another tool's text are no inputs.
        let plain = Options {
            selection: Selection::default(),
            inputs: Inputs::default(),
            ..options.clone()
        };
        let cast = parse_with(write(&imported.plan).as_bytes(), &plain)?;
        let plan = named(cast.plan, options);
        return Ok(Checked { plan, objections: cast.objections, ..imported });
    }
    let root = yaml::parse(text).map_err(|problem| import::unless_foreign(problem, text))?;

    let mut reader = Reader::new(text);
    (reader.crew.pack, reader.crew.castings) = (Some(&options.pack), &options.castings);
    let filled = reader.fill(&root, &options.inputs);
    let plan = named(reader.plan(filled.as_ref().unwrap_or(&root)), options);
    reader.check_castings(&plan);
    let is_literal = filled.is_none() && reader.crew.read.is_empty();
    let (mut problems, objections) = reader.finish();
    let certain = objections.iter().filter(|(engine, _)| plan.engine == Some(*engine));
    problems.extend(certain.map(|(_, diagnostic)| diagnostic.clone()));
    Diagnostics::unless_empty(problems)?;
    Ok(Checked { plan, objections, import: None, is_literal })
}

/// The Run of a workflow is named for its ticket.
fn named(plan: Plan, options: &Options) -> Plan {
    let Some(ticket) = options.inputs.ticket.clone() else { return plan };
    let objective = match plan.objective {
        Some(objective) if objective.contains(&ticket) => objective,
        Some(objective) => format!("{ticket}: {objective}"),
        None => ticket.clone(),
    };
    Plan { objective: Some(objective), ticket: Some(ticket), ..plan }
}

fn decode(bytes: &[u8]) -> Result<&str, Diagnostic> {
    if bytes.len() > limits::PLAN_BYTES {
        return Err(Place::START.problem(yaml::TOO_LARGE));
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Place { line, column: 1 }.problem("this file is not UTF-8 text; save it as UTF-8")
    })?;
    Ok(text.trim_start_matches('\u{feff}'))
}
