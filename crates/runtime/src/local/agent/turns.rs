//! The turns of one process: what the agent does, what people say, and what to send next.

use agents::{Agent, Failure, Happening, Permission, Question, Stop, shortened, tools::Call};
use model::{
    Answer, Delivery, Fault, Image, Item, ItemId, Millis, NativeStatus, Request, Steer, Turn, Usage,
};
use tokio::time::{Instant, sleep_until};

use super::{Driver, End, Opening, Then, desk::Waiting, words};

const TEXT_BYTES: usize = 32 * 1024;
const LAST_WORDS_BYTES: usize = 256 * 1024;
const GO_ON: &str = "Go on";

#[derive(Clone, Copy, PartialEq)]
enum Handover {
    /// The conversation began with one and has not had room since; another would not help.
    Pointless,
    Possible,
    Due,
    NoteAsked,
}

pub(super) struct Turns<'d, 'a> {
    driver: &'d mut Driver<'a>,
    agent: &'d mut Agent,
    handover: Handover,
    /// The process is to be replaced once its turn has ended.
    reopen: Option<Opening>,
    was_reminded: bool,
    /// Codex and opencode end their turn when they are denied something.
    was_just_denied: bool,
    heard_at: Instant,
    can_resume: bool,
}

impl<'d, 'a> Turns<'d, 'a> {
    pub fn new(
        driver: &'d mut Driver<'a>,
        agent: &'d mut Agent,
        opening: &Opening,
        can_resume: bool,
    ) -> Self {
        let follows_one = matches!(opening, Opening::HandedOver { .. });
        Self {
            driver,
            agent,
            handover: if follows_one { Handover::Pointless } else { Handover::Possible },
            reopen: None,
            was_reminded: false,
            was_just_denied: false,
            heard_at: Instant::now(),
            can_resume,
        }
    }

    pub async fn take(mut self, first: Option<String>) -> Then {
        if let Some(first) = first {
            self.driver.follow_ups.insert(0, (first, Vec::new()));
            self.send_follow_ups().await;
        }
        if let Some(steer) = self.driver.waking_steer.take()
            && let Some(then) = self.steer(steer).await
        {
            return then;
        }
        loop {
            let driver = &mut *self.driver;
            let may_fall_silent =
                self.agent.is_in_turn() && !driver.desk.has(|waiting| !waiting.is_between_turns());
            let may_park = self.can_resume && !self.agent.is_in_turn();
            let unwanted = async {
                sleep_until(self.heard_at + driver.idle).await;
                driver.talk.leases.ended(driver.job.run.id()).await;
            };
            // Tool calls come before the agent's own messages, so a report is known by the turn's end.
            let then = tokio::select! {
                biased;
                Some(call) = driver.tools.calls.recv() => self.called(call).await,
                Some(steer) = driver.talk.steering.recv() => self.steer(steer).await,
                () = driver.meter.due() => {
                    driver.meter.store(driver.job);
                    None
                }
                happening = self.agent.next() => self.hear(happening).await,
                (id, answer) = driver.desk.next_answer() => self.answered(id, answer).await,
                () = sleep_until(self.heard_at + driver.silence), if may_fall_silent => self.alarm().await,
                () = unwanted, if may_park => Some(Then::Park),
            };
            if let Some(then) = then {
                return then;
            }
            if self.driver.desk.is_flooded() {
                return Failure::new(Fault::Protocol, "the agent flooded the inbox with requests")
                    .into();
            }
            let has_news = !self.driver.follow_ups.is_empty()
                && self.handover != Handover::NoteAsked
                || self.handover == Handover::Due && self.driver.report.is_none();
            if has_news && !self.agent.is_using_a_tool() {
                self.cancel().await;
            }
        }
    }

    async fn cancel(&mut self) {
        self.agent.cancel();
        self.driver
            .desk
            .withdraw(|waiting| matches!(waiting, Waiting::Permission(_) | Waiting::Form(_)))
            .await;
    }

    async fn send(&mut self, text: &str, images: Vec<Image>) {
        let driver = &mut *self.driver;
        driver
            .transcript
            .write(Item::Prompt { text: shortened(text, TEXT_BYTES), images: images.len() });
        driver.last_words.clear();
        (self.heard_at, self.was_just_denied) = (Instant::now(), false);
        self.agent.prompt(text, images);
        driver.set_turn(Turn { delivery: Delivery::Unknown, ..Turn::default() }).await;
    }

    async fn send_follow_ups(&mut self) {
        let (texts, images): (Vec<_>, Vec<_>) = self.driver.follow_ups.drain(..).unzip();
        // What it reported before may no longer hold.
        (self.driver.report, self.was_reminded) = (None, false);
        self.send(&texts.join("\n\n"), images.concat()).await;
    }

