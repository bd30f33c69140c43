//! beads' `issues.jsonl`. A parent comes after its children, which come after its blockers.

use std::collections::HashMap;

use serde_json::Value;

use super::{
    Result, clip,
    json::{self, Record},
    paragraphs,
    sketch::{Basis, Item, ItemIndex, Sketch, State},
    status,
};

/// beads itself looks no further up.
const MAX_ANCESTORS: usize = 50;

fn is_issue(record: &Value) -> bool {
    !record["id"].is_null() && !record["title"].is_null() && record["tasks"].is_null()
}

pub fn is_meant(records: &[Record]) -> bool {
    let is_ours = |record: &Value| ["spec", "run", "gate"].iter().any(|key| !record[key].is_null());
    records.iter().any(|(_, record)| is_issue(record) && !is_ours(record))
}

pub fn read(records: &[Record]) -> Result<Sketch> {
    let mut sketch = Sketch::default();
    let issues = latest(&mut sketch, records);
    for issue in &issues {
        add(&mut sketch, issue)?;
    }
    let mut family =
        Family { parent: vec![None; issues.len()], blockers: vec![Vec::new(); issues.len()] };
    for (index, issue) in issues.iter().enumerate() {
        for dependency in json::list(&issue["dependencies"]) {
            family.take(&mut sketch, index, dependency)?;
        }
    }
    for (index, issue) in issues.iter().enumerate() {
        // A dotted id makes a child even where no dependency says so.
        let id = json::text(&issue["id"]);
        let named = id.rsplit_once('.').and_then(|(parent, _)| sketch.find(parent));
        if let Some(parent) =
            named.filter(|&parent| family.parent[index].is_none() && parent != index)
        {
            sketch.note("Taken as a child because of its dotted id", index);
            family.adopt(&mut sketch, parent, index)?;
        }
    }
    family.link(&mut sketch)?;
    Ok(sketch)
}

/// A merge can leave an issue in the file twice.
fn latest<'a>(sketch: &mut Sketch, records: &'a [Record]) -> Vec<&'a Value> {
    let mut issues: Vec<&Value> = Vec::new();
    let mut places = HashMap::new();
    for (line, record) in records {
        if !is_issue(record) {
            sketch.notes.add("Left out, as not an issue", format!("line {line}"));
            continue;
        }
        let id = json::text(&record["id"]);
        let place = *places.entry(id.clone()).or_insert(issues.len());
        let Some(earlier) = issues.get_mut(place) else {
            issues.push(record);
            continue;
        };
        sketch.notes.add("In the file twice, and imported as last updated", id);
        if record["updated_at"].as_str() >= earlier["updated_at"].as_str() {
            *earlier = record;
        }
    }
    issues
}

fn add(sketch: &mut Sketch, issue: &Value) -> Result<()> {
    let title = json::text(&issue["title"]);
    let spec = paragraphs([
        title.clone(),
        json::text(&issue["description"]),
        json::section("Design", &issue["design"]),
        json::section("Acceptance criteria", &issue["acceptance_criteria"]),
        json::section("Notes", &issue["notes"]),
    ]);
    let index =
        sketch.add(Item { id: json::text(&issue["id"]), title, spec, ..Item::default() })?;
    let kind = json::word(&issue["issue_type"]);
    if issue["is_template"] == true
        || ["message", "event", "agent", "role"].contains(&kind.as_str())
    {
        sketch.items[index].state = State::LeftOut;
        sketch.note("Left out, as a template or a record that is not work", index);
    } else {
        status::settle(sketch, index, &issue["status"]);
    }
    Ok(())
}

struct Family {
    parent: Vec<Option<ItemIndex>>,
    blockers: Vec<Vec<ItemIndex>>,
}

impl Family {
    fn take(&mut self, sketch: &mut Sketch, issue: ItemIndex, dependency: &Value) -> Result<()> {
        let field = |keys: [&str; 2]| {
            keys.map(|key| &dependency[key]).into_iter().find(|value| !value.is_null())
        };
        let other = json::text(field(["depends_on_id", "id"]).unwrap_or(dependency));
        let kind = field(["type", "dependency_type"]).map_or("blocks".to_owned(), json::word);
        if !["blocks", "blocked-by", "parent-child", "waits-for", "conditional-blocks"]
            .contains(&kind.as_str())
        {
            let subject =
                format!("{} {} {}", sketch.items[issue].id, clip(&kind, 40), clip(&other, 100));
            sketch.notes.add("Dropped links that do not block", subject);
            return Ok(());
        }
        let Some(other) = sketch.find_need(issue, &other) else { return Ok(()) };
        match kind.as_str() {
            "parent-child" => return self.adopt(sketch, other, issue),
            "waits-for" => sketch.note_edge("Made waits-for an ordinary dependency", other, issue),
            "conditional-blocks" if sketch.items[issue].state == State::Open => {
                let [id, other] = [issue, other].map(|index| &sketch.items[index].id);
                sketch.items[issue].state =
                    State::Held(format!("{id} is only for when {other} fails. Start it?"));
                sketch.note("Only for when another fails, so behind a gate", issue);
            }
            _ => {}
        }
        self.blockers[issue].push(other);
        Ok(())
    }

    fn adopt(&mut self, sketch: &mut Sketch, parent: ItemIndex, child: ItemIndex) -> Result<()> {
        self.parent[child].get_or_insert(parent);
        if sketch.items[parent].group.replace(parent).is_none() {
            sketch.items[parent].spec +=
                "\n\nIts child issues come first. Check the whole, and finish what they left.";
            sketch.note("Placed after their children, which wait for what blocks them", parent);
        }
        sketch.link(&[child], &[parent], Basis::Part)
    }

    /// The issue, its parent, and so on.
    fn line(&self, issue: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        std::iter::successors(Some(issue), |&step| self.parent[step]).take(MAX_ANCESTORS)
    }

    fn link(&self, sketch: &mut Sketch) -> Result<()> {
        // An epic that is blocked by its own children does not make them wait for each other.
        let from_outside = |(issue, blockers): (ItemIndex, &Vec<ItemIndex>)| -> Vec<_> {
            blockers
                .iter()
                .copied()
                .filter(|&blocker| self.line(blocker).all(|step| step != issue))
                .collect()
        };
        let inherited: Vec<_> = self.blockers.iter().enumerate().map(from_outside).collect();
        for (issue, blockers) in self.blockers.iter().enumerate() {
            sketch.link(blockers, &[issue], Basis::Stated)?;
            for ancestor in self.line(issue).skip(1) {
                sketch.link(&inherited[ancestor], &[issue], Basis::Guessed)?;
            }
            if self.parent[issue].is_some() {
                sketch.items[issue].group =
                    self.line(issue).find(|&step| self.parent[step].is_none());
            }
        }
        Ok(())
    }
}
