//! `init` and `pack`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use clap::Subcommand;
use plan::workflow::{FOLDER, Kind, Pack};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Context, bad_usage, output::table, plans::located};

macro_rules! built_in {
    ($name:literal, $about:literal, [$($path:literal),*]) => {
        ($name, $about, &[$(($path, include_str!(concat!("../../../packs/", $name, "/", $path)))),*])
    };
}

type Texts = &'static [(&'static str, &'static str)];

const BUILT_IN: [(&str, &str, Texts); 2] = [
    built_in!(
        "default",
        "Intake, development with review, your approval, QA",
        [
            "workflows/default.yaml",
            "workers/analyst.md",
            "workers/developer.md",
            "workers/reviewer.md",
            "workers/tester.md"
        ]
    ),
    built_in!(
        "hotfix",
        "A failing test, the smallest fix, your review",
        ["workflows/hotfix.yaml", "workers/fixer.md"]
    ),
];

#[derive(Subcommand)]
pub enum Verb {
    /// List the built-in packs
    Available,
    /// Check a pack and show what it holds and runs, without installing it
    Inspect {
        /// A built-in pack's name, or a folder
        pack: String,
    },
    /// Copy a pack into .orca-dag, keeping every file that is there
    Install {
        /// A built-in pack's name, or a folder
        pack: String,
    },
    /// List the installed packs, and this workspace's workflows and workers
    List,
    /// Show an installed pack's files as they are now
    Show { name: String },
}

/// `.orca-dag/packs/NAME.json`, which says where files came from.
#[derive(Serialize, Deserialize)]
struct Receipt {
    name: String,
    source: String,
    files: Vec<String>,
}

/// A file of a pack, checked.
#[derive(Serialize)]
pub struct Entry {
    pub kind: Kind,
    pub name: String,
    pub path: String,
    pub about: String,
    pub problems: Vec<String>,
}

pub fn entries(pack: &Pack, folder: &str) -> Vec<Entry> {
    let entry = |file: &plan::workflow::File| {
        let path = format!("{folder}/{}", file.path);
        let (about, problems) = match pack.check(file) {
            Ok(about) => (about, Vec::new()),
            Err(problems) => (
                "has problems".to_owned(),
                problems.0.iter().map(|problem| located(&path, problem)).collect(),
            ),
        };
        Entry { kind: file.kind, name: file.name.clone(), path, about, problems }
    };
    pack.files.iter().map(entry).collect()
}

fn listing(entries: &[Entry]) -> String {
    let row = |entry: &Entry| {
        [
            entry.kind.folder().trim_end_matches('s').to_owned(),
            entry.name.clone(),
            entry.about.clone(),
        ]
    };
    let problems =
        entries.iter().flat_map(|entry| &entry.problems).map(|problem| format!("\n{problem}"));
    table(&entries.iter().map(row).collect::<Vec<_>>()) + &problems.collect::<String>()
}

pub fn main(context: &Context, verb: &Verb) -> Result<()> {
    match verb {
        Verb::Available => {
            let packs = BUILT_IN
                .map(|(name, description, _)| json!({ "name": name, "description": description }));
            let rows =
                BUILT_IN.map(|(name, description, _)| [name.to_owned(), description.to_owned()]);
            context.out.result(&json!({ "packs": packs }), || table(&rows));
        }
        Verb::Inspect { pack } => inspect(context, pack)?,
        Verb::Install { pack } => install(context, pack)?,
        Verb::List => list(context),
        Verb::Show { name } => show(context, name)?,
    }
    Ok(())
}

/// A sound pack, which may use the workspace's workers beside its own.
struct Found {
    receipt: Receipt,
    /// With the workspace's files after its own.
    pack: Pack,
    entries: Vec<Entry>,
}

fn find(context: &Context, what: &str) -> Result<Found> {
    let (name, source, mut pack) = match BUILT_IN.iter().find(|(name, ..)| *name == what) {
        Some((_, _, texts)) => (what.to_owned(), "built in".to_owned(), Pack::of_texts(texts)),
        None => {
            let folder = fs::canonicalize(what).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
                bad_usage(format!("`{what}` is neither a folder nor a built-in pack; see `orca-dag pack available`"))
            })?;
            let name =
                folder.iter().rfind(|part| *part != FOLDER).unwrap_or_default().to_string_lossy();
            (name.trim_matches(['/', '.']).to_owned(), what.to_owned(), Pack::read(&folder))
        }
    };
    let files: Vec<_> = pack.files.iter().map(|file| file.path.clone()).collect();
    if files.is_empty() {
        return Err(bad_usage(format!("{what} has no workflows/*.yaml and no workers/*.md")));
    }
    pack.files.extend(Pack::of_workspace(&context.workspace).files);
    let mut entries = entries(&pack, what.trim_end_matches('/'));
    entries.truncate(files.len());
    let problems: Vec<_> = entries.iter().flat_map(|entry| entry.problems.clone()).collect();
    if !problems.is_empty() {
        return Err(bad_usage(format!("the pack {name} has problems\n{}", problems.join("\n"))));
    }
    Ok(Found { receipt: Receipt { name, source, files }, pack, entries })
}

