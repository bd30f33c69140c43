//! The inbox's page: a card for each thing that waits for a person.

use leptos::prelude::*;
use model::{GateOption, Piece, Status, Timestamp};
use runtime::fleet::{Fleet, Origin, Waiting};

use super::{age, mark, order, path_of, path_of_run, piece, project};
use crate::ui::{
    question::{face, field_label, sends_text},
    text::sentence,
};

const MOST_CARDS: usize = 200;

pub fn page(within: &dyn Fn(&str) -> String) -> String {
    view! {
        <div class="title-row">
            <h1>"Inbox"</h1>
            <div id="tally" data-pieces inner_html=within("tally")></div>
            <p class="hint keys-hint">
                <kbd>"J"</kbd> " " <kbd>"K"</kbd> " choose, " <kbd>"1"</kbd> " " <kbd>"2"</kbd> " … answer, "
                <kbd>"R"</kbd> " write, " <kbd>"Enter"</kbd> " open"
            </p>
        </div>
        <div id="cards" class="cards" data-pieces inner_html=within("cards")></div>
        <ul id="held" class="held" aria-label="Held up or failed" data-pieces inner_html=within("held")></ul>
        <section class="blank">
            <h2>"Nothing needs you"</h2>
            <p>"Gates, questions and reviews from every project land here. " <a href="/fleet">"See who is at work"</a> "."</p>
        </section>
    }
    .to_html()
}

pub fn pieces(fleet: &Fleet) -> Vec<Piece> {
    let words = match fleet.inbox.len() {
        0 | 1 => String::new(),
        ..=MOST_CARDS => "What holds up the most comes first.".to_owned(),
        all => format!("The {MOST_CARDS} of {all} that hold up the most."),
    };
    let tally = piece("tally", "", |id| view! { <p id=id class="hint"><span>{words}</span></p> });
    let cards = fleet.inbox.iter().take(MOST_CARDS).map(|waiting| card(waiting, fleet.at));
    let stalled = fleet.stalled.iter().map(|run| {
        let path = path_of_run(&run.run_id);
        held(
            Status::Dispatched,
            path,
            format!("{} is held up", run.origin.objective),
            &run.why,
            &run.origin,
        )
    });
    let failed = fleet.failures().map(|row| {
        held(
            Status::Failed,
            path_of(&row.run_id, &row.task_id),
            format!("{} failed", row.title),
            &row.activity,
            &row.origin,
        )
    });
    cards.chain(stalled).chain(failed).chain([tally]).collect()
}

/// Something that needs a person and asks nothing.
fn held(tone: Status, path: String, what: String, why: &str, origin: &Origin) -> Piece {
    piece("held", &path.clone(), |id| {
        view! {
            <li id=id data-tone=tone.as_str()>
                <a href=path>{mark(tone)} {what}</a>
                <p>{sentence(why)}</p>
                <p class="hint">{project(origin)} {format!(" · {}", origin.objective)}</p>
            </li>
        }
    })
}

fn card(waiting: &Waiting, now: Timestamp) -> Piece {
    let Waiting { item, origin, .. } = waiting;
    let kind = item.kind;
    let answer =
        order(&[("do", "answer"), ("run", item.run_id.as_str()), ("item", item.id.as_str())]);
    let option = |(option, number): (&GateOption, u32)| {
        let (shown, class) = face(kind, option);
        let key = (number < 10).then(|| number.to_string());
        let hint = key.clone().map(|key| view! { <kbd aria-hidden="true">{key}</kbd> });
        let choice = format!("{answer}&{}", order(&[("option", &option.label)]));
        view! { <button type="button" class=class data-key=key data-do=choice>{hint} {shown}</button> }
    };
    let options: Vec<_> = item.options.iter().zip(1..).map(option).collect();
    let field = field_label(kind).map(|label| {
        view! { <input name="typed" aria-label=label placeholder=label autocomplete="off" data-key="r" /> }
    });
    let send = sends_text(kind).then(
        || view! { <button type="submit" class="button go" data-do=answer.clone()>"Send"</button> },
    );
    let consent = waiting.takes_over.then(|| {
        view! {
            <label class="hint">
                <input type="checkbox" name="take" required />
                " Take this Run from the Orca terminal that has it, which may be your agent's"
            </label>
        }
    });
    let title = format!("{}: {}", kind.heading(), item.task_label);
    piece("cards", &format!("{}/{}", item.run_id, item.id), |id| {
        view! {
            <form id=id class="question" data-kind=kind.as_str() aria-label=title.clone() tabindex="0">
                <p class="kind">
                    <a href=path_of(&item.run_id, &item.task_id) data-run=item.run_id.to_string() data-task=item.task_id.to_string() data-key="enter">
                        {title.clone()}
                    </a>
                </p>
                <p class="asked" tabindex="0">{item.question.clone()}</p>
                {field}
                <div class="answers">{consent} <div class="row">{options} {send}</div></div>
                <p class="context">
                    <strong>{waiting.context()}</strong>
                    <span class="hint">
                        {project(origin)} {format!(" · {} · {}", origin.objective, age(item.asked_at, now))}
                    </span>
                </p>
            </form>
        }
    })
}
