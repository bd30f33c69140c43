//! The form for a task, new or old. The server reads and checks what is typed.

use leptos::{prelude::*, task::spawn_local};
use model::{Edit, Mode, Phase, Run, TaskForm, TaskId, WorkKind};

use crate::{
    api, browser,
    edit::Subject,
    state::Board,
    ui::{
        dialogs::{Attempt, Confirm},
        icon::Icon,
        picker::{Item, Picker, matching},
    },
};

type Form = RwSignal<TaskForm>;

pub fn task_form(subject: &Subject) -> AnyView {
    let board: Board = expect_context();
    let run = board.run.read_untracked();
    let (place, needs) = match subject {
        Subject::New { needs } => (None, &needs[..]),
        Subject::Task(task) | Subject::GateOf(task) => (run.find(task.as_str()), &[][..]),
    };
    let opened = place.map(|place| run.definition(place));
    let form = RwSignal::new(opened.as_deref().map_or_else(
        || {
            let needs = needs.iter().filter_map(|need| run.find(need.as_str()));
            TaskForm {
                needs: needs.map(|need| run.name(need).into()).collect(),
                ..TaskForm::default()
            }
        },
        TaskForm::of,
    ));
    let name = opened.as_ref().map(|def| def.id.clone());
    match name.clone() {
        None => form.write().more = Some(String::new()),
        Some(task) => spawn_local(async move {
            if let Ok(more) = api::read_task_keys(board.id(), task).await {
                form.try_update(|form| form.more = Some(more));
            }
        }),
    }
    browser::focus_soon(if matches!(subject, Subject::GateOf(_)) {
        "[name=gate]"
    } else {
        "[name=title]"
    });

    let (title, action) = if place.is_some() { ("Edit task", "Save") } else { ("New task", "Add") };
    let (revision, own) = (std::cell::Cell::new(Some(run.editing.revision)), name.clone());
    let act = Box::new(move || -> Attempt {
        // Changes to other tasks have been in sight, and this overwrites none of them.
        let run = board.run.read_untracked();
        let now =
            name.as_ref().and_then(|name| run.find(name.as_str())).map(|at| run.definition(at));
        // One to this task is refused once, which tells of it; saving again overwrites it.
        let stale = if now == opened { None } else { revision.take() };
        let seen = stale.unwrap_or(run.editing.revision);
        let edit = Edit::Task { name: name.clone(), form: form.get_untracked() };
        Box::pin(async move {
            let report = board.try_edit(edit, seen).await?;
            report
                .changes
                .into_iter()
                .filter_map(|change| change.task)
                .for_each(|task| board.await_task(task));
            Ok(())
        })
    });
    let consequence = consequence(&run, place);
    let kind = Memo::new(move |_| form.read().kind);
    let work = move || match kind.get() {
        WorkKind::Spec => {
            Some(area("What should the agent do?", "spec", form, |form| &mut form.text))
        }
        WorkKind::Run => Some(area("Shell command", "command", form, |form| &mut form.text)),
        WorkKind::Decision => None,
    };
    let has_gate = Memo::new(move |_| !form.read().gate.is_empty());
    let has_more = Memo::new(move |_| form.read().more.is_some());
    let more = move || {
        let label = "Any other keys of a task, such as harness: codex or retries: 2";
        has_more.get().then(|| area(label, "more", form, |form| form.more.get_or_insert_default()))
    };
    view! {
        <Confirm title action act>
            {line("Title", "title", "", form, |form| &mut form.title)}
            <div class="row kinds" role="radiogroup" aria-label="Done by">
                {choice("An agent", WorkKind::Spec, form)}
                {choice("A command", WorkKind::Run, form)}
                {choice("Only a gate", WorkKind::Decision, form)}
            </div>
            {work}
            {line("Gate", "gate", "A question to approve before it starts", form, |form| &mut form.gate)}
            {move || has_gate.get().then(|| line("Answers", "options", "approved, rejected", form, |form| &mut form.options))}
            {needs_field(board, own, form)}
            <details><summary>"More"</summary>{more}</details>
            <p class="hint">{consequence}</p>
        </Confirm>
    }
    .into_any()
}

fn consequence(run: &Run, task: Option<usize>) -> &'static str {
    match task.map(|task| run.phase(task)) {
        Some(Phase::Working) => "It is running. Stop it before you save.",
        Some(Phase::Completed) => {
            "It is finished, so a change to its work marks it and what follows out of date."
        }
        Some(_) if run.on_orca() => "Orca cannot change a task, so this goes into the draft.",
        Some(_) if task.is_some_and(|task| run.task(task).checkout().is_some()) => {
            "It has begun. Other needs make it start over, as does another spec once it is in review."
        }
        Some(_) => "",
        None if run.would_take_seat() => {
            "To add it, orca-dag takes the Run from whichever terminal has it in Orca."
        }
        None if matches!(run.mode, Mode::Running | Mode::Ended) => {
            "It starts as soon as its needs are done."
        }
        None => "",
    }
}

type Field = fn(&mut TaskForm) -> &mut String;

fn typed(form: Form, field: Field) -> (String, impl Fn(web_sys::Event)) {
    let first = field(&mut form.get_untracked()).clone();
    (first, move |event| *field(&mut form.write()) = event_target_value(&event))
}

fn line(
    label: &'static str,
    name: &'static str,
    hint: &'static str,
    form: Form,
    field: Field,
) -> AnyView {
    let (first, take) = typed(form, field);
    view! {
        <label class="field">
            <span>{label}</span>
            <input name=name placeholder=hint autocomplete="off" value=first on:input=take />
        </label>
    }
    .into_any()
}

fn area(label: &'static str, name: &'static str, form: Form, field: Field) -> AnyView {
    let (first, take) = typed(form, field);
    view! {
        <label class="field">
            <span>{label}</span>
            <textarea name=name spellcheck="false" prop:value=first on:input=take></textarea>
        </label>
    }
    .into_any()
}

fn choice(label: &'static str, kind: WorkKind, form: Form) -> AnyView {
    let checked = form.read_untracked().kind == kind;
    super::file::radio("kind", label, checked, Box::new(move || form.write().kind = kind))
}

fn needs_field(board: Board, own: Option<TaskId>, form: Form) -> AnyView {
    let needs = Memo::new(move |_| form.read().needs.clone());
    let items = Callback::new(move |query: String| {
        let (run, needs) = (board.run.read_untracked(), needs.read_untracked());
        let free = run.tasks.iter().map(|task| &task.def).filter(|def| {
            !def.aside && !needs.iter().chain(&own).any(|taken| taken.as_str() == def.name())
        });
        matching(
            free.map(|def| Item { label: def.label().to_owned(), ..Item::plain(def.name()) }),
            &query,
        )
    });
    let add = Callback::new(move |need: String| form.write().needs.push(need.into()));
    let chip = move |need: TaskId| {
        let run = board.run.read_untracked();
        let label =
            run.find(need.as_str()).map_or(need.as_str(), |at| run.task(at).def.label()).to_owned();
        let remove = move |_| {
            form.write().needs.retain(|other| *other != need);
            browser::focus_soon(".need > .face");
        };
        view! {
            <button type="button" class="chip" aria-label=format!("Remove the need {label}") on:click=remove>
                {label.clone()}
                {Icon::Close.view()}
            </button>
        }
    };
    view! {
        <div class="row needs">
            <span>"Needs"</span>
            {move || needs.get().into_iter().map(chip).collect_view()}
            <Picker class="need" face="Add a need…".into_any() prompt="Title or id" items on_pick=add />
        </div>
    }
    .into_any()
}
