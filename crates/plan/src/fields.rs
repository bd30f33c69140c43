//! The keys of a plan, listed once for both the reader and the JSON Schema.

pub struct Field {
    pub key: &'static str,
    pub shape: Shape,
    pub about: &'static str,
    /// What other tools call it.
    pub elsewhere: &'static [&'static str],
}

pub enum Shape {
    Text,
    Flag,
    Count { min: u32, max: u32 },
    Duration,
    OneOf(&'static [&'static str]),
    Ids,
    Object(&'static [Field]),
    Tasks,
    Gate,
    GateOptions,
    Review,
    Inputs,
}

const fn field(key: &'static str, shape: Shape, about: &'static str) -> Field {
    Field { key, shape, about, elsewhere: &[] }
}

impl Field {
    const fn elsewhere(self, names: &'static [&'static str]) -> Self {
        Self { elsewhere: names, ..self }
    }
}

pub const PLAN: &[Field] = &[
    field("$schema", Shape::Text, "Where an editor finds this schema."),
    field("objective", Shape::Text, "What the Run is for.").elsewhere(&[
        "name",
        "title",
        "description",
        "goal",
    ]),
    field("ticket", Shape::Text, "A name that commands take in place of the Run's id."),
    field("inputs", Shape::Inputs, "A workflow's inputs, each used as {{ name }}."),
    field(
        "engine",
        Shape::OneOf(&["local", "orca"]),
        "Default: orca if it is running and knows this workspace, else local.",
    ),
    field(
        "isolation",
        Shape::OneOf(&["worktree", "shared"]),
        "A worktree for each task, or one folder for all. Default: worktree in a git repository.",
    ),
    field("setup", Shape::Text, "A shell command that runs once in each new worktree."),
    field("verify", Shape::Text, "A shell command that the merged result must pass."),
    field(
        "remote",
        Shape::Text,
        "The git remote that carries code to and from tasks on other Orca servers.",
    ),
    field(
        "max_parallel",
        Shape::Count { min: 1, max: model::limits::WORKERS },
        "How many tasks run at once. Default: 4.",
    )
    .elsewhere(&["concurrency", "parallel", "maxConcurrency"]),
    field(
        "reuse_workers",
        Shape::Flag,
        "On Orca: give an idle worker the next task instead of a fresh conversation.",
    ),
    field(
        "defaults",
        Shape::Object(DEFAULTS),
        "Settings for agent tasks that have none of their own.",
    ),
    field("tasks", Shape::Tasks, "The tasks, in any order.").elsewhere(&["steps", "jobs", "nodes"]),
];

const HARNESS: Field = field(
    "harness",
    Shape::Text,
    "claude, codex, opencode, gemini, kimi, cursor, grok, acp:<command>, or a shell command.",
)
.elsewhere(&["agent"]);
const MODEL: Field =
    field("model", Shape::Text, "The model. On Orca, only for claude, codex, cursor and opencode.");
const EFFORT: Field = field(
    "effort",
    Shape::Text,
    "The reasoning effort, for claude, codex and cursor. Needs a model.",
);
const PERMISSIONS: Field = field(
    "permissions",
    Shape::OneOf(&["default", "ask", "allow"]),
    "On the local engine: what an agent may do without asking.",
);
const ON: Field = field("on", Shape::Text, "On Orca: the saved environment to run the task on.");
const RETRIES: Field =
    field("retries", Shape::Count { min: 0, max: 100 }, "How often to try again after a failure.")
        .elsewhere(&["retry"]);
const TIMEOUT: Field =
    field("timeout", Shape::Duration, "How long one attempt may take, such as 90s or 45m.");

const BY_WORKER: Field =
    field("worker", Shape::Text, "A file in .orca-dag/workers, by its name: who does it, and how.");

pub const WORKER: &[Field] = &[
    field("name", Shape::Text, "For people. Plans use the file's name."),
    field("description", Shape::Text, "What it is good for."),
    HARNESS,
    MODEL,
    EFFORT,
    PERMISSIONS,
];

pub const INPUT: &[Field] = &[
    field("description", Shape::Text, "What to give."),
    field("default", Shape::Text, "Without one, the input is required."),
    field("required", Shape::Flag, "With false, it is empty unless given."),
];

pub const DEFAULTS: &[Field] =
    &[BY_WORKER, HARNESS, MODEL, EFFORT, PERMISSIONS, ON, RETRIES, TIMEOUT];

pub const TASK: &[Field] = &[
    field("id", Shape::Text, "The task's name in `needs` and on the command line."),
    field("title", Shape::Text, "Shown in the graph. Default: the id.")
        .elsewhere(&["name", "label"]),
    field("needs", Shape::Ids, "Tasks that must be accepted first.").elsewhere(&[
        "deps",
        "depends",
        "depends_on",
        "dependencies",
        "after",
        "requires",
    ]),
    field("spec", Shape::Text, "Instructions for an agent.").elsewhere(&[
        "prompt",
        "description",
        "instructions",
    ]),
    field("run", Shape::Text, "A shell command, instead of a spec.")
        .elsewhere(&["command", "cmd", "script", "shell"]),
    field("gate", Shape::Gate, "A question that a person must approve before the task starts.")
        .elsewhere(&["approval"]),
    field("done", Shape::Flag, "It was finished before the Run, so it does not start.")
        .elsewhere(&["status", "completed", "finished"]),
    BY_WORKER,
    HARNESS,
    MODEL,
    EFFORT,
    PERMISSIONS,
    ON,
    RETRIES,
    TIMEOUT,
    field(
        "estimate",
        Shape::Duration,
        "How long it should take. The longest remaining path starts first.",
    ),
    field("artifacts", Shape::Ids, "Files or folders that the task must leave, not empty.")
        .elsewhere(&["outputs"]),
    field("verify", Shape::Text, "A shell command that the task's work must pass.")
        .elsewhere(&["check", "test"]),
    field(
        "review",
        Shape::Review,
        "Who reads the work before it is accepted: human, or a harness.",
    )
    .elsewhere(&["reviewer"]),
];

pub const REVIEW: &[Field] = &[
    BY_WORKER,
    field("spec", Shape::Text, "What the reviewer is to look for."),
    HARNESS,
    MODEL,
    EFFORT,
    field(
        "rounds",
        Shape::Count { min: 1, max: 20 },
        "How many reviews may ask for changes before a person decides. Default: 2.",
    ),
];

pub const GATE: &[Field] = &[
    field("question", Shape::Text, "What to ask."),
    field("options", Shape::GateOptions, "The answers on offer. Reject is always added.")
        .elsewhere(&["choices"]),
];

pub const GATE_OPTION: &[Field] = &[
    field("label", Shape::Text, "The answer."),
    field("refuses", Shape::Flag, "This answer keeps the task from starting."),
];
