//! What `watch` shows, and what each key does to that.

use std::collections::HashMap;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use model::{InboxItem, ItemId, RunId, TaskId};
use ratatui::widgets::TableState;
use runtime::fleet::{Fleet, FleetRow, Standing, Waiting};

use crate::cli::supervise::worker::Output;

const PAGE: isize = 10;

/// A line of the list: a task, once for each thing that it asks.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub row: &'a FleetRow,
    pub waiting: Option<&'a Waiting>,
}

type Key = (RunId, TaskId, Option<ItemId>);

impl Entry<'_> {
    fn key(&self) -> Key {
        let item = self.waiting.map(|waiting| waiting.item.id.clone());
        (self.row.run_id.clone(), self.row.task_id.clone(), item)
    }

    fn needs_attention(&self) -> bool {
        matches!(self.row.standing, Standing::NeedsYou | Standing::Failed)
    }
}

/// What the line that is being typed is for. It keeps its subject whatever the list does meanwhile.
pub enum Typing {
    Filter,
    Answer(Box<Waiting>),
    Message(Box<FleetRow>),
}

pub enum Order {
    Answer(InboxItem, String),
    Tell(RunId, TaskId, String),
    ShowTerminal(RunId, TaskId),
    Retry(RunId, TaskId),
    Quit,
}

pub struct State {
    pub fleet: Fleet,
    pub filter: String,
    pub typing: Option<(Typing, String)>,
    pub output: Option<(Output, String)>,
    pub shows_only_output: bool,
    pub is_connected: bool,
    /// What came of the last order, until the next key.
    pub remark: Option<Result<&'static str, String>>,
    pub list: TableState,
}

impl State {
    pub fn new(fleet: Fleet, filter: String) -> Self {
        Self {
            fleet,
            filter,
            typing: None,
            output: None,
            shows_only_output: false,
            is_connected: true,
            remark: None,
            list: TableState::new().with_selected(0),
        }
    }

