//! Session items: what a runner prints, and what its session file holds. The format is
//! uah-core's, with `compaction` added. Readers pass over kinds that they do not know.

use std::time::SystemTime;

use helve_model::{Response, Usage, nullable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Another runner's tools keep their state in shapes of their own.
fn if_readable<'de, D: Deserializer<'de>, T: Default + DeserializeOwned>(
    from: D,
) -> Result<T, D::Error> {
    Value::deserialize(from).map(|value| serde_json::from_value(value).unwrap_or_default())
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Line {
    #[serde(default)]
    pub(crate) sequence: u64,
    #[serde(with = "crate::event::time")]
    pub(crate) recorded_at: SystemTime,
    #[serde(flatten)]
    pub(crate) item: Item,
}

impl Line {
    /// `None` for a kind that is not known.
    pub(crate) fn read(value: Value) -> serde_json::Result<Option<Self>> {
        let kinds = ["input", "turn", "model_response", "tool_call_status", "compaction"];
        match value["Kind"].as_str() {
            Some(kind) if !kinds.contains(&kind) => Ok(None),
            _ => serde_json::from_value(value).map(Some),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(
    tag = "Kind",
    content = "Data",
    rename_all = "snake_case",
    rename_all_fields = "PascalCase"
)]
pub(crate) enum Item {
    Input {
        #[serde(rename = "ID", default)]
        id: String,
        /// `external` or `developer`, with text; `view`, with a [`Yield`]; or `control`.
        kind: String,
        #[serde(default)]
        payload: Value,
    },
    Turn {
        #[serde(rename = "ID", default)]
        id: String,
        #[serde(rename = "PreviousTurnID", default)]
        previous: String,
        #[serde(rename = "Type", default)]
        kind: String,
    },
    ModelResponse {
        #[serde(rename = "TurnID", default)]
        turn_id: String,
        response: Response,
    },
    ToolCallStatus {
        #[serde(rename = "TurnID", default)]
        turn_id: String,
        #[serde(rename = "CallID")]
        call_id: String,
        #[serde(default, deserialize_with = "nullable")]
        status: CallStatus,
        #[serde(default, deserialize_with = "nullable")]
        operations: Vec<Operation>,
    },
    /// `text` takes the place of all that the model has been sent.
    Compaction { text: String, usage: Usage },
}

impl Item {
    /// The turn after the one called `previous`.
    pub(crate) fn turn(previous: &str) -> Self {
        Self::Turn {
            id: crate::new_id(),
            previous: previous.to_owned(),
            kind: "regular".to_owned(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct CallStatus {
    /// Why the call was refused before it ran.
    pub(crate) error: String,
    #[serde(deserialize_with = "nullable")]
    pub(crate) waiting_for: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Operation {
    #[serde(rename = "ID")]
    pub(crate) id: String,
    #[serde(rename = "Type")]
    pub(crate) kind: String,
    pub(crate) version: u32,
    pub(crate) status: String,
    #[serde(deserialize_with = "if_readable")]
    pub(crate) state: State,
}

impl Operation {
    pub(crate) const SHELL: &str = "shell";

    pub(crate) fn has_ended(&self) -> bool {
        matches!(&*self.status, "completed" | "failed" | "canceled")
    }

    pub(crate) fn exit_code(&self) -> Option<i32> {
        self.state.result.as_ref()?.exit_code
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.status == "completed"
            && self.exit_code().unwrap_or(0) == 0
            && self.state.terminal_error.is_empty()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct State {
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) input: Value,
    #[serde(deserialize_with = "if_readable")]
    pub(crate) result: Option<Yield>,
    pub(crate) terminal_error: String,
    pub(crate) out_path: String,
    pub(crate) err_path: String,
}

/// What an operation gave. Only a command has all of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Yield {
    pub(crate) out: String,
    pub(crate) err: String,
    pub(crate) out_size: u64,
    pub(crate) err_size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) exit_code: Option<i32>,
    /// Each picture's media type, and the name of its file in the operation's folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) images: Vec<(String, String)>,
}
