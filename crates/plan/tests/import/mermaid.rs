use super::*;

#[test]
fn a_chart_with_subgraphs_a_decision_and_a_loop() {
    let checked = import(MERMAID);
    assert_eq!(checked.plan().objective.as_deref(), Some("Release"));
    check_graph(&checked, "a! b<a c<a d?<b,c e<d f<e");
    assert_eq!(task(&checked, "a").text(), "Fetch\nthe \"sources\"");
    assert_eq!(task(&checked, "c").label(), "Lint (strictly)");
    let notes = checked.import().unwrap().notes.join("\n");
    for expected in
        ["closes a loop: b needs e", "invisible links: f to a", "labels of links: d to e, e to f"]
    {
        assert!(notes.contains(expected), "{notes}");
    }
    check_graph(&select(MERMAID, GROUPED).unwrap(), "build Ship it?<build");
}

#[test]
fn every_way_to_write_a_link() {
    let links = [
        "-->",
        " ---> ",
        "==>",
        " -.-> ",
        "-..->",
        " --- ",
        " <--> ",
        " --x ",
        " --o ",
        " -- a-b --> ",
        " -. maybe .-> ",
        " == so ==> ",
        "-->|\"a | b\"|",
        " --> |yes| ",
        "\n  --> ",
        " e1@--> ",
    ];
    for link in links {
        check_graph(&import(&format!("graph LR;x-1{link}y.2;")), "x-1 y.2<x-1");
    }
}

#[test]
fn every_way_to_write_a_node() {
    let shapes = [
        "[T]",
        "(T)",
        "((T))",
        "(((T)))",
        "([T])",
        "[[T]]",
        "[(T)]",
        "{{T}}",
        "[/T/]",
        "[\\T/]",
        ">T]",
        " [\"T\"]",
        "[\"`T`\"]",
        "[<b>T</b>]",
        "@{ shape: rect, label: \"T\" }",
    ];
    for shape in shapes {
        assert_eq!(
            task(&import(&format!("flowchart\n任务{shape} --> b")), "任务").text(),
            "T",
            "{shape}"
        );
    }
}

#[test]
fn the_largest_flowchart_of_a_document_is_the_plan() {
    let blocks = ["gantt\ntitle Later", "graph TD\nx", "graph TD\na --> b"];
    let checked =
        import(&blocks.map(|block| format!("Text\n\n```mermaid\n{block}\n```\n")).concat());
    check_graph(&checked, "a b<a");
    assert_eq!(checked.import().unwrap().notes[0], "Left out smaller flowcharts: line 10");
}

#[test]
fn a_statement_that_cannot_be_read_is_not_passed_over() {
    assert!(refusal("graph TD\na --> b\nb -> c").starts_with("3:3: this is not flowchart syntax"));
    assert!(refusal("graph TD\na[open --> b").starts_with("2:2: this is not flowchart syntax"));
}
