//! A workspace's `.orca-dag.config.json`.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Mutex,
};

use model::{Choices, Harness, Problem, Run, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result};

pub const FILE_NAME: &str = ".orca-dag.config.json";

/// The keys that mean something to us. Others are kept as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub default_harness: Option<String>,
    pub harness_by_task: Option<BTreeMap<String, String>>,
    pub model_by_task: Option<BTreeMap<String, String>>,
    pub max_concurrency: Option<serde_json::Number>,
    pub layout: Option<String>,
    /// The Run that the page opens first.
    pub run_id: Option<String>,
}

impl Config {
    /// What it says about `run`.
    pub(crate) fn choices(&self, run: &Run) -> Choices {
        fn given(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        let count = self.max_concurrency.as_ref().and_then(serde_json::Number::as_f64);
        let mut choices = Choices {
            default_harness: self.default_harness.as_deref().and_then(given).map(Harness::from),
            max_parallel: count.map(|count| (count.round() as u32).clamp(1, limits::WORKERS)),
            layout: self.layout.clone(),
            // A file in the checkout must not widen what agents may do.
            permissions: None,
            isolation: None,
            by_task: BTreeMap::new(),
        };
        let own_id = |name: &str| Some(run.task(run.find(name)?).def.id.clone());
        for (task, harness) in self
            .harness_by_task
            .iter()
            .flatten()
            .filter_map(|(task, text)| own_id(task).zip(given(text)))
        {
            choices.by_task.entry(task).or_default().harness = Some(harness.into());
        }
        for (task, model) in self
            .model_by_task
            .iter()
            .flatten()
            .filter_map(|(task, text)| own_id(task).zip(given(text)))
        {
            choices.by_task.entry(task).or_default().model = Some(model.to_owned());
        }
        choices
    }
}

pub fn load(workspace: &Path) -> Result<Config> {
    Ok(read(&workspace.join(FILE_NAME))?.0)
}

/// The whole file, with the keys that we do not know.
pub fn load_whole(workspace: &Path) -> Result<Map<String, Value>> {
    Ok(read(&workspace.join(FILE_NAME))?.1)
}

/// Replaces the keys that `patch` sets, atomically, and returns the whole file.
pub fn merge(workspace: &Path, patch: &Config) -> Result<Map<String, Value>> {
    static WRITING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = WRITING.lock();

    let path = workspace.join(FILE_NAME);
    let before = read(&path)?.1;
    let mut after = before.clone();
    if let Value::Object(patch) = serde_json::to_value(patch)? {
        after.extend(patch.into_iter().filter(|(_, value)| !value.is_null()));
    }
    if after != before {
        replace(&path, &format!("{:#}\n", Value::Object(after.clone())))
            .map_err(Error::file(&path))?;
    }
    Ok(after)
}

fn read(path: &Path) -> Result<(Config, Map<String, Value>)> {
    let bad = |error: &dyn std::fmt::Display| {
        Error::from(Problem::new(
            "bad_config",
            format!("{} cannot be read ({error}); mend or remove it", path.display()),
        ))
    };
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| bad(&error))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(Default::default());
    }
    let whole = serde_json::from_str(text).map_err(|error| bad(&error))?;
    Ok((serde_json::from_str(text).map_err(|error| bad(&error))?, whole))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A link to a shared file stays a link.
    let path: PathBuf = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let permissions =
        fs::metadata(&path).map_or(fs::Permissions::from_mode(0o644), |old| old.permissions());
    let mut draft = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(path.parent().unwrap_or(&path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