    /// The inbox in its order, and then the rest of the fleet.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let (asking, others): (Vec<_>, Vec<_>) =
            self.fleet.rows.iter().partition(|row| row.standing == Standing::NeedsYou);
        let asking: HashMap<_, _> =
            asking.into_iter().map(|row| ((&row.run_id, &row.task_id), row)).collect();
        let inbox = self.fleet.inbox.iter().filter_map(|waiting| {
            let row = asking.get(&(&waiting.item.run_id, &waiting.item.task_id))?;
            Some(Entry { row, waiting: Some(waiting) })
        });
        let filter = self.filter.to_lowercase();
        let matches = |entry: &Entry<'_>| {
            filter.split_whitespace().all(|word| entry.row.words().contains(word))
        };
        let others = others.into_iter().map(|row| Entry { row, waiting: None });
        inbox.chain(others).filter(matches).collect()
    }

    pub fn filtered(&self) -> Fleet {
        let entries = self.entries();
        let mut rows: Vec<_> = entries.iter().map(|entry| entry.row.clone()).collect();
        rows.dedup();
        let inbox = entries.iter().filter_map(|entry| entry.waiting.cloned()).collect();
        Fleet { at: self.fleet.at, inbox, rows, stalled: self.fleet.stalled.clone() }
    }

    fn place(&self) -> usize {
        self.list.selected().unwrap_or(0)
    }

    pub fn selected(&self) -> Option<Entry<'_>> {
        let entries = self.entries();
        entries.get(self.place()).or(entries.last()).copied()
    }

    pub fn wanted_output(&self) -> Option<Output> {
        let row = self.selected()?.row;
        let (run, task) = (row.run_id.clone(), row.task_id.clone());
        (row.attempts > 0).then_some(Output { run, task, attempt: row.attempts })
    }

    /// The selection stays on its item, or else on its task.
    pub fn update(&mut self, fleet: Fleet) {
        let before = self.selected().map(|entry| entry.key());
        self.fleet = fleet;
        let Some(before) = before else { return };
        let keys: Vec<_> = self.entries().iter().map(Entry::key).collect();
        let same_task = || keys.iter().position(|key| (&key.0, &key.1) == (&before.0, &before.1));
        let place = keys.iter().position(|key| *key == before).or_else(same_task);
        self.list.select(place.or(self.list.selected()));
    }

    pub fn take(&mut self, event: &Event) -> Option<Order> {
        match (event, &mut self.typing) {
            (Event::Paste(text), Some((_, line))) => {
                line.push_str(&text.replace(char::is_control, " "))
            }
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => return self.press(*key),
            _ => {}
        }
        self.refilter();
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Order> {
        self.remark = None;
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL), &mut self.typing) {
            (KeyCode::Char('c'), true, _) => return Some(Order::Quit),
            (KeyCode::Char('u'), true, Some((_, line))) => line.clear(),
            (_, true, _) => {}
            (code, _, None) => return self.browse(code),
            (KeyCode::Char(letter), _, Some((_, line))) => line.push(letter),
            (KeyCode::Backspace, _, Some((_, line))) => drop(line.pop()),
            (KeyCode::Esc, _, Some((Typing::Filter, _))) => {
                (self.typing, self.filter) = (None, String::new())
            }
            (KeyCode::Esc, ..) => self.typing = None,
            (KeyCode::Enter, ..) => return self.enter(),
            _ => {}
        }
        self.refilter();
        None
    }

    fn refilter(&mut self) {
        if let Some((Typing::Filter, line)) = &self.typing {
            self.filter.clone_from(line);
            self.list.select(Some(0));
        }
    }

    fn enter(&mut self) -> Option<Order> {
        match self.typing.take().filter(|(_, line)| !line.trim().is_empty())? {
            (Typing::Filter, _) => None,
            (Typing::Answer(waiting), line) => Some(Order::Answer(waiting.item, line)),
            (Typing::Message(row), line) => Some(Order::Tell(row.run_id, row.task_id, line)),
        }
    }

    fn browse(&mut self, code: KeyCode) -> Option<Order> {
        match code {
            KeyCode::Char('q') => return Some(Order::Quit),
            KeyCode::Char('j') | KeyCode::Down => self.step(1),
            KeyCode::Char('k') | KeyCode::Up => self.step(-1),
            KeyCode::PageDown => self.step(PAGE),
            KeyCode::PageUp => self.step(-PAGE),
            KeyCode::Char('g') | KeyCode::Home => self.step(isize::MIN),
            KeyCode::Char('G') | KeyCode::End => self.step(isize::MAX),
            KeyCode::Char('n') | KeyCode::Tab => self.jump(),
            KeyCode::Char('/') => self.typing = Some((Typing::Filter, self.filter.clone())),
            KeyCode::Char('o') => self.shows_only_output ^= true,
            KeyCode::Esc if self.shows_only_output => self.shows_only_output = false,
            KeyCode::Esc => self.filter.clear(),
            KeyCode::Enter => self.begin_typing(String::new()),
            KeyCode::Char(digit @ '1'..='9') if self.selected()?.waiting.is_some() => {
                self.begin_typing(digit.into());
            }
            KeyCode::Char('r') if self.selected()?.row.standing == Standing::Failed => {
                let (run, task, _) = self.selected()?.key();
                return Some(Order::Retry(run, task));
            }
            KeyCode::Char('t') => {
                let (run, task, _) = self.selected()?.key();
                return Some(Order::ShowTerminal(run, task));
            }
            _ => {}
        }
        None
    }

    fn step(&mut self, by: isize) {
        let last = self.entries().len().saturating_sub(1);
        self.list.select(Some(self.place().saturating_add_signed(by).min(last)));
    }

    /// To the next thing that needs attention, going round.
    fn jump(&mut self) {
        let entries = self.entries();
        let mut onward = (1..=entries.len()).map(|step| (self.place() + step) % entries.len());
        match onward.find(|&place| entries[place].needs_attention()) {
            Some(place) => self.list.select(Some(place)),
            None => self.remark = Some(Ok("Nothing needs attention.")),
        }
    }

    fn begin_typing(&mut self, line: String) {
        let typing = self.selected().and_then(|Entry { row, waiting }| match waiting {
            Some(waiting) => Some(Typing::Answer(Box::new(waiting.clone()))),
            None => (row.standing == Standing::Running && row.harness.is_some())
                .then(|| Typing::Message(Box::new(row.clone()))),
        });
        self.remark = typing.is_none().then_some(Ok("It asks nothing, and has no agent at work."));
        self.typing = typing.map(|typing| (typing, line));
    }
}
