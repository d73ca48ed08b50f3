//! A model's reply, as a stream of events or as one JSON text.

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use futures_util::stream;
use helve_exec::web::{self, HeaderMap, HeaderValue, StatusCode, header};
use helve_model::sse::Parser;
use helve_model::{Client, Effort, Progress, Provider, Response, Settings};
use helve_sys::Environment;
use serde_json::{Value, json};

/// One for each protocol. None is asked anything.
static CLIENTS: LazyLock<[Client; 6]> = LazyLock::new(|| {
    ["chat", "openai", "anthropic", "gemini", "google", "tzafon"].map(|name| {
        let settings = Settings {
            provider: Provider::named(name).expect("it is a provider"),
            base_url: "http://model.test".parse().expect("it is a URL"),
            model: "model".to_owned(),
            effort: Effort::Off,
            max_output_tokens: None,
            max_attempts: 1,
            idle_limit: Duration::from_secs(1),
            session: String::new(),
        };
        Client::new(settings, Environment::default())
    })
});

/// Events depend neither on how the bytes are cut nor on how lines end. What each protocol makes
/// of them does not depend on the cuts either, and is the same after it has been stored.
pub fn check(input: &[u8]) {
    let size = 1 + input.len() % 61;
    let whole = events([input]);
    assert_eq!(events(input.chunks(1)), whole);
    assert_eq!(events(input.chunks(size)), whole);
    let plain = String::from_utf8_lossy(input).replace("\r\n", "\n").replace('\r', "\n");
    assert_eq!(events([plain.as_bytes()]), whole);

    crate::finish(async {
        for client in &*CLIENTS {
            let whole = outcome(client, input, usize::MAX).await;
            assert_eq!(outcome(client, input, size + 40).await, whole);
        }
    });
}

fn events<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
    let mut parser = Parser::default();
    let mut all: Vec<_> = pieces.into_iter().flat_map(|piece| parser.feed(piece)).collect();
    all.extend(parser.finish());
    all
}

/// The text that was reported on the way, and the response or the fault.
async fn outcome(client: &Client, input: &[u8], size: usize) -> (String, Result<Value, String>) {
    let pieces: Vec<_> = input.chunks(size).map(|piece| Ok(piece.to_vec().into())).collect();
    // A reply of this type is read as a stream too, if it is one.
    let kind = (header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let (headers, body) = (HeaderMap::from_iter([kind]), Box::pin(stream::iter(pieces)));
    let said = Mutex::new(String::new());
    let report = |progress: Progress<'_>| {
        if let (Progress::Text(text), Ok(mut said)) = (progress, said.lock()) {
            said.push_str(text);
        }
    };
    let reply = web::Response { status: StatusCode::OK, headers, body };
    let result = client.receive(reply, &report).await.map(|response| {
        let stored = json!(response);
        let read: Response = serde_json::from_value(stored.clone()).expect("it reads back");
        assert_eq!(json!(read), stored);
        stored
    });
    (said.into_inner().unwrap_or_default(), result.map_err(|fault| fault.to_string()))
}
