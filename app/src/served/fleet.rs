//! The fleet's page: one table of all tasks and lanes at work or lately finished.

use std::collections::BTreeMap;

use leptos::prelude::*;
use model::{Piece, PullRequest, Status, Timestamp};
use runtime::fleet::{Fleet, FleetRow, Standing, pressure, project_name};

use super::{age, mark, order, path_of, piece, project};

pub const MOST_ROWS: usize = 1000;
/// Enough to fill a tall screen. The stream brings the others.
pub const FIRST_ROWS: usize = 40;

/// Each column's class, and what it can be sorted by. [`sort_keys`] follows this order.
const COLUMNS: [(&str, &[&str]); 9] = [
    ("status", &["Status"]),
    ("task", &["Task", "Run"]),
    ("place", &["Project", "Branch"]),
    ("agent", &["Harness", "Model"]),
    ("activity", &["Latest activity"]),
    ("pressure", &["Context"]),
    ("cost", &["Cost"]),
    ("request", &["Pull request"]),
    ("labels", &["Labels"]),
];

/// A line for each way to sort. An empty one is unknown, and goes last.
fn sort_keys(row: &FleetRow, now: Timestamp) -> String {
    let text = |text: &Option<String>| text.clone().unwrap_or_default();
    // Figures are padded to sort as text, the largest first.
    let figure = |value: Option<u64>| value.map(|value| format!("{:020}", u64::MAX - value));
    let keys = [
        (row.standing as u8).to_string(),
        row.title.clone(),
        row.origin.objective.clone(),
        row.origin.project().to_owned(),
        text(&row.branch),
        text(&row.harness),
        text(&row.model),
        format!("{:020}", now.since(row.active_at).0 / 60_000),
        text(&figure(row.context)),
        text(&figure(row.cost.as_ref().map(|cost| (cost.amount * 1e6) as u64))),
        text(&row.pull_request.as_ref().map(|request| request.url.clone())),
        row.labels.join(" "),
    ];
    keys.map(|key| key.replace('\n', " ").to_lowercase()).join("\n")
}

pub fn page(within: &dyn Fn(&str) -> String) -> String {
    let mut places = 0..;
    let mut heading = |(class, names): (&'static str, &[&'static str])| {
        let button = |(&name, place): (&&'static str, u32)| {
            view! { <button type="button" data-sort=place title=format!("Sort by {}", name.to_lowercase())>{name}</button> }
        };
        let buttons: Vec<_> = names.iter().zip(&mut places).map(button).collect();
        view! { <th class=class scope="col">{buttons}</th> }
    };
    let headings: Vec<_> = COLUMNS.into_iter().map(&mut heading).collect();
    view! {
        <div class="title-row">
            <h1>"Fleet"</h1>
            <input type="search" class="sieve" aria-label="Search the fleet" placeholder="Search  /" autocomplete="off" data-key="/" />
            <button type="button" class="button" data-do="do=earlier">"Earlier conversations"</button>
            <button type="button" class="button go" data-do="do=new" data-key="n">"New agent"</button>
        </div>
        <div id="facets" class="facets" role="group" aria-label="Filter" data-pieces inner_html=within("facets")></div>
        <div class="ledger">
            <table aria-label="Tasks and lanes">
                <thead><tr>{headings}</tr></thead>
                <tbody id="rows" data-pieces inner_html=within("rows")></tbody>
            </table>
            <p class="hint unmatched" hidden>"Nothing matches the search and the filter."</p>
        </div>
        <section class="blank">
            <h2>"Nobody is at work"</h2>
            <p>"Tasks and lanes from every project are listed here. Start an agent above, or try " <code>"orca-dag demo"</code> "."</p>
        </section>
    }
    .to_html()
}

pub fn pieces(fleet: &Fleet, most_rows: usize) -> Vec<Piece> {
    let rows = &fleet.rows[..fleet.rows.len().min(MOST_ROWS)];
    let mut counts = BTreeMap::<Facet<'_>, usize>::new();
    counts.extend(Standing::ALL.map(|standing| (Facet::Standing(standing), 0)));
    rows.iter().flat_map(Facet::all_of).for_each(|facet| *counts.entry(facet).or_default() += 1);
    let chips = counts.into_iter().map(|(facet, count)| chip(facet, count));
    chips.chain(rows.iter().take(most_rows).map(|one| row(one, fleet.at))).collect()
}

