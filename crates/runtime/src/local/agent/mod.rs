//! An attempt that is a conversation with an agent.
//!
//! It can take several processes: a hand-over, a fresh start and a change of model or MCP servers
//! each end one and start the next, since ACP fixes a conversation's servers when it is opened.

mod changes;
mod desk;
mod ending;
mod meter;
mod process;
mod turns;
mod words;

use std::{fs, time::Duration};

use agents::{
    Agent, Failure, Launch, Wanted,
    tools::{Offer, Report, Tools},
};
use model::{Conversation, Fault, Image, Outcome, Steer, TaskEvent, Turn};

pub(crate) use self::process::Resting;
use self::{changes::Changes, desk::Desk, ending::End, meter::Meter, process::Process};
use crate::{
    Environment,
    coordinator::{Job, Talk},
    harness, transcript,
};

/// What lasts for the whole attempt.
struct Driver<'a> {
    job: &'a Job,
    talk: Talk,
    environment: &'a Environment,
    tools: Tools,
    transcript: transcript::Writer,
    desk: Desk<'a>,
    changes: Changes,
    wanted: Wanted,
    /// Those that the agent lists.
    models: Vec<String>,
    silence: Duration,
    /// The share of the context at which the agent hands over.
    handover_at: Option<u64>,
    /// What people have written, and the agent has yet to be sent.
    follow_ups: Vec<(String, Vec<Image>)>,
    report: Option<Report>,
    /// What the agent has said since its last prompt or tool call.
    last_words: String,
    turn: Turn,
    meter: Meter,
    /// How long an agent may wait between turns before it is parked.
    idle: Duration,
    /// What woke a parked agent.
    waking_steer: Option<Steer>,
    /// The process of a leased lane, before its turn and after.
    kept: Option<Process>,
}

/// Why a process is started, which decides what it is told first.
enum Opening {
    First,
    /// An earlier attempt was cut short.
    Resumed,
    /// A person changed its model or its servers.
    Reconfigured,
    Afresh,
    /// It was parked, and a person has now answered or written.
    Woken,
    HandedOver {
        note: String,
    },
}

/// What comes after a process.
enum Then {
    Reopen(Opening),
    /// It waits for a person, and needs no process for that.
    Park,
    End(End),
}

impl From<Failure> for Then {
    fn from(failure: Failure) -> Self {
        Self::End(End::Failed(failure))
    }
}

pub(crate) async fn attempt(job: Job, talk: Talk) {
    let Some(environment) = &job.environment else {
        return ending::interrupted(&job, talk.is_lane).await;
    };
    if talk.is_lane && ending::refuse_if_paused(&job).await {
        return;
    }
    if let Some(Resting { process, tools, wanted }) = talk.leases.wake(job.run.id()).await {
        let driver = Driver::new(&job, talk, environment, tools);
        return Box::pin(Driver { kept: Some(process), wanted, ..driver }.drive()).await;
    }
    let offer = if talk.is_lane { Offer::AskOnly } else { Offer::ReportAndAsk };
    let tools = fs::create_dir_all(job.folder.context())
        .and_then(|()| Tools::serve(&std::env::current_exe()?, offer));
    match tools {
        Ok(tools) => Box::pin(Driver::new(&job, talk, environment, tools).drive()).await,
        Err(error) => {
            job.conclude(Outcome::failed(format!("could not set up its tools: {error}"))).await;
        }
    }
}

impl<'a> Driver<'a> {
    fn new(job: &'a Job, talk: Talk, environment: &'a Environment, tools: Tools) -> Self {
        let agent = job.attempt.agent.as_ref();
        Self {
            wanted: Wanted {
                resume: talk.resume.as_ref().map(|conversation| conversation.id.clone()),
                model: agent.and_then(|agent| agent.model.clone()),
                effort: agent.and_then(|agent| agent.effort.clone()),
                servers: vec![tools.server.clone()],
            },
            silence: environment.silence(),
            idle: environment.idle(),
            // A lane's caller counts on one unbroken conversation.
            handover_at: Some(environment.handover_percent())
                .filter(|&percent| percent > 0 && !talk.is_lane),
            transcript: transcript::Writer::new(job),
            desk: Desk::new(job),
            changes: Changes::new(&job.workspace, environment),
            follow_ups: Vec::new(),
            report: None,
            models: Vec::new(),
            last_words: String::new(),
            turn: Turn::default(),
            meter: Meter::default(),
            waking_steer: None,
            kept: None,
            job,
            talk,
            environment,
            tools,
        }
    }

