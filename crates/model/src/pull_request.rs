use std::fmt;

use serde::{Deserialize, Serialize};

/// A Run's pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    /// Starts with `https://` or `http://`.
    pub url: String,
    /// `None` until `gh` has told us.
    pub standing: Option<Standing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub merge: MergeState,
    pub review: ReviewState,
    pub ci: CiState,
}

words!(MergeState {
    Draft => "draft", Open => "open", Conflicting => "conflicting", Merged => "merged",
    Closed => "closed"
});

words!(ReviewState {
    Unreviewed => "not reviewed", Required => "review required", Approved => "approved",
    ChangesRequested => "changes requested"
});

words!(CiState {
    Absent => "no checks", Running => "checks running", Passing => "checks pass",
    Failing => "checks fail"
});

impl Standing {
    pub fn is_ready_to_merge(self) -> bool {
        self.merge == MergeState::Open
            && matches!(self.review, ReviewState::Approved | ReviewState::Unreviewed)
            && matches!(self.ci, CiState::Passing | CiState::Absent)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.merge, self.review, self.ci)
    }
}

impl PullRequest {
    /// `None` for anything but a web address, which a page can safely link to.
    pub fn at(url: &str) -> Option<Self> {
        let url = url.trim();
        let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
        let is_odd = |character: char| character.is_whitespace() || character.is_control();
        (!rest.is_empty() && !rest.contains(is_odd))
            .then(|| Self { url: url.to_owned(), standing: None })
    }

    /// Its state may still change.
    pub fn is_live(&self) -> bool {
        self.standing
            .is_none_or(|now| !matches!(now.merge, MergeState::Merged | MergeState::Closed))
    }
}