/// Something to filter by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Facet<'a> {
    Standing(Standing),
    Project(&'a str),
    Label(&'a str),
}

impl<'a> Facet<'a> {
    fn all_of(row: &'a FleetRow) -> impl Iterator<Item = Self> {
        let project = row.origin.workspace.as_deref().map(Self::Project);
        let labels = row.labels.iter().map(|label| Self::Label(label));
        [Self::Standing(row.standing)].into_iter().chain(project).chain(labels)
    }

    /// `GROUP:VALUE`, with no space in it.
    fn token(self) -> String {
        let (group, value) = match self {
            Self::Standing(standing) => ("status", standing.word()),
            Self::Project(path) => ("project", path),
            Self::Label(label) => ("label", label),
        };
        format!("{group}:{:x}", model::stable_hash(value))
    }
}

fn chip(facet: Facet<'_>, count: usize) -> Piece {
    let (words, tone, path) = match facet {
        Facet::Standing(standing) => (standing.counted(count), Some(standing.tone()), None),
        Facet::Project(path) => (project_name(path).to_owned(), None, Some(path.to_owned())),
        Facet::Label(label) => (label.to_owned(), None, None),
    };
    let label = matches!(facet, Facet::Label(_)).then(|| words.clone());
    let class = match facet {
        Facet::Label(_) => "chip tape",
        _ if count == 0 => "chip none",
        _ => "chip",
    };
    piece("facets", &facet.token(), |id| {
        view! {
            <button id=id type="button" class=class title=path data-label=label data-tone=tone.map(Status::as_str) data-facet=facet.token()>
                {tone.map(mark)}
                <span>{words}</span>
            </button>
        }
    })
}

fn row(row: &FleetRow, now: Timestamp) -> Piece {
    let (run, task) = (row.run_id.as_str(), row.task_id.as_str());
    let facets = Facet::all_of(row).map(Facet::token).collect::<Vec<_>>().join(" ");
    // A command has neither context nor cost.
    let unknown = if row.harness.is_some() { "unknown" } else { "–" };
    let or_unknown = |known: Option<String>| {
        let class = known.is_none().then_some("hint");
        view! { <span class=class>{known.unwrap_or_else(|| unknown.to_owned())}</span> }
    };
    let cost = row.cost.as_ref().map(ToString::to_string);
    let tape = |label: &String| view! { <span class="tape" data-label=label.clone()>{label.clone()}</span> };
    piece("rows", &format!("{run}/{task}"), |id| {
        view! {
            <tr id=id tabindex="-1" data-words=row.words() data-facets=facets data-keys=sort_keys(row, now)>
                <td class="status">
                    <span class="state" data-tone=row.standing.tone().as_str()>{mark(row.standing.tone())} {row.standing.word()}</span>
                </td>
                <td class="task">
                    <a href=path_of(&row.run_id, &row.task_id) data-run=run.to_owned() data-task=task.to_owned() data-key="enter">{row.title.clone()}</a>
                    <p class="hint">{row.belongs_to()}</p>
                </td>
                <td class="place"><p>{project(&row.origin)}</p> <p class="hint" title=row.branch.clone()>{row.branch.clone()}</p></td>
                <td class="agent">
                    <p title=row.harness.clone()>{row.harness.clone().unwrap_or_else(|| "shell".to_owned())}</p>
                    <p class="hint">{row.model.clone()}</p>
                </td>
                <td class="activity">
                    <p title=row.activity.clone()>{row.activity.clone()}</p>
                    <p class="hint">{age(row.active_at, now)}</p>
                </td>
                <td class="pressure">{or_unknown(row.context.map(|percent| format!("{percent}%")))} {row.context.map(gauge)}</td>
                <td class="cost">{or_unknown(cost)}</td>
                <td class="request">{row.pull_request.as_ref().map(pull_request)}</td>
                <td class="labels">
                    <button type="button" aria-label=format!("Labels of {}: {}", row.title, row.labels.join(", ")) data-key="l" data-do=order(&[("do", "labels"), ("run", run), ("task", task)])>
                        {row.labels.iter().map(tape).collect_view()}
                    </button>
                </td>
            </tr>
        }
    })
}

fn gauge(percent: u64) -> impl IntoView {
    view! {
        <svg class="gauge" data-tone=pressure(percent).as_str() aria-hidden="true">
            <rect width=format!("{}%", percent.min(100)) height="100%" />
        </svg>
    }
}

fn pull_request(request: &PullRequest) -> impl IntoView + use<> {
    let number = request.url.rsplit('/').next().filter(|last| last.parse::<u64>().is_ok());
    let name = number.map_or("link".to_owned(), |number| format!("#{number}"));
    let standing = request.standing.map(|standing| standing.to_string());
    view! {
        <a href=request.url.clone() target="_blank" rel="noreferrer">{name}</a>
        <p class="hint" title=standing.clone()>{standing.clone()}</p>
    }
}
