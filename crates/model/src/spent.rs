//! What an agent has used up, as far as it says. What it does not say stays unknown.

use serde::{Deserialize, Serialize};

use crate::{Cost, Task};

/// One attempt's share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    pub tokens: Option<u64>,
    pub cost: Option<Cost>,
    /// The agent's last figure for its whole conversation, which an earlier attempt may have begun.
    pub conversation_cost: f64,
    /// How full the context is, in percent.
    pub context: Option<u64>,
}

impl Cost {
    /// `None` without any, and for amounts in several currencies.
    pub fn total<'a>(costs: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut costs = costs.into_iter();
        let first = costs.next()?.clone();
        costs.try_fold(first, |sum, cost| {
            let amount = sum.amount + cost.amount;
            (sum.currency == cost.currency).then_some(Self { amount, ..sum })
        })
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A small cost is not none.
        let places = if self.amount > 0.0 && self.amount < 0.01 { 4 } else { 2 };
        write!(f, "{:.places$} {}", self.amount, self.currency)
    }
}

impl Task {
    fn spent(&self) -> impl Iterator<Item = &Spent> {
        self.attempts.iter().filter_map(|attempt| attempt.spent.as_deref())
    }

    pub fn tokens(&self) -> Option<u64> {
        self.spent().filter_map(|spent| spent.tokens).reduce(u64::saturating_add)
    }

    pub fn cost(&self) -> Option<Cost> {
        Cost::total(self.spent().filter_map(|spent| spent.cost.as_ref()))
    }
}
