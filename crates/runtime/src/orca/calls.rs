//! The commands that more than one part of the engine gives.

use std::path::Path;

use model::{DispatchId, OrcaWorker, RunId, Status, TaskId, TerminalId};
use serde::de::DeserializeOwned;

use super::{
    Orca, OrcaError,
    cli::{Call, Reply},
    wire::{
        DispatchReply, DispatchRow, EnvironmentList, GatePage, GateRow, RunPage, RunReply, RunRow,
        Screen, ScreenReply, TaskPage, TaskRow, TerminalList, TerminalReply, TerminalRow,
        WorkerChange,
    },
};

/// Our terminal and the Run that it is bound to.
#[derive(Clone, Debug)]
pub(super) struct Authority {
    pub run: RunId,
    pub terminal: TerminalId,
}

impl Authority {
    pub fn call(&self, name: &'static str) -> Call {
        Call::new(name).with("run", &self.run).with("from", &self.terminal)
    }

    /// For the commands that refuse `--run`.
    pub fn unscoped_call(&self, name: &'static str) -> Call {
        Call::new(name).with("from", &self.terminal)
    }

    pub fn set_status(&self, task: &TaskId, status: Status) -> Call {
        self.call("orchestration task-update").with("id", task).with("status", status)
    }

    /// A `reply` reaches only a worker that is blocked in `ask`; this reaches any.
    pub fn mail(&self, to: &DispatchId, subject: &str, body: &str) -> Call {
        self.unscoped_call("orchestration send")
            .with("to", format!("dispatch:{to}"))
            .with("subject", subject)
            .with("body", body)
    }
}

/// Presses Enter, after any `text` that is added.
pub(super) fn typing(terminal: &TerminalId) -> Call {
    Call::new("terminal send").with("terminal", terminal).switch("enter")
}

impl Orca {
    async fn pages<P: DeserializeOwned, T>(
        &self,
        call: Call,
        split: fn(P) -> (Vec<T>, Option<String>),
    ) -> Reply<Vec<T>> {
        let (mut all, mut cursor) = (Vec::new(), None);
        loop {
            let (rows, next) =
                split(self.call(call.clone().maybe("cursor", cursor.as_ref())).await?);
            all.extend(rows);
            if next.is_none() || next == cursor {
                return Ok(all);
            }
            cursor = next;
        }
    }

    /// Newest first.
    pub async fn runs(&self) -> Reply<Vec<RunRow>> {
        let list = Call::new("orchestration run-list").with("limit", 100);
        let runs = self.pages(list, |page: RunPage| (page.runs, page.next_cursor)).await?;
        Ok(runs.into_iter().filter(|run| run.legacy == 0).collect())
    }

    pub(crate) async fn run(&self, id: &RunId) -> Reply<RunRow> {
        Ok(self.call::<RunReply>(Call::new("orchestration run-show").with("id", id)).await?.run)
    }

    pub(super) async fn tasks(&self, run: &RunId) -> Reply<Vec<TaskRow>> {
        self.pages(Call::new("orchestration task-list").with("run", run), |page: TaskPage| {
            (page.tasks, page.next_cursor)
        })
        .await
    }

    pub(super) async fn gates(&self, run: &RunId) -> Reply<Vec<GateRow>> {
        self.pages(Call::new("orchestration gate-list").with("run", run), |page: GatePage| {
            (page.gates, page.next_cursor)
        })
        .await
    }

    pub(super) async fn latest_dispatch(&self, task: &TaskId) -> Reply<Option<DispatchRow>> {
        Ok(self
            .call::<DispatchReply>(Call::new("orchestration dispatch-show").with("task", task))
            .await?
            .dispatch)
    }

    /// Ends a dispatch unless it has ended already, and returns the worker's state.
    pub(super) async fn stop_worker(&self, dispatch: &DispatchId) -> Reply<String> {
        let change = |name| self.call::<WorkerChange>(Call::new(name).with("dispatch", dispatch));
        match change("orchestration worker-stop").await {
            Ok(stopped) if stopped.state != "stop_unknown" => Ok(stopped.state),
            Err(error) if error.is_passing() => Err(error),
            // Its terminal is gone, and Orca allows no retry until it is given up.
            _ => Ok(change("orchestration worker-abandon").await?.state),
        }
    }

