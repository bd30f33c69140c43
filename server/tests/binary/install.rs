//! What `./x dist` ships, tried from the packed files.

use std::{env, fs};

use crate::space::{BINARY, Space, list, text};

#[test]
fn the_archive_and_npx_each_run_the_demo() {
    let mut space = Space::new();
    space.set("PATH", env::var("PATH").unwrap());
    space.set("npm_config_offline", "true");
    let (stage, dist) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../packaging/stage"), space.scratch("dist"));
    // A debug build is mostly symbols, which are slow to compress.
    space.sh(&format!(
        "strip -o ../orca-dag '{BINARY}'; '{stage}' ../orca-dag ../dist; rm ../orca-dag"
    ));
    assert_eq!(fs::read_dir(&dist).unwrap().count(), 4);
    space.sh("cd ../dist; shasum -c ./*.sha256; tar -xzf ./*.tar.gz");

    let npx = "npx --yes $(printf -- '--package=%s ' ../dist/*.tgz) -- orca-dag";
    for program in ["../dist/orca-dag", npx] {
        let made: serde_json::Value =
            space.sh(&format!("{program} demo --detach --json")).parse().unwrap();
        let gate = space.item("gate");
        space.sh(&format!(
            "{program} answer {} '{}'",
            text(&gate["id"]),
            text(&list(&gate["options"])[0]["label"])
        ));
        space.until_state(text(&made["runId"]), "completed");
        space.sh(&format!("{program} shutdown"));
    }

    space.write("plan.yaml", "tasks: [{ id: a, run: 'env | grep -c ^npm_config_package=' }]");
    let said = space.sh(&format!("{npx} run plan.yaml 2>&1 || echo exit $?"));
    assert!(said.contains("exited with status 1") && said.ends_with("exit 1"), "{said}");
}
