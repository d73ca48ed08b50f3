//! What a server offers, apart from any protocol.

use std::sync::Arc;

use async_trait::async_trait;
use helve_core::{Effect, Object, Result};
use helve_exec::{Approver, Observer};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

/// A supply of tools. The methods that are not `async` may read files, and are called
/// where that holds nobody up.
#[async_trait]
pub trait Toolbox: Send + Sync + 'static {
    /// How the server introduces itself.
    fn about(&self) -> About;

    /// The page of tools that `cursor` leads to.
    fn tools(&self, cursor: Option<&str>) -> Result<Page>;

    /// Runs a tool. An error means that there is no such tool; any other failure is a reply.
    async fn call(&self, name: &str, args: Object, party: Party) -> Result<Reply>;

    /// Whether the list of tools follows the catalog.
    fn lists_catalog(&self) -> bool;

    /// A number that changes when the catalog does.
    fn revision(&self) -> Result<u64>;

    /// That number as it was last found, which is cheaper to know.
    fn last_revision(&self) -> Result<u64>;

    /// Ends whatever has been kept for a client between its calls.
    fn release(&self, client: &str);

    /// Its prompts.
    fn prompts(&self) -> Vec<Prompt>;

    /// Its documents, which are Markdown.
    fn documents(&self) -> Vec<Document>;

    /// The text of a document.
    fn read(&self, uri: &str) -> Result<String>;

    /// The values that the hole in a document's address can take.
    fn choices(&self, template: &str) -> Result<Vec<String>>;
}

/// A server's name, and what a model should know before it uses the server.
#[derive(Clone, Debug)]
pub struct About {
    /// Its name.
    pub name: &'static str,
    /// Its version.
    pub version: &'static str,
    /// A few sentences for the model.
    pub instructions: String,
}

/// Something that a model can call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input: Value,
    /// The JSON Schema of its replies, failures included.
    pub output: Option<Value>,
    /// The most that it can change.
    pub effect: Effect,
    /// Whether it reaches beyond this machine.
    pub is_open_world: bool,
}

/// Some of the tools.
#[derive(Debug)]
pub struct Page {
    /// These.
    pub tools: Vec<Tool>,
    /// The cursor of the next page.
    pub next: Option<String>,
}

/// Whoever a call is for, and the ways to reach them while it runs.
#[derive(Clone)]
pub struct Party {
    /// The protocol, such as `mcp`.
    pub surface: &'static str,
    /// Tells one client from another, where the protocol can.
    pub client: Option<String>,
    /// Stops the call.
    pub cancel: CancellationToken,
    /// Set if a person can be asked.
    pub approver: Option<Arc<dyn Approver>>,
    /// Set if progress is wanted.
    pub observer: Option<Arc<dyn Observer>>,
}

/// How a tool call ended.
#[derive(Clone, Debug)]
pub struct Reply {
    /// For a model to read.
    pub text: String,
    /// For a program to read: an object.
    pub structured: Value,
    /// Pictures, which neither of those holds.
    pub images: Vec<Image>,
    /// Whether it failed.
    pub is_error: bool,
}

/// A picture.
#[derive(Clone, Debug)]
pub struct Image {
    /// Its media type.
    pub mime: &'static str,
    /// Its bytes, in base64.
    pub data: String,
}

/// Instructions that a person can put before their model.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// Its name.
    pub name: &'static str,
    /// What it is for.
    pub description: &'static str,
    /// The instructions.
    pub text: String,
}

/// A text that a client can fetch.
#[derive(Clone, Debug)]
pub struct Document {
    /// Its address. One with a `{hole}` stands for many.
    pub uri: &'static str,
    /// Its name.
    pub name: &'static str,
    /// What it holds.
    pub description: &'static str,
}
