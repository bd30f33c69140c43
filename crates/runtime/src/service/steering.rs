//! Acting on a live conversation.

use model::{Refusal, RunId, Steer, TaskId};

use super::{Caller, Service, dispatch::bad};
use crate::Result;

impl Service {
    /// Returns once the conversation has been handed `steer`; its transcript shows what came of it.
    pub async fn steer(
        &self,
        id: &RunId,
        task: &TaskId,
        steer: Steer,
        caller: &Caller,
    ) -> Result<()> {
        self.refuse_tasks(caller).await?;
        match &steer {
            Steer::FollowUp { text, images } if text.trim().is_empty() && images.is_empty() => {
                return Err(bad("a follow-up needs text or an image"));
            }
            Steer::Connect(server) if server.name.is_empty() || server.command.is_empty() => {
                return Err(bad("an MCP server needs a name and a command"));
            }
            Steer::Connect(server) if server.name == agents::tools::NAME => {
                return Err(bad(format!("`{}` is the name of the task's own tools", server.name)));
            }
            _ => {}
        }
        let (id, name) = (id.clone(), task.clone());
        let steering =
            self.world.coordinator.ask(move |coordinator| coordinator.steering(&id, name.as_str()));
        let refused = |why| Refusal::WrongState(format!("`{task}` {why}"));
        let steering = steering.await?.ok_or_else(|| refused("has no live conversation"))?;
        Ok(steering.try_send(steer).map_err(|_| refused("takes no more messages now"))?)
    }
}
