//! Text in SVG, which neither wraps nor escapes by itself.

use std::fmt::{self, Write};

/// Patrick Hand's advance widths for printable ASCII, in hundredths of an em.
const ADVANCES: [u8; 95] = [
    23, 25, 30, 46, 51, 64, 53, 16, 33, 36, 40, 48, 20, 40, 21, 42, 45, 36, 47, 45, 38, 42, 40, 50,
    43, 37, 23, 23, 40, 57, 40, 37, 55, 49, 51, 55, 48, 44, 38, 48, 47, 24, 37, 52, 37, 60, 53, 56,
    48, 66, 45, 46, 47, 55, 56, 62, 60, 44, 51, 30, 42, 30, 37, 57, 22, 39, 41, 39, 39, 40, 36, 44,
    42, 22, 24, 42, 27, 68, 45, 40, 43, 46, 38, 38, 34, 40, 40, 46, 45, 42, 43, 34, 18, 33, 53,
];
const ELLIPSIS: char = '…';

/// Text that stays text, in an element or a quoted attribute of HTML or XML.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => f.write_char(' '),
            _ => f.write_char(letter),
        })
    }
}

/// In ems. Scripts that the font lacks come from the system, so their widths are generous guesses.
fn advance(letter: char) -> f64 {
    match letter {
        ' '..='~' => f64::from(ADVANCES[letter as usize - 32]) / 100.0,
        '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' => 0.0,
        '·' => 0.25,
        ..='\u{24f}' => 0.48,
        '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}' => 1.25,
        _ if is_ideographic(letter) => 1.0,
        _ => 0.64,
    }
}

fn is_ideographic(letter: char) -> bool {
    letter >= '\u{2e80}'
}

/// The width of `text`, in ems.
pub fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// `text` as one line of at most `ems`, ending in an ellipsis if it had to be cut.
pub fn clip(text: &str, ems: f64) -> String {
    if fitting(text, ems).len() == text.len() {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", fitting(text, ems - advance(ELLIPSIS)).trim_end())
}

/// `text` as one or two lines of at most `ems`.
pub fn wrap(text: &str, ems: f64) -> (String, Option<String>) {
    let text = text.trim();
    let head = fitting(text, ems);
    if head.len() == text.len() {
        return (text.to_owned(), None);
    }
    let breaks_after = |letter: char| {
        letter.is_whitespace() || is_ideographic(letter) || matches!(letter, '-' | '_' | '/')
    };
    let last_break = head.char_indices().rfind(|&(_, letter)| breaks_after(letter));
    let cut = match last_break {
        _ if text[head.len()..].starts_with(' ') => head.len(),
        Some((at, letter)) => at + letter.len_utf8(),
        None => head.len(),
    };
    (text[..cut].trim_end().to_owned(), Some(clip(text[cut..].trim_start(), ems)))
}

fn fitting(text: &str, ems: f64) -> &str {
    let mut used = 0.0;
    let overflow = text.char_indices().find(|&(_, letter)| {
        used += advance(letter);
        used > ems
    });
    overflow.map_or(text, |(at, _)| &text[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_wrap_at_words_or_between_ideographs() {
        let cases = [
            ("Short", "Short", None),
            ("Write the export endpoint", "Write the export", Some("endpoint")),
            ("为报表页面添加导出功能并编写测试用例", "为报表页面添", Some("加导出功能…")),
            ("mmmmmmmmmmmm", "mmmmmmmm", Some("mmmm")),
        ];
        for (title, first, second) in cases {
            assert_eq!(wrap(title, 6.0), (first.to_owned(), second.map(str::to_owned)));
        }
    }

    #[test]
    fn markup_and_control_characters_are_defused() {
        assert_eq!(Escaped("<a b=\"c\">&\x1b").to_string(), "&lt;a b=&quot;c&quot;&gt;&amp; ");
    }
}
