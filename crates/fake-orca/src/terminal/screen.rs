//! A terminal's output as Orca shows it: plain lines, and the titles it set.

pub const PROMPT: &str = "$";

#[derive(Default)]
pub struct Screen {
    pub lines: Vec<String>,
    unfinished: String,
    pub titles: Vec<String>,
}

/// What an agent says of itself in the title.
#[derive(PartialEq)]
pub enum Activity {
    Idle,
    Working,
}

impl Screen {
    pub fn render(output: &str) -> Screen {
        let mut screen = Screen::default();
        let (mut line, mut column) = (Vec::new(), 0_usize);
        let finish = |line: &[char]| String::from_iter(line).trim_end().to_owned();
        let mut chars = output.chars();
        while let Some(c) = chars.next() {
            match c {
                '\x1b' => match chars.next() {
                    Some('[') if chars.find(|c| ('@'..='~').contains(c)) == Some('K') => {
                        line.truncate(column);
                    }
                    Some(']') => {
                        let command: String = chars.by_ref().take_while(|c| *c != '\x07').collect();
                        if let Some(("0" | "2", title)) = command.split_once(';') {
                            screen.titles.push(title.to_owned());
                        }
                    }
                    _ => {}
                },
                '\n' => {
                    screen.lines.push(finish(&std::mem::take(&mut line)));
                    column = 0;
                }
                '\r' => column = 0,
                '\x08' => column = column.saturating_sub(1),
                c if c.is_control() && c != '\t' => {}
                c => {
                    match line.get_mut(column) {
                        Some(cell) => *cell = c,
                        None => line.push(c),
                    }
                    column += 1;
                }
            }
        }
        screen.unfinished = finish(&line);
        screen
    }

    /// The last `count` lines, the unfinished one included.
    pub fn last(&self, count: usize) -> Vec<String> {
        let unfinished = Some(&self.unfinished).filter(|line| !line.is_empty());
        let lines: Vec<_> = self.lines.iter().chain(unfinished).cloned().collect();
        lines[lines.len().saturating_sub(count)..].to_vec()
    }

    pub fn activity(&self) -> Option<Activity> {
        match self.titles.last()?.chars().next()? {
            '✳' => Some(Activity::Idle),
            '⠁'..='⣿' => Some(Activity::Working),
            _ => None,
        }
    }

    pub fn is_at_shell_prompt(&self) -> bool {
        self.unfinished.ends_with(PROMPT)
    }

    pub fn shows_trust_prompt(&self) -> bool {
        self.last(20).iter().any(|line| line.to_lowercase().contains("trust this folder"))
    }
}
