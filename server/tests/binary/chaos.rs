//! Random graphs, while the server, the workers and Orca are killed at random.
//!
//! `CHAOS_ROUNDS` (3) rounds on each engine, from the seed `CHAOS_SEED` (0). A seed fixes the graph
//! and the order of the blows, but not the instant at which each lands.

use std::{collections::BTreeMap, fs, path::PathBuf};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{
    agents,
    orca::InOrca,
    space::{Dag, Space, eventually, list, text},
};

const BLOWS: usize = 8;
/// `sh work.sh TASK NEED...`, which notes every fault that it can see from inside.
const WORK: &str = r#"here=${0%/*}; task=$1; shift
fault() { echo "$task: $1" >> "$here/faults"; }
test -e "$here/$task.pid" && ps -o args= -p "$(cat "$here/$task.pid")" | grep -qF "$0" && fault "two live attempts"
echo $$ > "$here/$task.$$" && mv "$here/$task.$$" "$here/$task.pid"
echo >> "$here/$task.begun"
for need; do test -s "$need" || fault "started without the work of $need"; done
sleep 0.2
echo done > "$task""#;

fn seeds() -> std::ops::Range<u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("CHAOS_SEED", 0);
    first..first + number("CHAOS_ROUNDS", 3)
}

#[test]
fn on_the_local_engine() {
    for seed in seeds() {
        Round::begin(seed, &agents::space(), None).play();
    }
}

#[test]
fn on_orca() {
    for seed in seeds() {
        let Some(orca) = InOrca::fake(&["--quiet-ms=500"]) else { return };
        let orca = orca.impatient("2s");
        Round::begin(seed, &orca, Some(&orca)).play();
        eventually(|| {
            Some(orca.terminals_left()).filter(|left| !left.is_empty()).map_or(Ok(()), Err)
        });
    }
}

struct Round<'s> {
    space: &'s Space,
    orca: Option<&'s InOrca>,
    random: Rng,
    run: String,
    tasks: Vec<String>,
    /// The server was killed, and the Run has yet to get its environment back.
    is_orphaned: bool,
    /// By task, the gate answers that were acknowledged.
    answers: BTreeMap<String, &'static str>,
    /// By task, how often its work had begun when it was first seen accepted.
    accepted: BTreeMap<String, usize>,
}

impl<'s> Round<'s> {
    fn begin(seed: u64, space: &'s Space, orca: Option<&'s InOrca>) -> Self {
        eprintln!("CHAOS_SEED={seed}");
        let mut random = Rng::with_seed(seed);
        let tasks = (0..random.usize(3..8)).map(|number| format!("t{number}")).collect();
        let mut round = Self {
            space,
            orca,
            random,
            run: String::new(),
            tasks,
            is_orphaned: false,
            answers: BTreeMap::new(),
            accepted: BTreeMap::new(),
        };
        space.make_repository();
        fs::write(round.script(), WORK).unwrap();
        let tasks: Vec<_> = (0..round.tasks.len()).map(|place| round.task(place)).collect();
        let engine = if orca.is_some() { "orca" } else { "local" };
        let plan =
            json!({ "engine": engine, "max_parallel": round.random.u8(1..5), "tasks": tasks });
        round.run = space.start(&plan.to_string());
        round
    }

    fn script(&self) -> PathBuf {
        self.space.scratch("work.sh")
    }

    fn task(&mut self, place: usize) -> Value {
        let id = &self.tasks[place];
        let needs: Vec<_> =
            self.tasks[..place].iter().filter(|_| self.random.u8(..3) == 0).cloned().collect();
        let work = format!("sh {} {id} {}", self.script().display(), needs.join(" "));
        let mut task = json!({ "id": id, "needs": needs, "retries": 50 });
        match (self.random.u8(..3), self.orca) {
            (0, _) => task["run"] = json!(work),
            (_, Some(_)) => task["spec"] = json!(format!("@sh {work}")),
            (_, None) => {
                task["spec"] =
                    json!(agents::script(&[&format!("shell {work}"), "report succeeded ok"]));
                task["permissions"] = json!("allow");
            }
        }
        // The scripted agent reports success whatever became of its command.
        if self.random.bool() || self.orca.is_none() && task["spec"].is_string() {
            task["verify"] = json!(format!("test -s {id}"));
        }
        if self.random.u8(..3) == 0 {
            task["gate"] = json!({ "question": id, "options": ["left", "right"] });
        }
        task
    }

    fn play(mut self) {
        for _ in 0..BLOWS {
            let mut dag = self.tend();
            for _ in 0..self.random.u8(..12) {
                dag = self.tend();
            }
            if dag.state() != "completed" {
                self.strike(&dag);
            }
        }
        let dag = eventually(|| {
            let dag = self.tend();
            if dag.state() == "completed" { Ok(dag) } else { Err(dag) }
        });
        self.judge(&dag);
    }

