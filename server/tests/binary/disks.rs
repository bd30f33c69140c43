//! A home that is full, read-only or damaged.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use rustix::process::Signal;

use crate::space::{BINARY, Said, Space, eventually, is_alive, signal, text, until_file};

const FILL: &str = "cat /dev/zero > ../disk/fill 2>/dev/null || true";

/// Runs `script` where the home is on a disk of 4 MB. `None` where users cannot mount one.
fn on_small_disk(space: &Space, script: &str) -> Option<Command> {
    fs::create_dir(space.scratch("disk")).unwrap();
    let within = |script: &str| {
        let script = format!("mount -t tmpfs -o size=4m none ../disk; {script}");
        let mut command = space.program("unshare", &["-rm", "sh", "-ec", &script, BINARY]);
        command.env("ORCA_DAG_HOME", space.scratch("disk/home"));
        command
    };
    let can_mount = within("").output().is_ok_and(|output| output.status.success());
    can_mount.then(|| within(script))
}

/// The space's commands reach this server, and the file that fills its disk is returned with it.
fn serve_from_small_disk(space: &mut Space) -> Option<(Child, String)> {
    let mut serve = on_small_disk(space, r#"exec "$0" --no-skill 2>>../disk/log"#)?;
    let server = serve.stdout(Stdio::null()).spawn().unwrap();
    let disk = format!("/proc/{}/root{}", server.id(), space.scratch("disk").display());
    space.set("ORCA_DAG_HOME", format!("{disk}/home"));
    space.server();
    Some((server, format!("{disk}/fill")))
}

fn fill(path: &str) {
    assert!(fs::write(path, vec![0; 5 << 20]).is_err());
}

#[test]
fn when_the_disk_fills_a_run_says_so_waits_and_goes_on_once_there_is_room() {
    let mut space = Space::new();
    let Some((mut server, filler)) = serve_from_small_disk(&mut space) else { return };
    let run = space.start(&format!(
        "tasks: [{{ id: a, run: 'echo > began; {}; echo >> ran' }}, {{ id: b, gate: Go? }}]",
        until_file("go")
    ));
    let gate = space.item("gate");
    space.written("began");
    fill(&filler);
    space.write("go", "");
    space.written("ran");
    space.cli(&["answer", text(&gate["id"]), "approved"]).exits(1).says("the disk is full");
    space.cli(&["status", &run]).exits(0).says("Runs wait, and go on by themselves");
    space.cli(&["doctor"]).exits(1).says("No space left on device");

    fs::remove_file(filler).unwrap();
    space.answer("gate", "approved");
    space.until_state(&run, "completed");
    assert_eq!(space.read("ran"), "\n");
    assert_eq!(space.cli(&["status", &run]).err, "");
    signal(server.id(), Signal::TERM);
    assert!(server.wait().unwrap().success());
}

#[test]
fn ending_the_server_on_a_full_disk_ends_its_tasks() {
    let mut space = Space::new();
    let Some((mut server, filler)) = serve_from_small_disk(&mut space) else { return };
    space.start("tasks: [{ id: a, run: 'echo $$ > pid; exec sleep 600' }]");
    let task = space.written("pid");
    fill(&filler);
    signal(server.id(), Signal::TERM);
    eventually(|| if is_alive(&task) { Err("the task lives") } else { Ok(()) });
    signal(server.id(), Signal::TERM);
    server.wait().unwrap();
}

#[test]
fn a_start_on_a_full_or_read_only_disk_names_the_cause_and_loses_nothing() {
    let remount = |how| format!("mount -o remount,{how} ../disk");
    for (harm, mend, causes) in [
        (FILL.to_owned(), "rm ../disk/fill".to_owned(), &["the disk is full", "No space left"][..]),
        (remount("ro"), remount("rw"), &["Read-only file system"]),
    ] {
        let space = Space::new();
        space.write("plan.yaml", "objective: Kept\ntasks: [{ id: a, run: 'true' }]");
        let script = format!(
            r#""$0" run plan.yaml >/dev/null; "$0" shutdown; {harm}
               if "$0" status || "$0" --no-skill; then exit 9; fi
               {mend}; "$0" status; "$0" shutdown"#
        );
        let Some(mut command) = on_small_disk(&space, &script) else { return };
        let said = Said::of(command.output().unwrap()).exits(0).says("completed  local  1/1  Kept");
        let naming =
            said.err.lines().filter(|line| causes.iter().any(|cause| line.contains(cause)));
        assert_eq!(naming.count(), 2, "{}", said.err);
    }
}

#[test]
fn a_damaged_or_newer_database_is_named_and_left_alone() {
    let space = Space::new();
    space.run("tasks: [{ id: a, run: 'true' }]", "completed");
    space.cli(&["shutdown"]).exits(0);
    let path = space.home().join("orca-dag.db");
    let sound = fs::read(&path).unwrap();
    let with = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    for (bytes, message) in [
        // The last byte of SQLite's `user_version`.
        (with(63, &[99]), "from a newer orca-dag"),
        (with(4096, &[7; 4096]), "is damaged"),
        (sound[..10_000].to_vec(), "is damaged"),
        (b"not a database, but longer than nothing".to_vec(), "is damaged"),
    ] {
        fs::write(&path, &bytes).unwrap();
        space.cli(&["status"]).exits(1).says(message).says("orca-dag's home");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}
