//! The directives in a task's spec.

use std::{
    fs::File,
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use crate::{assignment::Assignment, console::Console};

const MENU: &str = "Do you want to proceed?\n❯ 1. Yes\n  2. Yes, and do not ask again\n  3. No";

/// What ends a script before its last line.
enum Stop {
    Fail(String),
    Unreported,
}

struct Script<'a> {
    assignment: &'a Assignment,
    console: &'a mut Console,
    /// Lines for the report's body.
    notes: Vec<String>,
}

pub fn carry_out(assignment: &Assignment, console: &mut Console) {
    println!("working on {}", assignment.task);
    let prelude = std::env::var("FAKE_AGENT_PRELUDE").unwrap_or_default();
    let mut script = Script { assignment, console, notes: Vec::new() };
    let lines = prelude.lines().chain(assignment.spec.lines());
    let ending = lines.filter_map(|line| line.trim().strip_prefix('@')).try_for_each(|directive| {
        let (name, rest) = directive.split_once(' ').unwrap_or((directive, ""));
        script.follow(name, rest.trim())
    });
    let (outcome, subject, summary) = match ending {
        Ok(()) => ("succeeded", "Done", "Did the work.".to_owned()),
        Err(Stop::Fail(why)) => ("failed", "Could not finish", why),
        Err(Stop::Unreported) => return,
    };
    script.notes.insert(0, summary);
    // Printed first, so that whoever acts on the report finds the whole output.
    println!("finished {}: {outcome}", assignment.task);
    assignment.report(outcome, subject, &script.notes.join("\n"));
}

impl Script<'_> {
    fn follow(&mut self, name: &str, rest: &str) -> Result<(), Stop> {
        match name {
            "sh" => self.shell(rest)?,
            "sleep" => {
                let ms =
                    rest.parse().map_err(|_| Stop::Fail(format!("@sleep {rest}: not a number")))?;
                sleep(Duration::from_millis(ms));
            }
            "wait-file" => {
                while !Path::new(rest).exists() {
                    sleep(Duration::from_millis(5));
                }
            }
            "print" => println!("{rest}"),
            "fail" if rest.is_empty() => return Err(Stop::Fail("Failed as told.".into())),
            "fail" => return Err(Stop::Fail(rest.into())),
            "fail-once" if File::create_new(rest).is_ok() => {
                return Err(Stop::Fail("Failed the first time, as told.".into()));
            }
            "ask" => {
                let (question, options) = rest.rsplit_once('|').unwrap_or((rest, ""));
                self.note("answer", self.assignment.ask(question.trim(), options.trim()))?;
            }
            "escalate" => self.note("guidance", self.assignment.escalate(rest))?,
            "heartbeat" => self.assignment.heartbeat(),
            "bad-report" => self.assignment.report_badly(),
            "menu" => {
                println!("{MENU}");
                self.console.show_idle();
                let key = self.console.next_key();
                self.console.show_working();
                self.note("chose", key.map(String::from))?;
            }
            "die" => {
                self.console.show_idle();
                self.console.restore();
                std::process::exit(1);
            }
            "hang" => {
                self.console.wait_for_hangup();
                return Err(Stop::Unreported);
            }
            "idle" => return Err(Stop::Unreported),
            // Specs mention people and packages with an @ too.
            _ => {}
        }
        Ok(())
    }

    fn shell(&self, command: &str) -> Result<(), Stop> {
        let status = Command::new("sh")
            .args(["-c", command])
            .env("FAKE_AGENT_TASK", &self.assignment.task)
            .env("FAKE_AGENT_DISPATCH", &self.assignment.dispatch)
            .stdin(Stdio::null())
            .status();
        match status {
            Ok(status) if status.success() => Ok(()),
            _ => Err(Stop::Fail(format!("`{command}` failed."))),
        }
    }

    fn note(&mut self, label: &str, text: Option<String>) -> Result<(), Stop> {
        let note = format!("{label}: {}", text.ok_or_else(|| Stop::Fail(format!("No {label}.")))?);
        println!("{note}");
        self.notes.push(note);
        Ok(())
    }
}
