//! Requests with wrong params. The SDK takes them for requests of methods that it does not know.

use rmcp::model::{
    CompleteRequestParams, GetPromptRequestParams, InitializeRequestParams,
    ReadResourceRequestParams, SetLevelRequestParams, SubscribeRequestParams,
    SubscriptionsListenRequestParams, UnsubscribeRequestParams,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::lines::{self, INVALID_PARAMS};

/// What is wrong with `params`, if `method` is one that is served and anything is.
pub(super) fn fault(method: &str, params: Option<&Value>) -> Option<String> {
    fn error<P: DeserializeOwned>(params: &Value) -> Option<serde_json::Error> {
        P::deserialize(params).err()
    }
    let error = match method {
        "initialize" => error::<InitializeRequestParams>,
        "completion/complete" => error::<CompleteRequestParams>,
        "logging/setLevel" => error::<SetLevelRequestParams>,
        "prompts/get" => error::<GetPromptRequestParams>,
        "resources/read" => error::<ReadResourceRequestParams>,
        "resources/subscribe" => error::<SubscribeRequestParams>,
        "resources/unsubscribe" => error::<UnsubscribeRequestParams>,
        "subscriptions/listen" => error::<SubscriptionsListenRequestParams>,
        _ => return None,
    };
    let error = error(params.unwrap_or(&json!({})))?;
    Some(format!("invalid parameters for {method}: {error}"))
}

/// The answer to `message` if it is a wrong `initialize`, which no handler would get to see.
pub(crate) fn opening(message: &Value) -> Option<Value> {
    let id = message.get("id").filter(|_| message["method"] == "initialize")?;
    Some(lines::failure(id, INVALID_PARAMS, &fault("initialize", message.get("params"))?))
}
