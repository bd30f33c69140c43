//! What a plan's shape says of it before it runs.

use serde::{Deserialize, Serialize};

use crate::Millis;

const NAMES_SHOWN: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    /// The tasks in the longest chain.
    pub depth: usize,
    /// The most tasks at one depth.
    pub width: usize,
    /// The unfinished tasks that decide when the Run ends, first to last.
    pub critical_path: Vec<String>,
    /// `None` without any estimate or history.
    pub forecast: Option<Forecast>,
    /// `(need, task)`, where the task's other needs wait for that one anyway.
    pub redundant_edges: Vec<(String, String)>,
}

/// How long the unfinished tasks should take, without waits for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    pub expected: Millis,
    pub max_parallel: u32,
    /// With no limit on parallel tasks.
    pub shortest: Millis,
    /// How many tasks' times come from each source. The `assumed` get the mean of the others.
    pub estimated: usize,
    pub from_history: usize,
    pub assumed: usize,
}

impl Outline {
    pub fn sentences(&self) -> Vec<String> {
        let mut lines =
            vec![format!("Depth {}, and {} at the widest point.", self.depth, self.width)];
        if !self.critical_path.is_empty() {
            lines.push(format!("Critical path: {}.", some_of(&self.critical_path, " → ")));
        }
        lines.extend(self.forecast.as_ref().map(Forecast::sentence));
        if !self.redundant_edges.is_empty() {
            let edges = self.redundant_edges.iter().map(|(need, task)| format!("{need} → {task}"));
            let edges = some_of(&edges.collect::<Vec<_>>(), ", ");
            lines.push(format!("Redundant edges, which other paths imply: {edges}."));
        }
        lines
    }
}

impl Forecast {
    fn sentence(&self) -> String {
        let Self { expected, max_parallel, shortest, estimated, from_history, assumed } = *self;
        let sources =
            [(estimated, "estimated"), (from_history, "from earlier Runs"), (assumed, "assumed")];
        let sources = sources.iter().filter(|(count, _)| *count > 0);
        let sources: Vec<_> = sources.map(|(count, source)| format!("{count} {source}")).collect();
        let faster = if shortest < expected {
            format!(", or {shortest} with no limit")
        } else {
            String::new()
        };
        format!(
            "Expected time: {expected} at max parallel {max_parallel}{faster} (task times: {}).",
            sources.join(", ")
        )
    }
}

fn some_of(names: &[String], between: &str) -> String {
    let shown = names[..names.len().min(NAMES_SHOWN)].join(between);
    match names.len().saturating_sub(NAMES_SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
