//! The harness, as a program that links it uses it.

use std::time::SystemTime;

use helve_sdk::agent::{
    Backend, Event, EventKind, Harness, Job, Message, Request, Stats, Status, async_trait,
};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// A folder for state and a workspace.
struct Place([TempDir; 2]);

impl Place {
    fn new() -> Self {
        Self([(); 2].map(|()| TempDir::new().unwrap()))
    }

    fn harness(&self) -> Harness {
        Harness::new(self.0[0].path())
            .with_variable("HELVE_HOME", self.0[0].path().to_str().unwrap())
            .with_variable("OPENAI_API_KEY", "k")
    }

    fn request(&self, prompt: &str) -> Request {
        let mut request = Request::new(prompt, self.0[1].path());
        (request.provider, request.session_id) = ("openai".to_owned(), Some("s".to_owned()));
        request.base_url = Some("http://127.0.0.1:9".to_owned());
        request
    }
}

fn sink() -> (impl FnMut(&Event) + Send + 'static, UnboundedReceiver<Event>) {
    let (events, heard) = unbounded_channel();
    (move |event: &Event| drop(events.send(event.clone())), heard)
}

/// Starts a turn, and stops only when it is asked to.
struct Patient;

#[async_trait]
impl Backend for Patient {
    async fn run(&self, job: &Job) -> helve_sdk::Result<i32> {
        job.output(br#"{"RecordedAt":"2026-01-01T00:00:00Z","Kind":"turn","#)?;
        job.output(b"\"Data\":{}}\n")?;
        job.interrupted().await;
        Ok(130)
    }
}

#[tokio::test]
async fn another_back_end_keeps_the_lock_the_record_and_the_ways_to_stop() {
    let place = Place::new();
    let harness = place.harness().with_backend(Patient);
    for (is_killed, exit_code) in [(false, 130), (true, -1)] {
        let (sink, mut heard) = sink();
        let run = harness.start(place.request("go"), sink).unwrap();
        let mut events = vec![heard.recv().await.unwrap(), heard.recv().await.unwrap()];
        assert!(
            matches!(events[1].kind, EventKind::TurnStarted { turn: 1, .. })
                && events[1].at < SystemTime::now()
        );
        assert!(harness.lock_session("s").is_err() && !run.is_done());
        assert_eq!(
            (harness.runs().unwrap().len(), harness.history().unwrap().len()),
            (1 + usize::from(is_killed), usize::from(is_killed))
        );
        if is_killed {
            run.kill()
        } else {
            run.interrupt()
        }
        let summary = run.wait().await.unwrap();
        events.extend(heard.recv().await);
        assert_eq!((summary.status, summary.runner_exit_code), (Status::Interrupted, exit_code));
        assert_eq!(Stats::of(&events), summary.stats);
        assert_eq!(
            (run.record().request().unwrap().prompt, run.record().events().unwrap().len()),
            ("go".to_owned(), 1)
        );
    }
    let mut request = place.request("go");
    request.provider = "fireworks".to_owned();
    assert_eq!(harness.preflight(&request).unwrap()[0].code, "model_missing");
    request.messages.push(Message::user("too"));
    assert!(harness.preflight(&request).unwrap_err().message.contains("not both"));
}

#[tokio::test]
async fn a_message_from_the_user_takes_the_place_of_the_request_under_way() {
    let (place, listener) = (Place::new(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let asked = async || {
        let (mut socket, mut bytes) = (listener.accept().await.unwrap().0, Vec::new());
        while !bytes.ends_with(b"}]}]}") {
            assert_ne!(socket.read_buf(&mut bytes).await.unwrap(), 0);
        }
        (socket, String::from_utf8(bytes).unwrap())
    };
    let (mut request, (sink, mut heard)) = (place.request(""), sink());
    request.base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    request.messages = vec![Message::developer("Mind the grain"), Message::user("Cut it")];
    let (run, more) =
        (place.harness().start(request.clone(), sink).unwrap(), Message::user("No, split it"));
    let _unanswered = asked().await;
    run.send(more.clone()).unwrap();
    let (mut socket, sent) = asked().await;
    assert!(
        sent.contains(r#""developer","content":[{"type":"input_text","text":"Mind the grain""#)
            && sent.contains("No, split it")
    );
    let answer = json!({ "type": "response.completed", "response": { "output": [{ "type": "message", "content": [{ "text": "Split" }] }] } });
    socket
        .write_all(format!("HTTP/1.1 200 OK\r\n\r\ndata: {answer}\n\n").as_bytes())
        .await
        .unwrap();
    let summary = run.wait().await.unwrap();
    assert_eq!(
        (summary.status, &*summary.answer, summary.stats.user_messages),
        (Status::Ok, "Split", 2)
    );
    let mut events = std::iter::from_fn(|| heard.try_recv().ok());
    assert!(
        events
            .any(|event| matches!(event.kind, EventKind::UserMessage { id, .. } if id == more.id))
    );
    // The session has seen these ids, so there is nothing to ask.
    assert_eq!(place.harness().run(request, |_| {}).await.unwrap().stats.turns, 0);
}
