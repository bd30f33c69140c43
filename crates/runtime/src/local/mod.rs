//! The built-in engine: each attempt is a shell command or an [`agent`], in a process group of its own.

pub(crate) mod agent;
mod output;
pub(crate) mod tree;

use std::{
    fs::{self, File},
    future::pending,
    io,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use model::{Engine, Outcome, TaskEvent, Work, Worker};
use tokio::process::{Child, Command};

use self::{output::Output, tree::Tree};
use crate::{Environment, clock, coordinator::Job, folders::write_file, harness};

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
        Ok((child, output)) => supervise(&job, child, output).await,
        Err(error) => {
            job.conclude(Outcome::failed(format!(
                "could not start in {}: {error}",
                job.workspace.display()
            )))
            .await
        }
    }
}

fn spawn(job: &Job, environment: &Environment) -> io::Result<(Child, Output)> {
    let harness = job.attempt.harness().map(model::Harness::as_str);
    let mut command = shell(harness.unwrap_or(job.def.text()), &job.workspace, environment);
    fs::create_dir_all(job.folder.context())?;
    command.envs(job.variables());
    if matches!(job.def.work, Work::Spec(_)) {
        let prompt = job.folder.briefing(&job.def);
        write_file(&prompt, &job.prompt)?;
        command.stdin(File::open(&prompt)?).env(Environment::PROMPT_FILE, prompt);
    } else {
        command.stdin(Stdio::null());
    }
    let (reader, writer) = io::pipe()?;
    let output = Output::new(reader, job)?;
    let child = command.stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn()?;
    Ok((child, output))
}

async fn supervise(job: &Job, mut child: Child, mut output: Output) {
    let (pid, at) = (child.id().unwrap_or_default(), clock::now());
    let group = Tree::of_run(job.run.id()).with_group(pid, at);
    let note_group = || job.note(TaskEvent::Placed(Worker::Process { pid, at }));
    let note_unless_brief = async {
        tokio::time::sleep(BRIEF).await;
        note_group();
        pending().await
    };

    let exit = tokio::select! {
        biased;
        exit = child.wait() => Some(exit),
        () = job.halt.cancelled() => None,
        never = note_unless_brief => never,
        never = output.pump() => match never {},
    };
    if !matches!(&exit, Some(Ok(status)) if status.success()) {
        // The pipe is read meanwhile, or a process could block on its last words.
        tokio::select! {
            _ = async { tokio::join!(group.clone().with_task(job.def.name()).end(), child.wait()) } => {}
            never = output.pump() => match never {},
        }
    }
    let last_words = output.finish();
    let outcome = match exit {
        None => Outcome::Stopped { output: last_words },
        Some(Ok(status)) if status.success() => Outcome::Succeeded { result: last_words },
        Some(Ok(status)) => Outcome::Failed { why: describe(status), output: last_words },
        Some(Err(error)) => Outcome::Failed {
            why: format!("lost track of its process: {error}"),
            output: last_words,
        },
    };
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
async fn end_processes_of(job: &Job) {
    let mut tree = Tree::of_run(job.run.id()).with_task(job.def.name());
    if let Some(Worker::Process { pid, at }) = job.attempt.worker {
        tree = tree.with_group(pid, at);
    }
    tree.end().await;
}

async fn end_interrupted(job: &Job) {
    end_processes_of(job).await;
    let output = job
        .log()
        .read(None)
        .map(|page| output::last_part(page.text.as_bytes()))
        .unwrap_or_default();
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
