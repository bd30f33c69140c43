//! The manual's plans, commands and links are held against the program.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::space::Space;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let all =
        docs.chain(["README.md", "ARCHITECTURE.md", "skill/SKILL.md"].map(|name| root.join(name)));
    all.filter(|path| path.is_file())
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'p>(page: &'p str, language: &'p str) -> impl Iterator<Item = &'p str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

#[test]
fn every_plan_is_sound() {
    let (space, mut checked) = (Space::new(), 0);
    for (_, page) in pages() {
        for plan in blocks(&page, "yaml") {
            space.cli(&["check", &space.plan_file(plan)]).exits(0);
            checked += 1;
        }
    }
    assert!(checked >= 6, "{checked}");
}

#[test]
fn every_command_and_flag_exists_and_every_command_is_in_the_manual() {
    let space = Space::new();
    let help = space.cli(&["--help"]).exits(0).out;
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !name.is_empty())
        .collect();
    let pages = pages();
    for (path, page) in &pages {
        let prose = prose(page);
        let lines = blocks(page, "sh").chain(blocks(page, "console")).flat_map(str::lines);
        let quoted = prose.split('`').skip(1).step_by(2);
        for line in lines
            .chain(quoted)
            .filter_map(|line| line.trim_start_matches("$ ").strip_prefix("orca-dag "))
        {
            let words: Vec<_> = line.split_whitespace().collect();
            let Some(command) = words.first().filter(|word| word.starts_with(char::is_lowercase))
            else {
                continue;
            };
            assert!(commands.contains(command), "{}: {line}", path.display());
            let help = space.cli(&[command, "--help"]).exits(0).out;
            for flag in words.iter().filter(|word| word.starts_with("--")) {
                assert!(
                    help.contains(flag.trim_end_matches(',')),
                    "{}: {flag} in {line}",
                    path.display()
                );
            }
        }
    }
    let (_, running) = pages.iter().find(|(path, _)| path.ends_with("running.md")).unwrap();
    for command in commands.iter().filter(|&&command| command != "help") {
        assert!(
            ["`", " "].iter().any(|end| running.contains(&format!("`{command}{end}"))),
            "{command}"
        );
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-")
    };
    for (path, page) in pages() {
        let prose = prose(&page);
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
