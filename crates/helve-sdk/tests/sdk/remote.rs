//! The command line in remote mode, against the real routes and against hosts that misbehave.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use helve_sdk::access::Surface;
use helve_sdk::cli::{Cli, Profile};
use serde_json::json;

use crate::shop::{Shop, TOKEN, owner, run, run_with};

async fn host(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

fn client(url: &str) -> Cli {
    Shop::open(Surface::Cli).cli(owner()).profile("prod", Profile::new(url, TOKEN))
}

/// A host that gives one answer to everything, and the requests that it has had.
async fn answering(status: u16, body: &str) -> (String, Arc<Mutex<Vec<String>>>) {
    let (seen, body) = (Arc::<Mutex<Vec<_>>>::default(), body.to_owned());
    let kept = Arc::clone(&seen);
    let answer = async move |request: Request| {
        let header = |name| request.headers()[name].to_str().unwrap().to_owned();
        kept.lock().unwrap().push(format!(
            "{} {} {} {}",
            request.method(),
            request.uri(),
            header("accept"),
            header("authorization")
        ));
        (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")], body)
    };
    (host(Router::new().fallback(answer)).await, seen)
}

#[tokio::test]
async fn a_remote_call_gives_what_a_local_one_does() {
    let cli = client(&(host(Shop::new().server().router().unwrap()).await + "/replaced?a=1"));
    let query = json!({ "text": "a&b=c +%41#é\n", "maxItems": 3, "min_price": 0.1, "size": null, "tags": ["x,y", ""] });
    for (name, input) in [
        ("find", query),
        ("shop:tree@2", json!({ "value": 1, "children": [{ "value": 2 }] })),
        ("whom", json!({})),
    ] {
        let input = input.to_string();
        let local = run_with(&cli, &[name, "--mode", "local", "--input-json", &input], b"").await;
        let remote = run_with(
            &cli,
            &[name, "--mode", "remote", "--profile", "prod", "--input-json", &input],
            b"",
        )
        .await;
        assert_eq!(remote.value(), local.value());
    }
    let said = run(&cli, "whom --mode remote --profile prod").await;
    assert!(
        said.stdout.contains(
            r#""target":{"mode":"remote","capabilityId":"shop:whom@1","profile":"prod"}"#
        )
    );
    assert_eq!(said.stderr, "target=remote capability=shop:whom@1 profile=prod\n");
    run(&cli, "stock --mode remote --profile prod --sku refuse").await.fails(
        2,
        "invalid-input",
        "`sku` is discontinued",
    );
}

#[tokio::test]
async fn a_router_can_be_moved_and_nested() {
    let mut shop = Shop::new();
    shop.app = shop.app.base_path("/v2").unwrap();
    let url = host(Router::new().nest("/api", shop.server().router().unwrap())).await;
    let cli = shop.cli(owner()).profile("prod", Profile::new(url, TOKEN).nested_at("/api/"));
    assert_eq!(run(&cli, "whom --mode remote --profile prod").await.value(), "owner");
}

#[tokio::test]
async fn nothing_is_sent_for_a_write_a_bad_input_or_a_bad_profile() {
    let (url, seen) = answering(200, "null").await;
    let cli = client(&url)
        .profile("blank", Profile::new(&url, " "))
        .profile("split", Profile::new(&url, "a\r\nx-injected: 1"))
        .profile("user", Profile::new(url.replace("//", &format!("//me:{TOKEN}@")), TOKEN))
        .profile("ftp", Profile::new(url.replace("http", "ftp"), TOKEN))
        .profile("plain", Profile::new("http://localhost.invalid", TOKEN))
        .profile("broken", Profile::new("shop", TOKEN));
    for (line, status, reason, said) in [
        ("buy --sku a --profile prod", 1, "capability-unavailable", "only a public read"),
        ("close --profile prod", 1, "capability-unavailable", "only a public read"),
        ("price --profile prod", 1, "capability-unavailable", "one server binding"),
        ("find --profile prod", 2, "invalid-input", "`text` is required"),
        ("whom", 2, "credential-profile-required", "--profile"),
        ("whom --profile Prod", 2, "invalid-input", "`--profile` must be"),
        ("whom --profile other", 1, "credential-profile-unavailable", "no such profile"),
        ("whom --profile blank", 1, "credential-profile-unavailable", "blank"),
        ("whom --profile split", 1, "credential-profile-unavailable", "no header can"),
        ("whom --profile user", 1, "insecure-profile-url", "user name"),
        ("whom --profile ftp", 1, "insecure-profile-url", "https"),
        ("whom --profile plain", 1, "insecure-profile-url", "https"),
        ("whom --profile broken", 1, "invalid-profile-url", "cannot be read"),
    ] {
        run(&cli, &format!("{line} --mode remote")).await.fails(status, reason, said);
    }
    assert_eq!(*seen.lock().unwrap(), [""; 0]);
    assert!(!format!("{cli:?}").contains(TOKEN));
}

#[tokio::test]
async fn each_bad_reply_has_its_reason_and_the_request_is_sent_once() {
    let echo =
        json!({ "error": { "message": format!("bad token {TOKEN}\nerror=forged") } }).to_string();
    for (status, body, reason, said) in [
        (200, "7", "invalid-output", "the result is not of types"),
        (200, "<html>", "remote-unavailable", "not JSON"),
        (200, "", "remote-unavailable", "not JSON"),
        (307, "", "remote-execution-failed", "HTTP 307"),
        (400, "", "invalid-json", ""),
        (
            401,
            &echo,
            "remote-execution-failed",
            "HTTP 401 Unauthorized: bad token [redacted] error=forged",
        ),
        (404, "", "capability-missing", ""),
        (413, "", "request-too-large", ""),
        (415, "", "unsupported-content-type", ""),
        (500, "", "remote-execution-failed", ""),
        (503, "", "binding-unavailable", ""),
        (504, "", "deadline-exceeded", ""),
    ] {
        let (url, seen) = answering(status, body).await;
        run(&client(&url), "whom --mode remote --profile prod").await.fails(1, reason, said);
        let request = format!(
            "POST /agent-native/v1/capabilities/shop/whom/v1/invoke application/json Bearer {TOKEN}"
        );
        assert_eq!(*seen.lock().unwrap(), [request]);
    }
    let (url, _) = answering(200, &format!("\"{TOKEN}\"")).await;
    assert_eq!(run(&client(&url), "whom --mode remote --profile prod").await.value(), "[redacted]");
}

#[tokio::test]
async fn a_silent_host_meets_the_timeout_and_an_absent_one_is_unavailable() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cli = client(&format!("http://{}", listener.local_addr().unwrap()));
    run(&cli, "whom --mode remote --profile prod --timeout-ms 50").await.fails(
        1,
        "deadline-exceeded",
        "more than 50ms",
    );

    let unlistening = tokio::net::TcpSocket::new_v4().unwrap();
    unlistening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let cli = client(&format!("http://{}", unlistening.local_addr().unwrap()));
    run(&cli, "whom --mode remote --profile prod").await.fails(1, "remote-unavailable", "refused");
}
