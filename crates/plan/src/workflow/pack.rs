//! A folder of workflows and workers: a pack, or a workspace's own `.orca-dag`.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use model::limits;
use serde::Serialize;

use super::{Inputs, Worker};
use crate::{Checked, Diagnostics, Options, diagnostic::Place};

pub const FOLDER: &str = ".orca-dag";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Workflow,
    Worker,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Workflow, Self::Worker];

    pub fn folder(self) -> &'static str {
        match self {
            Self::Workflow => "workflows",
            Self::Worker => "workers",
        }
    }

    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Workflow => &["yaml", "yml", "json"],
            Self::Worker => &["md"],
        }
    }
}

#[derive(Clone, Debug)]
pub struct File {
    pub kind: Kind,
    pub name: String,
    /// From the pack's folder.
    pub path: String,
    content: Result<Vec<u8>, String>,
}

impl File {
    pub fn bytes(&self) -> Result<&[u8], Diagnostics> {
        self.content.as_deref().map_err(|why| Place::START.problem(why).into())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pack {
    pub files: Vec<File>,
}

impl Pack {
    pub fn of_workspace(workspace: &Path) -> Self {
        Self::read(&workspace.join(FOLDER))
    }

    /// A file that cannot be read is a problem only for what uses it.
    pub fn read(folder: &Path) -> Self {
        let paths = Kind::ALL.into_iter().flat_map(|kind| {
            let entries = fs::read_dir(folder.join(kind.folder())).into_iter().flatten().flatten();
            entries.filter_map(move |entry| {
                Some(format!("{}/{}", kind.folder(), entry.file_name().to_str()?))
            })
        });
        Self::new(paths, |path| read(&folder.join(path)))
    }

    /// From `(path, text)` pairs.
    pub fn of_texts(texts: &[(&str, &str)]) -> Self {
        let text = |path: &str| {
            texts.iter().find(|(own, _)| *own == path).map(|(_, text)| text.as_bytes().to_vec())
        };
        Self::new(texts.iter().map(|(path, _)| (*path).to_owned()), |path| {
            Ok(text(path).unwrap_or_default())
        })
    }

    fn new(
        paths: impl Iterator<Item = String>,
        read: impl Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Self {
        let file = |path: String| {
            let (folder, file) = path.split_once('/')?;
            let (name, ending) = file.rsplit_once('.').filter(|_| !file.starts_with('.'))?;
            let ending = ending.to_lowercase();
            let kind = Kind::ALL.into_iter().find(|kind| {
                kind.folder() == folder && kind.endings().contains(&ending.as_str())
            })?;
            let content = read(&path).map_err(|error| format!("cannot read it: {error}"));
            Some(File { kind, name: name.to_owned(), path: path.clone(), content })
        };
        let mut files: Vec<_> = paths.filter_map(file).collect();
        files.sort_by(|one, other| {
            (one.kind as u8, &one.path).cmp(&(other.kind as u8, &other.path))
        });
        Self { files }
    }

    pub fn file(&self, kind: Kind, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.kind == kind && file.name == name)
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.files.iter().filter(move |file| file.kind == kind).map(|file| file.name.as_str())
    }

    /// What one of its files is, in a line, or all that is wrong with it.
    pub fn check(&self, file: &File) -> Result<String, Diagnostics> {
        if let Some(first) =
            self.file(file.kind, &file.name).filter(|first| first.path != file.path)
        {
            return Err(Place::START
                .problem(format!("{} has the same name, and is used instead", first.path))
                .into());
        }
        if file.kind == Kind::Worker {
            let Worker { description, agent, .. } = Worker::parse(file.bytes()?)?;
            let about =
                [description, agent.harness.map(|harness| harness.to_string()), agent.model];
            return Ok(about.into_iter().flatten().collect::<Vec<_>>().join("; "));
        }
        let ids: Vec<_> =
            self.try_out(file)?.plan.tasks.iter().map(|task| task.id.to_string()).collect();
        Ok(ids.join(", "))
    }

    /// One of its workflows, with made-up inputs.
    pub fn try_out(&self, file: &File) -> Result<Checked, Diagnostics> {
        let inputs =
            Inputs { ticket: Some("TICKET".to_owned()), values: Vec::new(), pretend: true };
        crate::parse_with(
            file.bytes()?,
            &Options { inputs, pack: self.clone(), ..Options::default() },
        )
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(limits::PLAN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
