//! The HTTP server: the REST API, the stream, the pages and their files, all behind [`auth`].

mod assets;
pub mod auth;
pub mod code;
mod conversations;
pub mod edits;
mod failure;
mod fleet;
mod lanes;
mod original;
mod pages;
mod runs;
mod server;
mod stream;
pub mod wire;

use axum::{Json, Router, extract::DefaultBodyLimit, http::StatusCode, middleware, routing};
use model::limits;
use utoipa::openapi::{
    Info, OpenApi, Paths,
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};
use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::{failure::Failure, server::Server};

/// A plan at its limit, with room for JSON's escapes. Also bounds the images of a follow-up.
const BODY_LIMIT: usize = 2 * limits::PLAN_BYTES + 1024 * 1024;

pub fn router(server: Server, token: &str) -> Router {
    let (api, document) = OpenApiRouter::with_openapi(document())
        .routes(routes!(original::health))
        .routes(routes!(original::list_runs, original::create_run))
        .routes(routes!(original::dag))
        .routes(routes!(original::terminals))
        .routes(routes!(original::start))
        .routes(routes!(original::stop))
        .routes(routes!(original::status))
        .routes(routes!(original::resolve_gate))
        .routes(routes!(original::reset))
        .routes(routes!(original::read_config, original::write_config))
        .routes(routes!(original::models))
        .routes(routes!(runs::apply))
        .routes(routes!(runs::named))
        .routes(routes!(runs::snapshot))
        .routes(routes!(runs::preview))
        .routes(routes!(runs::command))
        .routes(routes!(edits::edit))
        .routes(routes!(edits::jit))
        .routes(routes!(edits::next))
        .routes(routes!(edits::mark))
        .routes(routes!(code::diff))
        .routes(routes!(code::land))
        .routes(routes!(code::open_pull_request))
        .routes(routes!(code::refresh_pull_request))
        .routes(routes!(code::archive))
        .routes(routes!(code::delete))
        .routes(routes!(runs::log))
        .routes(routes!(conversations::transcript))
        .routes(routes!(conversations::steer))
        .routes(routes!(lanes::dispatch))
        .routes(routes!(lanes::list, lanes::start))
        .routes(routes!(lanes::read))
        .routes(routes!(lanes::prompt))
        .routes(routes!(lanes::abort))
        .routes(routes!(lanes::resume))
        .routes(routes!(lanes::renew, lanes::release))
        .routes(routes!(lanes::conversations))
        .routes(routes!(fleet::read))
        .routes(routes!(fleet::follow))
        .routes(routes!(fleet::report))
        .routes(routes!(fleet::label))
        .routes(routes!(fleet::show_terminal))
        .routes(routes!(runs::inbox))
        .routes(routes!(runs::answer))
        .routes(routes!(server::open_workspace))
        .routes(routes!(server::shutdown))
        .routes(routes!(server::troubles))
        .routes(routes!(stream::stream))
        .split_for_parts();
    let no_route =
        async || Failure::new(StatusCode::NOT_FOUND, "not_found", "there is no such route");
    let no_method = async || {
        Failure::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "method_not_allowed",
            "this route does not take that method",
        )
    };
    api.route("/api/openapi.json", routing::get(async move || Json(document)))
        .route("/api/{*unknown}", routing::any(no_route))
        .method_not_allowed_fallback(no_method)
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .with_state(server.clone())
        .merge(assets::router())
        .merge(pages::router(server.service.clone()).layer(DefaultBodyLimit::max(BODY_LIMIT)))
        .layer(middleware::from_fn_with_state((auth::Keys::new(token), server), auth::guard))
}

fn document() -> OpenApi {
    let mut document = OpenApi::new(Info::new("orca-dag", crate::VERSION), Paths::new());
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    document.security = Some(vec![SecurityRequirement::new::<_, _, &str>("token", [])]);
    document
}
