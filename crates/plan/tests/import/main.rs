mod beads;
mod fuzz;
mod mermaid;
mod spec_kit;
mod task_master;

use model::TaskDef;
use orca_dag_plan::{Checked, Diagnostics, Options, Selection, parse, parse_with};

const TASK_MASTER: &str = include_str!("samples/tasks.json");
const SPEC_KIT: &str = include_str!("samples/tasks.md");
const BEADS: &str = include_str!("samples/issues.jsonl");
const MERMAID: &str = include_str!("samples/flow.mmd");
const SAMPLES: [&str; 4] = [TASK_MASTER, SPEC_KIT, BEADS, MERMAID];

const GROUPED: Selection = Selection { tag: None, group: true, unfinished: false };

fn select(text: &str, selection: Selection) -> Result<Checked, Diagnostics> {
    parse_with(text.as_bytes(), &Options { selection, ..Options::default() })
}

#[track_caller]
fn import(text: &str) -> Checked {
    parse(text.as_bytes()).unwrap_or_else(|problems| panic!("{problems}"))
}

/// Each task as `id<need,need`, with `!` after a finished one's id and `?` after a gated one's.
#[track_caller]
fn check_graph(checked: &Checked, expected: &str) {
    let word = |task: &TaskDef| {
        let mark = if task.done {
            "!"
        } else if task.gate.is_some() {
            "?"
        } else {
            ""
        };
        let mut needs: Vec<_> = task.needs.iter().map(|need| need.as_str()).collect();
        needs.sort_unstable();
        format!("{}{mark}<{}", task.id, needs.join(",")).trim_end_matches('<').to_owned()
    };
    assert_eq!(checked.plan().tasks.iter().map(word).collect::<Vec<_>>().join(" "), expected);
}

#[track_caller]
fn check_notes(checked: &Checked, expected: &[&str]) {
    assert_eq!(checked.import().expect("it was imported").notes, expected);
}

fn task<'a>(checked: &'a Checked, id: &str) -> &'a TaskDef {
    checked.plan().tasks.iter().find(|task| task.id.as_str() == id).expect("the task is there")
}

fn refusal(text: &str) -> String {
    parse(text.as_bytes()).expect_err("the file is bad").to_string()
}

#[test]
fn files_as_people_save_them_read_like_the_clean_ones() {
    for sample in SAMPLES {
        let variants = [
            sample.replace('\n', "\r\n"),
            sample.replace('\n', "\r"),
            sample.replace('\n', "  \n"),
            sample.replace("    ", "\t"),
            format!("\u{feff}{sample}"),
            format!("\n\n{}", sample.trim_end()),
        ];
        for variant in variants {
            assert_eq!(import(&variant).plan(), import(sample).plan(), "{variant}");
        }
    }
}

#[test]
fn a_plan_that_quotes_another_format_stays_a_plan() {
    let plans = [
        "# T001\ntasks:\n- id: a\n  spec: |\n   - [ ] T001 Do it\n   ```mermaid\n   graph TD\n   a-->b\n   ```",
        r#"{"tasks": [{"id": "a", "title": "A", "spec": "Set the \"status\""}]}"#,
    ];
    for plan in plans {
        assert_eq!(import(plan).import(), None);
        check_graph(&import(plan), "a");
    }
    let slip = r#"{"tasks": [{"id": "a", "title": "A", "spec": "x", "dependencies": []}]}"#;
    assert!(refusal(slip).contains("did you mean `needs`?"));
}

#[test]
fn files_past_the_limits_are_refused_by_name() {
    let names =
        |prefix: &str, count| (0..count).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>();
    let chain = |count| format!("graph TD\n{}", names("n", count).join(" --> "));
    assert_eq!(import(&chain(10_000)).plan().tasks.len(), 10_000);
    assert_eq!(refusal(&chain(10_001)), "1:1: this file is over the limit of 10,000 tasks");
    let dense = format!(
        "graph TD\n{} --> {}",
        names("a", 4_000).join(" & "),
        names("b", 4_000).join(" & ")
    );
    let wide = format!(
        "{}\n## Next\n{}",
        names("- [ ] [P] T1", 4_000).join("\n"),
        names("- [ ] [P] T2", 4_000).join("\n")
    );
    for text in [dense, wide] {
        assert_eq!(refusal(&text), "1:1: this file is over the limit of 100,000 edges");
    }
}
