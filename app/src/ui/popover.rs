use leptos::{
    ev::{FocusEvent, KeyboardEvent},
    html::{Button, Div},
    prelude::*,
};
use wasm_bindgen::JsCast;

/// Whether a [`Popover`] is open.
#[derive(Clone, Copy)]
pub struct Flap {
    pub open: RwSignal<bool>,
    button: NodeRef<Button>,
}

impl Flap {
    pub fn new() -> Self {
        Self { open: RwSignal::new(false), button: NodeRef::new() }
    }

    /// Closes it, and gives the focus back to its button.
    pub fn close(self) {
        self.open.set(false);
        self.button.get_untracked().inspect(|button| crate::browser::focus(button));
    }
}

/// A button that shows `face` and unfolds its children, until Escape or the focus leaves.
#[component]
pub fn Popover(
    flap: Flap,
    class: &'static str,
    face: AnyView,
    children: ChildrenFn,
) -> impl IntoView {
    let root = NodeRef::<Div>::new();
    let leave = move |event: FocusEvent| {
        let next = event.related_target().map(JsCast::unchecked_into::<web_sys::Node>);
        if root.try_get_untracked().flatten().is_some_and(|root| !root.contains(next.as_ref())) {
            flap.open.try_set(false);
        }
    };
    let escape = move |event: KeyboardEvent| {
        if event.key() == "Escape" && flap.open.get_untracked() {
            event.stop_propagation();
            // It would close a dialog too, with all that is typed in it.
            event.prevent_default();
            flap.close();
        }
    };
    // Safari does not focus a clicked button, so the wrapper takes the focus and it stays inside.
    view! {
        <div class=format!("popover {class}") tabindex="-1" node_ref=root on:focusout=leave on:keydown=escape>
            <button
                type="button"
                class="face"
                aria-expanded=move || flap.open.get().to_string()
                node_ref=flap.button
                on:click=move |_| flap.open.update(|open| *open = !*open)
            >
                {face}
            </button>
            {move || flap.open.get().then(|| view! { <div class="flap">{children()}</div> })}
        </div>
    }
    .into_any()
}
