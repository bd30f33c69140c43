//! The agent's end of its terminal.

use std::{
    io::{self, Read, Write},
    sync::mpsc::{self, Receiver},
};

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Termios};

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

pub struct Console {
    input: Receiver<Vec<u8>>,
    typed: Vec<u8>,
    original_mode: Option<Termios>,
}

impl Console {
    /// Takes keys as they come and without echo, as a TUI does.
    pub fn open() -> Console {
        let original_mode = termios::tcgetattr(io::stdin()).ok();
        if let Some(mut mode) = original_mode.clone() {
            mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            mode.input_modes -= InputModes::ICRNL;
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &mode);
        }
        let (sender, input) = mpsc::channel();
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = io::stdin().read(&mut chunk) {
                let _ = sender.send(chunk[..length].to_vec());
            }
        });
        Console { input, typed: Vec::new(), original_mode }
    }

    /// Orca reads an agent's state from the first character of the title.
    pub fn show_idle(&self) {
        set_title("✳ Scripted agent");
    }

    pub fn show_working(&self) {
        set_title("⠋ Scripted agent");
    }

    /// What was typed or pasted up to Enter; `None` once the terminal is gone.
    pub fn next_prompt(&mut self) -> Option<String> {
        print!("> ");
        let _ = io::stdout().flush();
        loop {
            if let Some(enter) = self.enter_outside_paste() {
                let typed: Vec<u8> = self.typed.drain(..=enter).collect();
                let text = String::from_utf8_lossy(&typed).replace(PASTE_START, "");
                println!();
                return Some(text.replace(PASTE_END, "").replace('\r', "\n"));
            }
            self.typed.extend(self.input.recv().ok()?);
        }
    }

    fn enter_outside_paste(&self) -> Option<usize> {
        let mut is_pasting = false;
        (0..self.typed.len()).find(|&at| {
            let rest = &self.typed[at..];
            is_pasting |= rest.starts_with(PASTE_START.as_bytes());
            is_pasting &= !rest.starts_with(PASTE_END.as_bytes());
            !is_pasting && rest[0] == b'\r'
        })
    }

    /// One key pressed by itself. Longer input, such as Orca's notice of mail, is passed over.
    pub fn next_key(&self) -> Option<char> {
        self.input.iter().find_map(|chunk| match chunk.trim_ascii() {
            [key] => Some(char::from(*key)),
            _ => None,
        })
    }

    pub fn wait_for_hangup(&self) {
        self.input.iter().for_each(drop);
    }

    pub fn restore(&self) {
        if let Some(mode) = &self.original_mode {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, mode);
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.restore();
    }
}

fn set_title(title: &str) {
    print!("\x1b]0;{title}\x07");
    let _ = io::stdout().flush();
}
