//! A conversation as those outside the runner have it: told to them as it grows, and taken from
//! them to start a session.

use std::collections::HashSet;
use std::sync::Arc;

use helve_model::{Response, ToolResult, Usage};

use super::session::LOST;
use super::{control, refusal};
use crate::item::{CallStatus, Item, Operation, State, Yield};
use crate::new_id;

/// One part of a conversation.
#[derive(Clone, Debug)]
pub enum Entry {
    /// What the user said.
    User(String),
    /// The model's turn.
    Response(Box<Response>),
    /// What a call gave.
    Result(ToolResult),
    /// What takes the place of all that came before.
    Summary {
        /// As the model is sent it.
        text: String,
        /// The size of what it replaces.
        tokens_before: u64,
    },
}

/// Hears of each entry. It holds the run up for as long as it takes.
pub type Listener = Arc<dyn Fn(Entry) + Send + Sync>;

/// The status of a call that gave this. Its pictures are not taken over.
fn finished(ToolResult { call_id, text, is_error, .. }: &ToolResult) -> Item {
    let operation = Operation {
        id: new_id(),
        kind: "helve".to_owned(),
        version: 1,
        status: if *is_error { "failed" } else { "completed" }.to_owned(),
        state: State {
            result: Some(Yield { out: text.clone(), ..Yield::default() }),
            ..State::default()
        },
    };
    let (turn_id, status) = (String::new(), CallStatus::default());
    Item::ToolCallStatus { turn_id, call_id: call_id.clone(), status, operations: vec![operation] }
}

/// The items of a session that has come to these entries, whatever they lack: the sides take
/// turns, and each call has an answer.
pub(super) fn items(past: &[Entry]) -> Vec<Item> {
    let answered: HashSet<_> = (past.iter())
        .filter_map(|entry| if let Entry::Result(it) = entry { Some(&*it.call_id) } else { None })
        .collect();
    let (mut all, mut has_news) = (Vec::new(), false);
    for entry in past {
        match entry {
            Entry::User(text) => all.push(Item::Input {
                id: new_id(),
                kind: "external".to_owned(),
                payload: text.as_str().into(),
            }),
            Entry::Result(result) => {
                all.push(finished(result));
                continue;
            }
            Entry::Summary { text, .. } => {
                all.extend([
                    Item::turn(""),
                    Item::Compaction { text: text.clone(), usage: Usage::default() },
                ]);
            }
            Entry::Response(response) => {
                let lost = response.calls().filter(|(id, ..)| !answered.contains(id));
                all.extend((!has_news).then(|| control("heartbeat", "Carry on.")));
                all.extend([
                    Item::turn(""),
                    Item::ModelResponse { turn_id: String::new(), response: (**response).clone() },
                ]);
                all.extend(lost.map(|(id, ..)| refusal("", id, LOST.to_owned())));
                has_news = response.calls().next().is_some() || response.text().trim().is_empty();
                continue;
            }
        }
        has_news = true;
    }
    all
}