    /// The last `lines` of a worker's terminal.
    pub(super) async fn screen(&self, worker: &OrcaWorker, lines: usize) -> Reply<Screen> {
        let by_terminal = |terminal| {
            self.call::<ScreenReply>(
                Call::new("terminal read").with("terminal", terminal).with("limit", lines),
            )
        };
        let reply = match (&worker.dispatch, &worker.terminal) {
            (Some(dispatch), terminal) if !worker.unsupervised => {
                let read = Call::new("orchestration worker-read")
                    .with("dispatch", dispatch)
                    .with("source", "terminal");
                match (self.call(read.with("limit", lines)).await, terminal) {
                    (Err(error), Some(terminal))
                        if matches!(
                            error.code(),
                            "dispatch_not_found" | "worker_identity_changed"
                        ) =>
                    {
                        by_terminal(terminal).await
                    }
                    (reply, _) => reply,
                }
            }
            (_, Some(terminal)) => by_terminal(terminal).await,
            (_, None) => return Ok(Screen::default()),
        };
        Ok(reply?.terminal)
    }

    /// `command` is typed into the new terminal's shell.
    pub async fn open_terminal(
        &self,
        workspace: &Path,
        title: &str,
        command: Option<&str>,
    ) -> Reply<TerminalId> {
        self.open_terminal_in(None, workspace, title, command).await
    }

    /// In the worktree with this id, or else in the workspace's.
    pub(super) async fn open_terminal_in(
        &self,
        worktree: Option<&str>,
        workspace: &Path,
        title: &str,
        command: Option<&str>,
    ) -> Reply<TerminalId> {
        let create = Call::new("terminal create")
            .with("worktree", worktree.map_or(self.worktree.clone(), |id| format!("id:{id}")))
            .with("title", title)
            .maybe("command", command);
        let reply = self.call::<TerminalReply>(create.inside(workspace)).await;
        Ok(reply.map_err(|error| self.explain_selector(error, workspace))?.terminal.handle)
    }

    /// Orca often reports a failure for a terminal that did close, so only being out of reach is one.
    pub async fn close_terminal(&self, terminal: &TerminalId, server: Option<&str>) -> Reply<()> {
        let closed = self
            .order(
                Call::new("terminal close").with("terminal", terminal).maybe("environment", server),
            )
            .await;
        closed.or_else(|error| if error.is_passing() { Err(error) } else { Ok(()) })
    }

    /// Brings a terminal to the front in Orca's window.
    pub(crate) async fn show_terminal(&self, terminal: &TerminalId) -> Reply<()> {
        self.order(Call::new("terminal switch").with("terminal", terminal)).await
    }

    pub async fn terminals(&self) -> Reply<Vec<TerminalRow>> {
        Ok(self.call::<TerminalList>(Call::new("terminal list")).await?.terminals)
    }

    /// `terminal show` goes on calling a closed terminal connected until the list is read.
    pub(super) async fn is_open(&self, terminal: &TerminalId) -> Reply<bool> {
        self.terminals().await?;
        match self
            .call::<TerminalReply>(Call::new("terminal show").with("terminal", terminal))
            .await
        {
            Ok(reply) => Ok(reply.terminal.connected),
            Err(error @ OrcaError::Refused { .. }) if !error.is_passing() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The names of the other Orca servers that this one has saved.
    pub(crate) async fn environments(&self) -> Reply<Vec<String>> {
        let list: EnvironmentList = self.call(Call::new("environment list")).await?;
        Ok(list.environments.into_iter().map(|environment| environment.name).collect())
    }

    /// Clears the tasks of every Run.
    pub(crate) async fn reset(&self) -> Reply<()> {
        self.order(Call::new("orchestration reset").switch("tasks")).await
    }

    /// Opens `url` in a browser tab of Orca's, and brings that to the front.
    pub async fn open_tab(&self, url: &str, workspace: &Path) -> Reply<()> {
        let tab: serde_json::Value =
            self.call(Call::new("tab create").with("url", url).inside(workspace)).await?;
        let focus =
            Call::new("tab switch").maybe("page", tab["browserPageId"].as_str()).switch("focus");
        // The tab is open even if its window stays behind.
        self.order(focus.inside(workspace)).await.ok();
        Ok(())
    }

    /// The terminal that has the Run now, if it is still open.
    pub(crate) async fn holder(&self, run: &RunId) -> Reply<Option<TerminalId>> {
        let Some(holder) = self.run(run).await?.coordinator_handle else { return Ok(None) };
        Ok(self.is_open(&holder).await?.then_some(holder))
    }
}
