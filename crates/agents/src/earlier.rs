//! The conversations that an agent remembers of a folder, whoever began them.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Agent, Failure, Launch, probe::PATIENCE, shortened};

const MOST: usize = 100;
const MOST_PAGES: usize = 10;
const TITLE_BYTES: usize = 300;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Earlier {
    #[serde(alias = "sessionId")]
    pub id: String,
    pub title: Option<String>,
    /// In RFC 3339.
    pub updated_at: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Page {
    sessions: Vec<Earlier>,
    next_cursor: Option<String>,
}

/// The latest first. `None` if the agent cannot list them.
pub async fn conversations(launch: Launch) -> Result<Option<Vec<Earlier>>, Failure> {
    let mut agent = Agent::start(Launch { patience: PATIENCE, ..launch }).await?;
    let listed = list(&mut agent).await;
    agent.hang_up().await;
    listed
}

async fn list(agent: &mut Agent) -> Result<Option<Vec<Earlier>>, Failure> {
    if !agent.initialize().await?["sessionCapabilities"]["list"].is_object() {
        return Ok(None);
    }
    let (mut all, mut asked) =
        (Vec::new(), json!({ "cwd": agent.launch.folder.to_string_lossy() }));
    for _ in 0..MOST_PAGES {
        let answer = agent.call("session/list", asked.clone()).await?;
        let page: Page = serde_json::from_value(answer).unwrap_or_default();
        all.extend(page.sessions);
        match page.next_cursor {
            Some(cursor) if all.len() < MOST => asked["cursor"] = json!(cursor),
            _ => break,
        }
    }
    all.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
    all.truncate(MOST);
    for title in all.iter_mut().filter_map(|earlier| earlier.title.as_mut()) {
        *title = shortened(title, TITLE_BYTES);
    }
    Ok(Some(all))
}
