use serde::{Deserialize, Serialize};

use crate::{GateOption, ItemId, Phase, RequestKind, Run, RunId, TaskId, TaskIndex, Timestamp};

/// Something that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InboxItem {
    pub id: ItemId,
    pub run_id: RunId,
    pub task_id: TaskId,
    pub task_label: String,
    pub kind: ItemKind,
    pub question: String,
    pub options: Vec<GateOption>,
    pub asked_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ItemKind {
    Gate,
    Review,
    Conflict,
    /// Finished tasks are out of date, and hold others back.
    Outdated,
    /// A harness has reached a usage limit or lost its login.
    Limit,
    #[serde(untagged)]
    Request(RequestKind),
}

impl ItemKind {
    /// Any text is an answer, not only one of the options.
    pub fn takes_text(self) -> bool {
        matches!(
            self,
            Self::Review | Self::Request(RequestKind::Question | RequestKind::Escalation)
        )
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Gate => "Gate",
            Self::Review => "Review",
            Self::Conflict => "Conflict",
            Self::Outdated => "Out of date",
            Self::Limit => "A harness is paused",
            Self::Request(RequestKind::Permission) => "The agent asks for permission",
            Self::Request(RequestKind::Question) => "The worker asks",
            Self::Request(RequestKind::Escalation) => "The worker needs help",
            Self::Request(RequestKind::Prompt) => "The worker is stuck on a prompt",
            Self::Request(RequestKind::Silent) => "The worker has gone silent",
            Self::Request(RequestKind::Dead) => "The worker died",
        }
    }

    /// What a person types goes along with the option that they choose.
    pub fn takes_note(self) -> bool {
        matches!(self, Self::Gate | Self::Review)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gate => "gate",
            Self::Review => "review",
            Self::Conflict => "conflict",
            Self::Outdated => "outdated",
            Self::Limit => "limit",
            Self::Request(RequestKind::Permission) => "permission",
            Self::Request(RequestKind::Question) => "question",
            Self::Request(RequestKind::Escalation) => "escalation",
            Self::Request(RequestKind::Prompt) => "prompt",
            Self::Request(RequestKind::Silent) => "silent",
            Self::Request(RequestKind::Dead) => "dead",
        }
    }
}

impl Run {
    /// Gates whose task's needs are met, what live workers ask, and paused harnesses.
    pub fn inbox(&self) -> Vec<InboxItem> {
        if self.code.archived {
            return Vec::new();
        }
        let gates = self.in_phase(Phase::Gated).flat_map(|task| {
            self.task(task).pending_gates().map(move |gate| InboxItem {
                options: gate.def.offered(),
                ..self.item(task, &gate.id, ItemKind::Gate, &gate.def.question, gate.asked_at)
            })
        });
        let requests = self.live_attempts().flat_map(|(task, attempt)| {
            attempt.open_requests().map(move |request| InboxItem {
                options: request
                    .options
                    .iter()
                    .map(|label| GateOption { label: label.clone(), refuses: false })
                    .collect(),
                ..self.item(
                    task,
                    &request.id,
                    ItemKind::Request(request.kind),
                    &request.text,
                    request.asked_at,
                )
            })
        });
        let outages = self.open_outages().filter_map(|outage| {
            let task = self.find(outage.task.as_str())?;
            let option = |label| GateOption { label, refuses: false };
            Some(InboxItem {
                options: outage.options().into_iter().map(option).collect(),
                ..self.item(task, &outage.id, ItemKind::Limit, &outage.why, outage.since)
            })
        });
        let referrals = self.in_phase(Phase::Gated).filter_map(|task| {
            let referral = self.task(task).open_referral()?;
            let question = self.question(task, referral);
            let item = self.item(task, &referral.id, referral.kind(), &question, referral.asked_at);
            Some(InboxItem { options: self.options(referral), ..item })
        });
        let stale = self.stale_need().map(|task| InboxItem {
            options: crate::rerun::STALE_OPTIONS.map(GateOption::new).into(),
            ..self.item(
                task,
                &self.stale_item_id(),
                ItemKind::Outdated,
                &self.stale_question(),
                self.started_at.unwrap_or_default(),
            )
        });
        gates.chain(referrals).chain(stale).chain(requests).chain(outages).collect()
    }

    /// The answer that an item was given, also long after its attempt has ended.
    pub fn answer_to(&self, item: &ItemId) -> Option<&crate::Answer> {
        let gates = self.tasks.iter().flat_map(|task| &task.gates);
        let gates = gates.filter_map(|gate| Some((&gate.id, &gate.answer.as_ref()?.1)));
        let attempts = self.tasks.iter().flat_map(|task| &task.attempts);
        let requests = attempts.flat_map(|attempt| &attempt.requests);
        let requests = requests.filter_map(|asked| Some((&asked.id, &asked.answer.as_ref()?.1)));
        let referrals = self.tasks.iter().flat_map(|task| &task.referrals);
        let referrals = referrals.filter_map(|asked| Some((&asked.id, &asked.answer.as_ref()?.1)));
        let others = self.answers.iter().rev().map(|(id, answer)| (id, answer));
        let mut all = gates.chain(requests).chain(referrals).chain(others);
        all.find(|(id, _)| *id == item).map(|(_, answer)| answer)
    }

    /// How many tasks wait for a person.
    pub fn waiting_on_people(&self) -> usize {
        if self.code.archived {
            return 0;
        }
        let asking =
            self.live_attempts().filter(|(_, attempt)| attempt.open_requests().next().is_some());
        self.in_phase(Phase::Gated).len()
            + usize::from(self.stale_need().is_some())
            + asking.count()
            + self.open_outages().count()
    }

    fn item(
        &self,
        task: TaskIndex,
        id: &ItemId,
        kind: ItemKind,
        question: &str,
        asked_at: Timestamp,
    ) -> InboxItem {
        let def = &self.task(task).def;
        InboxItem {
            id: id.clone(),
            run_id: self.id().clone(),
            task_id: def.id.clone(),
            task_label: def.label().to_owned(),
            kind,
            question: question.to_owned(),
            options: Vec::new(),
            asked_at,
        }
    }
}
