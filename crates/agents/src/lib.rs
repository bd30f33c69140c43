//! Talks to coding agents over the Agent Client Protocol (ACP).
//!
//! An [`Agent`] is one process with one conversation. What differs between agents is in [`FACTS`];
//! the protocol's JSON stays in this crate. [`tools`] is the MCP server through which an agent
//! reports and asks.

mod agent;
mod calls;
mod earlier;
mod facts;
mod failure;
mod launch;
mod link;
mod probe;
mod requests;
mod session;
pub mod tools;
mod wire;

pub use agent::{Agent, Happening, Stop};
pub use earlier::{Earlier, conversations};
pub use facts::{FACTS, Facts};
pub use failure::Failure;
pub use launch::Launch;
pub use probe::{Login, Probe, probe};
pub use requests::{Permission, Question};
pub use session::{Session, Wanted};

/// At most `bytes` of `text`, from its start, marked where it was cut.
pub fn shortened(text: &str, bytes: usize) -> String {
    match text.floor_char_boundary(bytes) {
        end if end == text.len() => text.to_owned(),
        end => format!("{}… [{} more bytes]", &text[..end], text.len() - end),
    }
}

/// 128 random bits, as text.
fn secret() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(hex::encode(bytes))
}
