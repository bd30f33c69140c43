use super::*;

#[test]
fn subtasks_come_between_a_task_and_its_dependencies() {
    let checked = import(TASK_MASTER);
    check_graph(
        &checked,
        "1!<1.1 1.1! 2<1,2.3 2.1<1 2.2<2.1 2.3<2.1,2.2,5 4?<2 5<1,5.2 5.1<1 5.2<5.1",
    );
    check_notes(
        &checked,
        &[
            "Imported one tag: master",
            "Left out the tasks of other tags, which --tag chooses: spike (1)",
            "Taken as finished, as their task is: 1.1",
            "Begun elsewhere, and imported as still to do: 2",
            "Left out, as cancelled or deleted: 3",
            "Deferred or blocked, so behind a gate: 4",
            "Read as a task, as no sibling has that id: 2.3 needs 5",
            "Put in series the subtasks, which state no order, of: 5",
        ],
    );
    let whole =
        "API\n\nServe the reports.\n\nStream the rows.\n\nHow to test it:\nAsk for a million.";
    assert_eq!(
        task(&checked, "2.1").text(),
        format!("Route\n\nThis is one step of task 2, which is:\n{whole}")
    );
}

#[test]
fn a_tag_can_be_chosen() {
    let tagged = |tag: &str| {
        select(TASK_MASTER, Selection { tag: Some(tag.into()), ..Selection::default() })
    };
    let spike = tagged("spike").unwrap();
    check_graph(&spike, "1");
    check_notes(&spike, &["Dropped a dangling dependency, on an id that is not there: 1 needs 16"]);
    assert_eq!(
        tagged("main").unwrap_err().to_string(),
        "1:1: no tag `main` has tasks; these do: spike, master"
    );
}

#[test]
fn subtasks_can_be_folded_in_and_finished_work_left_out() {
    let checked = select(TASK_MASTER, Selection { unfinished: true, ..GROUPED }).unwrap();
    check_graph(&checked, "2<5 4?<2 5");
    assert!(task(&checked, "5").text().contains("## 5.2\n\nProofread"));
}

#[test]
fn the_older_layout_with_a_repeated_id_and_a_loop() {
    let checked = import(
        r#"{"meta": {"projectName": "Shop"}, "tasks": [
        {"id": 1, "title": "A", "dependencies": [2, 1]}, {"id": 2, "title": "B", "dependencies": 1.0},
        {"id": 2, "title": "C", "dependencies": null}]}"#,
    );
    assert_eq!(checked.plan().objective.as_deref(), Some("Shop"));
    check_graph(&checked, "1 2<1 2-2");
    check_notes(
        &checked,
        &[
            "Renamed, as the id was taken: 2 to 2-2",
            "Dropped a dependency on itself: 1",
            "Dropped a dependency that closes a loop: 1 needs 2",
        ],
    );
}

#[test]
fn broken_json_is_named_with_its_place() {
    let broken = "{\"tasks\": [\n{\"id\": 1, \"title\": \"A\", \"status\": \"done\"},\n]}";
    assert_eq!(refusal(broken), "3:1: this is not valid JSON: trailing comma");
    assert_eq!(
        refusal(&format!("// mine\n{broken}")),
        "1:1: JSON has no comments; remove this one"
    );
}

#[test]
fn a_finished_subtask_does_not_hide_an_open_one_from_its_task() {
    let checked = import(
        r#"{"tasks": [{"id": 1, "title": "A", "subtasks": [
        {"id": 1, "title": "B"}, {"id": 2, "title": "C", "status": "done", "dependencies": [1]}]}]}"#,
    );
    check_graph(&checked, "1<1.1,1.2 1.1 1.2!<1.1");
}
