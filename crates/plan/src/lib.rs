//! The plan file: YAML or JSON in, a checked [`Plan`] or every problem at once out.

mod code;
mod diagnostic;
mod fields;
mod links;
mod reader;
mod schema;
mod task;
mod yaml;

use model::{Engine, Plan, limits};

use diagnostic::Place;
pub use diagnostic::{Diagnostic, Diagnostics};
use reader::Reader;
pub use schema::schema;

/// A plan that is sound whichever engine it gets.
#[derive(Debug)]
pub struct Checked {
    plan: Plan,
    /// What each engine could not honour.
    objections: Vec<(Engine, Diagnostic)>,
}

impl Checked {
    /// The engine that the file asks for.
    pub fn engine(&self) -> Option<Engine> {
        self.plan.engine
    }

    /// The plan, pinned to `engine`.
    pub fn on(self, engine: Engine) -> Result<Plan, Diagnostics> {
        let objections = self.objections.into_iter().filter(|(objector, _)| *objector == engine);
        Diagnostics::unless_empty(objections.map(|(_, diagnostic)| diagnostic).collect())?;
        Ok(Plan { engine: Some(engine), ..self.plan })
    }
}

pub fn parse(bytes: &[u8]) -> Result<Checked, Diagnostics> {
    if bytes.len() > limits::PLAN_BYTES {
        return Err(Place::START.problem(yaml::TOO_LARGE).into());
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Place { line, column: 1 }.problem("this file is not UTF-8 text; save it as UTF-8")
    })?;
    let text = text.trim_start_matches('\u{feff}');
    let root = yaml::parse(text)?;

    let mut reader = Reader::new(text);
    let plan = reader.plan(&root);
    let (mut problems, objections) = reader.finish();
    let certain = objections.iter().filter(|(engine, _)| plan.engine == Some(*engine));
    problems.extend(certain.map(|(_, diagnostic)| diagnostic.clone()));
    Diagnostics::unless_empty(problems)?;
    Ok(Checked { plan, objections })
}