    async fn called(&mut self, call: Call) -> Option<Then> {
        match call {
            Call::Report(report) => {
                self.driver.desk.withdraw(|waiting| matches!(waiting, Waiting::Asked(_))).await;
                self.driver.report = Some(report);
            }
            Call::Ask(ask) => {
                let question = shortened(&ask.question, TEXT_BYTES);
                let options = ask.options.iter().take(20).map(|one| shortened(one, 200)).collect();
                self.ask(Waiting::Asked(question.clone()), question, options).await;
            }
        }
        None
    }

    async fn ask(&mut self, waiting: Waiting, question: String, options: Vec<String>) {
        self.driver.transcript.event(format!("Asked: {question}"));
        self.driver.desk.raise(waiting, question, options).await;
    }

    async fn ask_form(&mut self, form: Box<Question>) {
        let (question, options) = (form.text(), form.options());
        self.ask(Waiting::Form(form), question, options).await;
    }

    async fn hear(&mut self, happening: Happening) -> Option<Then> {
        self.heard_at = Instant::now();
        self.driver.desk.withdraw(|waiting| matches!(waiting, Waiting::Silence)).await;
        let is_at_work =
            !matches!(happening, Happening::Gone(_) | Happening::Said(Item::Event { .. }));
        if is_at_work && self.agent.is_in_turn() {
            self.acknowledge(NativeStatus::Running).await;
        }
        match happening {
            Happening::Said(item) => self.note(item),
            Happening::Tokens(tokens) => self.driver.meter.count(tokens),
            Happening::Permission(permission) => self.judge(permission).await,
            Happening::Question(form) => self.ask_form(form).await,
            Happening::TurnEnded(ended) => return self.turn_ended(ended).await,
            Happening::Gone(failure) => return Some(failure.into()),
        }
        None
    }

    async fn acknowledge(&mut self, native: NativeStatus) {
        self.driver.set_turn(Turn { delivery: Delivery::Confirmed, native, fault: None }).await;
    }

    fn note(&mut self, item: Item) {
        let last_words = &mut self.driver.last_words;
        match &item {
            Item::Message { text } if last_words.len() < LAST_WORDS_BYTES => {
                last_words.push_str(text);
                self.was_just_denied = false;
            }
            Item::Tool(call) if call.status == model::ToolStatus::Running => last_words.clear(),
            Item::Usage(usage) => self.weigh(usage),
            _ => {}
        }
        self.driver.transcript.write(item);
    }

    fn weigh(&mut self, usage: &Usage) {
        self.driver.meter.weigh(usage);
        let Some(threshold) = self.driver.handover_at else { return };
        self.handover = match (self.handover, usage.percent() >= threshold) {
            (Handover::Pointless | Handover::Due, false) => Handover::Possible,
            (Handover::Possible, true) => Handover::Due,
            (same, _) => same,
        };
    }

    async fn judge(&mut self, permission: Box<Permission>) {
        let request = permission.description();
        let (permissions, is_allowed) = self.driver.desk.standing(request.clone()).await;
        if is_allowed || permission.is_granted(permissions, &self.driver.job.workspace) {
            return permission.allow();
        }
        let options = Request::PERMISSION_OPTIONS.map(str::to_owned).into();
        self.driver.desk.raise(Waiting::Permission(permission), request, options).await;
    }

    async fn alarm(&mut self) -> Option<Then> {
        let silence = Millis(self.driver.silence.as_millis() as u64);
        let text = format!("The agent has sent nothing for {silence}.");
        let options = Request::ALARM_OPTIONS.map(str::to_owned).into();
        self.driver.desk.raise(Waiting::Silence, text, options).await;
        None
    }

    async fn answered(&mut self, id: ItemId, answer: Option<Answer>) -> Option<Then> {
        self.heard_at = Instant::now();
        match (self.driver.desk.take(id).await?, answer) {
            (Waiting::Permission(permission), answer) => {
                let verdict =
                    answer.map_or(Request::ALLOW_FOR_RUN.to_owned(), |answer| answer.text);
                self.driver.transcript.event(format!("{verdict}: {}", permission.description()));
                self.was_just_denied = verdict == Request::DENY;
                if self.was_just_denied { permission.deny() } else { permission.allow() }
            }
            (Waiting::Form(form), Some(answer)) => {
                self.driver.transcript.event(format!("Answered: {answer}"));
                self.ask_form(Box::new(form.answer(&answer.text)?)).await;
            }
            (Waiting::Asked(question), Some(answer)) => {
                return self.follow_up(words::answer(&question, &answer), Vec::new()).await;
            }
            (Waiting::Interrupted, Some(answer)) => {
                let text = if answer.text == GO_ON { words::GO_ON.to_owned() } else { answer.text };
                return self.follow_up(text, Vec::new()).await;
            }
            (Waiting::Silence, _) | (_, None) => {}
        }
        None
    }

    async fn follow_up(&mut self, text: String, images: Vec<Image>) -> Option<Then> {
        self.driver.follow_ups.push((text, images));
        if !self.agent.is_in_turn() {
            self.send_follow_ups().await;
        }
        None
    }

