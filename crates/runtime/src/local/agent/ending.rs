//! How a conversation's end becomes the attempt's outcome.

use agents::{Facts, Failure, shortened, tools::Reported};
use model::{Event, Fault, NativeStatus, Outage, OutageEvent, Outcome, TaskEvent, Turn};

use super::Driver;
use crate::{
    coordinator::Job,
    harness,
    local::{end_processes_of, output::last_part},
    transcript,
};

const SUMMARY_BYTES: usize = 16 * 1024;

pub(super) enum End {
    /// With a report, or as a lane with its turn.
    Finished,
    Failed(Failure),
    Halted,
}

impl Driver<'_> {
    pub(super) async fn conclude(mut self, end: End, stderr: &str) {
        let job = self.job;
        let said = last_part(self.last_words.as_bytes());
        let outcome = match (end, self.report.take()) {
            (End::Halted, _) => {
                if self.turn.native == NativeStatus::Running {
                    self.set_turn(Turn { native: NativeStatus::Unknown, ..self.turn }).await;
                }
                self.transcript.event("Stopped.");
                Outcome::Stopped { output: said }
            }
            // A report stands even if the agent then fails to end its turn.
            (_, Some(report)) => {
                let summary = shortened(&report.summary, SUMMARY_BYTES);
                self.transcript.event(format!("Reported: {summary}"));
                match report.outcome {
                    Reported::Succeeded => Outcome::Succeeded { result: summary },
                    Reported::Failed if job.attempt.role == model::Role::Review => {
                        Outcome::Objected { comments: summary }
                    }
                    Reported::Failed => {
                        let first_line = shortened(summary.lines().next().unwrap_or_default(), 200);
                        let why = format!("the agent reported failure: {first_line}");
                        Outcome::Failed { why, output: summary }
                    }
                }
            }
            (End::Finished, None) => {
                Outcome::Succeeded { result: self.last_words.trim().to_owned() }
            }
            (End::Failed(failure), None) => {
                let why = self.explain(&failure);
                self.transcript.event(&why);
                let native =
                    Some(self.turn.native).filter(|&native| native != NativeStatus::Running);
                let (native, fault) = (native.unwrap_or_default(), Some(failure.fault));
                self.set_turn(Turn { native, fault, ..self.turn }).await;
                // What becomes of a lane is for its caller to decide.
                if failure.fault.is_outage() && !self.talk.is_lane {
                    return self.pause_harness(why).await;
                }
                let stderr = if failure.fault == Fault::Protocol { stderr } else { "" };
                Outcome::Failed { why, output: last_part(format!("{said}\n{stderr}").as_bytes()) }
            }
        };
        // Its tools end, or are put by, before anybody hears that the attempt has ended.
        self.put_by().await;
        job.conclude(outcome).await;
    }

    async fn put_by(self) {
        let Self { job, talk, tools, wanted, kept: Some(process), .. } = self else { return };
        talk.leases.keep(job.run.id(), super::Resting { process, tools, wanted }).await;
    }

    fn explain(&self, failure: &Failure) -> String {
        let harness = self.job.attempt.harness().cloned().unwrap_or_default();
        let login = Facts::of(&harness).map(|facts| format!("; to log in, run `{}`", facts.login));
        match failure.fault {
            Fault::Limit => format!("{harness} has reached a usage limit: {failure}"),
            Fault::Login => {
                format!("{harness} is not logged in: {failure}{}", login.unwrap_or_default())
            }
            _ => failure.to_string(),
        }
    }

    async fn pause_harness(&mut self, why: String) {
        let harness = self.job.attempt.harness().cloned().unwrap_or_default();
        let mut others = harness::available(&self.job.workspace, self.environment);
        others.retain(|other| *other != harness);
        let task = self.job.def.id.clone();
        self.job
            .record(move |draft, index| {
                // A person may have moved the Run's tasks to another harness meanwhile.
                if draft.next_agent(index).is_some_and(|agent| agent.harness == harness) {
                    // Switching moves tasks, and not a reviewer that the plan names.
                    let others =
                        if draft.agent(index).harness == harness { others } else { Vec::new() };
                    let id = draft.fresh_item_id("limit", index);
                    let met = OutageEvent::Met { id, task, why: why.clone(), others };
                    draft.emit(Event::Outage(harness, met));
                }
                draft.conclude(index, Outcome::Deferred { why });
            })
            .await;
    }

    /// A turn has ended well, so an outage that this attempt was started to test is over.
    pub(super) async fn harness_works(&mut self) {
        let harness = self.job.attempt.harness().cloned().unwrap_or_default();
        self.job
            .record(move |draft, _| {
                if draft.outage(&harness).is_some_and(|outage| outage.until.is_none()) {
                    draft.emit(Event::Outage(harness, OutageEvent::Over));
                }
            })
            .await;
    }
}

/// For an attempt that an earlier server left running. The next one takes up its conversation.
pub(super) async fn interrupted(job: &Job, is_lane: bool) {
    end_processes_of(job).await;
    let why = "interrupted: the server went down while it ran".to_owned();
    if !is_lane {
        return job.conclude(Outcome::Deferred { why }).await;
    }
    let lost = Turn { native: NativeStatus::Unknown, fault: Some(Fault::Lost), ..job.attempt.turn };
    job.report(TaskEvent::Turn(lost)).await;
    let log = transcript::read_as_log(job.log(), None).unwrap_or_default();
    job.conclude(Outcome::Failed { why, output: last_part(log.text.as_bytes()) }).await;
}

/// Fails a lane whose harness is paused, without starting it. Says whether it did.
pub(super) async fn refuse_if_paused(job: &Job) -> bool {
    let (id, harness) = (job.run.id().clone(), job.attempt.harness().cloned());
    let outages = job.run.coordinator().ask(move |coordinator| Ok(coordinator.outages_around(&id)));
    let mut outages = outages.await.into_iter().flatten();
    let is_paused = |one: &Outage| one.until.is_some() && harness.as_ref() == Some(&one.harness);
    let Some(outage) = outages.find(is_paused) else { return false };
    job.report(TaskEvent::Turn(Turn { fault: Some(Fault::Limit), ..Turn::default() })).await;
    job.conclude(Outcome::failed(outage.why)).await;
    true
}
