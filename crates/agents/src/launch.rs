//! The command that starts an agent.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use model::{Harness, Permissions};
use rustix::fs::{Access, access};
use tokio::process::Command;

use crate::{Facts, secret};

#[derive(Clone)]
pub struct Launch {
    /// A named agent, or `acp:<command>`.
    pub harness: Harness,
    pub folder: PathBuf,
    /// The whole environment.
    pub variables: Vec<(OsString, OsString)>,
    pub permissions: Permissions,
    /// How long it may take over any answer but that to a prompt.
    pub patience: Duration,
}

impl Launch {
    pub(crate) fn facts(&self) -> Option<&'static Facts> {
        Facts::of(&self.harness)
    }

    fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_os_str())
    }

    /// Where `program` is on the agent's own `PATH`.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        std::env::split_paths(self.variable("PATH")?)
            .map(|folder| self.folder.join(folder).join(program))
            .find(|path| path.is_file() && access(path, Access::EXEC_OK).is_ok())
    }

    pub(crate) fn command(&self) -> io::Result<Command> {
        let mut command = match self.facts() {
            Some(facts) => Command::new(facts.acp_program().0),
            None => Command::new("/bin/sh"),
        };
        command
            .current_dir(&self.folder)
            .env_clear()
            .envs(self.variables.iter().map(|(key, value)| (key, value)))
            .env("PWD", &self.folder)
            // Claude Code sets it for its children, and the agent is not one of its sessions.
            .env_remove("CLAUDECODE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let Some(facts) = self.facts() else {
            command.arg("-c").arg(self.harness.acp_command().unwrap_or(self.harness.as_str()));
            return Ok(command);
        };
        command.args(facts.arguments);
        if let Some(adapter) = &facts.adapter
            && self.variable(adapter.agent_variable).is_none()
            && let Some(own) = self.find(facts.program)
        {
            command.env(adapter.agent_variable, own);
        }
        if let Some(name) = facts.password_variable {
            command.env(name, secret()?);
        }
        command.envs(facts.asking_variable.filter(|_| self.permissions == Permissions::Ask));
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt, path::Path};

    use super::*;

    fn variable(harness: &str, path: &Path, name: &str) -> Option<OsString> {
        let launch = Launch {
            harness: harness.into(),
            folder: path.to_owned(),
            variables: vec![("PATH".into(), path.into())],
            permissions: Permissions::Default,
            patience: Duration::ZERO,
        };
        let command = launch.command().unwrap();
        command.as_std().get_envs().find(|(key, _)| *key == name)?.1.map(OsStr::to_owned)
    }

    #[test]
    fn opencodes_own_server_gets_a_new_password_each_time() {
        let password = || variable("opencode", Path::new("/"), "OPENCODE_SERVER_PASSWORD").unwrap();
        assert_ne!(password(), password());
    }

    #[test]
    fn an_adapter_is_pointed_at_the_persons_own_install() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(variable("codex", folder.path(), "CODEX_PATH"), None);
        let own = folder.path().join("codex");
        fs::write(&own, "").unwrap();
        fs::set_permissions(&own, fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(variable("codex", folder.path(), "CODEX_PATH"), Some(own.into()));
    }
}
