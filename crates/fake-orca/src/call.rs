//! One call's connection to the app: transactions, replay and long waits.

use std::fs::File;

use serde_json::{Value, json};

use crate::{
    args::Args,
    error::{Error, Reply, Result},
    settings::Settings,
    stamp,
    state::{Host, Request, State},
    store::{self, Store},
};

const LONG_WAITS: usize = 16;
const KEEPALIVE_MS: u64 = 15_000;

pub struct Call<'a> {
    pub store: &'a Store,
    pub args: &'a Args,
    pub settings: Settings,
    pub runtime_id: String,
    pub request_id: String,
    /// The server that the call is aimed at.
    pub host: Host,
}

impl Call<'_> {
    pub fn transact<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.store.update(|state| {
            self.require_connection(state)?;
            change(state)
        })
    }

    pub fn require_connection(&self, state: &State) -> Result<()> {
        if state.is_still(&self.runtime_id) {
            return Ok(());
        }
        Err(Error::connection_lost(&self.request_id))
    }

    /// Runs a mutation, or replays the result that its request id already has.
    pub fn mutate(&self, change: impl FnOnce(&Call, &mut State) -> Reply) -> Reply {
        let mut flags = self.args.flags.clone();
        flags.retain(|flag, _| !["retry-request", "json", "full"].contains(&flag.as_str()));
        let input = json!([self.args.words, flags]);
        self.transact(|state| match state.requests.get(&self.request_id) {
            Some(first) if first.input == input => {
                let mutation = json!({ "requestId": self.request_id, "replayed": true });
                Ok(merged(first.result.clone(), json!({ "mutation": mutation })))
            }
            Some(_) => Err(Error::new("request_mismatch", "That request id had other input.")),
            None => {
                state.wrote_database = true;
                let result = change(self, state)?;
                // Other ids are never seen again, and would only slow every call down.
                if self.args.has("retry-request") || self.args.has("task") {
                    let request = Request { input, result: result.clone() };
                    state.requests.insert(self.request_id.clone(), request);
                }
                Ok(self.with_receipt(result))
            }
        })
    }

    pub fn with_receipt(&self, result: Value) -> Value {
        merged(result, json!({ "mutation": { "requestId": self.request_id, "replayed": false } }))
    }

    /// Runs `probe` now and after each change of state, until it answers or the time is up.
    pub fn wait<T>(
        &self,
        timeout_ms: u64,
        mut probe: impl FnMut(&mut State) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (start, mut keepalives, mut seen) = (stamp::now_ms(), 0, None);
        store::poll(timeout_ms, || {
            let elapsed = stamp::now_ms().saturating_sub(start);
            if self.args.has("wait") && elapsed / KEEPALIVE_MS > keepalives {
                keepalives += 1;
                let line = json!({
                    "_keepalive": true, "_heartbeat": true,
                    "elapsedMs": elapsed, "deadlineMs": timeout_ms,
                });
                eprintln!("{line}");
            }
            let revision = self.store.revision();
            if seen.replace(revision) == Some(revision) {
                return Ok(None);
            }
            self.transact(&mut probe)
        })
    }

    pub fn long_wait_slot(&self) -> Result<File> {
        self.slot("wait", LONG_WAITS)
    }

    pub fn slot(&self, kind: &str, count: usize) -> Result<File> {
        (0..count)
            .find_map(|slot| self.store.try_hold(&format!("{kind}-{slot}")))
            .ok_or_else(|| Error::new("runtime_busy", "Too many calls are waiting."))
    }
}

/// The fields of both objects; the second wins.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
