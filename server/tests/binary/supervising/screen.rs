//! The binary in a real pseudo-terminal, and what a person would see of it.

use std::{
    fs::File,
    io::{Read, Write},
    os::fd::OwnedFd,
    process::Child,
    sync::{Arc, Mutex},
    thread,
};

use rustix::{
    fs::{Mode, OFlags},
    io::FdFlags,
    process::Signal,
    pty::{self, OpenptFlags},
    termios::{Winsize, tcsetwinsize},
};

use crate::space::{BINARY, Space, eventually, signal};

/// Gives the program a session of its own, with its input as the controlling terminal.
const IN_SESSION: &str = r#"use POSIX; setsid; open my $tty, "+<", ttyname 0; exec @ARGV"#;

pub struct Screen {
    child: Child,
    keyboard: File,
    parser: Arc<Mutex<vt100::Parser>>,
}

impl Screen {
    pub fn open(space: &Space, args: &[&str], (columns, rows): (u16, u16)) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let side = || -> OwnedFd {
            let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
            rustix::fs::open(name.as_c_str(), flags, Mode::empty()).unwrap()
        };
        let input = side();
        tcsetwinsize(&master, size(columns, rows)).unwrap();
        let mut program = space.program("perl", &["-e", IN_SESSION, BINARY]);
        program.args(args).env("TERM", "xterm-256color").stdin(input).stdout(side()).stderr(side());
        let (child, keyboard) = (program.spawn().unwrap(), File::from(master));
        let parser = Arc::new(Mutex::new(vt100::Parser::new(cells(rows), cells(columns), 0)));
        let (mut display, shown) = (keyboard.try_clone().unwrap(), parser.clone());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = display.read(&mut bytes) {
                shown.lock().unwrap().process(&bytes[..count]);
            }
        });
        Self { child, keyboard, parser }
    }

    pub fn types(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, (columns, rows): (u16, u16)) {
        self.parser.lock().unwrap().screen_mut().set_size(cells(rows), cells(columns));
        tcsetwinsize(&self.keyboard, size(columns, rows)).unwrap();
    }

    #[track_caller]
    pub fn until(&self, condition: impl Fn(&str) -> bool) -> String {
        eventually(|| {
            let shown = self.parser.lock().unwrap().screen().contents();
            let lines: Vec<_> = shown.lines().map(|line| line.trim_end().to_owned()).collect();
            Some(lines.join("\n")).filter(|shown| condition(shown)).ok_or(lines)
        })
    }

    #[track_caller]
    pub fn shows(&self, words: &str) -> String {
        self.until(|shown| shown.contains(words))
    }

    /// Waits for it to end well, and to leave the terminal as it found it.
    #[track_caller]
    pub fn ends(&mut self) {
        assert!(eventually(|| self.child.try_wait().unwrap().ok_or("it still runs")).success());
        eventually(|| {
            let parser = self.parser.lock().unwrap();
            let screen = parser.screen();
            let modes = [screen.alternate_screen(), screen.hide_cursor(), screen.bracketed_paste()];
            if modes == [false; 3] { Ok(()) } else { Err(modes) }
        });
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            signal(self.child.id(), Signal::KILL);
            self.child.wait().unwrap();
        }
    }
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}

fn cells(count: u16) -> std::num::NonZero<u16> {
    count.try_into().unwrap()
}
