use super::*;

#[test]
fn only_blocking_links_and_families_make_edges() {
    let checked = import(BEADS);
    check_graph(&checked, "r-1! r-2<r-2.1,r-2.2,r-3 r-2.1<r-3 r-2.2<r-3 r-3<r-1 r-5?<r-3");
    assert_eq!(task(&checked, "r-3").text(), "Login\n\nUse the company's provider.");
    check_notes(
        &checked,
        &[
            "Begun elsewhere, and imported as still to do: r-2.2",
            "Left out, as cancelled or deleted: r-4",
            "Placed after their children, which wait for what blocks them: r-2",
            "Dropped links that do not block: r-3 related r-2",
            "Dropped a dangling dependency, on an id that is not there: r-3 needs r-9",
            "Only for when another fails, so behind a gate: r-5",
            "Taken as a child because of its dotted id: r-2.2",
        ],
    );
    check_graph(&select(BEADS, GROUPED).unwrap(), "r-1! r-2<r-3 r-3<r-1 r-5?<r-3");
}

#[test]
fn an_epic_that_its_children_block_does_not_order_them() {
    let epic = r#"{"id":"e","title":"E","dependencies":[{"depends_on_id":"e.1"},{"depends_on_id":"e.2"}]}
        {"id":"e.1","title":"One"}
        {"id":"e.2","title":"Two"}"#;
    check_graph(&import(epic), "e<e.1,e.2 e.1 e.2");
}

#[test]
fn what_a_merge_leaves_behind() {
    let newer = r#"{"id":"a","title":"A","status":"closed","updated_at":"2026-02-01"}"#;
    let older = r#"{"id":"a","title":"A","status":"open","updated_at":"2026-01-01"}"#;
    check_graph(&import(&format!("{newer}\n{older}")), "a!");
    let conflict = format!("{newer}\n<<<<<<< HEAD\n{older}");
    assert_eq!(refusal(&conflict), "2:1: this is a merge conflict; resolve it first");
}
