//! The plan file: YAML, JSON or another tool's file in, a checked [`Plan`] or every problem at
//! once out.

mod code;
mod diagnostic;
mod emit;
mod fields;
mod import;
mod links;
mod reader;
mod schema;
mod task;
mod write;
mod yaml;

use model::{Engine, Plan, limits};

use diagnostic::Place;
pub use diagnostic::{Diagnostic, Diagnostics};
pub use emit::yaml;
pub use import::{Format, Import, Selection};
use reader::Reader;
pub use schema::schema;
pub use write::{document, write};

/// A plan that is sound whichever engine it gets.
#[derive(Debug)]
pub struct Checked {
    plan: Plan,
    /// What each engine could not honour.
    objections: Vec<(Engine, Diagnostic)>,
    import: Option<Import>,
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

    /// The plan, pinned to `engine`.
    pub fn on(self, engine: Engine) -> Result<Plan, Diagnostics> {
        let objections = self.objections.into_iter().filter(|(objector, _)| *objector == engine);
        Diagnostics::unless_empty(objections.map(|(_, diagnostic)| diagnostic).collect())?;
        Ok(Plan { engine: Some(engine), ..self.plan })
    }

    fn imported((plan, import): (Plan, Import)) -> Self {
        let too_long = plan.tasks.iter().filter(|def| def.text().len() > task::MAX_ARGUMENT_BYTES);
        let objection = |def: &model::TaskDef| {
            let message = format!("the text of `{}` is over Orca's limit of 128,000 bytes", def.id);
            (Engine::Orca, Place::START.problem(message))
        };
        Self { objections: too_long.map(objection).collect(), plan, import: Some(import) }
    }
}

/// How to read a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub selection: Selection,
}

/// Reads a plan, or a file in any [`Format`], told apart by their contents.
pub fn parse(bytes: &[u8]) -> Result<Checked, Diagnostics> {
    parse_with(bytes, &Options::default())
}

pub fn parse_with(bytes: &[u8], options: &Options) -> Result<Checked, Diagnostics> {
    let text = decode(bytes)?;
    if let Some(imported) = import::import(text, &options.selection)? {
        return Ok(Checked::imported(imported));
    }
    let root = yaml::parse(text).map_err(|problem| import::unless_foreign(problem, text))?;

    let mut reader = Reader::new(text);
    let plan = reader.plan(&root);
    let (mut problems, objections) = reader.finish();
    let certain = objections.iter().filter(|(engine, _)| plan.engine == Some(*engine));
    problems.extend(certain.map(|(_, diagnostic)| diagnostic.clone()));
    Diagnostics::unless_empty(problems)?;
    Ok(Checked { plan, objections, import: None })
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