    fn strike(&mut self, dag: &Dag) {
        let victim = self.random.choice(&self.tasks).unwrap();
        match (self.random.u8(..5), self.orca) {
            (0, Some(orca)) => {
                orca.control(&["kill"]);
                self.space.cli(&["status", &self.run]);
                orca.control(&["restart"]);
            }
            (1, Some(orca)) if dag.node(victim)["assigneeHandle"].is_string() => {
                let terminal = text(&dag.node(victim)["assigneeHandle"]);
                let noticed = self.random.bool().then_some("--desktop");
                // It may have been closed by now.
                let kill = [&["fake", "kill-terminal", terminal], noticed.as_slice()].concat();
                orca.program(&orca.env["ORCA_CLI_COMMAND"], &kill).output().unwrap();
            }
            (1 | 2, _) => self.kill_a_worker(),
            _ => {
                self.space.crash();
                self.is_orphaned = true;
            }
        }
    }

    /// A task's command, or the scripted agent that runs it.
    fn kill_a_worker(&mut self) {
        let script = self.script().display().to_string();
        let workers: Vec<_> =
            self.processes().into_iter().filter(|one| one.args.contains(&script)).collect();
        let pid = self.random.choice(workers).and_then(|worker| {
            let parent = self.processes().into_iter().find(|one| one.pid == worker.parent)?;
            let is_agent = parent.args.contains("-acp");
            Pid::from_raw(if is_agent { parent.pid } else { worker.pid })
        });
        // It may have ended by now.
        pid.map(|pid| kill_process(pid, Signal::KILL));
    }

    /// Does what a person would, and checks that nothing has gone backwards.
    fn tend(&mut self) -> Dag {
        if self.is_orphaned && self.random.bool() {
            self.is_orphaned = self.space.cli(&["open"]).code != 0;
        }
        for item in self.space.inbox() {
            let answer = |answer| self.space.cli(&["answer", text(&item["id"]), answer]).code == 0;
            let task = text(&item["question"]);
            match text(&item["kind"]) {
                "gate" => {
                    assert!(!self.answers.contains_key(task), "an answer was lost: {item}");
                    let option = if self.random.bool() { "left" } else { "right" };
                    if answer(option) {
                        self.answers.insert(task.to_owned(), option);
                    }
                }
                "dead" | "silent" => drop(answer("Retry")),
                _ => panic!("nothing should ask this: {item}"),
            }
        }
        let dag = self.space.dag(&self.run);
        assert!(!matches!(dag.state(), "failed" | "stopped"), "{:#}", dag.0);
        for task in &self.tasks {
            let begun = self.space.read(self.space.scratch(&format!("{task}.begun"))).len();
            if dag.status(task) == "completed" {
                let first = *self.accepted.entry(task.clone()).or_insert(begun);
                assert_eq!(first, begun, "{task} ran again after it was accepted");
            } else {
                assert!(!self.accepted.contains_key(task), "{task} is no longer accepted");
            }
        }
        dag
    }

    fn judge(&self, dag: &Dag) {
        let space = self.space;
        assert_eq!(space.read(space.scratch("faults")), "");
        assert_eq!(space.result_files(dag), format!("file.txt {}", self.tasks.join(" ")));
        let resolved = list(&dag.0["gates"]).iter().filter(|gate| gate["resolution"].is_string());
        let resolved =
            resolved.map(|gate| (text(&gate["question"]).to_owned(), text(&gate["resolution"])));
        assert_eq!(resolved.collect::<BTreeMap<_, _>>(), self.answers);

        let run = space.get(&format!("/api/runs/{}", self.run));
        assert_eq!(list(&run["tasks"]).len(), self.tasks.len());
        for task in list(&run["tasks"]) {
            let succeeded =
                |attempt: &&Value| attempt["ending"]["outcome"]["succeeded"].is_object();
            assert_eq!(list(&task["attempts"]).iter().filter(succeeded).count(), 1, "{task:#}");
        }

        let [script, agents] =
            ["work.sh", "bin/"].map(|name| space.scratch(name).display().to_string());
        eventually(|| {
            let mut strays = self.processes();
            strays.retain(|one| one.args.contains(&script) || one.args.contains(&agents));
            let worktrees = space.worktrees();
            if strays.is_empty() && worktrees == 0 {
                Ok(())
            } else {
                Err((strays, space.sh("git worktree list")))
            }
        });
    }

    fn processes(&self) -> Vec<Process> {
        let rows = self.space.sh("ps -A -o pid= -o ppid= -o args=");
        let process = |row: &str| {
            let mut words = row.split_whitespace();
            let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            Some(Process { pid, parent, args: words.collect::<Vec<_>>().join(" ") })
        };
        rows.lines().filter_map(process).collect()
    }
}

#[derive(Debug)]
struct Process {
    pid: i32,
    parent: i32,
    args: String,
}
