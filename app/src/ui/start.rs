//! What a person agrees to before anything runs.

use leptos::{prelude::*, task::spawn_local};
use model::{Choice, Command, Isolation, Permissions, Preview, PreviewCommand, Problem, Run};

use super::{
    dialogs::{Attempt, Confirm},
    text::{counted, problem_list, sentence},
};
use crate::{
    api::{self, Failure},
    state::Board,
};

const TASKS_NAMED: usize = 3;

#[component]
pub fn Start() -> impl IntoView {
    let board: Board = expect_context();
    let chosen = RwSignal::new(None::<String>);
    let preview = RwSignal::new(None::<Result<Preview, Failure>>);
    let workspaces = RwSignal::new(Vec::new());
    // Stored only with Start, so that Cancel changes nothing.
    let (permissions, isolation) =
        (RwSignal::new(None::<Permissions>), RwSignal::new(None::<Isolation>));
    let (can_switch, may_push) = (RwSignal::new(false), RwSignal::new(false));
    // An edit while this is open brings commands that have not been shown yet.
    let revision = board.watch(|run| run.editing.revision);
    Effect::new(move || {
        let asked = (chosen.get(), revision.get(), isolation.get());
        preview.set(None);
        spawn_local(async move {
            let answer = api::read_preview(board.id(), asked.0.clone(), asked.2).await;
            let wanted =
                || (chosen.get_untracked(), revision.get_untracked(), isolation.get_untracked());
            if !chosen.is_disposed() && wanted() == asked {
                can_switch.set(answer.as_ref().is_ok_and(|preview| preview.code.can_switch));
                if let Ok(Preview { workspace: None, workspaces: several, .. }) = &answer {
                    workspaces.set(several.clone());
                }
                preview.set(Some(answer));
            }
        });
    });
    let workspace = move || match &*preview.read() {
        Some(Ok(preview))
            if preview.problems.iter().all(|one| needs_consent(one) && may_push.get()) =>
        {
            preview.workspace.clone()
        }
        _ => None,
    };
    let allowed = Signal::derive(move || workspace().is_some());

    let planned = board.watch(Run::permissions_in_use);
    let act = Box::new(move || -> Attempt {
        let (run, workspace) = (board.id(), untrack(workspace));
        let choices = [
            permissions.get_untracked().map(Choice::Permissions),
            isolation.get_untracked().map(Choice::Isolation),
            may_push.get_untracked().then_some(Choice::MayPush),
        ];
        Box::pin(async move {
            for choice in choices.into_iter().flatten() {
                api::execute(run.clone(), Command::Choose(choice), None).await?;
            }
            api::execute(run, Command::Start, workspace).await
        })
    });
    let can_switch = Memo::new(move |_| can_switch.get());
    let isolation_choice = move || {
        let now = board.run.read_untracked().isolation();
        let words = ["A worktree for each task", "One shared folder"];
        let option = |(one, words): (Isolation, &str)| {
            radio(
                "isolation",
                words.to_owned(),
                one == now,
                Box::new(move || isolation.set(Some(one))),
            )
        };
        let options = Isolation::ALL.into_iter().zip(words).map(option).collect::<Vec<_>>();
        can_switch
            .get()
            .then(|| view! { <fieldset><legend>"Where tasks work"</legend>{options}</fieldset> })
    };
    let details = move || match preview.get() {
        None => view! { <p class="hint" role="status">"Checking what will run…"</p> }.into_any(),
        Some(Err(why)) => {
            view! { <p class="failure" role="alert">{sentence(&why.error)}</p> }.into_any()
        }
        Some(Ok(preview)) => {
            let consent = preview.problems.iter().any(needs_consent).then(|| view! {
        <label><input type="checkbox" prop:checked=may_push on:change=move |event| may_push.set(event_target_checked(&event)) /> " Push those files"</label>
    });
            (details(&board.run.read_untracked(), preview), consent).into_any()
        }
    };
    view! {
        <Confirm title="Run this plan?" action="Start" allowed act>
            {move || workspace_choice(workspaces.get(), chosen)}
            {isolation_choice}
            {details}
            {move || permissions_choice(&planned.read(), permissions)}
        </Confirm>
    }
    .into_any()
}

