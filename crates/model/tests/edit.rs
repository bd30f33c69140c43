//! Editing a Run's plan, before, while and after it runs.

use std::sync::Arc;

use fastrand::Rng;
use orca_dag_model::*;

struct Bench(Run);

fn task(id: &str, needs: &[&str]) -> TaskDef {
    let needs = needs.iter().map(|&need| need.into()).collect();
    TaskDef { needs, ..TaskDef::new(id.into(), Work::Run(id.to_owned())) }
}

fn rewritten(id: &str, needs: &[&str]) -> Patch {
    Patch::putting(TaskDef { work: Work::Run("otherwise".into()), ..task(id, needs) })
}

fn gated(def: TaskDef, question: &str) -> TaskDef {
    TaskDef { gate: Some(GateDef { question: question.into(), options: Vec::new() }), ..def }
}

impl Bench {
    fn new(engine: Engine, tasks: Vec<TaskDef>) -> Self {
        let mut bench = Self(Run::new(RunInfo {
            ticket: None,
            id: "run".into(),
            objective: String::new(),
            engine,
            created_at: Timestamp(0),
            max_parallel: None,
            reuse_workers: false,
            terms: Default::default(),
            defaults: Agent::default(),
        }));
        bench.commit(vec![Event::TasksAdded(tasks.into_iter().map(Arc::new).collect())]);
        bench
    }

    /// `a`, `b` and `c` in a row, with the first `done` of them finished.
    fn chain(done: usize) -> Self {
        let mut bench =
            Self::new(Engine::Local, vec![task("a", &[]), task("b", &["a"]), task("c", &["b"])]);
        bench.command(&Command::Start);
        ["a", "b", "c"][..done].iter().for_each(|name| bench.finish(name));
        bench
    }

    fn commit(&mut self, mut events: Vec<Event>) {
        while !events.is_empty() {
            for event in events {
                self.0.apply(&Recorded { seq: self.0.seq + 1, at: Timestamp(0), event });
            }
            events = self.0.decide(Timestamp(0));
        }
    }

    fn command(&mut self, command: &Command) {
        self.commit(self.0.handle(command).unwrap());
    }

    fn edit(&mut self, patch: Patch) -> Edited {
        let edited = self.0.edit(patch).unwrap();
        self.commit(edited.events.clone());
        edited
    }

    fn refusal(&self, patch: Patch) -> String {
        self.0.edit(patch).unwrap_err().to_string()
    }

    fn finish(&mut self, name: &str) {
        self.commit(
            self.0.conclude(self.at(name), Outcome::Succeeded { result: format!("{name} done") }),
        );
    }

    fn answer(&mut self, text: &str) {
        let answer = Answer { text: text.into(), note: None, by: Channel::Page };
        self.command(&Command::Answer(self.0.inbox()[0].id.clone(), answer));
    }

    fn at(&self, name: &str) -> TaskIndex {
        self.0.find(name).unwrap()
    }

    fn phase(&self, name: &str) -> Phase {
        self.0.phase(self.at(name))
    }

    fn outdated(&self) -> Vec<&str> {
        self.0.outdated().map(|task| self.0.name(task)).collect()
    }
}

#[test]
fn a_waiting_task_changes_freely_and_a_running_one_does_not() {
    let mut bench = Bench::chain(0);
    assert_eq!(bench.edit(rewritten("b", &["a"])).outdated, []);
    assert_eq!(bench.0.task(bench.at("b")).def.text(), "otherwise");
    for patch in [rewritten("a", &[]), bench.0.removal(&["a".into()]).unwrap()] {
        assert_eq!(bench.refusal(patch), "`a` is running; stop it before changing it");
    }
}

#[test]
fn a_cycle_is_refused_with_its_path() {
    let bench = Bench::chain(3);
    let refusal = bench.refusal(bench.0.linking(&"c".into(), &"a".into(), true).unwrap());
    assert!(refusal.ends_with("cycle: a -> c -> b -> a"), "{refusal}");
    assert!(bench.refusal(Patch::putting(task("d", &["e"]))).contains("unknown task `e`"));
}

#[test]
fn editing_finished_work_marks_it_and_undo_takes_the_marks_back() {
    let mut bench = Bench::chain(3);
    let edited = bench.edit(rewritten("b", &["a"]));
    assert_eq!((bench.outdated(), edited.revives), (vec!["b", "c"], false));
    let undone = bench.edit(edited.undo);
    assert_eq!(bench.outdated(), [""; 0]);

    let redone = bench.edit(undone.undo);
    bench.command(&Command::Rerun);
    ["b", "c"].into_iter().for_each(|name| bench.finish(name));
    bench.edit(redone.undo);
    assert_eq!(bench.outdated(), ["b", "c"], "their work is that of the edit by now");
}

