//! A task's code: where it is, what has changed, and what its reviews said.

use leptos::prelude::*;
use model::{Matter, Outcome, Role, Task};

use super::{Subject, section};
use crate::{
    state::Dialog,
    ui::{
        changes::{changes, hint},
        result::button,
    },
};

pub fn changed(subject: Subject) -> AnyView {
    let place = subject.watch(|run, at| {
        let task = run.task(at);
        let checkout = task.checkout()?;
        Some(match (task.worktree(), &checkout.branch) {
            (Some(path), _) => format!("in `{path}`"),
            (None, Some(branch)) => format!("on the branch `{branch}`"),
            (None, None) => {
                "in the shared folder, so what other tasks changed meanwhile shows too.".to_owned()
            }
        })
    });
    let has_one = Memo::new(move |_| place.read().is_some());
    let body = move || {
        let enlarge =
            move || subject.board.session.dialog.set(Some(Dialog::Changes(subject.id.get_value())));
        let view = (
            move || place.get().map(|place| hint(&place)),
            diff(subject),
            button("Read in a wide view", "button wide-view", enlarge),
        );
        section("Changes", view.into_any())
    };
    (move || has_one.get().then(body)).into_any()
}

pub fn diff(subject: Subject) -> AnyView {
    let version = subject.watch(|run, at| {
        let (task, live) = (run.task(at), run.task(at).live_attempt());
        format!("{} {:?}", task.attempts.len(), live.map(|live| live.worked.is_some()))
    });
    changes(subject.board, Some(subject.id.get_value()), version)
}

/// Each round as who said what, and their words, in the order of time.
fn rounds(task: &Task) -> Vec<(String, String)> {
    let by_agent =
        task.attempts.iter().filter(|attempt| attempt.role == Role::Review).filter_map(|attempt| {
            let ending = attempt.ending.as_ref()?;
            let verdict = match ending.outcome {
                Outcome::Succeeded { .. } => "approved",
                Outcome::Objected { .. } => "asked for changes",
                _ => return None,
            };
            Some((ending.at, format!("the reviewer {verdict}"), ending.outcome.text().to_owned()))
        });
    let asked =
        task.referrals.iter().filter(|referral| matches!(referral.matter, Matter::Review { .. }));
    let by_person = asked.filter_map(|referral| {
        let (at, answer) = referral.answer.as_ref()?;
        Some((
            *at,
            format!("{}, answered {}", answer.text, answer.by),
            answer.note.clone().unwrap_or_default(),
        ))
    });
    let mut all: Vec<_> = by_agent.collect();
    for round in by_person {
        all.insert(all.partition_point(|(at, ..)| *at <= round.0), round);
    }
    all.into_iter().map(|(_, who, words)| (who, words)).collect()
}

pub fn reviews(subject: Subject) -> AnyView {
    let rounds = subject.watch(|run, at| rounds(run.task(at)));
    let row = |(who, words): (String, String)| {
        (hint(&who), (!words.is_empty()).then(|| super::task::prose(&words))).into_any()
    };
    (move || {
        let rounds = rounds.get();
        (!rounds.is_empty())
            .then(|| section("Reviews", rounds.into_iter().map(row).collect::<Vec<_>>().into_any()))
    })
    .into_any()
}
