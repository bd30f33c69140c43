//! What a release stored opens whole in every later one.
//!
//! Each folder of `tests/stored` was written by the release that it is named for, and is never
//! changed: a home's database, a workspace's config file, and what the commands said of them.

use std::{fs, path::Path};

use serde_json::Value;

use crate::space::{Space, list, text};

/// Later releases may say more, but not less or otherwise.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, then)| {
                assert_includes(&now[key], then, &format!("{place}.{key}"))
            });
        }
        Value::Array(items) => {
            assert_eq!(list(now).len(), items.len(), "{place}");
            list(now).iter().zip(items).for_each(|(now, then)| assert_includes(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn every_releases_database_and_config_open_whole() {
    let releases =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")).unwrap();
    for release in releases.map(|entry| entry.unwrap().path()) {
        let space = Space::new();
        fs::create_dir(space.home()).unwrap();
        fs::copy(release.join("orca-dag.db"), space.home().join("orca-dag.db")).unwrap();
        fs::copy(release.join("config.json"), space.workspace.join(".orca-dag.config.json"))
            .unwrap();
        let recorded = |name: &str| space.read(release.join(name)).parse::<Value>().unwrap();

        let runs = recorded("runs.json");
        assert!(list(&runs).len() >= 5);
        for then in list(&runs) {
            let run = text(&then["status"]["runId"]);
            assert_includes(&space.dag(run).0, &then["status"], run);
            assert_includes(
                &space.cli(&["export", run, "--json"]).exits(0).json(),
                &then["plan"],
                run,
            );
            space.cli(&["report", run]).exits(0);
        }
        assert_includes(&Value::from(space.inbox()), &recorded("inbox.json"), "inbox");
        assert!(
            list(&space.get("/api/fleet")["rows"])
                .iter()
                .any(|row| row["labels"][0] == "In Review")
        );

        assert_eq!(space.get("/api/config"), recorded("config.json"));
        let (_, dag) = space.run("tasks: [{ id: a, spec: x }]", "completed");
        assert_eq!(dag.result("a"), "configured");
    }
}
