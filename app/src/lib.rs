//! The page: rendered on the server (`ssr`) and brought to life in the browser (`hydrate`).
//!
//! `sketch` draws a Run as markup, `canvas` keeps that drawing live and answers gestures, and `ui`
//! is the Leptos components round it.

mod api;
mod boot;
mod browser;
mod canvas;
mod desk;
mod edit;
pub mod export;
#[cfg(feature = "ssr")]
mod markdown;
#[cfg(feature = "ssr")]
mod patch;
mod rewind;
#[cfg(feature = "ssr")]
mod served;
#[cfg(feature = "ssr")]
pub mod shell;
mod sketch;
mod state;
mod stream;
mod ui;

#[cfg(feature = "ssr")]
pub use api::KEY_HEADER;
pub use boot::{Assets, Boot, Desk, Page, RunPage};

/// Takes over the page that the server rendered.
#[cfg(feature = "hydrate")]
pub fn hydrate() {
    use leptos::prelude::*;

    let data = document().get_element_by_id(boot::BOOT_ELEMENT).and_then(|at| at.text_content());
    let boot = from_json(&data.unwrap_or_default()).expect("the page carries its data");
    hydrate_body(move || view! { <ui::App boot /> });
}

/// Answers a layout job for the worker that keeps large ones off the main thread. Both are JSON.
pub fn lay_out(job: &str) -> serde_json::Result<String> {
    serde_json::to_string(&from_json::<sketch::LayoutJob>(job)?.solve())
}

/// From bytes, as server functions read theirs: a second kind of reader would put a second copy of
/// every deserializer in the WASM.
fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_slice(text.as_bytes())
}
