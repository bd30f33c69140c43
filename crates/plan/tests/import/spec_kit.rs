use super::*;

#[test]
fn only_marked_neighbours_go_side_by_side() {
    let checked = import(SPEC_KIT);
    assert_eq!(checked.plan().objective.as_deref(), Some("CSV export"));
    check_graph(
        &checked,
        "T001! T002<T001 T003<T001 T004!<T002,T003 T004a<T002,T003,T004 T005<T002,T003,T004,T004a \
        T006<T002,T003,T004 T007<T002,T003,T004,T006 T008<T002,T004a,T005,T006,T007",
    );
    assert_eq!(
        task(&checked, "T004a").text(),
        "Write the header in src/csv.rs\n\n- Quote every name\n\nThis is one task of a larger list:\n\
         - CSV export\n- Phase 2: User Story 1\n- **Goal**: A person downloads a report"
    );
    let notes = checked.import().unwrap().notes.join("\n");
    for expected in [
        "not there: T008 needs T099",
        "same file: T005 needs T004a",
        "says so: T007 needs T006",
        "Inferred the order",
    ] {
        assert!(notes.contains(expected), "{notes}");
    }
    check_graph(&select(SPEC_KIT, GROUPED).unwrap(), "phase-1 phase-2<phase-1");
}

#[test]
fn a_flowchart_overrides_the_order_where_it_speaks() {
    let text =
        "```mermaid\ngraph TD\nT1 --> T2 & T3\n```\n- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d";
    check_graph(&import(text), "T1 T2<T1 T3<T1 T4<T2,T3");
    let of_stories = text.replace("T1 --> T2 & T3", "US1 --> US2");
    check_graph(&import(&of_stories), "T1 T2<T1 T3<T2 T4<T3");
}

#[test]
fn a_stated_dependency_beats_the_order() {
    check_graph(&import("- [ ] T1 a (depends on T2)\n- [ ] T2 b\n- [ ] T3 c"), "T1<T2 T2 T3<T1");
}

#[test]
fn tasks_may_be_headings() {
    let checked = import(
        "## Phase 1\n### T001: Plan ✅\n### T002 [P] - Build\n**Dependencies**: None\n\n- [ ] It compiles\n\
         ### T003 [P] Test\n**Dependencies**: T001-T002\n**Status**: Complete",
    );
    check_graph(&checked, "T001! T002<T001 T003!<T001,T002");
    assert!(
        task(&checked, "T002")
            .text()
            .starts_with("Build\n\n**Dependencies**: None\n\n- [ ] It compiles")
    );
}

#[test]
fn habits_of_real_lists() {
    let checked = import(
        "## Phase 1\n- [ ] T1-TEST Test it\n- [ ] T1 Build it\n\n**Details for T1**:\n\nLike this:\n```markdown\n```sh\nmake\n```\n```\n\
         - [ ] T2 Ship it\n## Progress\n- [x] T1-TEST",
    );
    check_graph(&checked, "T1-TEST! T1<T1-TEST T2<T1");
    assert!(task(&checked, "T1").text().contains("Like this:\n```markdown\n```sh\nmake"));
    assert!(refusal("# Notes\n\n## Later\n* one: two: three").contains("neither spec-kit tasks"));
}

#[test]
fn tasks_may_be_plain_lines_rows_or_of_another_letter() {
    let lists = [
        "T001. Plan [X]\nT002. Build [P]\nT003 - Test [P]\n- Depends: T002\n\n## Order\n- T003 is last",
        "| Id | Task | Needs |\n|-|-|-|\n| T001 | Plan ✅ | - |\n| T002 | Build [P] | - |\n| T003 | Test [P] | T002 |",
        "- [x] U001 Plan\n- [ ] U002 [P] Build\n- [ ] U003 [P] Test (after U002)",
    ];
    for (list, letter) in lists.into_iter().zip(["T", "T", "U"]) {
        check_graph(&import(list), &"T001! T002<T001 T003<T001,T002".replace('T', letter));
    }
}
