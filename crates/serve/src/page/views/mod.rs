//! The views, a module each. One takes the engine and the address's parameters, and gives a page.

pub(super) mod files;
pub(super) mod knowledge;
pub(super) mod overview;
pub(super) mod review;
pub(super) mod search;
pub(super) mod sessions;
pub(super) mod status;
pub(super) mod timeline;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use engine::{Engine, Error};
use maud::html;
use serde::de::DeserializeOwned;

use super::layout::{self, Page};
use super::{App, blocking, guard};
use crate::stale;

type Shown = Result<Page, Error>;
type Parameters<T> = Result<Query<T>, QueryRejection>;

pub(super) fn view<T: DeserializeOwned + Send + 'static>(show: fn(&Engine, T) -> Shown) -> MethodRouter<App> {
    get(move |State(app): State<App>, asked: Parameters<T>| answer(app, asked, show))
}

/// A view of the one thing that the path names.
pub(super) fn view_of<T: DeserializeOwned + Send + 'static>(show: fn(&Engine, &str, T) -> Shown) -> MethodRouter<App> {
    get(move |State(app): State<App>, Path(name): Path<String>, asked: Parameters<T>| {
        answer(app, asked, move |engine: &Engine, asked| show(engine, &name, asked))
    })
}

async fn answer<T: Send + 'static>(
    app: App,
    asked: Parameters<T>,
    show: impl FnOnce(&Engine, T) -> Shown + Send + 'static,
) -> Response {
    let with_warning = move |engine, asked| {
        let (page, warning) = stale::watch(engine, |engine| show(engine, asked));
        let notice = html! { @if let Some(warning) = warning { p.notice.warn role="status" { (warning) } } };
        page.map(|page| Page { body: html! { (notice) (page.body) }, ..page })
    };
    match asked {
        Ok(Query(asked)) => with_engine(app, move |engine| with_warning(engine, asked)).await,
        Err(cause) => layout::problem(StatusCode::BAD_REQUEST, &format!("{cause}. Correct the address.")),
    }
}

async fn with_engine<R: IntoResponse>(
    app: App,
    work: impl FnOnce(Engine) -> Result<R, Error> + Send + 'static,
) -> Response {
    let failed = |error: Error| {
        let status = match error {
            Error::NotFound { .. } => StatusCode::NOT_FOUND,
            _ if error.is_bad_request() => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        layout::problem(status, &error.to_string())
    };
    blocking(move || (app.options.open)().and_then(work).map_or_else(failed, R::into_response)).await
}

pub(super) async fn missing(request: Request) -> Response {
    guard::refuse(&request, StatusCode::NOT_FOUND, "Nothing is at this address.")
}

/// A form sends a field that was left blank.
fn given(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|field| !field.is_empty())
}
