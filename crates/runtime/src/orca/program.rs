//! Which program is Orca, chosen as Orca's own guide does.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use crate::Environment;

/// What tells Orca which of its terminals a process is in.
pub const IDENTITY_VARIABLES: [&str; 3] =
    ["ORCA_TERMINAL_HANDLE", "ORCA_PANE_KEY", "ORCA_AGENT_LAUNCH_TOKEN"];

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) path: String,
    pub(super) arguments: Vec<String>,
}

impl Program {
    pub fn choose(environment: &Environment) -> Self {
        let named = |name: &str| Self { path: absolute(name), arguments: Vec::new() };
        match environment.get("ORCA_CLI_COMMAND").map(str::trim) {
            Some(command) if Path::new(command).is_file() => named(command),
            Some(command) => match shlex::split(command).as_deref() {
                Some([path, arguments @ ..]) => {
                    Self { path: absolute(path), arguments: arguments.to_vec() }
                }
                _ => named(command),
            },
            None if environment.get("ORCA_DEV_REPO_ROOT").is_some() => named("orca-dev"),
            // Elsewhere on Linux `orca` is GNOME's screen reader, which starts to speak.
            None if cfg!(target_os = "linux")
                && environment.get(IDENTITY_VARIABLES[0]).is_none() =>
            {
                named("orca-ide")
            }
            None => named("orca"),
        }
    }

    /// The program as typed into a shell.
    pub fn command_line(&self) -> String {
        let words = std::iter::once(&self.path).chain(&self.arguments);
        words.map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    }
}

/// Calls are made from other folders. A bare name stays one, to be looked up on `PATH`.
fn absolute(program: &str) -> String {
    let path = std::path::absolute(program).ok().filter(|_| program.contains('/'));
    path.map_or_else(|| program.to_owned(), |path| path.to_string_lossy().into_owned())
}

/// One word for a POSIX shell. No argument can hold a NUL, so any is dropped.
pub fn quote(word: &str) -> String {
    let word = word.replace('\0', "");
    shlex::try_quote(&word).map_or_default(Cow::into_owned)
}

/// Where Orca keeps its database, unless calls are redirected to another machine.
pub(super) fn data_folder(environment: &Environment) -> Option<PathBuf> {
    let redirects = ["ORCA_ENVIRONMENT", "ORCA_PAIRING_CODE", "ORCA_REMOTE_PAIRING"];
    if redirects.iter().any(|name| environment.get(name).is_some()) {
        return None;
    }
    let given = environment.get("ORCA_USER_DATA_PATH").map(PathBuf::from);
    given.or_else(|| Some(dirs::config_dir()?.join("orca")))
}
