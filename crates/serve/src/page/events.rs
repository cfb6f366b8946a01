//! harness-mem's two calls, answered in its words.

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use engine::internal::{PageApi, Posted};
use serde_json::{Value, json};

use super::{App, MAX_BODY_BYTES, blocking};

pub(super) async fn record(State(app): State<App>, body: Result<Bytes, BytesRejection>) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(cause) if cause.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return failure(cause.status(), &format!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20));
        }
        Err(cause) => return failure(cause.status(), &cause.body_text()),
    };
    match blocking(move || (app.options.open)().and_then(|engine| Ok((engine.post_event(&body)?, engine)))).await {
        Ok((Posted::Stored { id, dedupe_hash, flush }, engine)) => {
            if let Some(request) = flush {
                tokio::task::spawn_blocking(move || engine.flush_detached(&request));
            }
            success(
                json!([{"id": format!("obs_{id}"), "event_id": id, "dedupe_hash": dedupe_hash}]),
                json!({"count": 1}),
            )
        }
        Ok((Posted::Repeated, _)) => success(json!([]), json!({"count": 0, "deduped": true})),
        Ok((Posted::Skipped(why), _)) => success(json!([]), json!({"count": 0, "skipped": true, "reason": why})),
        Ok((Posted::Invalid(why), _)) => failure(StatusCode::BAD_REQUEST, &why),
        Err(error) => failure(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
    }
}

/// Anyone on this machine may ask, so it names no cause.
pub(super) async fn health(State(app): State<App>) -> Response {
    match blocking(move || (app.options.open)().is_ok()).await {
        true => success(json!([{"status": "ok"}]), json!({"count": 1})),
        false => failure(StatusCode::SERVICE_UNAVAILABLE, "the store cannot be opened; run `hooktrail status`"),
    }
}

pub(super) fn failure(status: StatusCode, why: &str) -> Response {
    reply(status, &json!({"ok": false, "source": "core", "items": [], "meta": {"count": 0}, "error": why}))
}

fn success(items: Value, meta: Value) -> Response {
    reply(StatusCode::OK, &json!({"ok": true, "source": "core", "items": items, "meta": meta}))
}

fn reply(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
