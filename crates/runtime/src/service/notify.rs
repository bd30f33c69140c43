//! The person's `notify` command. It only listens to the news, so it cannot hold up a Run.

use std::{process::Stdio, time::Duration};

use futures_util::StreamExt;
use model::News;
use tokio::{io::AsyncWriteExt, sync::broadcast::error::RecvError};

use super::Service;
use crate::{
    Environment, Result,
    local::{shell, tree::GroupGuard},
};

const AT_ONCE: usize = 8;
const PATIENCE: Duration = Duration::from_secs(30);

impl Service {
    /// From now on runs whatever `command` gives at the time, for each piece of news. `link` says
    /// where in the page that is.
    pub async fn notify_by(
        &self,
        command: impl Fn() -> Option<String> + Send + 'static,
        link: impl Fn(&News) -> String + Send + 'static,
    ) -> Result<()> {
        let all = futures_util::stream::unfold(self.news().await?, async |mut all| {
            loop {
                match all.recv().await {
                    Ok(news) => return Some((news, all)),
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return None,
                }
            }
        });
        let home = self.world.home.clone();
        tokio::spawn(all.for_each_concurrent(AT_ONCE, move |news| {
            let shell = command().map(|it| shell(&it, &home, &Environment::of_this_process()));
            let link = link(&news);
            async move {
                if let Some(shell) = shell
                    && let Err(why) = tell(shell, &news, link).await
                {
                    tracing::warn!(%why, "the notify command failed");
                }
            }
        }));
        Ok(())
    }
}

async fn tell(
    mut shell: tokio::process::Command,
    news: &News,
    link: String,
) -> std::io::Result<()> {
    let mut json = serde_json::to_value(news)?;
    json["link"] = link.as_str().into();
    let variables = [
        ("ORCA_DAG_EVENT", news.event.as_str()),
        ("ORCA_DAG_TITLE", &news.title),
        ("ORCA_DAG_TEXT", &news.text),
        ("ORCA_DAG_LINK", &link),
    ];
    shell.envs(variables).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = shell.process_group(0).spawn()?;
    let abandoned = GroupGuard::of(&child);
    let ending = async {
        if let Some(mut input) = child.stdin.take() {
            // It need not read.
            input.write_all(format!("{json}\n").as_bytes()).await.ok();
        }
        child.wait().await
    };
    let status = tokio::time::timeout(PATIENCE, ending).await??;
    abandoned.disarm();
    if status.success() { Ok(()) } else { Err(std::io::Error::other(status.to_string())) }
}
