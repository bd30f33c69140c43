//! A lane's Run in the words of the envelope.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::{Result, bail};
use model::{
    Attempt, Fault, Halt, InboxItem, Mode, Phase, Run, RunId, Surface, Timestamp, TranscriptPage,
    Update,
};

use super::envelope::{
    self, Blocked, Code, Event, LaneEnvelope, Question, Record, Said, SemanticOutcome, Status,
};
use crate::client::{Client, run_path};

/// A lane's one task.
const TASK: usize = 0;

pub struct View<'a> {
    client: &'a Client,
    pub run: Run,
}

/// How far a lane's events have been printed.
pub struct Cursor {
    after: u64,
    attempt: u32,
    offset: u64,
}

impl Cursor {
    pub fn after(seq: u64) -> Self {
        Self { after: seq, attempt: 1, offset: 0 }
    }
}

impl<'a> View<'a> {
    pub fn new(client: &'a Client, run: Run) -> Option<Self> {
        (run.lane.is_some() && !run.tasks.is_empty()).then_some(Self { client, run })
    }

    pub fn read(client: &'a Client, id: &RunId) -> Result<Self> {
        let run = id.as_str().starts_with(super::PREFIX).then(|| client.run(id)).transpose()?;
        let missing = || runtime::Error::NoSuchRun(id.clone()).into();
        run.and_then(|run| Self::new(client, run)).ok_or_else(missing)
    }

    pub fn attempt(&self) -> Option<&Attempt> {
        self.run.task(TASK).attempts.last()
    }

    pub fn status(&self) -> Status {
        let (fault, halt) =
            self.attempt().map_or((None, None), |last| (last.turn.fault, last.halt));
        match self.run.phase(TASK) {
            Phase::Completed => Status::Completed,
            Phase::Failed if fault == Some(Fault::Lost) => Status::Lost,
            Phase::Failed if halt == Some(Halt::Abort) => Status::Killed,
            Phase::Failed => Status::Failed,
            _ if self.run.mode == Mode::Stopped => Status::Killed,
            Phase::Working if self.run.waiting_on_people() > 0 => Status::Blocked,
            Phase::Working => Status::Running,
            _ => Status::Queued,
        }
    }

    /// Returns whether `wanted` came to hold before the `deadline`.
    pub fn wait(
        &mut self,
        wanted: fn(Status) -> bool,
        deadline: Option<Instant>,
        mut printing: Option<&mut Cursor>,
    ) -> Result<bool> {
        let (sender, updates) = mpsc::sync_channel(64);
        let mut stream = self.client.follow(&self.run)?;
        thread::spawn(move || stream.try_for_each(|update| sender.send(update).ok()));
        loop {
            if let Some(cursor) = &mut printing {
                self.print_events(cursor)?;
            }
            if wanted(self.status()) {
                return Ok(true);
            }
            let left =
                deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            match updates.recv_timeout(left) {
                Ok(Update::Events(events)) => {
                    events.iter().for_each(|one| drop(self.run.apply(one)))
                }
                Ok(_) if !left.is_zero() => {}
                Ok(_) | Err(mpsc::RecvTimeoutError::Timeout) => return Ok(false),
                Err(mpsc::RecvTimeoutError::Disconnected) => bail!("the server has gone"),
            }
        }
    }

    fn page(&self, attempt: u32, from: Option<u64>) -> Result<TranscriptPage> {
        let (attempt, from) = (attempt.to_string(), from.map(|from| from.to_string()));
        let mut query = vec![("task", self.run.name(TASK)), ("attempt", &attempt)];
        query.extend(from.as_deref().map(|from| ("from", from)));
        self.client.get(&run_path(self.run.id(), "/transcript"), &query)
    }

    fn attempts(&self) -> u32 {
        self.attempt().map_or(0, |last| last.number)
    }

    pub fn print_events(&self, cursor: &mut Cursor) -> Result<()> {
        loop {
            let page = self.page(cursor.attempt, Some(cursor.offset))?;
            for entry in page.entries.into_iter().filter(|entry| entry.seq > cursor.after) {
                envelope::print(Event::Event { lane_id: self.run.id().to_string(), entry });
            }
            let has_moved = std::mem::replace(&mut cursor.offset, page.next) != page.next;
            if has_moved && page.next < page.end {
                continue;
            } else if cursor.attempt >= self.attempts() {
                return Ok(());
            }
            (cursor.attempt, cursor.offset) = (cursor.attempt + 1, 0);
        }
    }