fn inspect(context: &Context, what: &str) -> Result<()> {
    let Found { receipt, pack, entries } = find(context, what)?;
    let workflows = pack.files[..entries.len()].iter().filter(|file| file.kind == Kind::Workflow);
    let mut commands = Vec::new();
    for file in workflows {
        commands.extend(super::work::commands(pack.try_out(file)?.plan()));
    }
    commands.sort();
    commands.dedup();
    let json = json!({ "name": receipt.name, "source": receipt.source, "files": entries, "commands": commands });
    context.out.result(&json, || {
        let runs = commands
            .iter()
            .map(|command| format!("\n\nIt runs:\n{}", super::output::indented(command)));
        listing(&entries) + &runs.collect::<String>()
    });
    Ok(())
}

pub fn install(context: &Context, what: &str) -> Result<()> {
    let Found { receipt, pack, entries } = find(context, what)?;
    let (own, existing) = pack.files.split_at(entries.len());
    let folder = context.workspace.join(FOLDER);
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for file in own {
        // It may be there with another ending.
        let namesake =
            existing.iter().find(|other| (other.kind, &other.name) == (file.kind, &file.name));
        let is_new = namesake.is_none() && create(&folder.join(&file.path), file.bytes()?)?;
        let path = format!("{FOLDER}/{}", namesake.unwrap_or(file).path);
        if is_new { &mut written } else { &mut kept }.push(path);
    }
    let text = serde_json::to_string_pretty(&receipt)? + "\n";
    create(&receipts(context).join(format!("{}.json", receipt.name)), text.as_bytes())?;
    context.out.result(&json!({ "pack": receipt.name, "written": written, "kept": kept }), || {
        let lines = written
            .iter()
            .map(|path| format!("wrote {path}"))
            .chain(kept.iter().map(|path| format!("kept  {path}, which was there")));
        let next = own.iter().find(|file| file.kind == Kind::Workflow).map(|file| {
            let flag = if file.name == "default" {
                String::new()
            } else {
                format!(" --workflow {}", file.name)
            };
            format!("Next: orca-dag work TICKET{flag} --dry")
        });
        lines.chain(next).collect::<Vec<_>>().join("\n")
    });
    Ok(())
}

/// False if something is at `path` already.
fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    let cannot = || format!("cannot write {}", path.display());
    fs::create_dir_all(path.parent().unwrap_or(path)).with_context(cannot)?;
    match fs::File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        file => file.and_then(|mut file| file.write_all(bytes)).map(|()| true).with_context(cannot),
    }
}

fn receipts(context: &Context) -> PathBuf {
    context.workspace.join(FOLDER).join("packs")
}

fn installed(context: &Context) -> Vec<Receipt> {
    let files = fs::read_dir(receipts(context)).into_iter().flatten().flatten();
    let mut packs: Vec<Receipt> = files
        .filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok())
        .collect();
    packs.sort_by(|one, other| one.name.cmp(&other.name));
    packs
}

fn list(context: &Context) {
    let (packs, entries) =
        (installed(context), entries(&Pack::of_workspace(&context.workspace), FOLDER));
    context.out.result(&json!({ "packs": packs, "files": entries }), || {
        if entries.is_empty() {
            return "No workflows or workers here; `orca-dag init` installs some.".to_owned();
        }
        let packs = packs.iter().map(|pack| format!("pack {} ({})\n", pack.name, pack.source));
        packs.collect::<String>() + &listing(&entries)
    });
}

fn show(context: &Context, name: &str) -> Result<()> {
    let receipt = installed(context).into_iter().find(|pack| pack.name == name).ok_or_else(|| {
        bad_usage(format!("no pack `{name}` is installed here; see `orca-dag pack list`, or `pack inspect` for others"))
    })?;
    let mut entries = entries(&Pack::of_workspace(&context.workspace), FOLDER);
    let paths: Vec<_> = receipt.files.iter().map(|path| format!("{FOLDER}/{path}")).collect();
    entries.retain(|entry| paths.contains(&entry.path));
    let missing: Vec<_> =
        paths.iter().filter(|&path| entries.iter().all(|entry| entry.path != *path)).collect();
    context.out.result(
        &json!({ "name": name, "source": receipt.source, "files": entries, "missing": missing }),
        || {
            let missing = missing.iter().map(|path| format!("\n{path} has been removed"));
            format!(
                "pack {name} ({})\n{}{}",
                receipt.source,
                listing(&entries),
                missing.collect::<String>()
            )
        },
    );
    Ok(())
}
