//! From arguments to what is printed: the envelope and the exit code.

use std::{io::Write, process::ExitCode};

use serde_json::{Value, json};

use crate::{
    app,
    args::Args,
    call::Call,
    commands::{self, Handler},
    concise,
    error::{Error, Reply},
    orchestration::release,
    stamp,
    state::{Phase, State},
    store::Store,
};

#[derive(Default)]
pub struct Printed {
    stdout: String,
    stderr: String,
    pub exit: u8,
}

impl Printed {
    pub fn print(self) -> ExitCode {
        // A caller that has gone away is not an error of ours.
        let _ = std::io::stdout().write_all(self.stdout.as_bytes());
        let _ = std::io::stderr().write_all(self.stderr.as_bytes());
        ExitCode::from(self.exit)
    }
}

pub fn answer(store: &Store, args: &Args) -> Printed {
    let state = store.read().unwrap_or_default();
    // Most of a real call's cost is the CLI starting, which comes before its effect.
    stamp::sleep_ms(state.settings.delay_ms);
    if args.words.is_empty() || args.has("help") {
        let stdout = commands::help(state.settings.version) + "\n";
        return Printed { stdout, ..Printed::default() };
    }
    let mut call = Call {
        store,
        args,
        settings: state.settings.clone(),
        runtime_id: state.runtime_id.clone(),
        request_id: args.owned("retry-request").unwrap_or_else(stamp::uuid),
        host: None,
    };
    match run(&mut call, state) {
        Ok(result) => success(&call, result),
        Err(error) => failure(&call, error),
    }
}

fn run(call: &mut Call, mut state: State) -> Reply {
    let handler = commands::find(call.args, call.settings.version)?;
    call.host = app::aimed_at(call, &state)?;
    if state.phase == Phase::Ready && release::is_auto_release_due(&state) {
        call.transact(release::auto_release)?;
    }
    match handler {
        Handler::Offline(handle) if state.runtime_id.is_empty() => handle(call, &mut state),
        Handler::Offline(handle) => call.store.update(|state| handle(call, state)),
        _ if state.phase != Phase::Ready => Err(Error::unavailable()),
        Handler::Plain(handle) => call.transact(|state| handle(call, state)),
        Handler::Mutation(handle) => call.mutate(handle),
        Handler::Steps(handle) => handle(call),
    }
}

fn success(call: &Call, mut result: Value) -> Printed {
    let command = call.args.words.last().map_or("", String::as_str);
    let went_wrong = match command {
        "worker-start" => result["state"] != "ready",
        "worker-stop" => result["state"] == "stop_unknown",
        "ask" => result["timedOut"] == true,
        "wait" => result["wait"]["satisfied"] == false,
        _ => false,
    };
    let is_concise = call.settings.version.is_current()
        && call.args.words[0] == "orchestration"
        && !call.args.has("full");
    if is_concise {
        result = concise::reduce(command, result);
    }
    drop_field(&mut result, &call.settings.drop_field);
    let stdout = match (command, call.args.has("json")) {
        ("ask", true) => format!("{result}\n"),
        ("ask", false) => format!("{}\n", result["answer"].as_str().unwrap_or_default()),
        (_, false) => format!("{command}: done (add --json for the result)\n"),
        (_, true) => {
            let envelope = json!({
                "id": if command == "status" { "local-status".into() } else { stamp::uuid() },
                "ok": !(is_concise && went_wrong),
                "result": result,
                "_meta": { "runtimeId": call.runtime_id },
            });
            format!("{envelope:#}\n")
        }
    };
    Printed { stdout, exit: went_wrong.into(), ..Printed::default() }
}

fn failure(call: &Call, error: Error) -> Printed {
    if !call.args.has("json") {
        return Printed { stderr: error.message + "\n", exit: 1, ..Printed::default() };
    }
    let mut envelope = json!({
        "id": if error.is_local { "local".into() } else { stamp::uuid() },
        "ok": false,
        "error": { "code": error.code, "message": error.message },
        "_meta": { "runtimeId": (!error.is_local).then_some(&call.runtime_id) },
    });
    if let Some(data) = error.data {
        envelope["error"]["data"] = data;
    }
    Printed { stdout: format!("{envelope:#}\n"), exit: 1, ..Printed::default() }
}

fn drop_field(value: &mut Value, name: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| drop_field(item, name)),
        Value::Object(fields) => {
            fields.remove(name);
            fields.values_mut().for_each(|field| drop_field(field, name));
        }
        _ => {}
    }
}
