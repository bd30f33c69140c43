//! Guesses from a quiet terminal's last lines. A guess only ever asks a person; it advances nothing.

/// A prompt's question and options stand within this many lines of the bottom.
const PROMPT_LINES: usize = 24;
/// Key hints and a frame may stand under the last option.
const FOOTER_LINES: usize = 4;
const CURSORS: [char; 5] = ['❯', '›', '>', '●', '→'];

#[derive(Debug, PartialEq)]
pub(super) enum Sight {
    /// A numbered prompt: its text, and its options as `1. Yes`.
    Prompt {
        text: String,
        options: Vec<String>,
    },
    /// The shell that the agent was started from.
    Shell,
    Nothing,
}

pub(super) fn look(screen: &[String]) -> Sight {
    let is_frame = |character: char| character.is_whitespace() || ('─'..='╿').contains(&character);
    let lines: Vec<_> = screen
        .iter()
        .map(|line| line.trim_matches(is_frame))
        .filter(|line| !line.is_empty())
        .collect();
    let lines = &lines[lines.len().saturating_sub(PROMPT_LINES)..];
    if lines.last().is_some_and(|line| is_shell_prompt(line)) {
        Sight::Shell
    } else {
        prompt(lines).unwrap_or(Sight::Nothing)
    }
}

fn is_shell_prompt(line: &str) -> bool {
    // `45%` is an agent's status line.
    line.strip_suffix(['$', '#', '%']).is_some_and(|before| {
        !before.ends_with(|last: char| last.is_ascii_digit() && line.ends_with('%'))
    })
}

fn prompt(lines: &[&str]) -> Option<Sight> {
    let first =
        lines.iter().rposition(|line| option(line).is_some_and(|(number, _)| number == 1))?;
    let numbered = lines
        .iter()
        .enumerate()
        .skip(first)
        .filter_map(|(position, line)| Some((position, option(line)?)));
    let (positions, options): (Vec<_>, Vec<_>) = numbered.unzip();
    let counts_up = options.len() >= 2
        && options.iter().zip(1..).all(|((number, _), expected)| *number == expected);
    let at_the_bottom = lines.len() - positions.last()? <= FOOTER_LINES + 1;
    // A numbered list in an agent's message has no cursor, and follows no question.
    let invites = positions.iter().any(|&position| lines[position].starts_with(CURSORS))
        || lines[..first].last().is_some_and(|line| line.ends_with('?'));
    (counts_up && at_the_bottom && invites).then(|| Sight::Prompt {
        text: lines[first.saturating_sub(8)..].join("\n"),
        options: options.into_iter().map(|(number, label)| format!("{number}. {label}")).collect(),
    })
}

fn option(line: &str) -> Option<(u32, &str)> {
    let (number, label) = line.trim_start_matches(CURSORS).trim_start().split_once(['.', ')'])?;
    Some((number.parse().ok()?, label.trim()))
        .filter(|(_, label)| label.starts_with(|first: char| !first.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(screen: &str, expected: &str) {
        let seen = match look(&screen.lines().map(str::to_owned).collect::<Vec<_>>()) {
            Sight::Prompt { options, .. } => options.join(" | "),
            other => format!("{other:?}"),
        };
        assert_eq!(seen, expected, "{screen}");
    }

    #[test]
    fn prompts_shells_and_ordinary_output_are_told_apart() {
        check(
            "╭───╮\n│ Do you trust this folder? │\n│ ❯ 1. Yes │\n│   2. No, exit │\n╰───╯\nEsc to cancel",
            "1. Yes | 2. No, exit",
        );
        check("Which one?\n1) red\n2) green\n3) blue", "1. red | 2. green | 3. blue");
        check("My plan:\n1. Read\n2. Write\n>", "Nothing");
        check("Go on?\n1. Yes\n2. No\nchose 1\na\nb\nc\nd\ne", "Nothing");
        check("working\nKilled\nme@box:~/repo$ ", "Shell");
        check("box repo %", "Shell");
        check("thinking\ncontext left: 45%", "Nothing");
    }
}
