//! Reading a map's keys. The keys that a reader asks for are the known ones, so
//! the list of them is never written twice.

use std::cell::{Cell, RefCell};

use helve_core::{Error, Position, Result, spelling};

use crate::Dialect;
use crate::node::{Node, Pair};
use crate::template::Script;

/// Something doubtful in a file that loads all the same.
#[derive(Clone, Debug)]
pub struct Note {
    /// Where.
    pub at: Position,
    /// What.
    pub message: String,
}

/// What reading one file needs to know, and what it collects on the way.
pub(crate) struct Reader {
    pub(crate) dialect: Dialect,
    /// The declared arguments, which templates are checked against.
    pub(crate) arguments: Vec<String>,
    pub(crate) notes: RefCell<Vec<Note>>,
    pub(crate) scripts: RefCell<Vec<(Position, Script)>>,
    /// Whether an expression names `env`, or is made only when it runs.
    pub(crate) may_read_env: Cell<bool>,
    /// How many steps that bring data in have been read.
    pub(crate) inlets: Cell<usize>,
}

impl Reader {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            arguments: Vec::new(),
            notes: RefCell::default(),
            scripts: RefCell::default(),
            may_read_env: Cell::default(),
            inlets: Cell::default(),
        }
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.dialect == Dialect::Strict
    }

    pub(crate) fn note(&self, at: Position, message: String) {
        self.notes.borrow_mut().push(Note { at, message });
    }

    /// An error in a `helve: 1` file, and only a note in any other.
    pub(crate) fn object(&self, at: Position, message: String) -> Result<()> {
        if self.is_strict() {
            return Err(Error::config(message).at(at));
        }
        self.note(at, message);
        Ok(())
    }

    /// Reads the map at `node` with `read`, then objects to keys it did not ask for.
    pub(crate) fn map<'a, T>(
        &self,
        node: &'a Node,
        read: impl FnOnce(&Fields<'a>) -> Result<T>,
    ) -> Result<T> {
        let fields = Fields::of(node)?;
        let value = read(&fields)?;
        self.finish(&fields)?;
        Ok(value)
    }

    pub(crate) fn finish(&self, fields: &Fields<'_>) -> Result<()> {
        let known = fields.asked.borrow();
        fields.pairs.iter().filter(|pair| !known.contains(&pair.key.as_str())).try_for_each(
            |pair| {
                let hint = spelling::hint(&pair.key, known.iter().copied());
                self.object(pair.at, format!("unknown key `{}`{hint}", pair.key))
            },
        )
    }
}

/// The pairs of one map.
pub(crate) struct Fields<'a> {
    at: Position,
    pairs: &'a [Pair],
    asked: RefCell<Vec<&'a str>>,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(node: &'a Node) -> Result<Self> {
        Ok(Self { at: node.at, pairs: node.pairs()?, asked: RefCell::default() })
    }

    /// A key's value. Null counts as absent.
    pub(crate) fn get(&self, key: &'a str) -> Option<&'a Node> {
        self.asked.borrow_mut().push(key);
        self.pairs.iter().find(|pair| pair.key == key).map(|p| &p.value).filter(|v| !v.is_null())
    }

    /// Marks keys as known without reading them.
    pub(crate) fn allow(&self, keys: &[&'a str]) {
        self.asked.borrow_mut().extend(keys);
    }

    pub(crate) fn optional<T>(
        &self,
        key: &'a str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub(crate) fn or_default<T: Default>(
        &self,
        key: &'a str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<T> {
        Ok(self.optional(key, read)?.unwrap_or_default())
    }

    pub(crate) fn required<T>(
        &self,
        key: &'a str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<T> {
        self.optional(key, read)?.ok_or_else(|| {
            let others = self.pairs.iter().filter(|pair| pair.key != key);
            match spelling::nearest(key, others.clone().map(|pair| pair.key.as_str())) {
                Some(typo) => Error::config(format!("unknown key `{typo}`; did you mean `{key}`?"))
                    .at(others.clone().find(|pair| pair.key == typo).map_or(self.at, |p| p.at)),
                None => Error::config(format!("`{key}` is missing")).at(self.at),
            }
        })
    }
}
