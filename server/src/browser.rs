//! Shows a page to the person, wherever they are.

use std::path::Path;

use runtime::{Environment, orca::Orca};

use crate::{cli::block_on, setting, switched_on};

/// What to run on the person's own machine when this one is reached over SSH.
pub fn tunnel_command(port: u16) -> Option<String> {
    let connection = setting("SSH_CONNECTION")?;
    let [_, _, host, ssh_port] = connection.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let user = setting("USER").map_or_default(|user| format!("{user}@"));
    let ssh_port = if ssh_port == "22" { String::new() } else { format!(" -p {ssh_port}") };
    Some(format!("ssh -N -L {port}:127.0.0.1:{port}{ssh_port} {user}{host}"))
}

/// In a tab of Orca's if that works, else in the browser. The link is printed in any case.
pub fn open(link: &str, workspace: &Path) {
    if switched_on("NO_OPEN") || setting("SSH_CONNECTION").is_some() {
        return;
    }
    if block_on(Orca::new(&Environment::of_this_process()).open_tab(link, workspace)).is_err() {
        open::that_detached(link).ok();
    }
}
