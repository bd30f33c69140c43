//! What the browser calls.

#![cfg(target_arch = "wasm32")]

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn hydrate() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    app::hydrate();
}

#[wasm_bindgen]
pub fn lay_out(job: &str) -> Result<String, JsError> {
    Ok(app::lay_out(job)?)
}
