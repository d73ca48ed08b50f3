//! What is inside a hole: a path, a literal or JavaScript, then filters.

use helve_core::{Position, Result, spelling};
use serde_json::Value;

use super::scan;
use crate::fields::Reader;

helve_core::words! {
    /// A name that expressions can read.
    pub enum Name {
        /// The current row, or else all of the data.
        Item = "item",
        /// The row's position, from 0.
        Index = "index",
        /// All of the data.
        Data = "data",
        /// The arguments.
        Args = "args",
        /// What `set` and `append` stored.
        Vars = "vars",
        /// The environment variables.
        Env = "env",
        /// The paths of `write_temp` files.
        Temp = "temp",
        /// The file's `base`.
        Base = "base",
        /// `vars.auth`.
        Auth = "auth",
        /// The cookie jar.
        Cookies = "cookies",
        /// The file's `execArgs`, expanded.
        ExecArgs = "execArgs",
        /// When the call began.
        Now = "now",
    }
}

helve_core::words! {
    /// A filter. `docs/adapters.md` says what each does.
    #[expect(missing_docs, reason = "they are documented together")]
    pub enum FilterName {
        Abs = "abs", Basename = "basename", Ceil = "ceil", DateIso = "date_iso",
        Default = "default", Ext = "ext", First = "first", Float = "float", Floor = "floor",
        Int = "int", Join = "join", Json = "json", Keys = "keys", Last = "last",
        Length = "length", Lowercase = "lowercase", Replace = "replace", Reverse = "reverse",
        Round = "round", Sanitize = "sanitize", Slice = "slice", Slugify = "slugify",
        Split = "split", Str = "str", StripHtml = "strip_html", Trim = "trim",
        Truncate = "truncate", Unique = "unique", Uppercase = "uppercase", Urlencode = "urlencode",
    }
}

/// One hole or condition.
#[derive(Clone, Debug)]
pub struct Expression {
    /// As written, for messages.
    pub source: String,
    /// Where the value that holds it starts.
    pub at: Position,
    /// What gives the first value.
    pub head: Head,
    /// Applied to it in order.
    pub filters: Vec<Filter>,
}

/// A source of a value.
#[derive(Clone, Debug)]
pub enum Head {
    /// Keys followed from a name. It needs no JavaScript, and keeps 64-bit numbers exact.
    Path(Name, Vec<String>),
    /// A constant.
    Literal(Value),
    /// Anything else.
    Script(Script),
}

/// `| name(arguments)`.
#[derive(Clone, Debug)]
pub struct Filter {
    /// The filter, or the complaint that fails the step if it is ever applied.
    pub name: Result<FilterName, String>,
    /// Its arguments.
    pub args: Vec<Head>,
}

