//! Who may ask the web UI.

use testkit::Sandbox;

use crate::site::serve;

const VIEWS: [&str; 7] = ["/", "/sessions", "/search", "/files", "/knowledge", "/review", "/status"];
const POSTS: [&str; 3] = ["POST /v1/events/record", "POST /review/last/accept", "POST /review/last/reject"];

#[test]
fn only_the_token_or_its_cookie_opens_a_view() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox);
    for request in VIEWS.map(|path| format!("GET {path}")).into_iter().chain(POSTS.map(Into::into)) {
        let as_cookie = format!("Cookie: hooktrail-{}={}", &served.host["127.0.0.1:".len()..], served.token);
        for headers in [&[][..], &["Authorization: Bearer wrong"], &["x-harness-mem-token: "], &[&as_cookie]] {
            assert_eq!(served.send(&request, headers, b"").status, 401, "{request} {headers:?}");
        }
    }
    assert_eq!(served.send(&format!("GET /?token={}", &served.token[1..]), &[], b"").status, 401);

    let opened = served.send(&format!("GET /?token={}", served.token), &[], b"");
    let (cookie, attributes) = opened.header("set-cookie").unwrap().split_once("; ").unwrap();
    assert_eq!((opened.status, attributes), (200, "Path=/; HttpOnly; SameSite=Strict"));
    assert!(!opened.head.contains(&served.token) && !opened.body.contains(&served.token));
    let cookie = format!("Cookie: other=é; {cookie}");
    assert_eq!(served.send("GET /sessions", &[&cookie], b"").status, 200);
    assert_eq!(served.send("POST /v1/events/record", &[&cookie], b"{}").status, 401, "a change needs an origin");
    let origin = format!("Origin: http://{}", served.host);
    assert_eq!(served.send("POST /v1/events/record", &[&cookie, &origin], b"{}").status, 400);
}

#[test]
fn other_names_and_other_sites_are_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let served = serve(&sandbox);
    let token = format!("Authorization: Bearer {}", served.token);
    let strangers = [
        "Host: example.com",
        "Host: 127.0.0.1.example.com",
        "Host: localhost:80@example.com",
        "Origin: https://example.com",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
    ];
    for request in ["GET /", "GET /health", "GET /assets/page.js"].into_iter().chain(POSTS) {
        for stranger in strangers {
            assert_eq!(served.send(request, &[&token, stranger], b"").status, 403, "{request} {stranger}");
        }
    }
    let forwarded = [token.as_str(), "Host: localhost:9000", "Origin: http://localhost:9000"];
    for reply in
        [served.send("GET /", &forwarded, b""), served.send("GET /", &[], b""), served.with_token("GET /x", "")]
    {
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(reply.header("cache-control"), Some("no-store"));
    }
    assert_eq!(served.send("GET /", &forwarded, b"").status, 200);
}
