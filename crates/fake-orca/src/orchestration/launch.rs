//! The command line that Orca types to start an agent.

use crate::{
    args::Args,
    error::{Error, Result},
};

/// Agents whose program is their id, typed here with no flags.
const PLAIN_AGENTS: &str = "claude-agent-teams openclaude autohand ante trae opencode mimo-code pi \
    omp prime-agent antigravity aider goose amp kilo kiro crush aug cline codebuff command-code \
    continue droid mistral-vibe qwen-code rovo hermes openclaw copilot devin";

pub fn command_line(args: &Args) -> Result<String> {
    let agent = args.get("agent").unwrap_or_default();
    let (program, skip_approvals): (_, &[_]) = match agent {
        "claude" => (agent, &["--dangerously-skip-permissions"]),
        "codex" => (agent, &["--dangerously-bypass-approvals-and-sandbox"]),
        "cursor" => ("cursor-agent", &["--yolo"]),
        "gemini" | "kimi" => (agent, &["--yolo"]),
        "grok" => (agent, &["--permission-mode", "bypassPermissions"]),
        _ if PLAIN_AGENTS.split(' ').any(|id| id == agent) => (agent, &[]),
        _ => return Err(Error::new("agent_unconfigured", "--agent names no known agent.")),
    };
    let mut words: Vec<String> = skip_approvals.iter().map(|flag| flag.to_string()).collect();
    match (agent, args.owned("model")) {
        (_, None) if args.get("effort").is_some() => {
            return Err(Error::invalid("--effort needs --model."));
        }
        (_, None) => {}
        ("claude" | "cursor", Some(model)) => words.extend(["--model".into(), model]),
        ("codex", Some(model)) => words.extend(["-m".into(), model]),
        _ => return Err(Error::invalid(format!("{agent} takes no --model."))),
    }
    match (agent, args.get("effort")) {
        (_, None) => {}
        ("claude", Some(effort @ ("low" | "medium" | "high" | "xhigh" | "max"))) => {
            words.extend(["--effort".into(), effort.into()]);
        }
        ("codex", Some(effort @ ("minimal" | "low" | "medium" | "high" | "xhigh"))) => {
            words.extend(["-c".into(), format!("model_reasoning_effort={effort}")]);
        }
        (_, Some(effort)) => {
            return Err(Error::invalid(format!("{agent} has no effort {effort}.")));
        }
    }
    let quoted = words.iter().map(|word| format!(" '{}'", word.replace('\'', r"'\''")));
    Ok(format!("{program}{}", quoted.collect::<String>()))
}
