//! The page's static files, which the build script embeds.

use axum::{
    Router,
    extract::Path,
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY},
    },
    response::{IntoResponse, Response},
    routing::get,
};

const SCRIPT: &str = "orca-dag.js";
const WASM: &str = "orca-dag.wasm";

struct File {
    /// Its name in the repository, or as the compiler made it.
    source: &'static str,
    /// With a hash of its contents, so that it can be cached for good.
    name: &'static str,
    /// Only this is embedded; the few clients that cannot take it have it unpacked for them.
    brotli: &'static [u8],
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

pub fn router() -> Router {
    Router::new().route("/assets/{name}", get(serve))
}

pub fn addresses() -> app::Assets {
    let address = |source: &str| {
        let embedded = FILES.iter().find(|file| file.source == source);
        format!("/assets/{}", embedded.map_or(source, |file| file.name))
    };
    app::Assets {
        script: address(SCRIPT),
        wasm: address(WASM),
        worker: address("layout-worker.js"),
        style: address("main.css"),
        font: address("patrick-hand.woff2"),
        icon: address("icon.svg"),
    }
}

async fn serve(Path(name): Path<String>, request: HeaderMap) -> Response {
    let Some(file) = FILES.iter().find(|file| file.name == name) else {
        return built_by_cargo_leptos(&name).await.ok_or(StatusCode::NOT_FOUND).into_response();
    };
    let headers = [
        (CONTENT_TYPE, media_type(&name)),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    if accepts_brotli(&request) {
        return (headers, [(CONTENT_ENCODING, "br")], file.brotli).into_response();
    }
    let mut plain = Vec::new();
    brotli_decompressor::BrotliDecompress(&mut &*file.brotli, &mut plain)
        .expect("the build packed it");
    (headers, plain).into_response()
}

/// Under `cargo leptos` the WASM and its glue are not embedded, but lie in its site folder.
async fn built_by_cargo_leptos(name: &str) -> Option<Response> {
    let site = option_env!("LEPTOS_SITE_ROOT").filter(|_| [SCRIPT, WASM].contains(&name))?;
    let contents = tokio::fs::read(format!("{site}/assets/{name}")).await.ok()?;
    Some(
        ([(CONTENT_TYPE, media_type(name)), (CACHE_CONTROL, "no-store")], contents).into_response(),
    )
}

fn accepts_brotli(request: &HeaderMap) -> bool {
    let accepted = request.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    accepted.unwrap_or_default().split(',').any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        coding.trim() == "br" && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        Some("woff2") => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}
