use leptos::prelude::*;
use model::{RunId, RunState, RunSummary, Status, TaskId};

use super::{
    controls::{RunButtons, Settings},
    icon::{Icon, icon_button},
    menu::Menu,
    picker::{Item, Picker, matching},
    text::{counted, run_name},
};
use crate::{
    browser,
    state::{Board, Dialog, Session},
};

#[component]
pub fn Header() -> impl IntoView {
    let session: Session = expect_context();
    let board = use_context::<Board>();
    view! {
        <header class="top">
            <a class="brand" href="/" aria-label="orca-dag">
                <img src=session.assets.read_value().icon.clone() alt="" width="46" height="46" />
            </a>
            <RunPicker />
            {icon_button(Icon::Plus, "New Run", move || session.dialog.set(Some(Dialog::NewRun)))}
            {super::places::links(session)}
            {board.map(|_| view! { <div class="controls"><Inbox /> <Settings /> {board.map(super::result::opener)} <RunButtons /></div> })}
            <Menu />
            {board.map(progress)}
            {super::attention::banner(session, board)}
        </header>
    }
    .into_any()
}

#[component]
fn RunPicker() -> impl IntoView {
    let session: Session = expect_context();
    let board = use_context::<Board>();
    let items = Callback::new(move |query: String| {
        let open = board.map(Board::id);
        matching(session.runs.read().iter().map(|run| run_item(run, open.as_ref())), &query)
    });
    let open = Callback::new(|id: String| browser::go_to(&browser::path_of(&id.into(), None)));
    let name = board.map(|board| run_name(&board.run.read_untracked().info.objective, &board.id()));
    let face = view! {
        <span class="unseen">"Runs: "</span>
        <span class="value">{name.clone().unwrap_or_else(|| "orca-dag".to_owned())}</span>
        {Icon::Chevron.view()}
    };
    view! {
        <div class="heading">
            {name.map(|name| view! { <h1 class="unseen">{name}</h1> })}
            <Picker class="runs" face=face.into_any() prompt="Find a Run" items on_pick=open />
            {board.map(standing)}
        </div>
    }
    .into_any()
}

pub fn run_item(run: &RunSummary, open: Option<&RunId>) -> Item {
    let mut facts = vec![run.state.to_string()];
    facts.extend((run.waiting > 0).then(|| format!("{} for you", run.waiting)));
    let total = run.counts.total();
    facts.extend((total > 0).then(|| format!("{} of {total} done", run.counts.completed)));
    facts.push(run.engine.to_string());
    facts.extend(run.workspace.as_deref().map(|path| folder_name(path).to_owned()));
    Item {
        value: run.id.to_string(),
        label: run_name(&run.objective, &run.id),
        hint: facts.join(" · "),
        status: Some(tone(run.state)),
        current: open == Some(&run.id),
    }
}

fn folder_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path)
}

/// The task status whose colour and mark stand for a Run's state.
fn tone(state: RunState) -> Status {
    match state {
        RunState::Idle | RunState::Stopped => Status::Pending,
        RunState::Running => Status::Dispatched,
        RunState::Paused | RunState::Waiting => Status::Blocked,
        RunState::Completed => Status::Completed,
        RunState::Failed => Status::Failed,
    }
}

/// The line under the Run's name.
fn standing(board: Board) -> AnyView {
    let state = board.watch(|run| run.state());
    let facts = board.watch(|run| {
        let counts = run.counts();
        let mut facts = vec![format!("{} of {} done", counts.completed, counts.total())];
        facts.extend((counts.dispatched > 0).then(|| counted(counts.dispatched, "worker")));
        facts.extend(
            run.started_at.zip(run.finished_at).map(|(from, to)| to.since(from).to_string()),
        );
        facts.push(if run.on_orca() { "on Orca" } else { "local" }.to_owned());
        facts.extend(run.workspace.as_deref().map(|path| folder_name(path).to_owned()));
        facts.join(" · ")
    });
    view! {
        <p class="standing">
            <span class="state" role="status" data-tone=move || tone(state.get()).as_str()>
                {move || state.get().as_str()}
            </span>
            " "
            <span>{facts}</span>
        </p>
    }
    .into_any()
}

/// Finds whatever waits for a person, wherever it is in the graph.
#[component]
fn Inbox() -> impl IntoView {
    let board: Board = expect_context();
    let waiting = Memo::new(move |_| board.inbox.read().len());
    let any = Memo::new(move |_| waiting.get() > 0);
    let items = Callback::new(move |query: String| {
        let inbox = board.inbox.read();
        let items = inbox.iter().map(|item| Item {
            value: item.task_id.to_string(),
            label: item.task_label.clone(),
            hint: item.question.lines().next().unwrap_or_default().to_owned(),
            status: Some(Status::Blocked),
            current: false,
        });
        matching(items, &query)
    });
    let visit = Callback::new(move |task: String| {
        board.visit(TaskId::from(task));
        super::panel::take_focus();
    });
    move || {
        any.get().then(|| {
            let words = move || if waiting.get() == 1 { " needs you" } else { " need you" };
            let face = view! { {Icon::Bell.view()} <span>{waiting} <span class="roomy">{words}</span></span> };
            view! { <Picker class="inbox" face=face.into_any() prompt="Find a question" items on_pick=visit /> }
        })
    }
}

/// A crayon line along the foot of the header, coloured as far as the Run has got.
fn progress(board: Board) -> AnyView {
    const STAGES: [Status; 4] =
        [Status::Completed, Status::Failed, Status::Dispatched, Status::Blocked];
    let counts = board.watch(|run| run.counts());
    let stretch = move |stage: usize| {
        let path = move || {
            let counts = counts.get();
            let reach = |stages: usize| {
                let tasks: usize = STAGES[..stages].iter().map(|&status| counts.of(status)).sum();
                tasks * 1000 / counts.total().max(1)
            };
            format!("M{} 1H{}", reach(stage), reach(stage + 1))
        };
        view! { <path data-tone=STAGES[stage].as_str() d=path /> }
    };
    view! {
        <svg class="progress" viewBox="0 0 1000 2" preserveAspectRatio="none" aria-hidden="true">
            {(0..STAGES.len()).map(stretch).collect_view()}
        </svg>
    }
    .into_any()
}
