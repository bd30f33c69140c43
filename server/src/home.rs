//! `ORCA_DAG_HOME`: the lock, `server.json` and the token.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::setting;

/// The lock may be held by a server that is still starting or dying, or by a client that looks.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const LOCK_PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// `server.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub pid: u32,
    pub version: String,
}

impl Address {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Home {
    pub fn find() -> Result<Self> {
        let path = setting("ORCA_DAG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::data_dir()?.join("orca-dag")));
        Ok(Self(std::path::absolute(path.context("there is no data folder; set ORCA_DAG_HOME")?)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> Result<()> {
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        created.with_context(|| format!("cannot create {}", self.0.display()))
    }

    pub fn log_file(&self) -> PathBuf {
        self.0.join("server.log")
    }

    /// Makes this process the home's one server, for as long as the file is kept. `None` if another is.
    pub fn lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.0.join("lock");
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let began = Instant::now();
        while began.elapsed() < LOCK_PATIENCE {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) if self.running_server().is_some() => {
                    return Ok(None);
                }
                Err(TryLockError::WouldBlock) => thread::sleep(LOCK_PAUSE),
                Err(TryLockError::Error(error)) => {
                    return Err(error).with_context(|| format!("cannot lock {}", path.display()));
                }
            }
        }
        bail!("{} is locked by a process that does not serve", path.display())
    }

    pub fn is_locked(&self) -> bool {
        File::open(self.0.join("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// What the last server wrote, dead or alive.
    pub fn last_address(&self) -> Option<Address> {
        serde_json::from_slice(&fs::read(self.0.join("server.json")).ok()?).ok()
    }

    /// A dead server's port may be anybody's by now, and must not be sent the token. One that is
    /// dying still holds its lock and its port for a moment, so only an answer shows that it lives.
    pub fn running_server(&self) -> Option<Address> {
        let address = self.is_locked().then(|| self.last_address())??;
        let pid = rustix::process::Pid::from_raw(i32::try_from(address.pid).ok()?)?;
        rustix::process::test_kill_process(pid).ok()?;
        let health = crate::client::agent().get(address.url() + "/api/health").call();
        health.is_ok().then_some(address)
    }

    pub fn announce(&self, address: &Address) -> Result<()> {
        self.write_private("server.json", &serde_json::to_string(address)?).map(drop)
    }

    pub fn withdraw(&self) {
        fs::remove_file(self.0.join("server.json")).ok();
    }

    pub fn token(&self) -> Result<String> {
        let path = self.0.join("token");
        Ok(fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .trim()
            .to_owned())
    }

    /// The generated token is kept apart, so browsers stay signed in after a start with `ORCA_DAG_TOKEN`.
    pub fn issue_token(&self) -> Result<String> {
        const GENERATED: &str = "token.generated";
        let kept = || {
            fs::read_to_string(self.0.join(GENERATED)).ok().filter(|token| !token.trim().is_empty())
        };
        let token = match setting("ORCA_DAG_TOKEN").or_else(kept) {
            Some(token) => token.trim().to_owned(),
            None => {
                let mut bytes = [0; 24];
                getrandom::fill(&mut bytes)?;
                self.write_private(GENERATED, &hex::encode(bytes))?;
                hex::encode(bytes)
            }
        };
        ensure!(
            !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "ORCA_DAG_TOKEN must be ASCII without spaces"
        );
        self.write_private("token", &token)?;
        Ok(token)
    }

    /// Atomically, and with mode 0600.
    pub fn write_private(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        let write = || -> std::io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(text.as_bytes())?;
            Ok(draft.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
