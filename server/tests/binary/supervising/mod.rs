//! The inbox, the fleet, reports, the `notify` command, and the commands for a terminal.

mod fleet;
mod inbox;
mod leases;
mod reports;
mod screen;
mod terminal;

use std::{fs, path::PathBuf};

use serde_json::Value;

use crate::space::{Space, eventually, list, text};

impl Space {
    /// Starts a Run in a workspace of its own, and returns that too.
    fn start_elsewhere(&self, folder: &str, plan: &str) -> (String, PathBuf) {
        let folder = self.scratch(folder);
        fs::create_dir(&folder).unwrap();
        let mut run = self.program(crate::space::BINARY, &["run", "--detach", "--json"]);
        let said = run.arg(self.plan_file(plan)).current_dir(&folder).output().unwrap();
        (text(&crate::space::Said::of(said).exits(0).json()["runId"]).to_owned(), folder)
    }

    fn rows(&self) -> Vec<Value> {
        list(&self.get("/api/fleet")["rows"]).to_vec()
    }

    /// Waits for the fleet to have a row of `task` that has all that `wanted` has.
    #[track_caller]
    fn row(&self, task: &str, wanted: &Value) -> Value {
        let fits = |row: &&Value| {
            let mut fields = wanted.as_object().unwrap().iter();
            row["taskId"] == task && fields.all(|(name, value)| row[name] == *value)
        };
        eventually(|| {
            let rows = self.rows();
            rows.iter().find(fits).cloned().ok_or(rows)
        })
    }
}
