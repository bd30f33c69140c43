//! Finds and ends the processes that a task started, wherever they went.
//!
//! No one mark is enough: `setsid` leaves the process group, `env -i` drops our variables, and an
//! orphan has no parent to be found by. A process is ours if it has any of the three.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    thread,
    time::{Duration, Instant},
};

use model::{RunId, Timestamp};
use nix::unistd::getpgid;
use rustix::process::{Pid, Signal, kill_process, test_kill_process_group};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::Environment;

/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(10);
/// Enough for a tree that forks as it dies; a process that the kernel will not kill is left.
const KILL_ROUNDS: usize = 5;
/// The system gives start times in whole seconds, from a boot time that is rounded too.
const START_SLACK_SECONDS: u64 = 3;

/// A process, told from a later one with the same id by its start time.
type Identity = (sysinfo::Pid, u64);

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    run_mark: OsString,
    task_mark: Option<OsString>,
    /// Process groups, with the time each leader was started.
    groups: HashMap<u32, Timestamp>,
}

impl Tree {
    pub fn of_run(run: &RunId) -> Self {
        Self {
            run_mark: format!("{}={run}", Environment::RUN).into(),
            task_mark: None,
            groups: HashMap::new(),
        }
    }

    /// Also every process that has this task's variables.
    pub fn with_task(self, name: &str) -> Self {
        Self { task_mark: Some(format!("{}={name}", Environment::TASK).into()), ..self }
    }

    pub fn with_group(mut self, leader: u32, started_at: Timestamp) -> Self {
        self.groups.insert(leader, started_at);
        self
    }

    /// SIGTERM, a grace period, then SIGKILL. Returns when they are gone.
    pub async fn end(self) {
        if let Err(error) =
            tokio::task::spawn_blocking(move || self.end_blocking()).await.unwrap_or(Ok(()))
        {
            tracing::error!(%error, "cannot list processes, so some may be left running");
        }
    }

    fn end_blocking(&self) -> Result<(), sysinfo::Error> {
        let mut system = System::new()?;
        let mut members = HashSet::new();
        for signal in std::iter::once(Signal::TERM).chain([Signal::KILL; KILL_ROUNDS]) {
            members = self.members(&mut system, &members);
            if members.is_empty() {
                break;
            }
            // Parents first, so that a shell does not go on to its next command.
            let mut oldest_first: Vec<_> =
                members.iter().map(|&(pid, started)| (started, pid)).collect();
            oldest_first.sort();
            for pid in oldest_first.iter().filter_map(|(_, pid)| os_pid(pid.as_u32())) {
                // It may have ended by itself since the scan.
                kill_process(pid, signal).ok();
            }
            let pids: Vec<_> = members.iter().map(|(pid, _)| *pid).collect();
            let deadline = Instant::now() + GRACE;
            while Instant::now() < deadline {
                system.refresh_processes_specifics(
                    ProcessesToUpdate::Some(&pids),
                    true,
                    ProcessRefreshKind::nothing(),
                );
                if !pids.iter().any(|pid| system.process(*pid).is_some_and(is_alive)) {
                    break;
                }
                thread::sleep(POLL);
            }
        }
        Ok(())
    }

    fn members(&self, system: &mut System, earlier: &HashSet<Identity>) -> HashSet<Identity> {
        let details =
            ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let others = system
            .processes()
            .values()
            .filter(|process| is_alive(process) && process.pid().as_u32() != std::process::id());

        let mut children = HashMap::<_, Vec<_>>::new();
        let mut found = Vec::new();
        for process in others {
            if earlier.contains(&identity(process)) || self.claims(process, system) {
                found.push(process);
            } else {
                children.entry(process.parent()).or_default().push(process);
            }
        }
        let mut members = HashSet::new();
        while let Some(process) = found.pop() {
            members.insert(identity(process));
            found.extend(children.remove(&Some(process.pid())).unwrap_or_default());
        }
        members
    }

    fn claims(&self, process: &Process, system: &System) -> bool {
        let of_run = process.environ().contains(&self.run_mark);
        if of_run && self.task_mark.as_ref().is_some_and(|mark| process.environ().contains(mark)) {
            return true;
        }
        // Not rustix, whose type cannot hold the group 0 of a kernel thread.
        let group = getpgid(Some(nix::unistd::Pid::from_raw(process.pid().as_u32().cast_signed())));
        let Ok(leader) = group.map(|group| group.as_raw().unsigned_abs()) else { return false };
        let Some(started_at) = self.groups.get(&leader).map(|at| at.0 / 1000) else { return false };
        // The group's number may since have passed to a stranger. Without a leader to show its
        // start time, that can be ruled out only for a task that is ending now.
        of_run
            || match system.process(sysinfo::Pid::from_u32(leader)) {
                Some(leader) => leader.start_time().abs_diff(started_at) <= START_SLACK_SECONDS,
                None => {
                    self.task_mark.is_some()
                        && System::boot_time().is_ok_and(|boot| boot <= started_at)
                }
            }
    }
}

pub(crate) fn group_exists(leader: u32) -> bool {
    os_pid(leader).is_some_and(|leader| test_kill_process_group(leader).is_ok())
}

pub(crate) fn os_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok()?)
}

fn identity(process: &Process) -> Identity {
    (process.pid(), process.start_time())
}

fn is_alive(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

/// Kills a child's process group when dropped, as it is when a wait for the child is given up.
pub(crate) struct GroupGuard(Option<Pid>);

impl GroupGuard {
    pub fn of(leader: &tokio::process::Child) -> Self {
        Self(leader.id().and_then(os_pid))
    }

    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for GroupGuard {
    fn drop(&mut self) {
        self.0.map(|leader| rustix::process::kill_process_group(leader, Signal::KILL));
    }
}