/// A JavaScript expression, and what must be copied into the engine to run it.
#[derive(Clone, Debug)]
pub struct Script {
    /// The code.
    pub code: String,
    /// The names that it may read.
    pub names: Vec<Name>,
    /// The only keys of `item` that it reads, when that is certain.
    pub item_keys: Option<Vec<String>>,
    /// The same of `env`.
    pub env_keys: Option<Vec<String>>,
    /// The same of `vars`.
    pub vars_keys: Option<Vec<String>>,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

impl Script {
    /// Looks for names by their spelling alone, so it can find too many but never too few.
    pub fn new(code: &str) -> Self {
        let mut script = Self {
            code: code.to_owned(),
            names: Vec::new(),
            item_keys: Some(Vec::new()),
            env_keys: Some(Vec::new()),
            vars_keys: Some(Vec::new()),
        };
        let mut rest = code;
        while let Some(start) = rest.find(is_word) {
            let word;
            (word, rest) = split_word(&rest[start..]);
            let Some(name) = Name::WORDS.contains(&word).then(|| word.parse().ok()).flatten()
            else {
                continue;
            };
            if !script.names.contains(&name) {
                script.names.push(name);
            }
            let keys = match name {
                Name::Item => &mut script.item_keys,
                Name::Env => &mut script.env_keys,
                Name::Vars => &mut script.vars_keys,
                _ => continue,
            };
            let member = rest.strip_prefix('?').unwrap_or(rest).strip_prefix('.').map(split_word);
            // A method sees the whole object.
            let field = member.filter(|(key, after)| {
                !key.is_empty() && !after.trim_start().trim_start_matches("?.").starts_with('(')
            });
            match (keys, field) {
                (Some(keys), Some((key, _))) if keys.iter().any(|known| known == key) => {}
                (Some(keys), Some((key, _))) => keys.push(key.to_owned()),
                (keys, _) => *keys = None,
            }
        }
        script
    }
}

/// The keys of a `select` path: `a.b[0].c`, with any trailing `[]` ignored.
pub fn path_keys(path: &str) -> Vec<&str> {
    path.trim().split(['.', '[', ']']).filter(|key| !key.is_empty()).collect()
}

/// The text between the quotes, if `source` is one quoted string.
fn quoted(source: &str) -> Option<&str> {
    let is_whole = source.starts_with(['\'', '"'])
        && scan::string_end(source.as_bytes(), 0) == Some(source.len());
    is_whole.then(|| &source[1..source.len() - 1])
}

fn plain_path(source: &str) -> Option<(&str, Vec<String>)> {
    let (root, mut rest) = split_word(source);
    let mut keys = Vec::new();
    while !rest.is_empty() {
        let key;
        (key, rest) = match rest.strip_prefix("?.[").or_else(|| rest.strip_prefix('[')) {
            Some(inside) => {
                let (key, rest) = inside.split_once(']')?;
                let is_index = key.parse::<u32>().is_ok_and(|index| index.to_string() == key);
                (if is_index { key } else { quoted(key).filter(|key| !key.contains('\\'))? }, rest)
            }
            None => Some(split_word(rest.strip_prefix('?').unwrap_or(rest).strip_prefix('.')?))
                .filter(|(key, _)| !key.is_empty())?,
        };
        keys.push(key.to_owned());
    }
    Some((root, keys))
}

impl Head {
    fn parse(source: &str, at: Position, reader: &Reader) -> Result<Self> {
        let declared = |name: &str| {
            (name == "limit" && reader.is_strict()) || reader.arguments.iter().any(|a| a == name)
        };
        // `args.book-id` would otherwise be a subtraction.
        if let Some(name) = source.strip_prefix("args.").filter(|name| declared(name)) {
            return Ok(Self::Path(Name::Args, vec![name.to_owned()]));
        }
        if let Some(text) = quoted(source).filter(|text| !text.contains('\\')) {
            return Ok(Self::Literal(text.into()));
        }
        if let Ok(value) = source.parse::<Value>()
            && (value.is_i64() || value.is_boolean() || value.is_null())
        {
            return Ok(Self::Literal(value));
        }
        if let Some((root, keys)) = plain_path(source) {
            match (root.parse(), keys.first()) {
                (Ok(Name::Args), Some(name)) if !declared(name) => {
                    let hint = spelling::hint(name, reader.arguments.iter().map(String::as_str));
                    reader.object(at, format!("`{name}` is not a declared argument{hint}"))?;
                    return Ok(Self::Path(Name::Args, keys));
                }
                (Ok(name), _) => return Ok(Self::Path(name, keys)),
                // JavaScript's own globals start with a capital, or are not near any name.
                (Err(_), _) if root.starts_with(char::is_lowercase) => {
                    if let Some(near) = spelling::nearest(root, Name::WORDS.iter().copied()) {
                        reader
                            .object(at, format!("unknown name `{root}`; did you mean `{near}`?"))?;
                    }
                }
                (Err(_), _) => {}
            }
        }
        let script = Script::new(source);
        reader.scripts.borrow_mut().push((at, script.clone()));
        Ok(Self::Script(script))
    }
}

impl Filter {
    fn parse(source: &str, at: Position, reader: &Reader) -> Result<Self> {
        let call = source.strip_suffix(')').and_then(|call| call.split_once('('));
        let (word, args) = call.unwrap_or((source, ""));
        let word = word.trim();
        let name = word.parse().map_err(|_| {
            let hint = spelling::hint(word, FilterName::WORDS.iter().copied());
            format!("unknown filter `{word}`{hint}")
        });
        if let Err(complaint) = &name {
            reader.object(at, complaint.clone())?;
        }
        // A quoted argument is taken as written, so that `'\d'` reaches a regex whole.
        let argument = |source: &str| match quoted(source) {
            Some(text) => Ok(Head::Literal(text.into())),
            None => Head::parse(source, at, reader),
        };
        let args = scan::split(args, b',').into_iter().filter(|source| !source.is_empty());
        Ok(Self { name, args: args.map(argument).collect::<Result<_>>()? })
    }
}

impl Expression {
    pub(super) fn parse(source: &str, at: Position, reader: &Reader) -> Result<Self> {
        if source.contains("env") && Script::new(source).names.contains(&Name::Env) {
            reader.may_read_env.set(true);
        }
        let mut parts = scan::split(source, b'|').into_iter();
        Ok(Self {
            source: source.trim().to_owned(),
            at,
            head: Head::parse(parts.next().unwrap_or_default(), at, reader)?,
            filters: parts.map(|part| Filter::parse(part, at, reader)).collect::<Result<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_paths_skip_javascript() {
        let keys = |source| plain_path(source).map(|(_, keys)| keys);
        assert_eq!(keys("item.a.0[2]?.b['x-y']").unwrap(), ["a", "0", "2", "b", "x-y"]);
        for script in ["item.a + 1", "item[key]", "item.f()", "item.", "item[01]", "item.a ? 1 : 2"]
        {
            assert_eq!(keys(script), None, "{script}");
        }
    }

    #[test]
    fn a_script_gets_only_the_fields_it_can_read() {
        let keys = |code| Script::new(code).item_keys;
        assert_eq!(keys("item.a.trim() + item?.b + item.a").unwrap(), ["a", "b"]);
        assert_eq!(Script::new("(vars.page ?? item.a) + 1").vars_keys.unwrap(), ["page"]);
        for whole in ["item && item.a", "item['a']", "item.hasOwnProperty('a')", "`${item}`"] {
            assert_eq!(keys(whole), None, "{whole}");
        }
    }
}