    async fn drive(mut self) {
        let goes_on = self.talk.resume.is_some();
        let mut opening = if goes_on { Opening::Resumed } else { Opening::First };
        loop {
            match self.hold_process(&opening).await {
                (Then::Reopen(next), _) => opening = next,
                (Then::Park, _) => match self.job.halt.run_until_cancelled(self.park()).await {
                    Some(()) => opening = Opening::Woken,
                    None => return self.conclude(End::Halted, "").await,
                },
                (Then::End(end), stderr) => return self.conclude(end, &stderr).await,
            }
        }
    }

    /// Returns once the process and all that it started are gone, with the end of its errors. Only
    /// a leased lane's is kept.
    async fn hold_process(&mut self, opening: &Opening) -> (Then, String) {
        let job = self.job;
        let mut process = match self.kept.take() {
            Some(process) => process,
            None => match Agent::start(self.launch()).await {
                Ok(agent) => Process::new(agent, job),
                Err(failure) => return (failure.into(), String::new()),
            },
        };
        job.note(TaskEvent::Placed(process.worker()));
        let then = job.halt.run_until_cancelled(self.converse(&mut process, opening)).await;
        let then = then.unwrap_or(Then::End(End::Halted));
        self.meter.store(job);
        if !matches!(then, Then::Park) {
            self.desk.clear().await;
        }
        let is_leased = self.talk.leases.expires_at(job.run.id()).is_some();
        if is_leased && matches!(then, Then::End(End::Finished)) {
            self.kept = Some(process);
            return (then, String::new());
        }
        (then, process.end().await)
    }

    /// Waits for an answer or a message, and leaves it for the next process.
    async fn park(&mut self) {
        self.transcript.event("Parked: its process has ended, and starts again when it is needed.");
        tokio::select! {
            _ = self.desk.next_answer() => {}
            Some(steer) = self.talk.steering.recv() => self.waking_steer = Some(steer),
        }
    }

    fn launch(&self) -> Launch {
        let job = self.job;
        let harness = job.attempt.harness().cloned().unwrap_or_default();
        let mut launch = harness::launch(&harness, &job.workspace, self.environment);
        launch.variables.extend(job.variables().map(|(name, value)| (name.into(), value)));
        Launch { permissions: self.talk.permissions, ..launch }
    }

    async fn converse(&mut self, process: &mut Process, opening: &Opening) -> Then {
        let Process { agent, session: open, .. } = process;
        let opened = async {
            match open.take() {
                Some(session) => Ok(agents::Session { resumed: true, ..session }),
                None => agent.open(&self.wanted).await,
            }
        };
        let (session, ()) = tokio::join!(opened, self.changes.mark_start());
        let session = match session {
            Ok(session) => open.insert(session).clone(),
            Err(failure) => return failure.into(),
        };
        if self.wanted.resume.is_some() && !session.resumed {
            if self.talk.is_lane {
                let why = "the agent could not take up the lane's conversation";
                return Failure::new(Fault::Forgotten, why).into();
            }
            self.transcript.event(words::FORGOTTEN);
        } else if matches!(opening, Opening::Resumed) {
            self.transcript.event("The agent has taken up its earlier conversation.");
        }
        self.wanted.resume = Some(session.id.clone());
        self.models.clone_from(&session.models);
        self.meter.open(self.job, &session.id).await;
        let servers = self.wanted.servers.iter().skip(1).map(|server| server.name.clone());
        let conversation = Conversation {
            id: session.id,
            model: session.model,
            models: session.models,
            servers: servers.collect(),
        };
        self.job.report(TaskEvent::Conversing(Box::new(conversation))).await;
        let first = words::opening(opening, session.resumed, &self.job.prompt, self.talk.is_lane);
        turns::Turns::new(self, agent, opening, session.can_resume).take(first).await
    }

    /// Stores how a lane's turn stands.
    async fn set_turn(&mut self, turn: Turn) {
        if std::mem::replace(&mut self.turn, turn) != turn && self.talk.is_lane {
            self.job.report(TaskEvent::Turn(turn)).await;
        }
    }
}
