//! Draws `watch` at any size. All text from plans and agents goes through [`safe`].

use model::{ItemKind, Millis, RequestKind, Timestamp};
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
    text::{Line, Span, Text},
    widgets::{Block, Borders, Cell, Paragraph, Row, Table},
};
use runtime::{
    fleet::{Standing, Waiting},
    plain_text,
};

use super::state::{Entry, State, Typing};
use crate::cli::supervise::worker::TAKES_OVER;

/// From this width on, each entry is one line of a table.
const WIDE: u16 = 100;
const KEYS: [(&str, &str); 8] = [
    ("n", "next"),
    ("↵", "reply"),
    ("/", "filter"),
    ("q", "quit"),
    ("o", "output"),
    ("r", "retry"),
    ("j k", "move"),
    ("t", "Orca terminal"),
];

fn safe(text: &str) -> String {
    plain_text(text.as_bytes()).replace('\t', "    ")
}

fn one_line(text: &str) -> String {
    safe(text).replace('\n', " ")
}

fn mark(standing: Standing) -> Span<'static> {
    match standing {
        Standing::NeedsYou => "?".magenta().bold(),
        Standing::Running => "▶".yellow(),
        Standing::Failed => "✗".red(),
        Standing::Stopped => "○".dim(),
        Standing::Done => "✓".green(),
    }
}

pub fn draw(frame: &mut Frame<'_>, state: &mut State) {
    let footer = footer(state, frame.area().width);
    let rows =
        [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer.len() as u16)];
    let [top, middle, bottom] = frame.area().layout(&Layout::vertical(rows));
    let share = if state.shows_only_output { 0 } else { 55 };
    let entries = state.entries();
    let list_height = entries.len().max(1) * if top.width < WIDE { 2 } else { 1 } + 1;
    let list_height = list_height.min(usize::from(middle.height) * share / 100) as u16;
    let [list, detail] =
        middle.layout(&Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]));

    frame.render_widget(header(state, top.width), top);
    draw_detail(frame, state, detail);
    if state.typing.is_some() {
        let typed = footer.last().map_or(0, Line::width) as u16;
        frame.set_cursor_position((bottom.x + typed, bottom.bottom().saturating_sub(1)));
    }
    frame.render_widget(Text::from(footer), bottom);
    if entries.is_empty() {
        let why = if state.filter.is_empty() { "Nobody is at work." } else { "Nothing matches." };
        return frame.render_widget(why.dim(), list);
    }
    let table = if list.width < WIDE {
        rail(&entries, state.fleet.at)
    } else {
        table(&entries, state.fleet.at)
    };
    let table = table.highlight_symbol("›".cyan().bold()).row_highlight_style(Style::new().bold());
    frame.render_stateful_widget(table, list, &mut state.list);
}

fn header(state: &State, width: u16) -> Line<'static> {
    if !state.is_connected {
        return "No server; waiting for one".red().bold().into();
    }
    let tally = |standing: Standing| {
        let count = match standing {
            Standing::NeedsYou => state.fleet.inbox.len(),
            _ => state.fleet.rows.iter().filter(|row| row.standing == standing).count(),
        };
        let is_brief = width < WIDE && standing != Standing::NeedsYou;
        let words = if is_brief { count.to_string() } else { standing.counted(count) };
        (count > 0).then(|| [mark(standing), format!(" {words}  ").into()])
    };
    let name = (width >= WIDE || state.fleet.rows.is_empty()).then(|| "orca-dag  ".bold());
    let filter =
        (!state.filter.is_empty()).then(|| format!("/{}  ", one_line(&state.filter)).cyan());
    let stalled = Some(state.fleet.stalled.len()).filter(|&count| count > 0);
    let stalled = stalled.map(|count| {
        format!("! {} held up  ", crate::cli::output::count(count, "Run")).red().bold()
    });
    name.into_iter()
        .chain(filter)
        .chain(stalled)
        .chain(Standing::ALL.into_iter().filter_map(tally).flatten())
        .collect()
}

