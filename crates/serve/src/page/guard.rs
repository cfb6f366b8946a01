//! Who may ask, and what a browser may do with the answer.

use axum::extract::{Query, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::{App, events, layout};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a form's `Origin` would be `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// Refuses a name that a stranger's DNS may have pointed here, and any other site's request.
pub(super) async fn confine(request: Request, next: Next) -> Response {
    let host = header(request.headers(), HOST.as_str()).unwrap_or_default();
    // Any port, since one that is forwarded over SSH may differ.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_own = |origin: &HeaderValue| origin.as_bytes().strip_prefix(b"http://") == Some(host.as_bytes());
    let mut response = if !["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name)) {
        refuse(&request, StatusCode::FORBIDDEN, "This server answers only as 127.0.0.1 or localhost.")
    } else if !request.headers().get_all(ORIGIN).iter().all(is_own) {
        refuse(&request, StatusCode::FORBIDDEN, "This server answers no request from another site.")
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Lets in whoever shows the token, or the cookie that an address with the token has set.
pub(super) async fn authenticate(State(app): State<App>, request: Request, next: Next) -> Response {
    #[derive(Deserialize)]
    struct Address {
        token: String,
    }

    let (headers, cookie) = (request.headers(), format!("hooktrail-{}=", app.port));
    let in_address =
        Query::try_from_uri(request.uri()).is_ok_and(|Query(Address { token })| app.options.token.is(&token));
    let bearer = header(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let in_header =
        bearer.into_iter().chain(header(headers, "x-harness-mem-token")).any(|token| app.options.token.is(token));
    // Other programs' cookies share the header, and need not be ASCII.
    let cookies = headers.get_all(COOKIE).iter().flat_map(|all| all.as_bytes().split(|&byte| byte == b';'));
    let mut passes = cookies.filter_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(&cookie));
    // A browser sends the cookie unasked, so a change must also say that it comes from this page.
    let in_cookie =
        passes.any(|pass| app.pass.is(pass)) && (request.method().is_safe() || headers.contains_key(ORIGIN));
    if !(in_address || in_header || in_cookie) {
        let fix = match is_for_programs(&request) {
            true => {
                "The token is missing or wrong. Send the one that `hooktrail serve` printed, as `Authorization: Bearer`."
            }
            false => "Open the address that `hooktrail serve` printed. It holds the token that this page needs.",
        };
        return ([(WWW_AUTHENTICATE, "Bearer")], refuse(&request, StatusCode::UNAUTHORIZED, fix)).into_response();
    }
    let set =
        in_address.then(|| [(SET_COOKIE, format!("{cookie}{}; Path=/; HttpOnly; SameSite=Strict", app.pass.reveal()))]);
    (set, next.run(request).await).into_response()
}

/// Says no, in JSON to a program and in HTML to a person.
pub(super) fn refuse(request: &Request, status: StatusCode, why: &str) -> Response {
    if is_for_programs(request) { events::failure(status, why) } else { layout::problem(status, why) }
}

fn is_for_programs(request: &Request) -> bool {
    request.uri().path().starts_with("/v1/") || request.uri().path() == "/health"
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
