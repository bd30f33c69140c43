//! Holds a reply against a recorded one, learning which of our ids stands for which of theirs.

use std::collections::BTreeMap;

use serde_json::Value;

const ID_PREFIXES: &str = "run_ task_ ctx_ gate_ msg_ relay_ delivery_ term_ wtr_";

/// Opaque values that a later call passes back.
const TOKENS: &str = "id repoId cursor nextCursor orchestrationRequestId";

/// Values that must be equal. So must every boolean, and whether a value is null.
const STATE: &str = "action code condition consumerGeneration consumer_generation count deps \
    dispatchStatus display_name exitCode failedStage failure_count fallbackReason kind legacy options \
    ownershipState priority processAction question read reason releaseState reset resolution \
    retainedReason role source spec stage state status subject task_title terminalState to_handle \
    totalCount type workerState answer appVersion bytesWritten outcome filesModified timeoutMs \
    active reclaimable retained released";

/// Advice, screen text, and what follows from the machine or from having no window.
const IGNORED: &str = "warning warnings capabilities tail topologyRevisions lastOutputAt \
    launch_token_hash validFlags suggestions nextSteps nextCommandArgs guide effectsApplied \
    requiredContractVersion lastUsedAt";

/// Records of which the fake prints only the fields that a coordinator could want.
const ABRIDGED: &str = "worktree worktrees repos data";

fn lists(list: &str, key: &str) -> bool {
    list.split_whitespace().any(|entry| entry == key)
}

fn is_id(text: &str) -> bool {
    ID_PREFIXES
        .split(' ')
        .filter_map(|prefix| text.strip_prefix(prefix))
        .any(|rest| rest.len() >= 12 && rest.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
}

/// Digits aside, as in `0000-00-00 00:00:00`.
fn time_form(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "0")
}

#[derive(Default)]
pub struct Comparison {
    pub ours_for: BTreeMap<String, String>,
    pub differences: Vec<String>,
}

impl Comparison {
    pub fn translate(&self, text: &str) -> String {
        // In reverse order a worktree's id comes before its repository's, which it starts with.
        let pairs = self.ours_for.iter().rev();
        pairs.fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
    }

    pub fn compare(&mut self, path: &str, theirs: &Value, ours: &Value) {
        let key = path.rsplit('.').next().unwrap_or_default();
        let agrees = match (theirs, ours) {
            _ if lists(IGNORED, key) => true,
            (Value::Object(_), Value::Null) if key == "data" => true,
            (Value::Object(their_fields), Value::Object(our_fields)) => {
                for (name, value) in their_fields {
                    let is_optional =
                        lists(ABRIDGED, key) || lists(IGNORED, name) || name == "data";
                    match our_fields.get(name) {
                        Some(ours) => self.compare(&format!("{path}.{name}"), value, ours),
                        None if is_optional => {}
                        None => self.differences.push(format!("{path}.{name} is missing")),
                    }
                }
                let extra = our_fields.keys().filter(|name| !their_fields.contains_key(*name));
                self.differences.extend(extra.map(|name| format!("{path}.{name} is extra")));
                true
            }
            (Value::Array(theirs), Value::Array(ours)) if theirs.len() == ours.len() => {
                for (theirs, in_place) in theirs.iter().zip(ours) {
                    // Only these lists have no dependable order.
                    let id = theirs.get("id").or(theirs.get("handle")).and_then(Value::as_str);
                    let id = id.filter(|_| lists("tasks terminals runs worktrees", key));
                    let id = id.map(|id| Value::from(self.translate(id)));
                    let same =
                        ours.iter().find(|it| it.get("id").or(it.get("handle")) == id.as_ref());
                    self.compare(path, theirs, same.filter(|_| id.is_some()).unwrap_or(in_place));
                }
                true
            }
            (Value::String(theirs), Value::String(ours)) => {
                self.strings_agree(path, key, theirs, ours)
            }
            (Value::Number(_), Value::Number(_)) if !lists(STATE, key) => true,
            _ => theirs == ours,
        };
        if !agrees {
            self.differences.push(format!("{path}: recorded {theirs:.200}, got {ours:.200}"));
        }
    }

    fn strings_agree(&mut self, path: &str, key: &str, theirs: &str, ours: &str) -> bool {
        if lists("payload result", key)
            && let (Ok(theirs), Ok(ours)) =
                (serde_json::from_str(theirs), serde_json::from_str(ours))
        {
            self.compare(path, &theirs, &ours);
            return true;
        }
        if is_id(theirs) {
            return self.ours_for.entry(theirs.into()).or_insert_with(|| ours.into()) == ours;
        }
        if lists(TOKENS, key) && theirs.len() > 30 {
            self.ours_for.insert(theirs.into(), ours.into());
        }
        if key.ends_with("_at") {
            return time_form(theirs) == time_form(ours);
        }
        let is_sentence = path.ends_with("Rejection.reason");
        is_sentence || !lists(STATE, key) || self.translate(theirs) == ours
    }
}
