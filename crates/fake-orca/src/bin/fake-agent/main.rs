//! A scripted coding agent, for the fake Orca and the real one. `README.md` lists its directives.

mod assignment;
mod console;
mod script;

use assignment::Assignment;
use console::Console;

const MODELS: &str = "alpha/large\nalpha/small\nbeta/coder";

fn main() {
    let argv: Vec<String> = std::env::args().collect();
    let args: Vec<&str> = argv[1..].iter().map(String::as_str).collect();
    match args[..] {
        ["models", ..] => return println!("{MODELS}"),
        ["--version"] => return println!("fake-agent {}", env!("CARGO_PKG_VERSION")),
        // Orca probes `codex` this way and `doctor` opencode, and each would wait for an answer.
        _ if args.contains(&"app-server") || args.contains(&"acp") => std::process::exit(1),
        _ => {}
    }
    let name = argv[0].rsplit('/').next().unwrap_or_default();
    let shown = args.iter().map(|arg| if arg.contains('\n') { "<prompt>" } else { arg });
    println!("argv: {}", serde_json::Value::from_iter([name].into_iter().chain(shown)));

    let mut console = Console::open();
    if let Some(assignment) = args.iter().find_map(|arg| Assignment::read(arg)) {
        return script::carry_out(&assignment, &mut console);
    }
    if args.first() == Some(&"run") {
        return println!("no task in the prompt");
    }
    match args.windows(2).rfind(|pair| matches!(pair[0], "--model" | "-m")).map(|pair| pair[1]) {
        Some("never-ready") => {
            console.show_working();
            console.wait_for_hangup();
        }
        Some("trust") => {
            println!("Do you trust this folder?");
            console.wait_for_hangup();
        }
        _ => converse(&mut console),
    }
}

fn converse(console: &mut Console) {
    console.show_idle();
    while let Some(prompt) = console.next_prompt() {
        match Assignment::read(&prompt) {
            Some(assignment) => {
                console.show_working();
                script::carry_out(&assignment, console);
                console.show_idle();
            }
            None => println!("heard: {}", prompt.lines().next().unwrap_or_default()),
        }
    }
}
