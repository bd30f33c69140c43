use leptos::prelude::*;
use model::{Command, InboxItem, Phase, Run, Status, TaskId, TaskIndex, Work};

use super::{Subject, agent, attempts, section, task_links};
use crate::{
    sketch::task_word,
    ui::{
        icon::{Icon, icon_button, status_mark},
        menu::copy_link,
        question::{Question, is_of_one_task},
        text::sentence,
    },
};

pub fn details(subject: Subject) -> AnyView {
    let board = subject.board;
    let run = board.run.read_untracked();
    let Some(index) = run.find(subject.id.read_value().as_str()) else { return ().into_any() };
    let def = &run.task(index).def;
    let questions = move || {
        let id = subject.id.get_value();
        let own = |item: &&InboxItem| item.task_id == id && is_of_one_task(item);
        board.inbox.read().iter().filter(own).cloned().collect::<Vec<_>>()
    };
    let work = match &def.work {
        Work::Spec(spec) => section("Spec", prose(spec)),
        Work::Run(command) => section("Command", verbatim(command)),
        Work::Decision => ().into_any(),
    };
    let links = move |heading, pick: fn(&Run, TaskIndex) -> &[TaskIndex]| {
        let tasks = subject.watch(move |run, at| pick(run, at).to_vec());
        move || {
            let tasks = tasks.get();
            (!tasks.is_empty())
                .then(|| section(heading, task_links(board, &board.run.read_untracked(), &tasks)))
        }
    };
    let settable =
        subject.watch(|run, at| run.task(at).def.is_agent() && run.phase(at) != Phase::Completed);
    let copy = move || copy_link(board, Some(&subject.id.get_value()));
    view! {
        <div class="contents">
            {standing(subject)}
            <h2>{def.label().to_owned()}</h2>
            <p class="identity">
                <code>{def.name().to_owned()}</code>
                {icon_button(Icon::Link, "Copy link to this task", copy)}
                {run.lane.is_none().then(|| crate::ui::editing::task_tools(board, &def.id))}
                {board.session.desk.map(|_| view! { <a href=crate::browser::path_of(run.id(), Some(&def.id))>"Open its Run"</a> })}
            </p>
            {reason(subject)}
            <For each=questions key=|item| item.id.clone() let:item><Question item /></For>
            {actions(subject)}
            {move || settable.get().then(|| agent::settings(board, vec![subject.id.get_value()]))}
            {result(subject)}
            {super::work::changed(subject)}
            {super::work::reviews(subject)}
            {attempts::history(subject)}
            {work}
            {gates(subject)}
            {links("Needs", Run::needs)}
            {links("Leads to", Run::dependents)}
        </div>
    }
    .into_any()
}

pub fn prose(source: &str) -> AnyView {
    crate::ui::prose::prose("prose", source)
}

fn verbatim(text: &str) -> AnyView {
    view! { <pre tabindex="0">{text.trim_matches('\n').to_owned()}</pre> }.into_any()
}

fn standing(subject: Subject) -> AnyView {
    let status = subject.watch(|run, at| Some((run.status(at), task_word(run, at))));
    let shown = move |(status, word): (Status, &'static str)| {
        view! { <p class="state" data-tone=status.as_str()>{status_mark(status)} {word}</p> }
    };
    (move || status.get().map(shown)).into_any()
}

fn reason(subject: Subject) -> AnyView {
    // A waiting gate's reason is its question, which is shown in full below.
    let reason = subject.watch(|run, at| {
        run.reason(at).filter(|why| run.phase(at) != Phase::Gated && why != task_word(run, at))
    });
    (move || reason.get().map(|why| view! { <p class="reason">{sentence(&why)}</p> })).into_any()
}

/// A button for each command that the Run would accept for the task now.
fn actions(subject: Subject) -> AnyView {
    let board = subject.board;
    let run_is_lane = board.run.read_untracked().lane.is_some();
    let accept = |task| Command::Accept(Some(task), model::Channel::Page);
    let action = move |label, icon: Icon, is_done: bool, make: fn(TaskId) -> Command| {
        let accepted = subject.watch(move |run, at| {
            (run.phase(at) == Phase::Completed) == is_done
                && run
                    .handle(&make(run.task(at).def.id.clone()))
                    .is_ok_and(|events| !events.is_empty())
        });
        let press = move |_| match make(subject.id.get_value()) {
            stop @ Command::StopTask(_) => board.send(stop),
            command => board.act(command),
        };
        view! {
            <button type="button" class="button" hidden=move || !accepted.get() on:click=press>
                {icon.view()}
                {label}
            </button>
        }
    };
    view! {
        <div class="row actions">
            {action("Retry", Icon::Redo, false, Command::Retry)}
            {action("Rerun", Icon::Redo, true, Command::Retry)}
            {action("Accept anyway", Icon::Play, false, accept)}
            {action("Keep", Icon::Play, true, accept)}
            {action("Skip", Icon::Skip, false, Command::Skip)}
            {action("Stop task", Icon::Stop, false, Command::StopTask)}
            {run_is_lane.then(|| crate::ui::result::opener(board))}
        </div>
    }
    .into_any()
}

fn result(subject: Subject) -> AnyView {
    let result = subject.watch(|run, at| {
        let task = run.task(at);
        let in_review = task.open_referral().and_then(|_| task.last_work()?.report());
        let text = task.result().or(in_review).filter(|text| !text.trim().is_empty())?;
        Some((text.to_owned(), task.def.is_agent() && run.phase(at) != Phase::Failed))
    });
    let shown = |(text, is_report): (String, bool)| {
        section("Result", if is_report { prose(&text) } else { verbatim(&text) })
    };
    (move || result.get().map(shown)).into_any()
}

/// The questions that have been answered, and those that are yet to be asked.
fn gates(subject: Subject) -> AnyView {
    let gates = subject.watch(|run, at| {
        let task = run.task(at);
        let asked =
            task.gates.iter().filter(|gate| !gate.is_pending() || run.phase(at) != Phase::Gated);
        let asked = asked.map(|gate| (&gate.def, gate.answer.as_ref()));
        let row = |(def, answer): (&model::GateDef, Option<&(_, model::Answer)>)| {
            let outcome = answer.map(|(_, answer)| format!("Answered {}: {answer}", answer.by));
            (
                def.question.clone(),
                outcome.unwrap_or_else(|| "Asked before the task starts".to_owned()),
            )
        };
        asked.chain(task.unasked.iter().map(|def| (def, None))).map(row).collect::<Vec<_>>()
    });
    let row = |(question, outcome)| view! { <p>{question}</p> <p class="hint">{outcome}</p> };
    let shown = move || {
        let gates = gates.get();
        (!gates.is_empty())
            .then(|| section("Gate", gates.into_iter().map(row).collect_view().into_any()))
    };
    shown.into_any()
}
