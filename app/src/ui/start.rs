//! What a person agrees to before anything runs.

use leptos::{prelude::*, task::spawn_local};
use model::{Choice, Command, Permissions, Preview, PreviewCommand, Run};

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
    // An edit while this is open brings commands that have not been shown yet.
    let revision = board.watch(|run| run.editing.revision);
    Effect::new(move || {
        let asked = (chosen.get(), revision.get());
        preview.set(None);
        spawn_local(async move {
            let answer = api::read_preview(board.id(), asked.0.clone()).await;
            if chosen.try_get_untracked().zip(revision.try_get_untracked()) == Some(asked) {
                if let Ok(Preview { workspace: None, workspaces: several, .. }) = &answer {
                    workspaces.set(several.clone());
                }
                preview.set(Some(answer));
            }
        });
    });
    let workspace = move || match &*preview.read() {
        Some(Ok(preview)) if preview.problems.is_empty() => preview.workspace.clone(),
        _ => None,
    };
    let allowed = Signal::derive(move || workspace().is_some());
    // Stored only with Start, so that Cancel changes nothing.
    let permissions = RwSignal::new(None::<Permissions>);
    let planned = board.watch(Run::permissions_in_use);
    let act = Box::new(move || -> Attempt {
        let (run, workspace, permissions) =
            (board.id(), untrack(workspace), permissions.get_untracked());
        Box::pin(async move {
            if let Some(permissions) = permissions {
                api::execute(run.clone(), Command::Choose(Choice::Permissions(permissions)), None)
                    .await?;
            }
            api::execute(run, Command::Start, workspace).await
        })
    });
    let details = move || match preview.get() {
        None => view! { <p class="hint" role="status">"Checking what will run…"</p> }.into_any(),
        Some(Err(why)) => {
            view! { <p class="failure" role="alert">{sentence(&why.error)}</p> }.into_any()
        }
        Some(Ok(preview)) => details(&board.run.read_untracked(), preview),
    };
    view! {
        <Confirm title="Run this plan?" action="Start" allowed act>
            {move || workspace_choice(workspaces.get(), chosen)}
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
        view! {
            <label>
                <input type="radio" name="permissions" checked=planned == [one] on:change=move |_| chosen.set(Some(one)) />
                <span>{format!("{one}: {}", one.meaning())}</span>
            </label>
        }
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
    if run.max_parallel() > 1 && run.tasks.len() > 1 {
        cautions.push("tasks that run in parallel share this one folder.".to_owned());
    }
    let line = |class| move |text: String| view! { <li class=class>{sentence(&text)}</li> };
    let place = preview.workspace.map(|path| view! { <p>"In " <code>{path}</code></p> });
    view! {
        {problem_list(preview.problems)}
        {place}
        <ul class="steps">
            {facts.into_iter().map(line("fact")).collect_view()}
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