#[test]
fn finished_work_cannot_change_under_a_running_task() {
    let refusal = Bench::chain(2).refusal(rewritten("a", &[]));
    assert!(refusal.contains("`c` is running"), "{refusal}");
}

#[test]
fn a_task_added_after_its_needs_finished_starts() {
    let mut bench = Bench::chain(1);
    bench.edit(Patch::putting(task("d", &["a"])));
    assert_eq!(bench.phase("d"), Phase::Working);
    assert!(Bench::chain(3).edit(Patch::putting(task("d", &["a"]))).revives);
}

#[test]
fn deleting_keeps_the_order_and_undo_keeps_the_result() {
    let mut bench = Bench::chain(0);
    bench.edit(bench.0.removal(&["b".into()]).unwrap());
    assert_eq!((bench.phase("c"), bench.0.needs(bench.at("c"))), (Phase::Waiting, &[0][..]));

    let mut bench = Bench::chain(3);
    let edited = bench.edit(bench.0.removal(&["b".into()]).unwrap());
    assert_eq!(bench.0.fresh_name("B!").as_str(), "b-2");
    assert!(!bench.edit(edited.undo).revives);
    assert_eq!((bench.0.task(bench.at("b")).result(), bench.outdated()), (Some("b done"), vec![]));
}

#[test]
fn an_edit_is_no_way_round_a_gate() {
    let mut bench = Bench::new(Engine::Local, vec![gated(task("a", &[]), "Go?")]);
    bench.command(&Command::Start);
    bench.command(&Command::Pause);
    bench.answer("approved");
    bench.edit(Patch::putting(gated(TaskDef::clone(&rewritten("a", &[]).put[0]), "Go?")));
    assert_eq!(bench.phase("a"), Phase::Gated, "the approval was of another command");

    bench.answer("rejected");
    bench.edit(Patch::putting(gated(task("a", &[]), "Really?")));
    assert_eq!(bench.phase("a"), Phase::Failed);
    bench.command(&Command::Retry("a".into()));
    assert_eq!(bench.0.inbox()[0].question, "Really?");
}

#[test]
fn only_a_change_to_the_plan_makes_an_edit_stale() {
    let mut bench = Bench::chain(0);
    let base = bench.0.editing.revision;
    bench.finish("a");
    assert_eq!(bench.0.check_revision(base), Ok(()));
    bench.edit(rewritten("c", &["b"]));
    assert_eq!(bench.0.check_revision(base).unwrap_err().code(), "stale_edit");
}

#[test]
fn on_orca_additions_go_in_place_and_the_rest_into_a_draft_that_holds_its_tasks() {
    let mut bench = Bench::new(Engine::Orca, vec![task("a", &[]), task("b", &[])]);
    assert_eq!(bench.edit(Patch::putting(task("c", &["a"]))).landing, Landing::InPlace);
    let edited = bench.edit(rewritten("b", &[]));
    assert_eq!((edited.landing, bench.phase("b")), (Landing::Draft, Phase::Deferred));
    assert_eq!(bench.0.task(bench.at("b")).def.text(), "b");
    assert_eq!(bench.0.drafted().task(bench.at("b")).def.text(), "otherwise");

    let after_drafted = bench.edit(Patch::putting(task("d", &["b"])));
    assert_eq!(after_drafted.landing, Landing::Draft);
    bench.edit(after_drafted.undo);
    bench.edit(edited.undo);
    assert!(bench.0.editing.draft.is_empty());
    assert_eq!(bench.phase("b"), Phase::Queued);
}

#[test]
fn random_edits_keep_the_index_true_and_are_all_undone() {
    for seed in 0..60 {
        let (mut rng, mut undos) = (Rng::with_seed(seed), Vec::new());
        let engine = if seed % 2 == 0 { Engine::Local } else { Engine::Orca };
        let mut bench =
            Bench::new(engine, (0..8).map(|number| task(&format!("t{number}"), &[])).collect());
        let first = bench.0.definitions();
        for _ in 0..30 {
            let shown = bench.0.drafted();
            let [one, other] = [(); 2].map(|()| TaskId::from(format!("t{}", rng.u8(..10))));
            let patch = match rng.u8(..6) {
                0 => shown.removal(&[one]),
                1 => Ok(rewritten(one.as_str(), &[other.as_str()])),
                kind => shown.linking(&one, &other, kind > 2),
            };
            let Ok(edited) = patch.and_then(|patch| bench.0.edit(patch)) else { continue };
            bench.commit(edited.events);
            undos.push(edited.undo);
            assert_eq!(bench.0, Run::from(Facts::clone(&bench.0)), "seed {seed}");
        }
        undos.into_iter().rev().for_each(|undo| drop(bench.edit(undo)));
        assert_eq!(
            Patch::between(&first, &bench.0.drafted().definitions()),
            Patch::default(),
            "seed {seed}"
        );
    }
}