fn activity(entry: &Entry<'_>) -> String {
    one_line(entry.waiting.map_or(&entry.row.activity, |waiting| &waiting.item.question))
}

fn age(entry: &Entry<'_>, now: Timestamp) -> String {
    let Millis(span) = now.since(entry.waiting.map_or(entry.row.active_at, |it| it.item.asked_at));
    match span / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds => format!("{}h", seconds / 3600),
    }
}

fn project(entry: &Entry<'_>) -> Span<'static> {
    let name = one_line(entry.row.origin.project());
    if entry.row.origin.workspace_gone { format!("{name} (gone)").red() } else { name.cyan() }
}

fn rail(entries: &[Entry<'_>], now: Timestamp) -> Table<'static> {
    let row = |entry: &Entry<'_>| {
        let under = Line::from(vec![project(entry), " ".into(), activity(entry).dim()]);
        let text = Text::from(vec![one_line(&entry.row.title).into(), under]);
        let age = Line::from(age(entry, now).dim()).right_aligned();
        Row::new([Cell::from(mark(entry.row.standing)), text.into(), age.into()]).height(2)
    };
    let widths = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(3)];
    Table::new(entries.iter().map(row), widths)
}

fn table(entries: &[Entry<'_>], now: Timestamp) -> Table<'static> {
    use Constraint::{Fill, Length};

    let columns = [
        ("", Length(1)),
        ("Task", Fill(4)),
        ("Project", Fill(2)),
        ("Run", Fill(3)),
        ("Agent", Fill(2)),
        ("Latest activity", Fill(6)),
        ("Age", Length(3)),
        ("Ctx", Length(4)),
        ("Cost", Length(9)),
    ];
    let row = |entry: &Entry<'_>| {
        let row = entry.row;
        let unknown = || if row.harness.is_some() { "?" } else { "-" }.dim();
        let labels = row.labels.iter().map(|label| format!(" [{}]", one_line(label)).blue());
        let agent = [row.harness.as_deref().unwrap_or("shell"), row.model.as_deref().unwrap_or("")];
        let context = row.context.map(|percent| {
            format!("{percent}%").fg(match runtime::fleet::pressure(percent) {
                model::Status::Completed => Color::Green,
                model::Status::Dispatched => Color::Yellow,
                _ => Color::Red,
            })
        });
        Row::new([
            Cell::from(mark(row.standing)),
            Line::from_iter([one_line(&row.title).into()].into_iter().chain(labels)).into(),
            project(entry).into(),
            one_line(&row.belongs_to()).dim().into(),
            one_line(&agent.join(" ")).into(),
            activity(entry).into(),
            age(entry, now).dim().into(),
            context.unwrap_or_else(unknown).into(),
            row.cost
                .as_ref()
                .map_or_else(unknown, |cost| one_line(&cost.to_string()).into())
                .into(),
        ])
    };
    let heading = Row::new(columns.map(|(name, _)| name)).dim();
    Table::new(entries.iter().map(row), columns.map(|(_, width)| width))
        .column_spacing(2)
        .header(heading)
}

fn draw_detail(frame: &mut Frame<'_>, state: &State, area: Rect) {
    let entry = state.selected();
    let waiting = match &state.typing {
        Some((Typing::Answer(waiting), _)) => Some(&**waiting),
        _ => entry.and_then(|entry| entry.waiting).filter(|_| !state.shows_only_output),
    };
    let (title, branch) = match (waiting, entry) {
        (Some(Waiting { item, .. }), _) => {
            (format!("{}: {}", item.kind.as_str(), item.task_label), None)
        }
        (None, Some(Entry { row, .. })) => (row.title.clone(), row.branch.as_deref()),
        (None, None) => return,
    };
    let title =
        format!("─ {} {}", one_line(&title), branch.map_or(String::new(), |it| format!("· {it} ")));
    let block = Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(title);
    let inner = block.inner(area);
    frame.render_widget(block, area);
    match waiting {
        Some(waiting) => draw_question(frame, waiting, inner),
        None => draw_output(frame, state, inner),
    }
}

/// The options are always in sight, however long the question.
fn draw_question(frame: &mut Frame<'_>, waiting: &Waiting, area: Rect) {
    let option = |(option, number): (&model::GateOption, u32)| {
        let is_taken = waiting.item.options.iter().any(|other| other.label == number.to_string());
        let number = if is_taken { "  ".to_owned() } else { format!("{number} ") };
        Line::from(vec![number.cyan().bold(), one_line(option.shown()).into()])
    };
    let mut below: Vec<_> = waiting.item.options.iter().zip(1..).map(option).collect();
    let notes = [Some(waiting.context()), waiting.takes_over.then(|| TAKES_OVER.to_owned())];
    let notes = notes.into_iter().flatten().flat_map(|note| wrapped(&note, area.width));
    below.extend(notes.map(|line| Line::from(line.magenta())));
    let question = wrapped(&safe(&waiting.item.question), area.width);
    let mut lines: Vec<_> = question.into_iter().map(Line::from).collect();
    let room = usize::from(area.height).saturating_sub(below.len()).max(1);
    if lines.len() > room {
        // A worker's screen has its prompt at the end.
        let is_screen = waiting.item.kind == ItemKind::Request(RequestKind::Prompt);
        let cut = if is_screen { 0..lines.len() + 1 - room } else { room - 1..lines.len() };
        lines.splice(cut, ["… more in `orca-dag inbox`".yellow().into()]);
    }
    let rows = [Constraint::Length(lines.len() as u16), Constraint::Fill(1)];
    let [asked, rest] = area.layout(&Layout::vertical(rows));
    frame.render_widget(Paragraph::new(lines), asked);
    frame.render_widget(Paragraph::new(below), rest);
}

fn draw_output(frame: &mut Frame<'_>, state: &State, area: Rect) {
    let output = state.output.as_ref().filter(|(of, _)| Some(of) == state.wanted_output().as_ref());
    let text = output.map(|(_, text)| text.trim_matches('\n')).filter(|text| !text.is_empty());
    let Some(text) = text else { return frame.render_widget("No output.".dim(), area) };
    let lines = wrapped(&safe(text), area.width);
    let last = lines[lines.len().saturating_sub(area.height.into())..].iter().map(String::as_str);
    frame.render_widget(Text::from_iter(last), area);
}

/// `text` in lines that fit, broken at spaces where there are any.
fn wrapped(text: &str, width: u16) -> Vec<String> {
    textwrap::wrap(text, usize::from(width.max(1))).into_iter().map(Into::into).collect()
}

fn footer(state: &State, width: u16) -> Vec<Line<'static>> {
    if let Some((typing, line)) = &state.typing {
        let ask = match typing {
            Typing::Filter => "Filter: ",
            Typing::Answer(_) => "Answer: ",
            Typing::Message(_) => "Tell it: ",
        };
        // The end of a long line is what is being typed.
        let room = usize::from(width).saturating_sub(ask.len() + 1);
        let mut starts = line.char_indices().map(|(start, _)| &line[start..]);
        let end = starts.find(|end| Span::raw(*end).width() <= room).unwrap_or_default();
        return vec![Line::from(vec![ask.cyan().bold(), end.to_owned().into()])];
    }
    if let Some(remark) = &state.remark {
        let (text, colour) = match remark {
            Ok(good) => (*good, Color::Green),
            Err(why) => (why.as_str(), Color::Red),
        };
        return wrapped(&safe(text), width)
            .into_iter()
            .take(4)
            .map(|it| it.fg(colour).into())
            .collect();
    }
    let mut keys = Line::default();
    for (key, meaning) in KEYS {
        let hint = [key.bold(), format!(" {meaning} ").dim()];
        if keys.width() + hint.iter().map(Span::width).sum::<usize>() <= usize::from(width) + 1 {
            keys.extend(hint);
        }
    }
    vec![keys]
}
