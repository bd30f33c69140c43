//! Deciding from Slack, against the stand-in.

mod answers;
mod cards;
mod fixture;
mod on_orca;
mod setup;
mod troubles;

use self::fixture::InSlack;
use crate::space::Space;

/// The stand-in comes first, so that it outlives the server.
fn joined(mut space: Space) -> (InSlack, Space) {
    (InSlack::join(&mut space), space)
}
