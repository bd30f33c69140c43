//! The pages, and the server functions behind them.

use app::{Boot, Desk, Page};
use axum::{
    Extension, Router,
    extract::{Path, Query, Request, State},
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY},
    },
    response::{Html, IntoResponse, Response},
    routing::{any, get},
};
use leptos::{nonce::Nonce, prelude::provide_context};
use model::RunId;
use runtime::{Error, Service, clock};
use serde::Deserialize;

use super::{assets, auth::SignIn};

pub fn router(service: Service) -> Router {
    Router::new()
        .route("/", get(home))
        .route("/runs/{id}", get(run))
        .route("/fleet", get(|service, sign_in| desk(Desk::Fleet, service, sign_in)))
        .route("/inbox", get(|service, sign_in| desk(Desk::Inbox, service, sign_in)))
        .route("/api/page/{function}", any(server_function))
        .fallback(not_found)
        .with_state(service)
}

/// What a browser that has not signed in is shown instead of any page.
pub fn signed_out() -> Response {
    let nonce = Nonce::new();
    respond(StatusCode::UNAUTHORIZED, &nonce, app::shell::signed_out(&assets::addresses(), &nonce))
}

#[derive(Deserialize)]
struct Link {
    task: Option<String>,
}

type SigningIn = Option<Extension<SignIn>>;

async fn home(State(service): State<Service>, sign_in: SigningIn) -> Response {
    match service.last_run().await {
        Some(id) => show_run(&service, &id, None, sign_in).await,
        None => render(&service, sign_in, || Page::Welcome).await,
    }
}

async fn run(
    State(service): State<Service>,
    Path(id): Path<RunId>,
    Query(link): Query<Link>,
    sign_in: SigningIn,
) -> Response {
    show_run(&service, &id, link.task, sign_in).await
}

async fn desk(desk: Desk, State(service): State<Service>, sign_in: SigningIn) -> Response {
    let fleet = service.fleet().await;
    let page = move || match fleet {
        Ok(fleet) => desk.page(&fleet),
        Err(error) => Page::Unavailable(error.to_string()),
    };
    render(&service, sign_in, page).await
}

async fn not_found(State(service): State<Service>, sign_in: SigningIn) -> Response {
    render(&service, sign_in, || Page::NotFound).await
}

async fn server_function(State(service): State<Service>, request: Request) -> impl IntoResponse {
    leptos_axum::handle_server_fns_with_context(move || provide_context(service.clone()), request)
        .await
}

async fn show_run(
    service: &Service,
    id: &RunId,
    task: Option<String>,
    sign_in: SigningIn,
) -> Response {
    let found = service.run(id).await;
    let page = move || match found {
        Ok(run) => Page::of_run(run, task.as_deref()),
        Err(Error::NoSuchRun(_)) => Page::NotFound,
        Err(error) => Page::Unavailable(error.to_string()),
    };
    render(service, sign_in, page).await
}

/// Laying out and drawing a large Run takes long enough to keep off the async threads.
async fn render(
    service: &Service,
    sign_in: SigningIn,
    page: impl FnOnce() -> Page + Send + 'static,
) -> Response {
    // If the list cannot be read, the page is still worth having; the stream brings the list later.
    let runs = service.runs().await.unwrap_or_default();
    let drawn = tokio::task::spawn_blocking(move || {
        let boot = Boot { page: page(), now: clock::now(), runs, assets: assets::addresses() };
        let status = match boot.page {
            Page::Run(_) | Page::Desk(..) | Page::Welcome => StatusCode::OK,
            Page::NotFound => StatusCode::NOT_FOUND,
            Page::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let (nonce, key) = (Nonce::new(), sign_in.map(|Extension(sign_in)| sign_in.key));
        respond(status, &nonce, app::shell::document(boot, &nonce, key.as_deref()))
    });
    drawn.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn respond(status: StatusCode, nonce: &Nonce, html: String) -> Response {
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
         font-src 'self'; img-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'"
    );
    // `same-origin`, as under `no-referrer` some browsers send `Origin: null` with our own writes.
    let headers = [
        (CONTENT_SECURITY_POLICY, policy.as_str()),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
    ];
    (status, headers, Html(html)).into_response()
}
