//! A Run's pull request: what the tasks say they did, and how it stands.

use model::{CiState, MergeState, Phase, ReviewState, Standing};
use runtime::fleet::Origin;

use super::{Scene, before_any_diff, listed};
use crate::blocks::{Markup, Message};

const RESULTS: usize = 15;

impl Scene<'_> {
    pub(super) fn pull_request_card(&self, remark: Option<&str>) -> Message {
        let run = self.run;
        let mut message = Message::new(&format!("Pull request: {}", Origin::of(run).objective));
        let Some(request) = &run.code.pull_request else {
            message.markup(Markup::new("It is no longer linked to its Run."));
            self.sign(&mut message, &[]);
            return message;
        };
        let state = request.standing.map_or(Markup::new("Its state is not known yet"), standing);
        message.markup(state.words("\n").link(&request.url, "Open the pull request"));
        message.text(remark.unwrap_or_default());
        let done = (0..run.tasks.len()).filter(|&task| run.phase(task) == Phase::Completed);
        let results = done
            .map(|task| run.task(task))
            .filter(|task| task.def.is_planned())
            .filter_map(|task| {
                let (label, result) = (task.def.label(), before_any_diff(task.result()?).trim());
                // A command's result is its output.
                let has_summary = task.def.is_agent() && !result.is_empty();
                Some(if has_summary { format!("{label}: {result}") } else { label.to_owned() })
            });
        message.text(&listed("What was done", results, RESULTS));
        self.sign(&mut message, &[run.branch().unwrap_or_default()]);
        message
    }
}

fn standing(standing: Standing) -> Markup {
    let (sign, verdict) = match standing.merge {
        _ if standing.is_ready_to_merge() => (":white_check_mark: ", "Ready to merge"),
        MergeState::Merged => (":tada: ", "Merged"),
        MergeState::Closed => (":no_entry_sign: ", "Closed"),
        MergeState::Draft => (":memo: ", "Draft"),
        MergeState::Conflicting => (":x: ", "In conflict"),
        _ if standing.ci == CiState::Failing
            || standing.review == ReviewState::ChangesRequested =>
        {
            (":x: ", "Needs work")
        }
        MergeState::Open => (":hourglass_flowing_sand: ", "Not ready yet"),
    };
    let line = Markup::new(sign).bold(verdict);
    line.words(" · ").words(standing.review.as_str()).words(" · ").words(standing.ci.as_str())
}
