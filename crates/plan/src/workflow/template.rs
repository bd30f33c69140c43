//! `{{ name }}` in a text.

pub enum Piece<'a> {
    Text(&'a str),
    Input(&'a str),
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Other tools' braces, such as `{{.Id}}` and `${{ github.sha }}`, are text, and so is `\{{`.
pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("{{") {
        let inside = after.split(['{', '}']).next().unwrap_or_default();
        let name = inside.trim().trim_start_matches("inputs.");
        match (before.strip_suffix('\\'), after[inside.len()..].strip_prefix("}}")) {
            (None, Some(rest)) if is_name(name) => {
                pieces.extend([Piece::Text(before), Piece::Input(name)]);
                text = rest;
            }
            (unescaped, _) => {
                pieces.extend([Piece::Text(unescaped.unwrap_or(before)), Piece::Text("{{")]);
                text = after;
            }
        }
    }
    pieces.push(Piece::Text(text));
    pieces
}
