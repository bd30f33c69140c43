//! Who does the selected tasks: harness, model, effort and server.

use leptos::{prelude::*, task::spawn_local};
use model::{Choice, Harness, ResolvedAgent, TaskId};

use crate::{
    api,
    state::Board,
    ui::{
        controls::{HARNESS_PROMPT, harness_items},
        picker::{Item, Picker, matching, setting_face},
        popover::Flap,
    },
};

const EFFORTS: [&str; 3] = ["low", "medium", "high"];

/// The agent tasks that are being set.
#[derive(Clone, Copy)]
struct Targets {
    board: Board,
    ids: StoredValue<Vec<TaskId>>,
}

/// What the targets have for one setting.
#[derive(Clone, PartialEq)]
enum Shared {
    Mixed,
    Unset,
    All(String),
}

impl Shared {
    fn value(&self) -> &str {
        match self {
            Self::All(value) => value,
            Self::Mixed | Self::Unset => "",
        }
    }
}

impl Targets {
    fn shared(self, read: fn(ResolvedAgent) -> Option<String>) -> Memo<Shared> {
        let ids = self.ids.get_value();
        self.board.watch(move |run| {
            let tasks = ids.iter().filter_map(|id| run.find(id.as_str()));
            let mut values = tasks.map(|task| read(run.agent(task)));
            let first = values.next().flatten();
            match values.all(|value| value == first) {
                true => first.map_or(Shared::Unset, Shared::All),
                false => Shared::Mixed,
            }
        })
    }

    fn picker(self, setting: Setting) -> AnyView {
        let Setting { name, prompt, unset, value, flap, items, choice } = setting;
        let shown = Signal::derive(move || match value.get() {
            Shared::Mixed => "mixed".to_owned(),
            Shared::Unset => unset.to_owned(),
            Shared::All(value) => value,
        });
        let items = Callback::new(move |query: String| {
            let hint = "as the plan or the Run says".to_owned();
            let reset = Item { label: "Default".to_owned(), hint, ..Item::default() };
            let mut all = Vec::from_iter(query.trim().is_empty().then_some(reset));
            all.extend(items(&query, value.read().value()));
            all
        });
        let on_pick = Callback::new(move |picked: String| {
            self.board
                .choose(choice(self.ids.get_value(), Some(picked).filter(|it| !it.is_empty())));
        });
        view! { <Picker class="setting" face=setting_face(name, shown) prompt items on_pick flap /> }
            .into_any()
    }
}

/// Answers what was typed, given the present value.
type Items = Box<dyn Fn(&str, &str) -> Vec<Item> + Send + Sync>;

struct Setting {
    name: &'static str,
    prompt: &'static str,
    /// What it is called when nothing is set.
    unset: &'static str,
    value: Memo<Shared>,
    flap: Flap,
    items: Items,
    choice: fn(Vec<TaskId>, Option<String>) -> Choice,
}

pub fn settings(board: Board, ids: Vec<TaskId>) -> AnyView {
    let targets = Targets { board, ids: StoredValue::new(ids) };
    let harness = targets.shared(|agent| Some(agent.harness.to_string()));
    let model = targets.shared(|agent| agent.model);
    let common = move || Harness::from(harness.read().value());
    let takes_effort =
        Memo::new(move |_| common().takes_effort() && *model.read() != Shared::Unset);
    let harness_picker = targets.picker(Setting {
        name: "Harness",
        prompt: HARNESS_PROMPT,
        unset: "default",
        value: harness,
        flap: Flap::new(),
        items: Box::new(harness_items),
        choice: |ids, name| Choice::Harness(ids, name.as_deref().map(Harness::from)),
    });
    view! {
        <div class="row settings">
            {harness_picker}
            {move || common().takes_model_on(board.run.read_untracked().info.engine).then(|| model_picker(targets, common(), model))}
            {move || takes_effort.get().then(|| effort_picker(targets))}
            {board.run.read_untracked().on_orca().then(|| server_picker(targets))}
        </div>
    }
    .into_any()
}

fn model_picker(targets: Targets, harness: Harness, value: Memo<Shared>) -> AnyView {
    let flap = Flap::new();
    let known = fetched_on_opening(targets.board, flap, move || api::read_models(harness.clone()));
    targets.picker(Setting {
        name: "Model",
        prompt: "Search, or type a model",
        unset: "default",
        value,
        flap,
        items: suggesting(known),
        choice: Choice::Model,
    })
}

fn effort_picker(targets: Targets) -> AnyView {
    targets.picker(Setting {
        name: "Effort",
        prompt: "Search, or type a level",
        unset: "default",
        value: targets.shared(|agent| agent.effort),
        flap: Flap::new(),
        items: suggesting(RwSignal::new(EFFORTS.map(str::to_owned).to_vec())),
        choice: Choice::Effort,
    })
}

fn server_picker(targets: Targets) -> AnyView {
    let flap = Flap::new();
    targets.picker(Setting {
        name: "On",
        prompt: "Search Orca servers",
        unset: "this machine",
        value: targets.shared(|agent| agent.on),
        flap,
        items: suggesting(fetched_on_opening(targets.board, flap, api::read_environments)),
        choice: Choice::On,
    })
}

/// Listing takes a call to a slow program, so it waits until someone looks.
fn fetched_on_opening<F: Future<Output = Result<Vec<String>, api::Failure>> + 'static>(
    board: Board,
    flap: Flap,
    fetch: impl Fn() -> F + 'static,
) -> RwSignal<Vec<String>> {
    let known = RwSignal::new(Vec::new());
    Effect::new(move || {
        if flap.open.get() && known.read_untracked().is_empty() {
            let names = fetch();
            spawn_local(async move {
                match names.await {
                    Ok(names) => drop(known.try_set(names)),
                    Err(failure) => board.session.report(failure),
                }
            });
        }
    });
    known
}

/// The `known` names that match, and then whatever was typed.
fn suggesting(known: RwSignal<Vec<String>>) -> Items {
    Box::new(move |query, current| {
        let (mut names, typed) = (known.get(), query.trim());
        if !current.is_empty() && !names.iter().any(|name| name == current) {
            names.insert(0, current.to_owned());
        }
        let item = |name: &String| Item { current: name == current, ..Item::plain(name) };
        let mut items = matching(names.iter().map(item), typed);
        if !typed.is_empty() && !names.iter().any(|name| name == typed) {
            items.push(Item { hint: "as typed".to_owned(), ..Item::plain(typed) });
        }
        items
    })
}
