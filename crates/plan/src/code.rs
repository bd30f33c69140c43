//! Reads the keys that say where tasks work and what their work must pass.

use std::path::{Component, Path};

use model::{Agent, CodePlan, Harness, Isolation, Review};

use crate::{
    fields,
    reader::{Entry, Object, Reader, items},
    task::MAX_ARGUMENT_BYTES,
    yaml::{Node, Value},
};

const DEFAULT_ROUNDS: u32 = 2;

impl Reader<'_> {
    pub fn code(&mut self, top: &Object<'_>, reuse: Option<Entry<'_>>) -> CodePlan {
        let isolation = top.get("isolation").and_then(|entry| self.word(entry)?.parse().ok());
        if let (Some(entry), Some(Isolation::Worktree)) = (reuse, isolation) {
            let message = "a worker cannot move to another worktree, so `reuse_workers` needs `isolation: shared`";
            self.report(entry.key_place, message);
        }
        let remote = top.get("remote").and_then(|entry| {
            let name = self.text(entry)?.trim();
            if name.starts_with('-') || name.contains(char::is_whitespace) {
                return self
                    .reject(entry.node.place, "`remote` must name a git remote, such as origin");
            }
            Some(name.to_owned())
        });
        CodePlan {
            isolation: isolation.or(reuse.map(|_| Isolation::Shared)),
            setup: self.command(top, "setup"),
            verify: self.command(top, "verify"),
            remote,
        }
    }

    /// An unfinished `verify:` is refused: read as no check, it would let any work through.
    pub fn command(&mut self, object: &Object<'_>, key: &str) -> Option<String> {
        let entry = object.get_even_if_null(key)?;
        if entry.node.is_null() {
            return self.reject(entry.key_place, format!("`{key}` takes a shell command"));
        }
        let command = self.prose(entry)?;
        if command.len() > MAX_ARGUMENT_BYTES {
            return self.reject(entry.key_place, crate::task::too_long(key));
        }
        Some(command)
    }

    pub fn artifacts(&mut self, task: &Object<'_>) -> Vec<String> {
        let listed = task.get("artifacts").map_or_default(|entry| items(entry.node));
        listed.into_iter().filter_map(|node| self.artifact(node)).collect()
    }

    fn artifact(&mut self, node: &Node) -> Option<String> {
        let written = self.scalar(node, "an artifact")?.trim();
        let parts = Path::new(written).components().filter(|part| *part != Component::CurDir);
        let name = |part| match part {
            Component::Normal(name) => name.to_str().filter(|name| *name != ".git"),
            _ => None,
        };
        match parts.map(name).collect::<Option<Vec<_>>>() {
            Some(names) if !names.is_empty() => Some(names.join("/")),
            _ => self.reject(
                node.place,
                format!("the artifact `{written}` must be a path inside the checkout, such as docs/api.md"),
            ),
        }
    }

    pub fn review(&mut self, entry: Entry<'_>) -> Option<Review> {
        let by =
            |harness: &str| Agent { harness: Some(Harness::from(harness)), ..Agent::default() };
        let (agent, rounds, spec) = match &entry.node.value {
            Value::Scalar { text, .. }
                if entry.node.is_null() || matches!(text.as_str(), "true" | "false") =>
            {
                let message = "`review` takes `human` or a harness, such as `review: codex`";
                return self.reject(entry.key_place, message);
            }
            Value::Scalar { .. } => (by(self.text(entry)?.trim()), None, None),
            _ => {
                let review = self.object(entry.node, "a review", fields::REVIEW)?;
                let rounds = review.get("rounds").and_then(|entry| self.count(entry));
                let worker = review
                    .get("worker")
                    .and_then(|entry| self.worker(entry))
                    .map(|(worker, _)| worker);
                let spec = review.get("spec").and_then(|entry| self.prose(entry));
                let mut text = |key| Some(self.text(review.get(key)?)?.trim().to_owned());
                let named = text("harness").map_or_default(|harness| by(&harness));
                let own = Agent { model: text("model"), effort: text("effort"), ..named };
                match worker {
                    Some(worker) => (
                        worker.agent_under(own),
                        rounds,
                        Some(worker.prompt(&spec.unwrap_or_default()))
                            .filter(|spec| !spec.is_empty()),
                    ),
                    None => (own, rounds, spec),
                }
            }
        };
        let is_human = |harness: &Harness| harness.as_str().eq_ignore_ascii_case("human");
        Some(if agent.harness.as_ref().is_some_and(is_human) {
            Review::Human
        } else {
            Review::Agent { agent, rounds: rounds.unwrap_or(DEFAULT_ROUNDS), spec }
        })
    }
}
