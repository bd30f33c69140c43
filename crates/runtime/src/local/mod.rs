//! The built-in engine: each attempt is a shell command or an [`agent`], in a process group of its own.

pub(crate) mod agent;
mod output;
mod step;
pub(crate) mod tree;

use std::{
    fs::File,
    future::pending,
    io,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use model::{Engine, Outcome, Role, TaskEvent, TaskId, Worker};
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

pub(crate) use self::step::ShellStep;
use self::{output::Output, tree::Tree};
use crate::{
    Environment, clock,
    coordinator::{Job, RunLink},
    harness,
    logs::Log,
};

/// A process that ends sooner is not worth a write. Until then a next server finds it by its
/// variables alone.
const BRIEF: Duration = Duration::from_millis(5);

pub(crate) fn shell(command: &str, folder: &Path, environment: &Environment) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell
        .arg("-c")
        .arg(command)
        .current_dir(folder)
        .env_clear()
        .envs(environment.vars())
        .env("PWD", folder);
    shell
}

/// Carries out an attempt, and reports its end once none of its processes can do more work.
pub(crate) async fn attempt(job: Job) {
    let Some(environment) = &job.environment else { return end_interrupted(&job).await };
    if let Some(agent) = &job.attempt.agent
        && let Err(problem) =
            harness::check(agent, Engine::Local, &job.workspace, environment).await
    {
        return job.conclude(Outcome::failed(problem.to_string())).await;
    }
    match spawn(&job, environment) {
        Ok(process) => supervise(&job, process).await,
        Err(error) => {
            job.conclude(Outcome::failed(format!(
                "could not start in {}: {error}",
                job.workspace.display()
            )))
            .await
        }
    }
}

fn spawn(job: &Job, environment: &Environment) -> io::Result<Process> {
    let harness = job.attempt.harness().map(model::Harness::as_str);
    let mut command = shell(harness.unwrap_or(job.def.text()), &job.workspace, environment);
    command.envs(job.variables());
    if harness.is_some() {
        command.stdin(File::open(job.briefing())?).env(Environment::PROMPT_FILE, job.briefing());
    } else {
        command.stdin(Stdio::null());
    }
    Process::spawn(command, job.log(), &job.run, &job.def.id)
}

/// The leader of a process group, whose output goes to a log.
struct Process {
    child: Child,
    pid: u32,
    output: Output,
    exit_code: Option<i32>,
}

impl Process {
    fn spawn(mut command: Command, log: Log, run: &RunLink, task: &TaskId) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let output = Output::new(reader, log, run, task)?;
        let child = command.stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn()?;
        Ok(Self { pid: child.id().unwrap_or_default(), child, output, exit_code: None })
    }

    /// Unless it succeeds, `tree` is ended with it.
    async fn wait(
        &mut self,
        halt: &CancellationToken,
        tree: Tree,
        meanwhile: impl Future<Output = !>,
    ) -> Outcome {
        let Self { child, output, .. } = self;
        let exit = tokio::select! {
            biased;
            exit = child.wait() => Some(exit),
            () = halt.cancelled() => None,
            never = meanwhile => match never {},
            never = output.pump() => match never {},
        };
        if !matches!(&exit, Some(Ok(status)) if status.success()) {
            // The pipe is read meanwhile, or a process could block on its last words.
            tokio::select! {
                _ = async { tokio::join!(tree.end(), child.wait()) } => {}
                never = output.pump() => match never {},
            }
        }
        let last_words = output.finish();
        match exit {
            None => Outcome::Stopped { output: last_words },
            Some(Ok(status)) if status.success() => Outcome::Succeeded { result: last_words },
            Some(Ok(status)) => {
                self.exit_code = status.code();
                Outcome::Failed { why: describe(status), output: last_words }
            }
            Some(Err(error)) => Outcome::Failed {
                why: format!("lost track of its process: {error}"),
                output: last_words,
            },
        }
    }
}

async fn supervise(job: &Job, mut process: Process) {
    let (pid, at) = (process.pid, clock::now());
    let group = Tree::of_run(job.run.id()).with_group(pid, at);
    let note_group = || job.note(TaskEvent::Placed(Worker::Process { pid, at }));
    let note_unless_brief = async {
        tokio::time::sleep(BRIEF).await;
        note_group();
        pending().await
    };
    let tree = group.clone().with_task(job.def.name());
    let outcome = match process.wait(&job.halt, tree, note_unless_brief).await {
        Outcome::Failed { output, .. }
            if job.attempt.role == Role::Review && process.exit_code == Some(1) =>
        {
            Outcome::Objected { comments: output }
        }
        outcome => outcome,
    };
    let mut output = process.output;
    // A server that a task leaves in the background serves later tasks, and ends with the Run.
    let lingers = tree::group_exists(pid);
    if lingers {
        note_group();
    }
    job.conclude(outcome).await;
    if lingers || !output.is_closed() {
        tokio::select! {
            () = async { job.run_over.cancelled().await; group.end().await } => {}
            never = output.pump() => match never {},
        }
    }
}

/// For an attempt that an earlier server left running.
pub(crate) async fn end_processes_of(job: &Job) {
    let mut tree = Tree::of_run(job.run.id()).with_task(job.def.name());
    if let Some(Worker::Process { pid, at }) = job.attempt.worker {
        tree = tree.with_group(pid, at);
    }
    tree.end().await;
}

async fn end_interrupted(job: &Job) {
    end_processes_of(job).await;
    let output =
        job.log().read(None).map_or_default(|page| output::last_part(page.text.as_bytes()));
    job.conclude(Outcome::Failed {
        why: "interrupted: the server went down while it ran".to_owned(),
        output,
    })
    .await;
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (None, Some(signal)) => format!("killed by signal {signal}"),
        (None, None) => status.to_string(),
    }
}
