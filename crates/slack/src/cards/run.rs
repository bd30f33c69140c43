//! A Run's progress, who works on what, and what waits for a person.

use model::{Counts, Phase, RunState};
use runtime::fleet::Origin;

use super::{Scene, listed, one_line};
use crate::blocks::{Markup, Message};

const BAR_CELLS: usize = 12;
const LINES: usize = 10;
const LABEL_CHARS: usize = 60;

impl Scene<'_> {
    pub(super) fn run_card(&self) -> Message {
        let run = self.run;
        let label = |task| one_line(run.task(task).def.label(), LABEL_CHARS);
        let mut message = Message::new(&Origin::of(run).objective);
        message.markup(progress(self.state(), &run.counts()));
        message.text(&run.hold().unwrap_or_default());

        let asking = run.inbox().into_iter().map(|item| {
            format!("{}: {}", one_line(&item.task_label, LABEL_CHARS), item.kind.as_str())
        });
        message.text(&listed("Waiting for you", asking, LINES));
        let at_work = run.live_attempts().filter(|(_, live)| live.open_requests().next().is_none());
        let at_work = at_work.map(|(task, live)| {
            // A custom harness is a command line, which may hold a key.
            let who = match &live.agent {
                Some(agent) if !agent.harness.is_command() => {
                    let model = agent.model.as_ref().map(|model| format!(" ({model})"));
                    format!("{}{}", agent.harness, model.unwrap_or_default())
                }
                None if live.by_hand => "by hand".to_owned(),
                None if !live.foreign => "shell".to_owned(),
                _ => "an agent".to_owned(),
            };
            format!("{}: {who}", label(task))
        });
        message.text(&listed("At work", at_work, LINES));
        let failed = run.in_phase(Phase::Failed);
        let failed =
            failed.map(|task| format!("{}: {}", label(task), run.reason(task).unwrap_or_default()));
        let of_result = run.failure_of_result().map(|why| format!("The result: {why}"));
        message.text(&listed("Failed", failed.chain(of_result), LINES));

        let took = run.started_at.zip(run.finished_at).map(|(start, end)| end.since(start));
        let took = took.map_or_default(|took| format!("took {took}"));
        self.sign(&mut message, &[&took, run.branch().unwrap_or_default()]);
        message
    }

    fn state(&self) -> Markup {
        let run = self.run;
        let (sign, words) = match run.state() {
            RunState::Idle if run.on_orca() => (":ocean: ", "In Orca"),
            RunState::Idle => (":white_circle: ", "Not started"),
            RunState::Running => (":large_yellow_circle: ", "Running"),
            RunState::Waiting => (":large_purple_circle: ", "Waiting"),
            RunState::Paused => (":double_vertical_bar: ", "Paused"),
            RunState::Completed => (":white_check_mark: ", "Completed"),
            RunState::Failed => (":x: ", "Failed"),
            RunState::Stopped => (":black_square_for_stop: ", "Stopped"),
        };
        Markup::new(sign).bold(words)
    }
}

fn progress(state: Markup, counts: &Counts) -> Markup {
    let full = counts.completed * BAR_CELLS / counts.total().max(1);
    let cell = |line: Markup, cell| line.words(if cell < full { "▰" } else { "▱" });
    let bar = (0..BAR_CELLS).fold(state.words("  "), cell);
    let done = bar.words("  ").number(counts.completed).words(" of ").number(counts.total());
    let others = [(counts.dispatched, " running"), (counts.failed, " failed")];
    let others = others.into_iter().filter(|&(count, _)| count > 0);
    others.fold(done.words(" done"), |line, (count, what)| {
        line.words(" · ").number(count).words(what)
    })
}
