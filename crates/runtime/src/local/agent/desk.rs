//! What a conversation has put in the inbox, and the answers as they come.

use agents::{Permission, Question};
use model::{Answer, ItemId, Permissions, Request, RequestKind, Run, TaskEvent};

use crate::coordinator::Job;

/// No agent needs as many, so more is a flood.
const OPEN_AT_ONCE: usize = 64;

pub enum Waiting {
    Permission(Box<Permission>),
    /// From the agent's own tool, whose turn goes on with the answer.
    Form(Box<Question>),
    /// From our `ask` tool.
    Asked(String),
    /// A person interrupted the agent, and has yet to say what it should do.
    Interrupted,
    Silence,
}

pub struct Desk<'a> {
    job: &'a Job,
    open: Vec<(ItemId, Waiting)>,
    raised: u64,
}

impl Waiting {
    /// The answer is the agent's next prompt.
    pub fn is_between_turns(&self) -> bool {
        matches!(self, Self::Asked(_) | Self::Interrupted)
    }

    fn withdraw(self) {
        match self {
            Self::Permission(permission) => permission.withdraw(),
            Self::Form(question) => question.withdraw(),
            Self::Asked(_) | Self::Interrupted | Self::Silence => {}
        }
    }
}

impl<'a> Desk<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, open: Vec::new(), raised: 0 }
    }

    pub fn has(&self, which: impl Fn(&Waiting) -> bool) -> bool {
        self.open.iter().any(|(_, waiting)| which(waiting))
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_flooded(&self) -> bool {
        self.open.len() > OPEN_AT_ONCE
    }

    pub async fn raise(&mut self, waiting: Waiting, text: String, options: Vec<String>) {
        let kind = match waiting {
            Waiting::Permission(_) => RequestKind::Permission,
            Waiting::Silence => RequestKind::Silent,
            Waiting::Form(_) | Waiting::Asked(_) | Waiting::Interrupted => RequestKind::Question,
        };
        self.raised += 1;
        let job = self.job;
        let place = format!("{}/{}/{}/{}", job.run.id(), job.def.id, job.seq, self.raised);
        let id = ItemId::from(format!("ask_{:016x}", model::stable_hash(&place)));
        self.open.push((id.clone(), waiting));
        job.report(TaskEvent::Requested { id, kind, text, options }).await;
    }

    /// The permissions that hold now, and whether the Run has granted this very request.
    pub async fn standing(&mut self, request: String) -> (Permissions, bool) {
        let locate = self.job.locator();
        let read =
            move |run: &Run| Some((run.permissions(locate(run)?), run.allowed.contains(&request)));
        self.job.run.read(read).await.ok().flatten().unwrap_or((Permissions::Ask, false))
    }

    /// Waits for an open request to be answered, or (`None`) to be granted with another.
    pub fn next_answer(&self) -> impl Future<Output = (ItemId, Option<Answer>)> + use<> {
        let ids: Vec<_> = self.open.iter().map(|(id, _)| id.clone()).collect();
        let (link, locate, is_idle) = (self.job.run.clone(), self.job.locator(), ids.is_empty());
        let settled = move |run: &Run| {
            let task = locate(run)?;
            let is_granted = |request: &Request| {
                request.kind == RequestKind::Permission
                    && (run.allowed.contains(&request.text)
                        || run.permissions(task) == Permissions::Allow)
            };
            let mut requests = run.task(task).live_attempt()?.requests.iter();
            let request = requests
                .find(|one| ids.contains(&one.id) && (!one.is_open() || is_granted(one)))?;
            Some((request.id.clone(), request.answer.clone().map(|(_, answer)| answer)))
        };
        async move {
            if !is_idle && let Ok(found) = link.until(settled).await {
                return found;
            }
            std::future::pending().await
        }
    }

    pub async fn take(&mut self, id: ItemId) -> Option<Waiting> {
        let position = self.open.iter().position(|(open, _)| *open == id)?;
        self.close(id).await;
        Some(self.open.remove(position).1)
    }

    pub async fn withdraw(&mut self, which: impl Fn(&Waiting) -> bool) {
        let unwanted: Vec<_> = self.open.extract_if(.., |(_, waiting)| which(waiting)).collect();
        for (id, waiting) in unwanted {
            waiting.withdraw();
            self.close(id).await;
        }
    }

    pub async fn clear(&mut self) {
        self.withdraw(|_| true).await;
    }

    /// An answered request stays on record, as its wait does not count against the timeout.
    async fn close(&mut self, id: ItemId) {
        let write = move |draft: &mut crate::coordinator::Draft<'_>, task| {
            let mut requests =
                draft.task(task).live_attempt().into_iter().flat_map(|live| &live.requests);
            let is_answered = requests.any(|request| request.id == id && !request.is_open());
            drop(requests);
            let event = if is_answered {
                TaskEvent::Delivered { id }
            } else {
                TaskEvent::RequestWithdrawn { id }
            };
            draft.emit_for(task, event);
        };
        self.job.record(write).await;
    }
}
