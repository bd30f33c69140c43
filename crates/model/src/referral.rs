//! What a task puts to a person between attempts: a review, or a conflict among its needs.
//! Unlike a worker's request it takes no slot, and outlasts a stop or a restart.

use serde::{Deserialize, Serialize};

use crate::{
    APPROVED, Answer, Event, Files, GateOption, ItemId, ItemKind, Next, Refusal, Run, Task,
    TaskEvent, TaskId, TaskIndex, Timestamp, Verdict,
};

const APPROVE: &str = "Approve";
pub const REQUEST_CHANGES: &str = "Request changes";
const ASSENT: [&str; 12] = [
    "y",
    "yes",
    "ok",
    "okay",
    "lgtm",
    "good",
    "fine",
    "looks good",
    "accept",
    "ship it",
    "approve",
    "approved",
];
const REJECT: &str = "Reject";
const BY_AGENT: &str = "Let an agent resolve it";
const BY_HAND: &str = "Resolved by hand";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Referral {
    pub id: ItemId,
    pub matter: Matter,
    pub asked_at: Timestamp,
    pub answer: Option<(Timestamp, Answer)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Matter {
    /// `why` is set when the plan meant an agent to decide.
    Review {
        why: Option<String>,
    },
    Conflict(Conflict),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    /// The two tasks that changed the same thing.
    pub between: [TaskId; 2],
    pub files: Files,
    /// The worktree with the unfinished merge.
    pub folder: String,
    /// What came of the last try at resolving it.
    pub note: Option<String>,
}

impl Referral {
    pub fn kind(&self) -> ItemKind {
        match self.matter {
            Matter::Review { .. } => ItemKind::Review,
            Matter::Conflict(_) => ItemKind::Conflict,
        }
    }

    /// What a person wants changed, if that was their answer.
    pub fn changes_asked(&self) -> Option<&str> {
        let (_, answer) = self.answer.as_ref().filter(|(_, said)| said.text == REQUEST_CHANGES)?;
        answer.note.as_deref()
    }
}

impl Task {
    pub fn open_referral(&self) -> Option<&Referral> {
        self.referrals.last().filter(|referral| referral.answer.is_none())
    }

    pub fn last_conflict(&self) -> Option<&Conflict> {
        self.referrals.iter().rev().find_map(|referral| match &referral.matter {
            Matter::Conflict(conflict) => Some(conflict),
            Matter::Review { .. } => None,
        })
    }
}

impl Run {
    pub fn refer(&self, task: TaskIndex, matter: Matter) -> TaskEvent {
        let prefix = if matches!(matter, Matter::Conflict(_)) { "conflict" } else { "review" };
        TaskEvent::Referred { id: self.fresh_item_id(prefix, task), matter }
    }

    /// The conflict that merging the work of `theirs` into that of `ours` has met. It is put down
    /// to the nearest task on each side that changed one of the files.
    pub fn conflict(
        &self,
        (ours, theirs): (&[TaskIndex], TaskIndex),
        files: Files,
        folder: String,
    ) -> Conflict {
        let sides = [self.with_ancestors(ours), self.with_ancestors(&[theirs])];
        let author = |side: usize| {
            let changed_them = |&task: &TaskIndex| {
                let work = self.task(task).contribution();
                work.is_some_and(|work| {
                    work.files.names.iter().any(|one| files.names.contains(one))
                }) && !sides[1 - side].contains(&task)
            };
            let task = sides[side].iter().copied().find(changed_them);
            self.task(task.or(sides[side].first().copied()).unwrap_or(theirs)).def.id.clone()
        };
        Conflict { between: [author(0), author(1)], files: files.clone(), folder, note: None }
    }

    /// In a few words.
    pub(crate) fn gist(&self, referral: &Referral) -> String {
        match &referral.matter {
            Matter::Review { .. } => "waits for a person's review".to_owned(),
            Matter::Conflict(Conflict { between, files, .. }) => {
                let [one, other] = between.each_ref().map(|task| self.label_of(task));
                format!("the work of {one} and {other} is in conflict in {files}")
            }
        }
    }

    fn label_of<'a>(&'a self, task: &'a TaskId) -> &'a str {
        self.find(task.as_str()).map_or(task.as_str(), |task| self.short_label(task))
    }

    pub(crate) fn question(&self, index: TaskIndex, referral: &Referral) -> String {
        let lines = match &referral.matter {
            Matter::Review { why } => {
                let work = self.task(index).checkout().and_then(|checkout| checkout.work.as_ref());
                let changed = work.map(|work| match work.files.count {
                    0 => "It changed no file.".to_owned(),
                    _ => format!("It changed {}.", work.files),
                });
                let ask = format!("Is the work of “{}” good?", self.task(index).def.label());
                [Some(ask), changed, why.clone()]
            }
            Matter::Conflict(conflict) => {
                let by_hand = format!(
                    "To resolve it by hand, edit those files in {} first. A rerun also reruns the finished tasks after it.",
                    conflict.folder
                );
                [
                    Some(format!("T{}.", &self.gist(referral)[1..])),
                    conflict.note.clone(),
                    Some(by_hand),
                ]
            }
        };
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn options(&self, referral: &Referral) -> Vec<GateOption> {
        let labels = match &referral.matter {
            Matter::Review { .. } => [APPROVE, REQUEST_CHANGES, REJECT].map(str::to_owned).into(),
            Matter::Conflict(conflict) => {
                let reruns = self.stackings(conflict).map(|(label, ..)| label);
                [BY_AGENT, BY_HAND].map(str::to_owned).into_iter().chain(reruns).collect::<Vec<_>>()
            }
        };
        labels.iter().map(|label| GateOption::new(label)).collect()
    }

    /// Each way to put one of the two tasks after the other: its label, the upper and the lower.
    fn stackings(
        &self,
        conflict: &Conflict,
    ) -> impl Iterator<Item = (String, TaskIndex, TaskIndex)> {
        let [one, other] = conflict.between.each_ref().map(|task| self.find(task.as_str()));
        [other.zip(one), one.zip(other)].into_iter().flatten().filter_map(|(upper, lower)| {
            let (a, b) = (self.short_label(upper), self.short_label(lower));
            let closes_a_cycle = self.with_ancestors(&[lower]).contains(&upper);
            (!closes_a_cycle).then(|| (format!("Rerun {a} on top of {b}"), upper, lower))
        })
    }

    pub(crate) fn answer_referral(
        &self,
        task: TaskIndex,
        referral: &Referral,
        answer: Answer,
    ) -> Result<Vec<Event>, Refusal> {
        if let Some((_, first)) = &referral.answer {
            return Err(Refusal::AlreadyAnswered { answer: first.clone() });
        }
        let (answer, sequel) = match &referral.matter {
            Matter::Review { .. } => self.judge_review(task, answer)?,
            Matter::Conflict(conflict) => {
                let options = self.options(referral).into_iter().map(|option| option.label);
                let text = pick(options.collect(), &answer.text)?;
                let sequel = match self.stackings(conflict).find(|(label, ..)| *label == text) {
                    Some((_, upper, lower)) => self.rerun_on_top(upper, lower)?,
                    None if text == BY_AGENT => {
                        vec![self.event(task, TaskEvent::Next(Next::Resolve))]
                    }
                    None => Vec::new(),
                };
                (Answer { text, ..answer }, sequel)
            }
        };
        let answered = self.event(task, TaskEvent::ReferralAnswered(answer));
        Ok(std::iter::once(answered).chain(sequel).collect())
    }

    /// Any text that is no verdict says what to change.
    fn judge_review(
        &self,
        task: TaskIndex,
        answer: Answer,
    ) -> Result<(Answer, Vec<Event>), Refusal> {
        let typed = answer.text.trim();
        let is = |word: &str| word.eq_ignore_ascii_case(typed);
        let settle = |text: &str, verdict| {
            let answer = Answer { text: text.to_owned(), ..answer.clone() };
            Ok((answer, vec![self.event(task, TaskEvent::Settled(verdict))]))
        };
        if is(APPROVE) || is(APPROVED) {
            return settle(APPROVE, Verdict::Accepted { result: None });
        } else if GateOption::new(typed).refuses {
            let note = answer.note.as_ref().map_or_default(|note| format!(": {note}"));
            return settle(REJECT, Verdict::Failed { why: format!("rejected in review{note}") });
        }
        // Neither a verdict that is sure enough to accept work on, nor anything to change.
        let bare = typed.trim_end_matches(['.', '!']).to_lowercase();
        if ASSENT.contains(&bare.as_str()) || bare.parse::<u32>().is_ok() {
            let options = [APPROVE, REJECT, "what should change"].map(str::to_owned).into();
            return Err(Refusal::UnclearAnswer { text: typed.to_owned(), options });
        }
        let said = (!is(REQUEST_CHANGES) && !is("")).then_some(typed);
        let comment = said.into_iter().chain(answer.note.as_deref()).collect::<Vec<_>>().join("\n");
        let reviewer_said_what =
            self.task(task).attempts.last().is_some_and(|last| last.objected());
        if comment.is_empty() && !reviewer_said_what {
            return Err(Refusal::WrongState("say what should change, in a comment".to_owned()));
        }
        let note = Some(comment).filter(|comment| !comment.is_empty());
        Ok((Answer { text: REQUEST_CHANGES.to_owned(), note, by: answer.by }, Vec::new()))
    }
}

/// The option that `typed` spells, in any case.
pub(crate) fn pick(options: Vec<String>, typed: &str) -> Result<String, Refusal> {
    let text = typed.trim().to_owned();
    let found = options.iter().find(|option| option.eq_ignore_ascii_case(&text)).cloned();
    found.ok_or(Refusal::UnclearAnswer { text, options })
}
