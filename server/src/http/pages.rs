use axum::{
    Router,
    http::StatusCode,
    response::{IntoResponse, Response},
};

pub fn router(_service: runtime::Service) -> Router {
    Router::new()
}

pub fn signed_out() -> Response {
    (StatusCode::UNAUTHORIZED, "This browser is not signed in. Run `orca-dag open`.")
        .into_response()
}
