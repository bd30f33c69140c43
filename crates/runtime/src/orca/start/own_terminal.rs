//! Harnesses that `worker-start` cannot start get a terminal of ours, and a plain dispatch.

use std::{ffi::OsString, time::Duration};

use model::{OrcaWorker, Outcome, TaskEvent, TerminalId, Worker};

use super::{Start, Started};
use crate::{
    Error, Result,
    folders::write_file,
    orca::{
        calls::typing,
        cli::{Call, Reply},
        program::quote,
        strays,
        wire::DispatchReply,
    },
    plain_text,
};

const AGENT_READY: Duration = Duration::from_secs(25);

impl Start<'_> {
    /// opencode's interface does not take a pasted prompt, so it gets its prompt as an argument.
    pub(super) async fn one_shot(&mut self) -> Result<Started> {
        let terminal = self.open_terminal(None).await?;
        let dispatched = self.dispatch(&terminal, "return-preamble").await?;
        let prompt = self.write("prompt.txt", &dispatched.preamble.unwrap_or_default())?;
        let model =
            self.agent.model.as_ref().map_or_default(|model| format!(" -m {}", quote(model)));
        let script =
            self.script(&format!("exec opencode run --auto{model} \"$(cat {prompt})\""))?;
        self.orca.order(typing(&terminal).with("text", format!("sh {script}"))).await?;
        Ok(Started { worker: self.own.clone(), outcome: None })
    }

    pub(super) async fn custom(&mut self) -> Result<Started> {
        let ended = self.job.folder.task_file(&self.job.def, &format!("ended-{}", self.job.seq));
        // When the command ends no shell is left that would run the prompt, only the look of one.
        let script = self.script(&format!(
            "(\n{}\n)\necho $? > {}\nprintf '\\n$ '\nexec cat > /dev/null",
            self.agent.harness,
            quote(&ended.to_string_lossy())
        ))?;
        let terminal = self.open_terminal(Some(&format!("exec sh {script}"))).await?;
        let idle = Call::new("terminal wait")
            .with("terminal", &terminal)
            .with("for", "tui-idle")
            .waiting(AGENT_READY);
        let has_ended = async {
            while !ended.exists() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::select! {
            // Some programs never look idle to Orca, so running out of time is no fault.
            _ = self.orca.order(idle) => {}
            () = has_ended => {}
        }
        if ended.exists() {
            let why = "its harness ended before it was given the prompt; on Orca a harness must wait for it at its terminal";
            return Ok(Started::ended(self.own.clone(), Outcome::failed(why)));
        }
        match self.dispatch(&terminal, "inject").await {
            // Orca injects only into the agents that it recognises.
            Err(error) if error.code() == "runtime_error" => {
                let prompt =
                    self.dispatch(&terminal, "return-preamble").await?.preamble.unwrap_or_default();
                let pasted = format!("\x1b[200~{}\x1b[201~", plain_text(prompt.as_bytes()));
                self.orca
                    .order(
                        Call::new("terminal send").with("terminal", &terminal).with("text", pasted),
                    )
                    .await?;
            }
            injected => drop(injected?),
        }
        self.orca.order(typing(&terminal)).await?;
        Ok(Started { worker: self.own.clone(), outcome: None })
    }

    async fn open_terminal(&mut self, command: Option<&str>) -> Result<TerminalId> {
        let terminal = strays::open(
            self.orca,
            self.home,
            (&self.job.workspace, self.job.worktree.as_deref()),
            self.job.def.label(),
            command,
        )
        .await?;
        let worker = self.own.insert(OrcaWorker {
            terminal: Some(terminal.clone()),
            unsupervised: true,
            ..OrcaWorker::default()
        });
        self.job.report(TaskEvent::Placed(Worker::Orca(worker.clone()))).await;
        Ok(terminal)
    }

    async fn dispatch(&mut self, terminal: &TerminalId, how: &str) -> Reply<DispatchReply> {
        let call = self
            .authority
            .call("orchestration dispatch")
            .with("task", &self.job.def.id)
            .with("to", terminal)
            .switch(how);
        let reply: DispatchReply = self.once_ready(call).await?;
        self.own.get_or_insert_default().dispatch =
            reply.dispatch.as_ref().map(|dispatch| dispatch.id.clone());
        Ok(reply)
    }

    /// The person's own shell may quote differently, so all that it is given is this file's path.
    fn script(&self, command: &str) -> Result<String> {
        let export = |(name, value): (&str, OsString)| {
            format!("export {name}={}\n", quote(&value.to_string_lossy()))
        };
        let exports: String = self.job.variables().map(export).collect();
        self.write("launch.sh", &format!("{exports}{command}\n"))
    }

    /// Writes a file of the task's, and returns its path quoted for a shell.
    fn write(&self, name: &str, text: &str) -> Result<String> {
        let path = self.job.folder.task_file(&self.job.def, name);
        write_file(&path, text).map_err(Error::file(&path))?;
        Ok(quote(&path.to_string_lossy()))
    }
}
