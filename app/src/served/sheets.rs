//! The fleet's dialogs.

use std::path::PathBuf;

use leptos::prelude::*;
use model::{Harness, Permissions, RunSummary, TaskId};
use runtime::{
    Earlier,
    fleet::{USUAL_LABELS, project_name},
};

use super::order;

const MOST_LANES: usize = 50;

/// The open workspaces, each with the agents that are installed for it.
pub type Places = [(PathBuf, Vec<Harness>)];

/// `action` is the label of the button that Enter presses, and what that asks for.
fn sheet(title: &str, body: impl IntoView, (action, asked): (&'static str, String)) -> String {
    view! {
        <form>
            <h2 id="dialog-title">{title.to_owned()}</h2>
            {body}
            <p class="failure" role="alert" hidden></p>
            <div class="row end">
                <button type="button" class="button" data-close>"Cancel"</button>
                <button type="submit" class="button go" data-do=asked>{action}</button>
            </div>
        </form>
    }
    .to_html()
}

fn select(
    label: &'static str,
    name: &'static str,
    options: Vec<(String, String)>,
    chosen: &str,
) -> impl IntoView + use<> {
    let option = |(value, shown): (String, String)| {
        let is_chosen = value == chosen;
        view! { <option value=value selected=is_chosen>{shown}</option> }
    };
    let options: Vec<_> = options.into_iter().map(option).collect();
    view! { <label class="field"><span>{label}</span> <select name=name required>{options}</select></label> }
}

fn where_and_who(places: &Places, workspace: &str, agent: &str) -> impl IntoView + use<> {
    let paths = places.iter().map(|(path, _)| path.to_string_lossy().into_owned());
    let projects = paths.map(|path| (path.clone(), format!("{} · {path}", project_name(&path))));
    let mut agents: Vec<_> = places.iter().flat_map(|(_, agents)| agents).collect();
    agents.sort();
    agents.dedup();
    let advice = match agents[..] {
        [] => "No agent is installed for the local engine; “orca-dag doctor” says how to get one.",
        _ => "To add a project, run “orca-dag” in its folder.",
    };
    let agents = agents.into_iter().map(|agent| (agent.to_string(), agent.to_string()));
    view! {
        <div class="pair">
            {select("Project", "workspace", projects.collect(), workspace)}
            {select("Agent", "agent", agents.collect(), agent)}
        </div>
        <p class="hint">{advice}</p>
    }
}

pub fn new_agent(places: &Places) -> String {
    let permissions =
        Permissions::ALL.map(|one| (one.to_string(), format!("{one}: {}", one.meaning())));
    let body = view! {
        <label class="field"><span>"What should it do?"</span> <textarea name="prompt" rows="4" required autofocus></textarea></label>
        {where_and_who(places, "", "")}
        <div class="pair">
            {select("Permissions", "permissions", permissions.into(), "")}
            <label class="field"><span>"Model"</span> <input name="model" placeholder="its own" autocomplete="off" /></label>
        </div>
        <label><input type="checkbox" name="worktree" checked /> " In a worktree of its own, if the project is a git repository"</label>
    };
    sheet("New agent", body, ("Start", order(&[("do", "start")])))
}

pub fn choose_conversations(places: &Places) -> String {
    sheet(
        "Earlier conversations",
        where_and_who(places, "", ""),
        ("Browse", order(&[("do", "browse")])),
    )
}

/// `own` are the agent's, or why it lists none.
pub fn conversations(
    (workspace, agent): (&str, &str),
    lanes: &[RunSummary],
    own: Result<Vec<Earlier>, String>,
) -> String {
    let choice = |value: String, title: String, remark: String| {
        view! {
            <label><input type="radio" name="which" value=value required /> <span>{title}</span> <span class="hint">{remark}</span></label>
        }
    };
    let lane = |lane: &RunSummary| {
        choice(format!("lane:{}", lane.id), lane.objective.clone(), lane.state.to_string())
    };
    let trouble = match &own {
        Ok(own) if own.is_empty() => Some(format!("{agent} remembers none in this project.")),
        Ok(_) => None,
        Err(why) => Some(why.clone()),
    };
    let own = own.unwrap_or_default().into_iter().map(|Earlier { id, title, updated_at }| {
        let day = updated_at.map(|time| time.chars().take_while(|&letter| letter != 'T').collect());
        choice(format!("agent:{id}"), title.unwrap_or(id), day.unwrap_or_default())
    });
    let lanes = (!lanes.is_empty()).then(|| {
        view! { <fieldset class="earlier"><legend>"Lanes"</legend> {lanes.iter().take(MOST_LANES).map(lane).collect_view()}</fieldset> }
    });
    let body = view! {
        {lanes}
        <fieldset class="earlier">
            <legend>{format!("All that {agent} remembers")}</legend>
            {own.collect_view()}
            {trouble.map(|why| view! { <p class="hint">{why}</p> })}
        </fieldset>
        <label class="field"><span>"What should it do next?"</span> <textarea name="prompt" rows="3" required></textarea></label>
    };
    let resume = order(&[("do", "resume"), ("workspace", workspace), ("agent", agent)]);
    sheet(&format!("Conversations in {}", project_name(workspace)), body, ("Resume", resume))
}

pub fn labels(run: &str, task: &TaskId, title: &str, labels: &[String]) -> String {
    let usual = |label: &'static str| {
        let has_it = labels.iter().any(|own| own == label);
        view! { <label class="tape" data-label=label><input type="checkbox" name="label" value=label checked=has_it /> {label}</label> }
    };
    let own: Vec<_> =
        labels.iter().map(String::as_str).filter(|it| !USUAL_LABELS.contains(it)).collect();
    let body = view! {
        <div class="row">{USUAL_LABELS.map(usual)}</div>
        <label class="field"><span>"Your own, with commas between"</span> <input name="label" value=own.join(", ") autocomplete="off" /></label>
        <p class="hint">"A labelled task stays in the fleet until it is marked Done."</p>
    };
    let save = order(&[("do", "label"), ("run", run), ("task", task.as_str())]);
    sheet(&format!("Labels of {title}"), body, ("Save", save))
}