    async fn steer(&mut self, steer: Steer) -> Option<Then> {
        let Driver { wanted, desk, transcript, models, .. } = &mut *self.driver;
        let event = match steer {
            Steer::FollowUp { text, images } => {
                desk.withdraw(Waiting::is_between_turns).await;
                if self.agent.is_using_a_tool() {
                    transcript.event("A follow-up waits for the running tool to end.");
                }
                return self.follow_up(text, images).await;
            }
            Steer::Interrupt if desk.has(Waiting::is_between_turns) => {
                self.cancel().await;
                return None;
            }
            Steer::Interrupt => {
                transcript.event("Interrupted.");
                let question = "The agent was interrupted. What should it do now?".to_owned();
                desk.raise(Waiting::Interrupted, question, vec![GO_ON.to_owned()]).await;
                self.cancel().await;
                return None;
            }
            Steer::Model(model) if !models.contains(&model) => {
                transcript.event(format!("This agent has no model {model}."));
                return None;
            }
            Steer::Model(model) => {
                wanted.effort = None;
                format!("Switching to the model {}.", wanted.model.insert(model))
            }
            Steer::Afresh => {
                wanted.resume = None;
                "Starting the conversation afresh.".to_owned()
            }
            Steer::Connect(server) => {
                let event = format!("Connecting the MCP server {}.", server.name);
                wanted.servers.retain(|other| other.name != server.name);
                wanted.servers.push(server);
                event
            }
            Steer::Disconnect(name) => {
                wanted.servers.retain(|other| other.name != name || name == agents::tools::NAME);
                format!("Disconnecting the MCP server {name}.")
            }
        };
        transcript.event(event);
        let opening = if wanted.resume.is_some() { Opening::Reconfigured } else { Opening::Afresh };
        if !self.agent.is_in_turn() {
            return Some(Then::Reopen(opening));
        }
        self.reopen = Some(opening);
        self.cancel().await;
        None
    }

    async fn turn_ended(&mut self, ended: Result<Stop, Failure>) -> Option<Then> {
        self.driver.desk.withdraw(|waiting| !waiting.is_between_turns()).await;
        if let Some(files) = self.driver.changes.since_start().await {
            self.driver.transcript.write(Item::Files { files });
        }
        self.acknowledge(match ended {
            Ok(Stop::Finished) => NativeStatus::Completed,
            Ok(Stop::Cancelled) => NativeStatus::Interrupted,
            Err(_) => NativeStatus::Failed,
        })
        .await;
        match ended {
            Ok(stop) => {
                self.driver.harness_works().await;
                self.after_turn(stop).await
            }
            Err(failure) => Some(failure.into()),
        }
    }

    /// A follow-up that has been accepted is sent first, and from here on none is accepted.
    async fn finish(&mut self) -> Option<Then> {
        let Driver { talk, follow_ups, .. } = &mut *self.driver;
        if talk.steering.is_empty() {
            talk.steering.close();
        }
        while let Ok(steer) = talk.steering.try_recv() {
            if let Steer::FollowUp { text, images } = steer {
                follow_ups.push((text, images));
            }
        }
        if follow_ups.is_empty() {
            talk.steering.close();
            return Some(Then::End(End::Finished));
        }
        self.send_follow_ups().await;
        None
    }

    /// The first of these that applies.
    async fn after_turn(&mut self, stop: Stop) -> Option<Then> {
        let driver = &mut *self.driver;
        if let Some(opening) = self.reopen.take() {
            return Some(Then::Reopen(opening));
        } else if self.handover == Handover::NoteAsked && driver.report.is_none() {
            driver.transcript.event("A fresh conversation goes on from the hand-over note.");
            driver.wanted.resume = None;
            return Some(Then::Reopen(Opening::HandedOver { note: driver.last_words.clone() }));
        } else if !driver.follow_ups.is_empty() {
            self.send_follow_ups().await;
        } else if !driver.desk.is_empty() {
            // The answer starts the next turn.
        } else if driver.report.is_some() {
            return self.finish().await;
        } else if self.handover == Handover::Due {
            self.handover = Handover::NoteAsked;
            self.send(words::ASK_FOR_NOTE, Vec::new()).await;
        } else if self.was_just_denied {
            self.send(words::DENIED, Vec::new()).await;
        } else if driver.talk.is_lane && stop == Stop::Finished {
            return self.finish().await;
        } else if driver.talk.is_lane {
            return Some(Failure::new(Fault::Agent, "the agent cancelled its turn").into());
        } else if std::mem::replace(&mut self.was_reminded, true) {
            let why = "the agent ended its turn without a report, also after a reminder";
            return Some(Failure::new(Fault::Agent, why).into());
        } else {
            self.send(words::REMINDER, Vec::new()).await;
        }
        None
    }
}