    pub fn record(&self) -> Result<Record> {
        let run = &self.run;
        let mut last = None;
        for attempt in (1..=self.attempts()).rev() {
            last = self.page(attempt, None)?.entries.pop();
            if last.is_some() {
                break;
            }
        }
        let (agent, created_at) = (run.agent(TASK), run.info.created_at);
        let reported = self.attempt().and_then(|last| last.conversation.as_ref()?.model.clone());
        Ok(Record {
            id: run.id().to_string(),
            agent: agent.harness.to_string(),
            surface: run.lane.as_ref().map_or(Surface::Lane, |lane| lane.surface),
            label: run.lane.as_ref().and_then(|lane| lane.label.clone()),
            model: reported.or(agent.model),
            cwd: run.workspace.clone().unwrap_or_default(),
            created_at: date(created_at),
            updated_at: date(
                run.finished_at.or(last.as_ref().map(|last| last.at)).unwrap_or(created_at),
            ),
            seq: last.map_or(0, |last| last.seq),
        })
    }

    /// The lane as it stands, for a command that has succeeded.
    pub fn envelope(&self) -> Result<LaneEnvelope> {
        let (run, status) = (&self.run, self.status());
        let (id, turn) = (run.id(), self.attempt().map_or_default(|last| last.turn));
        let result = run.task(TASK).result().filter(|_| status == Status::Completed);
        let questions = run.inbox().into_iter().map(question).collect();
        let silence =
            (result == Some("")).then(|| "the agent ended its turn without a message".to_owned());
        Ok(LaneEnvelope {
            ok: true,
            status,
            delivery: turn.delivery,
            native_status: turn.native,
            semantic_outcome: SemanticOutcome::Unknown,
            lane: self.record()?,
            result: result.map(|text| Said { text: text.to_owned() }),
            blocked: (status == Status::Blocked).then_some(Blocked { questions }),
            code: None,
            error: None,
            warnings: run.hold().into_iter().chain(silence).collect(),
            next: match status {
                Status::Blocked => {
                    vec![format!("orca-dag answer {id} <text>"), format!("orca-dag kill {id}")]
                }
                Status::Queued | Status::Running => {
                    vec![format!("orca-dag inspect {id} --wait-for blocked")]
                }
                Status::Completed => vec![format!("orca-dag resume {id} <prompt>")],
                Status::Failed | Status::Killed | Status::Lost => Vec::new(),
            },
        })
    }

    /// Like [`View::envelope`], but a lane that has ended badly fails the command.
    pub fn verdict(&self) -> Result<LaneEnvelope> {
        let envelope = self.envelope()?;
        let (fault, halt) =
            self.attempt().map_or((None, None), |last| (last.turn.fault, last.halt));
        let code = match (envelope.status, fault) {
            (Status::Killed, _) => {
                return Ok(envelope.failing(Code::AgentFailed, "the lane was killed"));
            }
            (Status::Failed, _) if halt == Some(Halt::Timeout) => Code::Timeout,
            (Status::Failed, Some(Fault::Missing | Fault::Limit | Fault::Login)) => {
                Code::AgentUnavailable
            }
            (Status::Failed, Some(Fault::Forgotten)) => Code::ContinuityUnverified,
            (Status::Failed, Some(Fault::Agent)) => Code::AgentFailed,
            (Status::Failed | Status::Lost, _) => Code::AdapterError,
            _ => return Ok(envelope),
        };
        Ok(envelope.failing(code, self.run.reason(TASK).unwrap_or_default()))
    }
}

fn question(item: InboxItem) -> Question {
    Question {
        id: item.id.to_string(),
        kind: item.kind.as_str().to_owned(),
        question: item.question,
        options: item.options.into_iter().map(|option| option.label).collect(),
    }
}

fn date(at: Timestamp) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(at.0)).to_string()
}
