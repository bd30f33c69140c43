//! `watch`: the fleet and the inbox in a terminal. Threads wait for the server and the keyboard, and
//! one loop takes what they say and draws.

mod state;
mod view;

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

use anyhow::Result;
use crossterm::{
    event::{self, DisableBracketedPaste, EnableBracketedPaste, Event},
    execute,
};
use ratatui::DefaultTerminal;
use runtime::fleet::Fleet;

use self::state::{Order, State};
use super::worker::{self, Output};
use crate::{
    cli::{Context, bad_usage},
    client::Client,
};

const RECONNECT: Duration = Duration::from_millis(500);
const OUTPUT_PAUSE: Duration = Duration::from_millis(200);
const KEPT_BYTES: usize = 32 * 1024;

enum Heard {
    Terminal(Event),
    /// The terminal can no longer be read.
    HungUp,
    Connected(Client),
    Disconnected,
    Fleet(Fleet),
    Output(Output, String),
    /// What came of an order.
    Done(Result<&'static str>),
}

pub fn watch(context: &Context, filter: String) -> Result<()> {
    if !(context.out.json || io::stdin().is_terminal() && io::stdout().is_terminal()) {
        return Err(bad_usage("`watch` needs a terminal; `watch --json` prints the fleet once"));
    }
    let client = context.client()?;
    let state = State::new(client.get("/api/fleet", &[])?, filter);
    if context.out.json {
        context.out.print_json(&state.filtered());
        return Ok(());
    }
    let mut terminal = ratatui::try_init()?;
    // Pasted text must not act as keys.
    execute!(io::stdout(), EnableBracketedPaste).ok();
    let ended = attend(context, client, state, &mut terminal);
    execute!(io::stdout(), DisableBracketedPaste).ok();
    ratatui::try_restore()?;
    ended
}

fn attend(
    context: &Context,
    mut client: Client,
    mut state: State,
    terminal: &mut DefaultTerminal,
) -> Result<()> {
    let (tell, heard) = mpsc::channel();
    listen_to_keys(tell.clone());
    follow_fleet(context, tell.clone());
    // The output that is being read; dropping the sender ends that.
    let mut reading: Option<(Output, Sender<()>)> = None;
    loop {
        terminal.draw(|frame| view::draw(frame, &mut state))?;
        let wanted = state.wanted_output().filter(|_| state.is_connected);
        if wanted.as_ref() != reading.as_ref().map(|(output, _)| output) {
            reading = wanted.map(|it| (it.clone(), follow_output(&client, it, tell.clone())));
        }
        for news in [heard.recv()?].into_iter().chain(heard.try_iter()) {
            match news {
                Heard::Terminal(event) => match state.take(&event) {
                    Some(Order::Quit) => return Ok(()),
                    Some(order) => carry_out(order, client.clone(), tell.clone()),
                    None => {}
                },
                Heard::HungUp => return Ok(()),
                Heard::Connected(new) => (client, state.is_connected) = (new, true),
                Heard::Disconnected => state.is_connected = false,
                Heard::Fleet(fleet) => state.update(fleet),
                Heard::Output(of, text) => state.output = Some((of, text)),
                Heard::Done(done) => state.remark = Some(done.map_err(|why| why.to_string())),
            }
        }
    }
}

fn listen_to_keys(tell: Sender<Heard>) {
    let events = std::iter::from_fn(|| event::read().ok()).map(Heard::Terminal);
    thread::spawn(move || events.chain([Heard::HungUp]).try_for_each(|it| tell.send(it).ok()));
}

/// Finds the server again after a restart, but starts none.
fn follow_fleet(context: &Context, tell: Sender<Heard>) {
    let (home, workspace) = (context.home.clone(), context.workspace.clone());
    thread::spawn(move || -> Option<()> {
        loop {
            if let Ok(Some(client)) = Client::to_running(&home, &workspace)
                && let Ok(mut fleets) = client.stream("/api/fleet/stream")
            {
                tell.send(Heard::Connected(client)).ok()?;
                fleets.try_for_each(|fleet| tell.send(Heard::Fleet(fleet)).ok())?;
            }
            tell.send(Heard::Disconnected).ok()?;
            thread::sleep(RECONNECT);
        }
    });
}

fn follow_output(client: &Client, output: Output, tell: Sender<Heard>) -> Sender<()> {
    let (client, (wanted, is_wanted)) = (client.clone(), mpsc::channel());
    thread::spawn(move || {
        let (mut text, mut next) = (String::new(), None);
        loop {
            if let Ok(page) = output.read(&client, next) {
                let is_news = next.is_none() || !page.text.is_empty();
                if page.replaces || next != Some(page.start) {
                    text.clear();
                }
                text += &page.text;
                text.drain(..text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
                next = (page.end - page.next <= KEPT_BYTES as u64).then_some(page.next);
                is_news.then(|| tell.send(Heard::Output(output.clone(), text.clone())).ok());
            }
            if is_wanted.recv_timeout(OUTPUT_PAUSE) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    });
    wanted
}

/// Orca may take seconds over it, and the screen goes on meanwhile.
fn carry_out(order: Order, client: Client, tell: Sender<Heard>) {
    thread::spawn(move || {
        let done = match order {
            Order::Answer(item, line) => {
                worker::answer(&client, &item, &line).map(|()| "Answered.")
            }
            Order::Tell(run, task, line) => {
                worker::steer(&client, &run, &task, worker::follow_up(&line)).map(|()| "Sent.")
            }
            Order::ShowTerminal(run, task) => {
                worker::show_terminal(&client, &run, &task).map(|()| "It is in front in Orca.")
            }
            Order::Retry(run, task) => worker::retry(&client, &run, task).map(|()| "Retried."),
            Order::Quit => return,
        };
        tell.send(Heard::Done(done)).ok();
    });
}
