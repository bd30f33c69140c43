//! Carries out what the buttons of these views ask for.

use model::{Answer, Channel, Command, Conversation, Lane, Refusal, RunId, Surface, TaskId};
use runtime::{Caller, LANE_TASK, NewLane, Result, Service};

use super::sheets;
use crate::api::Submitted;

/// A form's fields, and then its button's, which win.
struct Fields(Vec<(String, String)>);

impl Fields {
    fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn given(&self, name: &str) -> Option<&str> {
        self.all(name).next_back().filter(|value| !value.trim().is_empty())
    }

    fn get(&self, name: &str) -> &str {
        self.given(name).unwrap_or_default()
    }

    fn task(&self) -> (RunId, TaskId) {
        (self.get("run").into(), self.get("task").into())
    }
}

fn bad(why: impl Into<String>) -> runtime::Error {
    Refusal::BadChoice(why.into()).into()
}

pub async fn submit(service: &Service, form: &str) -> Result<Submitted> {
    let fields = Fields(serde_urlencoded::from_str(form).map_err(|error| bad(error.to_string()))?);
    Ok(match fields.get("do") {
        "answer" => answer(service, &fields).await?,
        "labels" => {
            let (id, task) = fields.task();
            let run = service.run(&id).await?;
            let found = run.task(run.find(task.as_str()).ok_or(Refusal::NoSuchTask(task))?);
            let def = &found.def;
            Submitted::Sheet(sheets::labels(id.as_str(), &def.id, def.label(), &found.labels))
        }
        "label" => {
            let (run, task) = fields.task();
            let labels = fields.all("label").flat_map(|typed| typed.split(',')).map(str::to_owned);
            service.label(&run, &task, &labels.collect::<Vec<_>>()).await?;
            Submitted::Done
        }
        "new" => Submitted::Sheet(sheets::new_agent(&service.agents_by_workspace())),
        "start" => start(service, &fields, None).await?,
        "earlier" => Submitted::Sheet(sheets::choose_conversations(&service.agents_by_workspace())),
        "browse" => browse(service, &fields).await?,
        "resume" => match fields.get("which").split_once(':') {
            Some(("lane", id)) => {
                service.prompt(&id.into(), fields.get("prompt").to_owned()).await?;
                Submitted::Visit(id.into(), LANE_TASK.into())
            }
            Some((_, id)) => start(service, &fields, Some(id)).await?,
            None => return Err(bad("choose a conversation")),
        },
        other => return Err(bad(format!("`{other}` is nothing that this page does"))),
    })
}

async fn answer(service: &Service, fields: &Fields) -> Result<Submitted> {
    // What is typed is the answer, unless a button gives one.
    let typed = fields.given("typed").map(str::to_owned);
    let (text, note) = match fields.given("option") {
        Some(option) => (option.to_owned(), typed),
        None => (typed.unwrap_or_default(), None),
    };
    let answer = Answer { text, note, by: Channel::Page };
    let (run, item) = (fields.get("run").into(), fields.get("item").into());
    service.execute(&run, Command::Answer(item, answer), Caller::default()).await?;
    Ok(Submitted::Done)
}

async fn start(service: &Service, fields: &Fields, earlier: Option<&str>) -> Result<Submitted> {
    let conversation = |id: &str| Box::new(Conversation { id: id.into(), ..Default::default() });
    let new = NewLane {
        harness: fields.get("agent").into(),
        prompt: fields.get("prompt").replace("\r\n", "\n"),
        lane: Lane {
            surface: Surface::Task,
            label: None,
            source: None,
            conversation: earlier.map(conversation),
        },
        model: fields.given("model").map(|model| model.trim().to_owned()),
        permissions: fields.given("permissions").map(str::parse).transpose().map_err(bad)?,
        timeout: None,
        worktree: fields.given("worktree").is_some(),
        caller: Caller { workspace: Some(fields.get("workspace").into()), ..Caller::default() },
    };
    Ok(Submitted::Visit(service.dispatch(new, None).await?, LANE_TASK.into()))
}

async fn browse(service: &Service, fields: &Fields) -> Result<Submitted> {
    let (workspace, agent) = (fields.get("workspace"), fields.get("agent"));
    let own = match service.conversations(&agent.into(), Some(workspace)).await {
        Ok(listed) => listed.ok_or_else(|| format!("{agent} cannot list its conversations.")),
        Err(error) => Err(error.to_string()),
    };
    let lanes = service.ended_lanes(workspace).await?;
    Ok(Submitted::Sheet(sheets::conversations((workspace, agent), &lanes, own)))
}
