//! The HTML document round the page, as the server writes it.

use leptos::prelude::*;

use crate::{
    Assets, Boot, Page,
    api::KEY_SLOT,
    boot::BOOT_ELEMENT,
    sketch::Escaped,
    ui::{
        App, SignedOut, THEME_SLOT,
        attention::{tab_title, waiting_besides},
        page_name, page_title,
    },
};

/// A whole page, ready to hydrate. `key` is that of a browser which has just signed in.
pub fn document(boot: Boot, nonce: &str, key: Option<&str>) -> String {
    let assets = boot.assets.clone();
    let waiting = |besides| waiting_besides(&boot.runs, besides);
    let title = match &boot.page {
        Page::Run(page) => page_title(&page.run, waiting(Some(page.run.id()))),
        Page::Desk(desk, _) => tab_title(waiting(None), &page_name(Some(*desk))),
        Page::Welcome | Page::NotFound | Page::Unavailable(_) => page_name(None),
    };
    let (script, wasm) = (&assets.script, &assets.wasm);
    let head = format!(
        r#"{}<link rel="modulepreload" href="{script}" nonce="{nonce}">
<link rel="preload" href="{wasm}" as="fetch" type="application/wasm" crossorigin>
<script type="module" nonce="{nonce}">import load, {{ hydrate }} from "{script}"; await load({{ module_or_path: "{wasm}" }}); hydrate();</script>"#,
        key.map_or_default(|key| sign_in(nonce, key)),
    );
    let data = inert_json(&boot);
    let body = render(|| view! { <App boot /> }.into_any());
    let data = format!(r#"<script type="application/json" id="{BOOT_ELEMENT}">{data}</script>"#);
    frame(&title, &assets, nonce, &head, &(body + &data))
}

/// The page for a browser that has not signed in. It needs no hydration and knows nothing.
pub fn signed_out(assets: &Assets, nonce: &str) -> String {
    let body = render(|| view! { <SignedOut /> }.into_any());
    frame("Sign in · orca-dag", assets, nonce, "", &body)
}

fn render(view: impl FnOnce() -> AnyView) -> String {
    let owner = Owner::new();
    let html = owner.with(|| view().to_html());
    owner.unset_with_forced_cleanup();
    html
}

fn sign_in(nonce: &str, key: &str) -> String {
    let key = inert_json(&key);
    format!(
        r#"<script nonce="{nonce}">{{ const here = new URL(location); here.searchParams.delete("token"); history.replaceState(null, "", here); localStorage.setItem("{KEY_SLOT}", {key}); }}</script>"#
    )
}

/// JSON that cannot end the `<script>` it is put in.
fn inert_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("page data is plain JSON").replace('<', "\\u003c")
}

fn frame(title: &str, assets: &Assets, nonce: &str, head: &str, body: &str) -> String {
    let (title, Assets { style, font, icon, .. }) = (Escaped(title), assets);
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
{head}
<script nonce="{nonce}">document.documentElement.dataset.theme = localStorage.getItem("{THEME_SLOT}") ?? "system";</script>
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="stylesheet" href="{style}">
<link rel="preload" href="{font}" as="font" type="font/woff2" crossorigin>
<link rel="icon" href="{icon}">
</head>
<body>{body}</body>
</html>"#
    )
}
