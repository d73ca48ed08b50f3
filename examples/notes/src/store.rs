//! The database: notes, and the hashes of tokens.

use std::error::Error;
use std::path::PathBuf;

use helve_sdk::Caller;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const SCHEMA: &str = "
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        pinned INTEGER NOT NULL,
        author TEXT NOT NULL,
        created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
    );
    CREATE TABLE IF NOT EXISTS tokens (hash BLOB PRIMARY KEY, subject TEXT NOT NULL, scopes TEXT NOT NULL);
    PRAGMA user_version = 1;
    COMMIT;";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Note {
    id: u32,
    title: String,
    body: String,
    pinned: bool,
    author: String,
    #[schemars(extend("format" = "date-time"))]
    created_at: String,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Draft {
    /// One line.
    #[schemars(length(min = 1, max = 200))]
    title: String,
    /// The text.
    #[serde(default)]
    #[schemars(length(max = 20_000))]
    body: String,
    /// Whether it is listed first.
    #[serde(default)]
    pinned: bool,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    #[default]
    Newest,
    Oldest,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// Text that the title or the body must hold.
    #[schemars(length(max = 200))]
    query: Option<String>,
    /// Which come first, after those that are pinned.
    #[serde(default)]
    order: Order,
    /// The most to list.
    #[serde(default = "usual_max_items")]
    #[schemars(range(min = 1, max = 100))]
    max_items: u8,
}

fn usual_max_items() -> u8 {
    20
}

fn note(row: &Row<'_>) -> Result<Note> {
    Ok(Note {
        id: row.get("id")?,
        title: row.get("title")?,
        body: row.get("body")?,
        pinned: row.get("pinned")?,
        author: row.get("author")?,
        created_at: row.get("created_at")?,
    })
}

/// The database's file. Each use has a connection of its own, so any number can run at once.
#[derive(Clone)]
pub(crate) struct Store(PathBuf);

impl Store {
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    fn open(&self) -> Result<Connection> {
        let db = Connection::open(&self.0)?;
        if db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            db.execute_batch(SCHEMA)?;
        }
        Ok(db)
    }

    pub(crate) fn search(&self, Search { query, order, max_items }: &Search) -> Result<Vec<Note>> {
        let sql = "SELECT * FROM notes
            WHERE instr(lower(title), lower(?1)) OR instr(lower(body), lower(?1))
            ORDER BY pinned DESC, id * ?2 LIMIT ?3";
        let direction = if matches!(order, Order::Newest) { -1 } else { 1 };
        let values = params![query.as_deref().unwrap_or_default(), direction, max_items];
        self.open()?.prepare(sql)?.query_map(values, note)?.collect()
    }

    pub(crate) fn get(&self, id: u32) -> Result<Option<Note>> {
        self.open()?.query_row("SELECT * FROM notes WHERE id = ?1", [id], note).optional()
    }

    pub(crate) fn add(&self, Draft { title, body, pinned }: &Draft, author: &str) -> Result<Note> {
        let sql =
            "INSERT INTO notes (title, body, pinned, author) VALUES (?1, ?2, ?3, ?4) RETURNING *";
        self.open()?.query_one(sql, params![title, body, pinned, author], note)
    }

    pub(crate) fn delete(&self, id: u32, author: &str) -> Result<Option<Note>> {
        let sql = "DELETE FROM notes WHERE id = ?1 AND author = ?2 RETURNING *";
        self.open()?.query_one(sql, params![id, author], note).optional()
    }

    pub(crate) fn issue_token(
        &self,
        subject: &str,
        scopes: &[&str],
    ) -> Result<String, Box<dyn Error>> {
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        let values = params![&Sha256::digest(&token)[..], subject, scopes.join(" ")];
        self.open()?.execute("INSERT INTO tokens VALUES (?1, ?2, ?3)", values)?;
        Ok(token)
    }

    /// Whose token it is.
    pub(crate) fn bearer_of(&self, token: &str) -> Result<Option<Caller>> {
        if token.is_empty() {
            return Ok(None);
        }
        let caller = |row: &Row<'_>| {
            let (subject, scopes): (String, String) = (row.get(0)?, row.get(1)?);
            Ok(Caller::authenticated(subject, scopes.split_whitespace()))
        };
        let sql = "SELECT subject, scopes FROM tokens WHERE hash = ?1";
        self.open()?.query_row(sql, [&Sha256::digest(token)[..]], caller).optional()
    }
}
