//! The `notify` command of `settings.json` in the home. A workspace's files cannot set one.

use std::{fs, io};

use anyhow::{Context, Result};
use model::News;
use runtime::Service;
use serde::Deserialize;

use crate::{
    client::encode,
    home::{Address, Home},
};

#[derive(Deserialize)]
struct Settings {
    notify: Option<String>,
}

pub fn command(home: &Home) -> Result<Option<String>> {
    let path = home.path().join("settings.json");
    let read = || -> Result<_> {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read?,
        };
        Ok(match text.trim_start_matches('\u{feff}').trim() {
            "" => None,
            json => serde_json::from_str::<Settings>(json)?.notify,
        })
    };
    read().with_context(|| format!("{} cannot be read", path.display()))
}

/// The file is read each time, so a change needs no restart.
pub async fn start(service: &Service, home: &Home, address: &Address) -> Result<()> {
    let (home, url) = (home.clone(), address.url());
    let current = move || command(&home).inspect_err(|why| tracing::warn!("{why:#}")).ok()?;
    let link = move |news: &News| {
        let task = news.task_id.as_ref().map(|task| format!("?task={}", encode(task.as_str())));
        format!("{url}/runs/{}{}", encode(news.run_id.as_str()), task.unwrap_or_default())
    };
    Ok(service.notify_by(current, link).await?)
}
