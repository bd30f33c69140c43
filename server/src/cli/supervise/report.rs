//! `report`.

use anyhow::Result;
use model::{Millis, RunId};
use runtime::fleet::{Figures, Report, TaskReport};

use crate::{
    cli::{
        Context,
        output::{count, table},
        status,
    },
    client::run_path,
};

const UNKNOWN: &str = "unknown";
/// For what does not apply, such as a command's tokens.
const NONE: &str = "-";

pub fn report(context: &Context, run: Option<RunId>) -> Result<()> {
    let client = context.client()?;
    let id = run.map_or_else(|| status::newest(&client), Ok)?;
    let report: Report = client.get(&run_path(&id, "/report"), &[])?;
    context.out.result(&report, || {
        let parts = [Some(headline(&report)), Some(tasks(&report)), medians(&report)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    });
    Ok(())
}

/// Time, attempts, tokens and cost.
fn cells(figures: &Figures, has_agent: bool) -> [String; 4] {
    let missing = || if has_agent && figures.attempts > 0 { UNKNOWN } else { NONE }.to_owned();
    [
        figures.time_ms.map_or(NONE.to_owned(), |time| time.to_string()),
        figures.attempts.to_string(),
        figures.tokens.map_or_else(missing, |tokens| tokens.to_string()),
        figures.cost.as_ref().map_or_else(missing, ToString::to_string),
    ]
}

fn has_agents(report: &Report) -> bool {
    report.tasks.iter().any(|task| task.is_agent)
}

fn headline(report: &Report) -> String {
    let [time, attempts, tokens, cost] = cells(&report.whole, has_agents(report));
    let but = |figure: String, tasks: usize| match tasks {
        1.. if figure != UNKNOWN => format!("{figure}, and {UNKNOWN} for {}", count(tasks, "task")),
        _ => figure,
    };
    let left = report.time_left_ms.map_or(UNKNOWN.to_owned(), |left| format!("about {left}"));
    let rows = [
        Some(("Time", time)),
        report.state.is_active().then_some(("Time left", left)),
        Some(("Attempts", attempts)),
        Some(("Tokens", but(tokens, report.tasks_without_tokens))),
        Some(("Cost", but(cost, report.tasks_without_cost))),
        Some(("Critical path", report.critical_path.join(" > "))).filter(|(_, it)| !it.is_empty()),
    ];
    let rows: Vec<_> = rows.into_iter().flatten().map(|(name, it)| [name.to_owned(), it]).collect();
    format!("{}\n{} {}\n\n{}", report.objective, report.run_id, report.state, table(&rows))
}

fn tasks(report: &Report) -> String {
    let span = |time: Millis| if time == Millis(0) { NONE.to_owned() } else { time.to_string() };
    let row = |task: &TaskReport| {
        let [time, attempts, tokens, cost] = cells(&task.figures, task.is_agent);
        let spans = [
            task.working_ms,
            task.checking_ms,
            task.waiting_for_slot_ms,
            task.waiting_for_person_ms,
        ];
        let [working, checking, slot, person] = spans.map(span);
        let (id, status) = (task.id.clone(), task.status.to_string());
        [id, status, time, attempts, tokens, cost, working, checking, slot, person]
    };
    let heading = [
        "Task",
        "Status",
        "Time",
        "Attempts",
        "Tokens",
        "Cost",
        "Working",
        "Checking",
        "For a slot",
        "For a person",
    ];
    let rows = [heading.map(str::to_owned)].into_iter().chain(report.tasks.iter().map(row));
    table(&rows.collect::<Vec<_>>())
}

fn medians(report: &Report) -> Option<String> {
    let medians = Some(&report.medians).filter(|medians| medians.runs > 1)?;
    let row = |name: &str, figures: &Figures, has_agent| {
        let [time, attempts, tokens, cost] = cells(figures, has_agent);
        [name.to_owned(), time, attempts, tokens, cost]
    };
    let of_task =
        |task: &TaskReport| Some(row(&task.id, medians.tasks.get(&task.id)?, task.is_agent));
    let whole = medians.whole.as_ref().map(|whole| row("(whole Run)", whole, has_agents(report)));
    let heading = ["Task", "Time", "Attempts", "Tokens", "Cost"].map(str::to_owned);
    let rows = [heading].into_iter().chain(report.tasks.iter().filter_map(of_task)).chain(whole);
    let runs = count(medians.runs, "Run");
    Some(format!("Medians across {runs} of this workflow\n{}", table(&rows.collect::<Vec<_>>())))
}
