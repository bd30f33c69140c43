//! Markdown as lines. A task's text is passed on as it was written, so nothing is rendered.

use super::{Result, mermaid::Chart};

pub struct Line<'a> {
    pub number: usize,
    pub indent: usize,
    /// Without its indentation.
    pub text: &'a str,
    pub in_fence: bool,
}

pub struct Document<'a> {
    /// All but front matter and comments.
    pub lines: Vec<Line<'a>>,
    /// Each fenced Mermaid block, with its first line's number.
    diagrams: Vec<(usize, String)>,
}

impl<'a> Line<'a> {
    /// Its level and its words.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let words = self.text.trim_start_matches('#');
        let is_heading =
            !self.in_fence && self.indent < 4 && words.starts_with(char::is_whitespace);
        is_heading.then(|| (self.text.len() - words.len(), words.trim()))
    }
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut document = Self { lines: Vec::new(), diagrams: Vec::new() };
        let (mut fence, mut in_diagram, mut in_comment) = (None, false, false);
        let mut nested = 0;
        for (raw, number) in text.lines().zip(1..).skip(front_matter_lines(text)) {
            let text = raw.trim();
            if fence.is_none() && (in_comment || text.starts_with("<!--")) {
                in_comment = !text.contains("-->");
                continue;
            }
            let info = text.trim_start_matches(['`', '~']);
            let marker = &text[..text.len() - info.len()];
            let in_fence = match fence {
                // Authors put a block in a block without lengthening the outer fence.
                Some(open)
                    if marker == open
                        && (nested > 0 || !info.is_empty())
                        && !info.contains('`') =>
                {
                    nested += if info.is_empty() { -1 } else { 1 };
                    true
                }
                Some(open) if marker.starts_with(open) && info.is_empty() => {
                    (fence, in_diagram) = (None, false);
                    true
                }
                // A file that was pasted from a chat may be one fenced block.
                None if document.lines.is_empty()
                    && marker.len() >= 3
                    && ["markdown", "md"].contains(&info) =>
                {
                    continue;
                }
                None if marker.len() >= 3 && !info.contains('`') => {
                    (fence, in_diagram) =
                        (Some(marker), info.trim().eq_ignore_ascii_case("mermaid"));
                    document.diagrams.extend(in_diagram.then(|| (number + 1, String::new())));
                    true
                }
                open => {
                    if let Some((_, diagram)) = document.diagrams.last_mut().filter(|_| in_diagram)
                    {
                        diagram.extend([raw, "\n"]);
                    }
                    open.is_some()
                }
            };
            let width = |space: char| if space == '\t' { 4 } else { 1 };
            let indent = raw.chars().take_while(|c| c.is_whitespace()).map(width).sum();
            document.lines.push(Line { number, indent, text, in_fence });
        }
        document
    }

    /// The diagrams that are flowcharts.
    pub fn charts(&self) -> impl Iterator<Item = Result<Chart>> {
        self.diagrams.iter().filter_map(|(line, text)| Chart::parse(text, *line).transpose())
    }
}

/// How many lines the front matter takes, with its two rules.
pub fn front_matter_lines(text: &str) -> usize {
    let mut lines = text.lines().map(str::trim).zip(1..).skip_while(|(line, _)| line.is_empty());
    let opens = lines.next().is_some_and(|(line, _)| line == "---")
        && lines
            .next()
            .is_some_and(|(line, _)| line.contains(':') && !line.starts_with(['#', '-']));
    if opens { lines.find(|(line, _)| *line == "---").map_or(0, |(_, number)| number) } else { 0 }
}
