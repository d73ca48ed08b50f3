//! JSON-RPC on standard input and output, one message to a line.
//!
//! A line that is no message is answered here with a protocol error, so a server sees only
//! JSON objects of a bounded size. Each stream has a thread, and neither holds up an exit.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use helve_core::{json, text};
use helve_sys::output::Stream;
use helve_sys::stdin::Within;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const INVALID_PARAMS: i32 = -32602;

/// The lines that may wait in each direction.
const BACKLOG: usize = 64;

/// How much of a line that is too long is searched for its id, as a multiple of the limit.
const SEARCH_FACTOR: u64 = 64;

/// How long calls may go on once input has ended, if their answers still have a reader.
const LAST_CALLS_TIME: Duration = Duration::from_secs(2);

/// How long the last lines may wait for a reader.
pub(crate) const FLUSH_TIME: Duration = Duration::from_secs(1);

enum Out {
    Line(String),
    Flush(oneshot::Sender<()>),
}

/// Standard output.
#[derive(Clone, Debug)]
pub(crate) struct Outlet(mpsc::Sender<Out>);

/// Both streams.
pub(crate) struct Lines {
    pub(crate) incoming: mpsc::Receiver<Value>,
    pub(crate) outlet: Outlet,
    /// Set when either stream has ended.
    pub(crate) ended: CancellationToken,
}

/// An error response.
pub(crate) fn failure(id: &Value, code: i32, message: &str) -> Value {
    let id = Some(id).filter(|id| id.is_string() || id.is_number());
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// What is said of a message past the size limit.
pub(crate) fn too_large(limit: usize) -> String {
    format!("the message is over the limit of {}", text::size(limit as u64))
}

impl Outlet {
    /// Queues a whole line, or none of it. Says whether anyone is left to read it.
    pub(crate) async fn send(&self, line: String) -> bool {
        self.0.send(Out::Line(line + "\n")).await.is_ok()
    }

    /// Waits a moment for what is queued to be written.
    pub(crate) async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let flush = async { self.0.send(Out::Flush(done)).await.is_ok() && written.await.is_ok() };
        let _ = tokio::time::timeout(FLUSH_TIME, flush).await;
    }
}

impl Lines {
    pub(crate) fn open(limit: usize) -> Self {
        let ((received, incoming), (sent, mut outgoing)) =
            (mpsc::channel(BACKLOG), mpsc::channel(BACKLOG));
        let (outlet, ended) = (Outlet(sent.clone()), CancellationToken::new());
        let (reading, writing) = (ended.clone().drop_guard(), ended.clone().drop_guard());
        std::thread::spawn(move || {
            let (mut input, _reading) =
                (BufReader::with_capacity(64 << 10, Within(Duration::MAX)), reading);
            while let Ok(Some(line)) = read_line(&mut input, limit) {
                let is_open = match line {
                    Ok(message) => received.blocking_send(message).is_ok(),
                    Err(refusal) => sent.blocking_send(Out::Line(format!("{refusal}\n"))).is_ok(),
                };
                if !is_open {
                    break;
                }
            }
        });
        std::thread::spawn(move || {
            let _writing = writing;
            while let Some(out) = outgoing.blocking_recv() {
                match out {
                    Out::Line(line) if Stream::Out.write_all(line.as_bytes()).is_err() => break,
                    Out::Line(_) => {}
                    Out::Flush(done) => drop(done.send(())),
                }
            }
        });
        Self { incoming, outlet, ended }
    }
}

/// Waits for the client to have gone.
pub(crate) async fn departure(ended: &CancellationToken) {
    ended.cancelled().await;
    let abandoned = async {
        while !Stream::Out.is_abandoned() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let _ = tokio::time::timeout(LAST_CALLS_TIME, abandoned).await;
}

/// The next message, or the error response to what came in its place. `None` at the end.
fn read_line(input: &mut impl BufRead, limit: usize) -> io::Result<Option<Result<Value, Value>>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() && line.len() <= limit {
        line.clear();
        if input.take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    if line.len() <= limit || line.ends_with(b"\n") {
        return Ok(Some(parse(&line)));
    }

    #[derive(Deserialize)]
    struct Addressed {
        id: Value,
    }
    // Some clients write the id last. Whatever else is in the line is skipped, not kept.
    let mut rest = RestOfLine { input, has_ended: false };
    let searched = line.as_slice().chain(&mut rest).take(limit as u64 * SEARCH_FACTOR);
    let found = serde_json::from_reader::<_, Addressed>(BufReader::new(searched));
    io::copy(&mut rest, &mut io::sink())?;
    Ok(Some(Err(failure(
        &found.map(|found| found.id).unwrap_or_default(),
        INVALID_REQUEST,
        &too_large(limit),
    ))))
}

fn parse(line: &[u8]) -> Result<Value, Value> {
    let refuse = |code, message: &str| failure(&Value::Null, code, message);
    let text =
        std::str::from_utf8(line).map_err(|_| refuse(PARSE_ERROR, "the message is not UTF-8"))?;
    match json::parse(
        text.trim_start_matches('\u{feff}'),
        "the message",
        helve_core::Code::InvalidInput,
    ) {
        Ok(message @ Value::Object(_)) => Ok(message),
        Ok(other) => Err(refuse(
            INVALID_REQUEST,
            &format!("a message is one object, not {}", json::kind(&other)),
        )),
        Err(error) => Err(refuse(PARSE_ERROR, &error.message)),
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let ready = self.input.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let end = ready.iter().position(|&byte| byte == b'\n');
        let length = end.map_or(ready.len(), |at| at + 1);
        buffer[..length].copy_from_slice(&ready[..length]);
        self.has_ended = end.is_some();
        self.input.consume(length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_line_costs_the_next_one(junk in prop::collection::vec(any::<u8>(), 0..200), buffered in 1..64usize) {
            let long = json!({ "params": "x".repeat(junk.len() + 50), "id": 7 }).to_string();
            let bytes = [&junk[..], b"\n", long.as_bytes(), b"\r\n\n{\"id\":8}"].concat();
            let mut input = BufReader::with_capacity(buffered, &bytes[..]);
            let lines: Vec<_> = std::iter::from_fn(|| read_line(&mut input, 50).unwrap()).collect();
            let refusal = failure(&json!(7), INVALID_REQUEST, "the message is over the limit of 50 bytes");
            prop_assert_eq!(&lines[lines.len() - 2..], [Err(refusal), Ok(json!({ "id": 8 }))]);
        }
    }
}
