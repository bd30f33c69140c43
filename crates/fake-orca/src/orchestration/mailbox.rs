//! Reading mail. A Run's comes in batches that repeat until acknowledged; a worker's is read once.

use serde_json::{Value, json};

use super::{
    authority,
    rows::{Delivery, Message, MessageType, Run},
};
use crate::{
    args::variant,
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::State,
};

const BATCH: usize = 50;
const HISTORY: usize = 100;

struct Check<'a> {
    call: &'a Call<'a>,
    /// Empty means every type.
    types: Vec<MessageType>,
    timeout_ms: u64,
}

pub fn check(call: &Call) -> Reply {
    let args = call.args;
    if ["unread", "peek", "all"].iter().filter(|mode| args.has(mode)).count() > 1 {
        return Err(Error::usage("Give only one of --unread, --peek and --all."));
    }
    let types = args.csv("types").iter().map(|it| variant("types", it)).collect::<Result<_>>()?;
    let check = Check { call, types, timeout_ms: args.timeout_ms(120_000)? };
    let handle = authority::named_sender(call, "terminal")?;
    let _slot = args.has("wait").then(|| call.long_wait_slot()).transpose()?;
    let is_mutation = args.get("ack").is_some() || !check.only_looks();
    let run = call.transact(|state| {
        // Even a check that finds nothing is recorded, which moves the database's file.
        state.wrote_database = is_mutation;
        // A fenced coordinator that names no Run just reads its own, empty, mailbox.
        if args.get("run").is_none() && authority::run_bound_to(state, &handle).is_none() {
            return Ok(None);
        }
        let run = authority::coordinated(state, &handle, args.get("run"))?;
        args.get("ack").map(|id| acknowledge(state, &run, id)).transpose()?;
        Ok(Some(run))
    })?;
    let reply = match run {
        Some(run) => check.run_mail(&run)?,
        None => check.own_mail(&handle)?,
    };
    if !is_mutation {
        return Ok(reply);
    }
    call.transact(|state| {
        state.wrote_database = true;
        Ok(call.with_receipt(reply))
    })
}

fn acknowledge(state: &mut State, run: &Run, id: &str) -> Result<()> {
    let delivery = state.deliveries.iter_mut().find(|it| it.id == id && it.run_id == run.id);
    let delivery = delivery.ok_or_else(|| Error::bare("stale_delivery"))?;
    if delivery.generation != run.consumer_generation {
        return Err(authority::fenced("That batch went to an earlier coordinator."));
    }
    delivery.is_acknowledged = true;
    for message in state.messages.iter_mut().filter(|it| delivery.message_ids.contains(&it.id)) {
        message.read = 1;
    }
    Ok(())
}

fn listing<'a>(messages: impl Iterator<Item = &'a Message>) -> Value {
    let messages: Vec<_> = messages.collect();
    json!({ "messages": messages, "count": messages.len() })
}

impl Check<'_> {
    fn only_looks(&self) -> bool {
        self.call.args.has("peek") || self.call.args.has("all")
    }

    fn wants(&self, message: &Message, address: &str) -> bool {
        message.to_handle == address
            && (message.read == 0 || self.call.args.has("all"))
            && (self.types.is_empty() || self.types.contains(&message.kind))
    }

    fn run_mail(&self, run: &Run) -> Reply {
        let (call, address) = (self.call, format!("run:{}", run.id));
        let ack = call.args.get("ack");
        let base = json!({ "runId": run.id, "acknowledged": ack });
        if self.only_looks() {
            let state = call.store.read()?;
            let newest_first = state.messages.iter().rev().filter(|it| self.wants(it, &address));
            return Ok(merged(base, listing(newest_first.take(HISTORY))));
        }
        let nothing = json!({
            "deliveryId": null, "messages": [], "count": 0,
            "timedOut": false, "cancelled": false, "connectionLost": false,
        });
        let found = match call.transact(|state| self.batch(state, run))? {
            Some(batch) => batch,
            None if !call.args.has("wait") => json!({}),
            None => match self.wait_for_batch(run) {
                Ok(batch) => batch.unwrap_or(json!({ "timedOut": true })),
                // The acknowledgement did happen, so the call counts as a success.
                Err(error) if ack.is_some() && !error.is_local => {
                    json!({ "waitInterrupted": error.code })
                }
                Err(error) => return Err(error),
            },
        };
        Ok(merged(merged(base, nothing), found))
    }

    fn wait_for_batch(&self, run: &Run) -> Result<Option<Value>> {
        let name = format!("{}-{}-{}", run.id, run.consumer_generation, self.call.runtime_id);
        let _only_waiter = self.call.store.try_hold(&name).ok_or(Error::bare("waiter_exists"))?;
        self.call.wait(self.timeout_ms, |state| self.batch(state, run))
    }

    fn batch(&self, state: &mut State, run: &Run) -> Result<Option<Value>> {
        let generation = run.consumer_generation;
        if state.run(&run.id).ok().is_none_or(|now| now.consumer_generation != generation) {
            return Err(authority::fenced("Another terminal took the Run."));
        }
        let address = format!("run:{}", run.id);
        let outstanding = (state.deliveries.iter())
            .find(|it| it.run_id == run.id && it.generation == generation && !it.is_acknowledged)
            .cloned();
        let replayed = outstanding.is_some();
        let delivery = match outstanding {
            Some(delivery) => delivery,
            None => {
                let unread =
                    state.messages.iter().filter(|it| it.to_handle == address && it.read == 0);
                // The types decide only what ends a wait; the batch holds everything.
                let wakes = |it: &Message| !self.call.args.has("wait") || self.wants(it, &address);
                if !unread.clone().any(wakes) {
                    return Ok(None);
                }
                let delivery = Delivery {
                    id: stamp::id("delivery"),
                    run_id: run.id.clone(),
                    generation,
                    message_ids: unread.take(BATCH).map(|it| it.id.clone()).collect(),
                    is_acknowledged: false,
                };
                state.deliveries.push_mut(delivery).clone()
            }
        };
        let batch =
            listing(state.messages.iter().filter(|it| delivery.message_ids.contains(&it.id)));
        Ok(Some(merged(batch, json!({ "deliveryId": delivery.id, "replayed": replayed }))))
    }

    /// A worker reads what was sent to its dispatch, and so misses what was sent to its terminal.
    fn own_mail(&self, handle: &str) -> Reply {
        let (address, base) = match self.call.store.read()?.active_dispatch_of(handle) {
            Some(it) => {
                (format!("dispatch:{}", it.id), json!({ "runId": it.run_id, "dispatchId": it.id }))
            }
            None => (handle.to_owned(), json!({})),
        };
        let found = self.call.wait(self.timeout_ms, |state| {
            let mut mail: Vec<_> =
                state.messages.iter_mut().filter(|it| self.wants(it, &address)).collect();
            let found = listing(mail.iter().map(|message| &**message));
            if !self.only_looks() {
                mail.iter_mut().for_each(|message| message.read = 1);
            }
            Ok((!mail.is_empty() || !self.call.args.has("wait")).then_some(found))
        })?;
        Ok(merged(base, found.unwrap_or(json!({ "messages": [], "count": 0, "timedOut": true }))))
    }
}

pub fn inbox(call: &Call, state: &mut State) -> Reply {
    let (to, limit) = (call.args.get("terminal"), call.args.positive("limit")?.unwrap_or(20));
    let newest_first = state.messages.iter().rev();
    Ok(listing(newest_first.filter(|it| to.is_none_or(|to| it.to_handle == to)).take(limit)))
}
