//! The fleet's search, filter and order, which the browser keeps.

use leptos::prelude::event_target_value;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlInputElement};

use super::pieces::{self, RANK};
use crate::browser;

const SEARCH_SLOT: &str = "orca-dag-fleet-search";
/// Tokens of the form `GROUP:VALUE`, with spaces between.
const FILTER_SLOT: &str = "orca-dag-fleet-filter";
/// A line of a row's `data-keys`, by its number, with `-` before it for the reverse order.
const SORT_SLOT: &str = "orca-dag-fleet-sort";

fn kept(slot: &str) -> String {
    browser::stored(slot).unwrap_or_default()
}

fn attribute(element: &Element, name: &str) -> String {
    element.get_attribute(name).unwrap_or_default()
}

pub fn listen(root: &Element) {
    let Ok(Some(search)) = root.query_selector(".sieve") else { return };
    search.unchecked_ref::<HtmlInputElement>().set_value(&kept(SEARCH_SLOT));
    let rows = browser::part(root, "#rows");
    browser::set_flag(&rows, "data-sorted", true);
    for (rank, row) in browser::children(&rows).enumerate() {
        browser::set_attribute(&row, RANK, &rank.to_string());
    }
    let (typed_in, clicked_in) = (root.clone(), root.clone());
    browser::listen(&search, "input", move |event: Event| {
        browser::store(SEARCH_SLOT, &event_target_value(&event));
        sift(&typed_in);
    });
    browser::listen(root, "click", move |event: Event| {
        if let Some(chip) = browser::target_within(&event, "[data-facet]") {
            let (filter, facet) = (kept(FILTER_SLOT), attribute(&chip, "data-facet"));
            let mut tokens: Vec<_> = filter.split_whitespace().filter(|it| *it != facet).collect();
            tokens.extend((attribute(&chip, "aria-pressed") != "true").then_some(&*facet));
            browser::store(FILTER_SLOT, &tokens.join(" "));
        } else if let Some(heading) = browser::target_within(&event, "[data-sort]") {
            let (was, key) = (kept(SORT_SLOT), attribute(&heading, "data-sort"));
            let next = match was.strip_suffix(&key) {
                Some("") => format!("-{key}"),
                Some("-") => String::new(),
                _ => key,
            };
            browser::store(SORT_SLOT, &next);
        } else {
            return;
        }
        sift(&clicked_in);
    });
    sift(root);
}

pub fn sift(root: &Element) -> Option<()> {
    let table = root.query_selector("#rows").ok()??;
    let search = root.query_selector(".sieve").ok()??.unchecked_into::<HtmlInputElement>().value();
    let (search, filter) = (search.to_lowercase(), kept(FILTER_SLOT));
    // A project or label that is gone has no chip to switch it off by, so it filters nothing.
    let mut chosen = Vec::new();
    for chip in browser::all(root, "[data-facet]") {
        let facet = attribute(&chip, "data-facet");
        let is_on = filter.split(' ').any(|token| token == facet);
        browser::set_attribute(&chip, "aria-pressed", if is_on { "true" } else { "false" });
        chosen.extend(is_on.then_some(facet));
    }
    let passes = |row: &Element| {
        let (words, facets) = (attribute(row, "data-words"), attribute(row, "data-facets"));
        let has_one_like = |facet: &String| {
            let group = facet.split(':').next().unwrap_or_default();
            chosen.iter().any(|other| other.starts_with(group) && facets.contains(other.as_str()))
        };
        search.split_whitespace().all(|word| words.contains(word))
            && chosen.iter().all(has_one_like)
    };
    let mut any = false;
    for row in browser::children(&table) {
        let is_shown = passes(&row);
        browser::set_flag(&row, "hidden", !is_shown);
        any |= is_shown;
    }
    browser::set_flag(&browser::part(root, ".unmatched"), "hidden", any);
    sort(root, &table);
    Some(())
}

fn sort(root: &Element, table: &Element) {
    let order = kept(SORT_SLOT);
    let (line, is_reversed) = (order.trim_start_matches('-'), order.starts_with('-'));
    for heading in browser::all(root, "[data-sort]") {
        let way = if is_reversed { "reversed" } else { "sorted" };
        let is_used = attribute(&heading, "data-sort") == line;
        browser::set_attribute(&heading, "data-order", if is_used { way } else { "" });
    }
    let keyed = |row: Element| {
        let keys = attribute(&row, "data-keys");
        let key = line.parse().ok().and_then(|line| keys.split('\n').nth(line));
        (key.unwrap_or_default().to_owned(), attribute(&row, RANK).parse::<usize>().ok(), row)
    };
    let mut rows: Vec<_> = browser::children(table).map(keyed).collect();
    rows.sort_unstable_by(|(one, rank, _), (other, other_rank, _)| {
        let by_key = if is_reversed { other.cmp(one) } else { one.cmp(other) };
        one.is_empty().cmp(&other.is_empty()).then(by_key).then(rank.cmp(other_rank))
    });
    pieces::arrange(table, &rows.into_iter().map(|(.., row)| row).collect::<Vec<_>>());
}
