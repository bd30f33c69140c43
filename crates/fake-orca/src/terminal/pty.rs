//! The processes behind a terminal. A detached host copies a FIFO into a shell's
//! pseudo-terminal, and what comes out into a file.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::Command,
    sync::mpsc,
    thread,
    time::Duration,
};

use rustix::{
    fs::{Mode, OFlags},
    io::FdFlags,
    process::{Pid, Signal},
    pty::OpenptFlags,
    termios::Winsize,
};
use serde::{Deserialize, Serialize};

use super::screen::{PROMPT, Screen};
use crate::{
    error::{Error, Result},
    stamp, store,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Pty {
    dir: PathBuf,
}

impl Pty {
    pub fn at(dir: PathBuf) -> Pty {
        Pty { dir }
    }

    pub fn spawn(&self, mut host: Command) -> Result<()> {
        fs::create_dir_all(&self.dir)?;
        // rustix cannot make a FIFO on macOS.
        Command::new("mkfifo").arg(self.dir.join("input")).env("PATH", "/usr/bin:/bin").status()?;
        let output = File::create(self.dir.join("output"))?;
        // The host inherits this lock, which makes it the sign of life: a pid could be reused.
        output.lock()?;
        host.arg(&self.dir).stdin(self.input()?).stdout(output).spawn()?;
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        File::open(self.dir.join("output")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn exit_code(&self) -> Option<i32> {
        self.number("exit")
    }

    pub fn screen(&self) -> Screen {
        let output = fs::read(self.dir.join("output")).unwrap_or_default();
        Screen::render(&String::from_utf8_lossy(&output))
    }

    pub fn last_output_ms(&self) -> u64 {
        self.dir
            .join("output")
            .metadata()
            .and_then(|file| file.modified())
            .map_or(0, stamp::epoch_ms)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        Ok(self.input()?.write_all(text.as_bytes())?)
    }

    /// Pastes a prompt as one block, then presses Enter.
    pub fn submit(&self, prompt: &str) -> Result<()> {
        self.write(&format!("\x1b[200~{}\x1b[201~\r", prompt.replace('\x1b', "<ESC>")))
    }

    /// Ends the shell and all it started, and waits until they are gone.
    pub fn kill(&self) -> Result<()> {
        let gone = store::poll(10_000, || {
            if !self.is_running() {
                return Ok(Some(()));
            }
            self.number("pid").into_iter().for_each(kill_group);
            Ok(None)
        })?;
        gone.ok_or_else(|| Error::runtime("the terminal would not end"))
    }

    /// The body of the host process.
    pub fn host(&self) -> Result<()> {
        let master = rustix::pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        rustix::pty::grantpt(&master)?;
        rustix::pty::unlockpt(&master)?;
        let name = rustix::pty::ptsname(&master, Vec::new())?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(name, flags, Mode::empty())?;
        // Wide, so that the shell never wraps a line.
        let size = Winsize { ws_row: 50, ws_col: 4_000, ws_xpixel: 0, ws_ypixel: 0 };
        rustix::termios::tcsetwinsize(&slave, size)?;
        let mut shell = Command::new(std::env::current_exe()?)
            .args(["fake", "terminal-shell"])
            .stdin(slave.try_clone()?)
            .stdout(slave.try_clone()?)
            .stderr(slave)
            .spawn()?;
        let pid = shell.id() as i32;
        fs::write(self.dir.join("pid.new"), pid.to_string())?;
        fs::rename(self.dir.join("pid.new"), self.dir.join("pid"))?;

        let (drained, wait_until_drained) = mpsc::channel();
        thread::spawn(move || drained.send(relay(File::from(master))));
        let dir = self.dir.clone();
        // A test that only deletes its folder still leaves no process behind.
        thread::spawn(move || {
            while dir.exists() {
                stamp::sleep_ms(250);
            }
            kill_group(pid);
        });
        let status = shell.wait()?;
        kill_group(pid);
        let _ = wait_until_drained.recv_timeout(Duration::from_millis(200));

        Ok(fs::write(self.dir.join("exit"), status.code().unwrap_or(-1).to_string())?)
    }

    /// Open for reading too, so that it neither blocks nor ever reads as ended.
    fn input(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(self.dir.join("input"))
    }

    fn number(&self, file: &str) -> Option<i32> {
        fs::read_to_string(self.dir.join(file)).ok()?.parse().ok()
    }
}

fn relay(mut master: File) -> io::Result<()> {
    // Input waits for the first prompt; sooner, it would be echoed twice.
    let mut keyboard = Some(master.try_clone()?);
    let mut chunk = [0; 8192];
    loop {
        let length = master.read(&mut chunk)?;
        if length == 0 {
            return Ok(());
        }
        io::stdout().write_all(&chunk[..length])?;
        io::stdout().flush()?;
        if let Some(mut keyboard) = keyboard.take() {
            thread::spawn(move || -> io::Result<()> {
                loop {
                    let length = io::stdin().read(&mut chunk)?;
                    keyboard.write_all(&chunk[..length])?;
                }
            });
        }
    }
}

fn kill_group(leader: i32) {
    if let Some(leader) = Pid::from_raw(leader) {
        // It may have ended by itself.
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
    }
}

/// Becomes the shell, in a session of its own.
pub fn exec_shell() -> Result<()> {
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(io::stdin())?;
    let mut shell = Command::new("bash");
    shell.args(["--norc", "--noprofile", "-i"]).env("PS1", format!("{PROMPT} "));
    // Without job control, all that the shell starts stays in its process group.
    shell.env("PROMPT_COMMAND", "set +m").env("HISTFILE", "").env("TERM", "xterm-256color");
    Err(shell.exec().into())
}
