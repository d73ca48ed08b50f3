//! What the application can do, and who may see and do it.

use helve_sdk::access::{self, Inquiry, Surface};
use helve_sdk::{App, BuildError, Capability, Context, Fault, Registry, Risk};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::store::{Draft, Note, Search, Store};

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// The note's number.
    id: u32,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    /// What it was.
    deleted: Note,
}

/// A handler that is given the store. Each call has a thread of its own, so it may wait on SQLite.
fn using<I, O>(
    store: &Store,
    work: fn(&Store, I, &str) -> Result<O, Fault>,
) -> impl Fn(I, Context) -> std::future::Ready<Result<O, Fault>> + use<I, O> {
    let store = store.clone();
    move |input, context| {
        std::future::ready(work(&store, input, context.caller().subject().unwrap_or_default()))
    }
}

fn list(store: &Store, search: Search, _: &str) -> Result<Vec<Note>, Fault> {
    Ok(store.search(&search)?)
}

fn get(store: &Store, Which { id }: Which, _: &str) -> Result<Option<Note>, Fault> {
    Ok(store.get(id)?)
}

fn add(store: &Store, draft: Draft, author: &str) -> Result<Note, Fault> {
    Ok(store.add(&draft, author)?)
}

fn delete(store: &Store, Which { id }: Which, author: &str) -> Result<Deleted, Fault> {
    let deleted = store.delete(id, author)?;
    Ok(Deleted {
        deleted: deleted.ok_or_else(|| Fault::invalid_input("id", "is no note of yours"))?,
    })
}

/// Anyone may learn how to add a note. Only those who may delete one learn that it can be done.
async fn can_discover(Inquiry { definition, caller, .. }: Inquiry) -> Result<bool, Fault> {
    Ok(definition.risk() != Risk::Destructive || caller.holds(definition.scopes()))
}

pub(crate) fn app(store: &Store) -> Result<App, BuildError> {
    let list = Capability::public_read("notes:list@1", "List notes, or search their text")
        .command("list")
        .alias("search")
        .get("/notes")
        .parameter("query", "q")
        .tool("list_notes")
        .handler(using(store, list));
    let get = Capability::public_read("notes:get@1", "Read one note by its number")
        .command("get")
        .tool("get_note")
        .handler(using(store, get));
    let add =
        Capability::protected("notes:add@1", "Write a new note", Risk::Write, ["notes:write"])
            .command("add")
            .tool("add_note")
            .handler(using(store, add));
    let delete = Capability::protected(
        "notes:delete@1",
        "Delete one of your notes",
        Risk::Destructive,
        ["notes:delete"],
    )
    .command("delete")
    .alias("rm")
    .tool("delete_note")
    .handler(using(store, delete));

    let registry = Registry::builder().with(list).with(get).with(add).with(delete).build()?;
    App::new("notes", env!("CARGO_PKG_VERSION"), registry, access::by_scopes)
        .discovery(can_discover)
        .expose_destructive(Surface::Cli, "notes:delete@1")?
        .expose_destructive(Surface::Mcp, "notes:delete@1")
}
