//! Task ids, dependencies and files, as they are written in running text.

const NEEDS: &[&str] = &[
    "depends on",
    "depend on",
    "dependent on",
    "depends:",
    "dependencies:",
    "dependencies**",
    "dependency:",
    "dependency**",
    "deps:",
    "requires",
    "require ",
    "blocked by",
    "after ",
    "needs ",
    "prerequisites",
    "prerequisite",
];
const PRECEDES: &[&str] = &["blocks", "block ", "before ", "→", "->"];
/// These end a list of needs: `depends on T1; blocks T5`.
const TURNS: &[&str] = &["block", "before", "parallel", ";", "|", ". "];

/// One id, or the two ends of `T004-T007`.
pub type Mention<'a> = (&'a str, Option<&'a str>);

/// The id that `text` starts with, such as `T014`, `T006a`, `T2.1`, `TASK-7` or `U010`, and the rest.
pub fn leading_id(text: &str) -> Option<(&str, &str)> {
    let has_three_digits =
        |number: &&str| number.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let lettered = || text.strip_prefix(|c: char| c.is_ascii_uppercase()).filter(has_three_digits);
    let number = ["TASK-", "T-", "T"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .or_else(lettered)?;
    if !number.starts_with(|c: char| c.is_ascii_digit()) && !number.starts_with("XXX") {
        return None;
    }
    let ends_id = |&(at, c): &(usize, char)| {
        let after = &number[at + c.len_utf8()..];
        let joins = match c {
            '.' => after.starts_with(|c: char| c.is_ascii_digit()),
            '-' | '_' => {
                let is_a_range = after
                    .strip_prefix(&text[..1])
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
                let is_a_word =
                    after.get(1..).is_some_and(|rest| rest.starts_with(char::is_lowercase));
                after.starts_with(|c: char| c.is_ascii_alphanumeric()) && !is_a_range && !is_a_word
            }
            _ => false,
        };
        !c.is_ascii_alphanumeric() && !joins
    };
    let end = number.char_indices().find(ends_id).map_or(number.len(), |(at, _)| at);
    Some(text.split_at(text.len() - number.len() + end))
}

/// What follows `T004` in `T004-T007`.
pub fn range_end(rest: &str) -> Option<(&str, &str)> {
    let dashes = ["-", "–", "—", "..", "~", " - ", " – ", " to ", " through "];
    dashes.iter().find_map(|dash| leading_id(rest.strip_prefix(dash)?))
}

pub fn mentions(mut text: &str) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    while let Some(at) = text.find(|c: char| c.is_ascii_uppercase()) {
        let starts_a_word = !text[..at].ends_with(char::is_alphanumeric);
        let Some((id, rest)) = starts_a_word.then(|| leading_id(&text[at..])).flatten() else {
            text = text[at..].trim_start_matches(char::is_alphanumeric);
            continue;
        };
        let (last, rest) = range_end(rest).map_or((None, rest), |(last, rest)| (Some(last), rest));
        found.push((id, last));
        text = rest;
    }
    found
}

/// The text before and after the earliest of `phrases`.
fn split_at_phrase<'a>(text: &'a str, phrases: &[&str]) -> Option<(&'a str, &'a str)> {
    let lower = text.to_ascii_lowercase();
    let found = phrases.iter().filter_map(|phrase| Some((lower.find(phrase)?, phrase.len())));
    found.min().map(|(at, length)| (&text[..at], &text[at + length..]))
}

/// The ids after "depends on" and its like.
pub fn needs(line: &str) -> Vec<Mention<'_>> {
    if mentions(line).is_empty() {
        return Vec::new();
    }
    let Some((before, after)) = split_at_phrase(line, NEEDS) else { return Vec::new() };
    let after = split_at_phrase(after, TURNS).map_or(after, |(list, _)| list);
    let in_brackets = before.rfind('(') > before.rfind(')');
    let after =
        if in_brackets { after.rsplit_once(')').map_or(after, |(list, _)| list) } else { after };
    let denies = after.trim_start_matches([':', '*', ' ']).to_ascii_lowercase().starts_with("none")
        || before.trim_end().to_ascii_lowercase().ends_with("no");
    if denies { Vec::new() } else { mentions(after) }
}

/// The ids in those cells of a table's row that hold nothing else.
pub fn id_cells(row: &str) -> Vec<Mention<'_>> {
    let has_only_ids = |cell: &&str| {
        cell.split([',', ' ', '`']).all(|word| word.is_empty() || leading_id(word).is_some())
    };
    row.split('|').skip(1).filter(has_only_ids).flat_map(mentions).collect()
}

/// What a sentence such as "T008 blocks T009" puts first, and what after it.
pub fn orders(line: &str) -> Vec<(Vec<Mention<'_>>, Vec<Mention<'_>>)> {
    if mentions(line).len() < 2 {
        return Vec::new();
    }
    if line.contains('→') {
        let steps: Vec<_> = line.split('→').map(mentions).collect();
        return steps.windows(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
    }
    let needing = split_at_phrase(line, NEEDS).map(|(before, _)| (needs(line), mentions(before)));
    let preceding =
        split_at_phrase(line, PRECEDES).map(|(before, after)| (mentions(before), mentions(after)));
    needing.into_iter().chain(preceding).collect()
}

/// The file that a task works on: the first path after "in", "at" or "to".
pub fn file(text: &str) -> Option<&str> {
    let words = text.split_whitespace();
    let paths =
        words.clone().zip(words.skip(1)).filter(|(before, _)| ["in", "at", "to"].contains(before));
    let is_file = |path: &&str| {
        path.rsplit_once('.').is_some_and(|(stem, ending)| {
            let is_ending = ending.starts_with(char::is_alphabetic)
                && ending.chars().all(char::is_alphanumeric);
            is_ending && stem.contains('/')
        })
    };
    paths
        .map(|(_, path)| {
            path.trim_matches(['`', '"', '\'', ',', ':', ';', ')']).trim_end_matches(['.', '`'])
        })
        .find(is_file)
}
