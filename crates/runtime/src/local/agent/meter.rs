//! Keeps an attempt's tokens, cost and context in the Run's events.

use std::time::{Duration, Instant};

use model::{Cost, Run, Spent, TaskEvent, Usage};

use crate::coordinator::Job;

/// An agent may report after every word.
const GAP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Meter {
    spent: Spent,
    stored: Spent,
    stored_at: Option<Instant>,
}

impl Meter {
    /// Agents give the cost of a whole conversation, part of which earlier attempts have counted.
    pub async fn open(&mut self, job: &Job, conversation: &str) {
        self.store(job);
        let (locate, id) = (job.locator(), conversation.to_owned());
        let counted = move |run: &Run| {
            let mut attempts = run.task(locate(run)?).attempts.iter().rev();
            attempts.find_map(|attempt| {
                let is_same = attempt.conversation.as_ref().is_some_and(|it| it.id == id);
                Some(attempt.spent.as_ref().filter(|_| is_same)?.conversation_cost)
            })
        };
        self.spent.conversation_cost = job.run.read(counted).await.ok().flatten().unwrap_or(0.0);
    }

    pub fn weigh(&mut self, usage: &Usage) {
        self.spent.context = (usage.size > 0).then(|| usage.percent());
        let Some(Cost { amount, currency }) = usage.cost.clone() else { return };
        let before = std::mem::replace(&mut self.spent.conversation_cost, amount);
        // Some agents count from nothing again in each process.
        let more = if amount < before { amount } else { amount - before };
        let amount = self.spent.cost.as_ref().map_or(0.0, |cost| cost.amount) + more;
        self.spent.cost = Some(Cost { amount, currency });
    }

    pub fn count(&mut self, tokens: u64) {
        self.spent.tokens = Some(self.spent.tokens.unwrap_or(0).saturating_add(tokens));
    }

    /// Waits until there is something to store, and it is time to.
    pub fn due(&self) -> impl Future<Output = ()> + use<> {
        let (is_stale, last) = (self.spent != self.stored, self.stored_at);
        async move {
            match last {
                _ if !is_stale => std::future::pending().await,
                Some(last) => tokio::time::sleep_until((last + GAP).into()).await,
                None => {}
            }
        }
    }

    pub fn store(&mut self, job: &Job) {
        if self.spent != self.stored {
            (self.stored, self.stored_at) = (self.spent.clone(), Some(Instant::now()));
            job.note(TaskEvent::Spent(Box::new(self.spent.clone())));
        }
    }
}
