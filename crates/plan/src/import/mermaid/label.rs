//! A label's text without Mermaid's quoting, markup and entities.

const TAGS: &[&str] =
    &["b", "i", "u", "em", "strong", "small", "sub", "sup", "code", "span", "div", "p"];
/// No tag or entity is longer.
const MARKUP_BYTES: usize = 120;

pub fn plain(label: &str) -> String {
    fn unwrap(text: &str, quote: char) -> &str {
        text.strip_circumfix(quote, quote).unwrap_or(text)
    }
    let mut rest = unwrap(unwrap(label.trim(), '"'), '`');
    let mut text = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let (read, meant) = markup(rest).unwrap_or((first.len_utf8(), Some(first)));
        text.extend(meant);
        rest = &rest[read..];
    }
    text.lines().map(str::trim).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The length of the markup that `text` starts with, and the character that it stands for.
fn markup(text: &str) -> Option<(usize, Option<char>)> {
    let up_to =
        |end: u8| Some(&text[1..text.bytes().take(MARKUP_BYTES).position(|byte| byte == end)?]);
    match text.as_bytes() {
        [b'\\', b'n', ..] => Some((2, Some('\n'))),
        [b'<', ..] => {
            let tag = up_to(b'>')?;
            let name = tag.trim_start_matches('/').split([' ', '/']).next()?.to_lowercase();
            (name == "br" || TAGS.contains(&name.as_str()))
                .then(|| (tag.len() + 2, (name == "br").then_some('\n')))
        }
        [b'#' | b'&', ..] => {
            let name = up_to(b';')?;
            let meant = match name {
                "quot" => '"',
                "amp" => '&',
                "lt" => '<',
                "gt" => '>',
                "nbsp" => ' ',
                number => char::from_u32(number.trim_start_matches('#').parse().ok()?)?,
            };
            Some((name.len() + 2, Some(meant)))
        }
        _ => None,
    }
}
