use std::{fs, os::unix::fs::symlink, path::PathBuf};

use crate::space::{BINARY, Said, Space, text};

const SKILL: &str = include_str!("../../../skill/SKILL.md");

/// With a server up, so that bare `orca-dag` returns.
fn with_agents(agents: &[&str]) -> (Space, PathBuf) {
    let space = Space::new();
    let user = space.scratch("user");
    agents.iter().for_each(|agent| fs::create_dir_all(user.join(agent)).unwrap());
    space.cli(&["status"]).exits(0);
    (space, user)
}

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    SKILL.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn the_skills_examples_run() {
    let space = Space::new();
    space.write("plan.yaml", blocks("yaml").next().unwrap());
    let mut run = String::new();
    let lines: Vec<_> = blocks("sh").flat_map(str::lines).filter(|line| !line.is_empty()).collect();
    assert!(lines.len() >= 5);
    for line in lines {
        let command = line.replace("RUN", &run).replacen("orca-dag", &format!("'{BINARY}'"), 1);
        Said::of(space.program("sh", &["-c", &command]).output().unwrap()).exits(0);
        if run.is_empty() {
            run = text(&space.cli(&["status", "--json"]).json()["runs"][0]["id"]).to_owned();
        }
    }
    assert_eq!(space.dag(&run).reason("ship"), "waits for test");
    assert_eq!(space.dag("SHOP-12").status("intake"), "ready");
}

#[test]
fn it_installs_where_agents_are_only_when_changed_and_keeps_an_edited_copy() {
    let (space, user) = with_agents(&[".claude", ".config/opencode"]);
    let file = user.join(".claude/skills/orca-dag/SKILL.md");
    space.cli(&["--no-skill"]).exits(0);
    assert!(!file.exists());
    assert_eq!(space.cli(&[]).exits(0).out.matches("Installed").count(), 2);
    assert!(!user.join(".codex").exists());
    assert!(!space.cli(&[]).out.contains("Installed"));

    fs::write(&file, "my own").unwrap();
    space.cli(&[]).says("Kept your edited skill");
    assert!(space.read(&file).strip_prefix(SKILL).unwrap().contains(BINARY));
    assert_eq!(space.read(file.with_extension("md.backup-1")), "my own");
}

#[test]
fn it_never_writes_or_deletes_through_a_link() {
    let (space, user) =
        with_agents(&[".claude/skills", ".codex", ".agents/skills/orca-dag", "mine"]);
    fs::write(user.join("mine/SKILL.md"), "my checkout").unwrap();
    symlink(user.join("mine"), user.join(".claude/skills/orca-dag")).unwrap();
    symlink(user.join("mine"), user.join(".codex/skills")).unwrap();
    symlink(user.join("mine/SKILL.md"), user.join(".agents/skills/orca-dag/SKILL.md")).unwrap();
    space.cli(&[]).exits(0);
    space.cli(&["uninstall"]).exits(0);
    assert_eq!(fs::read_dir(user.join("mine")).unwrap().count(), 1);
    assert_eq!(space.read(user.join("mine/SKILL.md")), "my checkout");
    assert!(!user.join(".claude/skills/orca-dag").is_symlink());
}

#[test]
fn uninstall_removes_the_config_only_when_purging_and_nothing_on_a_dry_run() {
    let (space, user) = with_agents(&[".gemini"]);
    let (folder, config) =
        (user.join(".gemini/skills/orca-dag"), space.workspace.join(".orca-dag.config.json"));
    space.write(".orca-dag.config.json", "{}");
    space.cli(&[]).exits(0);
    space.cli(&["uninstall", "--dry-run", "--purge"]).exits(0).says("Would remove");
    assert_eq!([folder.exists(), config.exists()], [true, true]);
    space.cli(&["uninstall"]).exits(0);
    assert_eq!([folder.exists(), config.exists()], [false, true]);
    space.cli(&["uninstall", "--purge"]).exits(0);
    assert!(!config.exists());
}