fn workspace_choice(workspaces: Vec<String>, chosen: RwSignal<Option<String>>) -> Option<AnyView> {
    let option = move |path: String| {
        let shown = path.clone();
        view! {
            <label>
                <input type="radio" name="workspace" on:change=move |_| chosen.set(Some(path.clone())) />
                <code>{shown}</code>
            </label>
        }
    };
    (!workspaces.is_empty()).then(|| {
        view! {
            <fieldset>
                <legend>"Choose its workspace. The Run stays there from now on."</legend>
                {workspaces.into_iter().map(option).collect_view()}
            </fieldset>
        }
        .into_any()
    })
}

fn needs_consent(problem: &Problem) -> bool {
    problem.code == Problem::NEEDS_CONSENT
}

fn radio(group: &'static str, words: String, checked: bool, choose: Box<dyn Fn()>) -> AnyView {
    view! { <label><input type="radio" name=group checked=checked on:change=move |_| choose() /> <span>{words}</span></label> }.into_any()
}

fn permissions_choice(
    planned: &[Permissions],
    chosen: RwSignal<Option<Permissions>>,
) -> Option<AnyView> {
    let legend = match planned {
        [] => return None,
        [_] => "Permissions".to_owned(),
        several => {
            let names: Vec<_> = several.iter().map(|one| one.as_str()).collect();
            format!("Permissions differ by task ({}). To set them for all:", names.join(", "))
        }
    };
    let option = |one: Permissions| {
        radio(
            "permissions",
            format!("{one}: {}", one.meaning()),
            planned == [one],
            Box::new(move || chosen.set(Some(one))),
        )
    };
    let options = Permissions::ALL.map(option).into_iter().collect_view();
    Some(view! { <fieldset><legend>{legend}</legend>{options}</fieldset> }.into_any())
}

fn details(run: &Run, preview: Preview) -> AnyView {
    let left = counted(run.tasks.len() - run.counts().completed, "task");
    let agents: Vec<_> = preview.agents.iter().map(|agent| agent.as_str()).collect();
    let mut facts = vec![format!("{left} to do, up to {} at a time.", run.max_parallel())];
    facts.extend((!agents.is_empty()).then(|| format!("agents: {}.", agents.join(", "))));

    facts.extend(preview.outline.sentences());

    let mut cautions = Vec::new();
    if let Some(terminal) = &preview.takes_from {
        cautions.push(format!("this takes the Run from another terminal in Orca, `{terminal}`."));
    }
    if run.on_orca() && !agents.is_empty() {
        cautions.push(
            "Orca starts agents without approvals: they edit and run what they like.".to_owned(),
        );
    }
    let mut notes = preview.code.notes.into_iter();
    let start = notes.next().map(|note| {
        let files = preview.code.uncommitted.join("\n");
        let files =
            (!files.is_empty()).then(|| view! { <pre class="commands" tabindex="0">{files}</pre> });
        view! { <li class="fact">{note} {files}</li> }
    });
    cautions.extend(notes);
    let line = |class| move |text: String| view! { <li class=class>{sentence(&text)}</li> };
    let place = preview.workspace.map(|path| view! { <p>"In " <code>{path}</code></p> });
    view! {
        {problem_list(preview.problems)}
        {place}
        <ul class="steps">
            {facts.into_iter().map(line("fact")).collect_view()}
            {start}
            {cautions.into_iter().map(line("caution")).collect_view()}
        </ul>
        {commands(preview.commands)}
    }
    .into_any()
}

fn commands(commands: Vec<PreviewCommand>) -> Option<AnyView> {
    let row = |PreviewCommand { command, tasks }| {
        let mut users = tasks[..tasks.len().min(TASKS_NAMED)].join(", ");
        if tasks.len() > TASKS_NAMED {
            users += &format!(" and {} more", tasks.len() - TASKS_NAMED);
        }
        view! { <li><span class="hint">{users}</span> <pre>{command}</pre></li> }
    };
    (!commands.is_empty()).then(|| {
        view! {
            <h3>{format!("{} will run in a shell", counted(commands.len(), "command"))}</h3>
            <ul class="commands" tabindex="0" aria-label="Commands">{commands.into_iter().map(row).collect_view()}</ul>
        }
        .into_any()
    })
}
