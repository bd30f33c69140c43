//! Nobody tells us of a review or a check, so `gh` is asked about each pull request that has a card.

use std::{collections::HashMap, sync::Arc, time::Duration};

use model::RunId;
use runtime::Caller;
use tokio::time::{Instant, timeout};

use crate::{Bridge, ledger::Subject};

const EVERY: Duration = Duration::from_secs(60);

pub async fn watch(bridge: Arc<Bridge>) {
    let mut asked = HashMap::<(RunId, String), Instant>::new();
    loop {
        asked.retain(|_, at| at.elapsed() < EVERY);
        for id in with_live_cards(&bridge) {
            let request =
                bridge.service.stored(&id).await.ok().and_then(|run| run.code.pull_request.clone());
            let Some(key) = request.map(|request| (id.clone(), request.url)) else { continue };
            if asked.contains_key(&key) {
                continue;
            }
            asked.insert(key, Instant::now());
            let refreshed = bridge.service.refresh_pull_request(&id, &Caller::default()).await;
            // What `gh` said stays on this machine.
            let remark = refreshed.is_err().then(|| {
                format!("`gh` cannot tell how it stands now; `orca-dag pr {id} --status` says why.")
            });
            if let Some(card) = bridge.ledger().cards.get_mut(&Subject::PullRequest(id.clone()))
                && std::mem::replace(&mut card.remark, remark.clone()) != remark
            {
                bridge.stale.add(&id);
            }
        }
        let waited = asked.values().map(Instant::elapsed).max().unwrap_or_default();
        timeout(EVERY.saturating_sub(waited), bridge.pull_request_drawn.notified()).await.ok();
    }
}

fn with_live_cards(bridge: &Bridge) -> Vec<RunId> {
    let ledger = bridge.ledger();
    let live = ledger
        .cards
        .iter()
        .filter(|(subject, card)| matches!(subject, Subject::PullRequest(_)) && !card.is_at_rest);
    live.map(|(_, card)| card.run.clone()).collect()
}
