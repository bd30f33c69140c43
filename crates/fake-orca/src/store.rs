//! The data folder: one JSON file under an OS lock, and the files beside it.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::{
    error::{Error, Result},
    stamp,
    state::State,
};

pub const DATA_PATH: &str = "ORCA_USER_DATA_PATH";

pub struct Store {
    pub dir: PathBuf,
}

impl Store {
    pub fn from_env() -> Option<Store> {
        Some(Store { dir: std::path::absolute(std::env::var_os(DATA_PATH)?).ok()? })
    }

    pub fn create(&self, state: &State) -> Result<()> {
        fs::create_dir_all(self.dir.join("locks"))?;
        let mut file = File::create_new(self.dir.join("state.json"))?;
        Ok(file.write_all(&serde_json::to_vec(state)?)?)
    }

    /// Needs no lock, as the file is replaced whole.
    pub fn read(&self) -> Result<State> {
        Ok(serde_json::from_slice(&self.bytes()?)?)
    }

    /// Saves what `change` did even when it fails: some refusals leave a trace.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let lock = self.append_to("locks/state").map_err(|_| Error::unavailable())?;
        lock.lock()?;
        let before = self.bytes()?;
        let mut state: State = serde_json::from_slice(&before)?;
        let outcome = change(&mut state);
        let after = serde_json::to_vec(&state)?;
        if after != before {
            fs::write(self.dir.join("state.new"), after)?;
            fs::rename(self.dir.join("state.new"), self.dir.join("state.json"))?;
            self.append_to("revision")?.write_all(b".")?;
        }
        if state.wrote_database && state.settings.wal {
            // Same size each time, like a log that is reused: only the time tells.
            let wal = self.append_to("orchestration.db-wal")?;
            wal.set_modified(std::time::SystemTime::now())?;
        }
        outcome
    }

    /// Grows with each change, so a waiter need not parse the state to see one.
    pub fn revision(&self) -> Option<u64> {
        fs::metadata(self.dir.join("revision")).ok().map(|file| file.len())
    }

    /// A lock that lasts as long as the file, and so never outlives a killed caller.
    pub fn try_hold(&self, name: &str) -> Option<File> {
        self.append_to(&format!("locks/{name}")).ok().filter(|file| file.try_lock().is_ok())
    }

    pub fn log_call(&self, call: &Value) {
        // With no folder there is no Orca, and nothing to log to.
        if let Ok(mut log) = self.append_to("calls.jsonl") {
            let _ = log.write_all(format!("{call}\n").as_bytes());
        }
    }

    /// This program again, for work that must outlive the call.
    pub fn background(&self, control: &str) -> io::Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["fake", control]).env_clear().env(DATA_PATH, &self.dir).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        fs::read(self.dir.join("state.json")).map_err(|_| Error::unavailable())
    }

    fn append_to(&self, name: &str) -> io::Result<File> {
        File::options().create(true).append(true).open(self.dir.join(name))
    }
}

/// Asks `probe` until it answers or the time is up.
pub fn poll<T>(timeout_ms: u64, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let deadline = stamp::now_ms().saturating_add(timeout_ms);
    loop {
        let found = probe()?;
        if found.is_some() || stamp::now_ms() >= deadline {
            return Ok(found);
        }
        stamp::sleep_ms(2);
    }
}
