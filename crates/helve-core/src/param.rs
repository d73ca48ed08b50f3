//! An operation's arguments, from which flags, help and schemas are derived.

use heck::ToKebabCase;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Object, is_default};

crate::words! {
    /// The type of an argument.
    #[derive(Default)]
    pub enum ParamType {
        /// Text, never converted.
        #[default]
        Str = "str",
        /// A whole number of up to 64 bits.
        Int = "int",
        /// Any finite number.
        Float = "float",
        /// True or false.
        Bool = "bool",
        /// A list of strings, comma-separated on a command line.
        StrList = "str[]",
        /// Text or a whole number.
        StrOrInt = "str-or-int",
        /// Any JSON that has a type of the argument's `shape`.
        Json = "json",
    }
}

crate::words! {
    /// What a string argument stands for, which limits what it may hold.
    pub enum ParamKind {
        /// A path inside the working folder or the home folder.
        Path = "path",
        /// An identifier that can be put in a URL as it is.
        Id = "id",
        /// A CSS selector.
        Selector = "selector",
        /// Text with no shell syntax in it.
        ShellSafe = "shell-safe",
        /// `site/command`.
        AdapterRef = "adapter-ref",
    }
}

/// One argument.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Param {
    /// The name that templates and JSON input use.
    pub name: String,
    /// Its type.
    #[serde(skip_serializing_if = "is_default")]
    pub ty: ParamType,
    /// One line for help.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// Whether a call must give it.
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    /// Whether a command line gives it by position.
    #[serde(skip_serializing_if = "is_default")]
    pub positional: bool,
    /// Whether a positional list takes all the remaining words, each as it is.
    #[serde(skip_serializing_if = "is_default")]
    pub variadic: bool,
    /// Its one-letter flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short: Option<char>,
    /// Whether its value is kept out of records and plans, since it may be a password.
    #[serde(skip_serializing_if = "is_default")]
    pub private: bool,
    /// Whether it is a setting that a whole family of operations has. Usage lines leave it
    /// out, and no value in a request is taken for it.
    #[serde(skip_serializing_if = "is_default")]
    pub ambient: bool,
    /// Whether a `bool` flag always takes a word, and reads any it does not know as false.
    #[serde(skip_serializing_if = "is_default")]
    pub lenient: bool,
    /// Whether it belongs to someone else's API, and is passed on as given: a `limit` gets no
    /// default, and text may hold any character.
    #[serde(skip_serializing_if = "is_default")]
    pub verbatim: bool,
    /// Whether `null` is a value of it, and not a way to leave it out.
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    /// The JSON Schema of a `json` argument. Only its outermost type is checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Value>,
    /// The key of [`Param::BODY`] that it sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Whether a command line may give it as `@FILE`.
    #[serde(skip_serializing_if = "is_default")]
    pub reads_file: bool,
    /// Its value when not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// What a value must satisfy beyond its type.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Rules,
}

/// Constraints on a value. They serialize as the JSON Schema keywords they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rules {
    /// The only values allowed.
    #[serde(rename = "enum", skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Value>,
    /// `uri`, `date`, `date-time` and `email` are checked; others are labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The least number allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<serde_json::Number>,
    /// The greatest number allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<serde_json::Number>,
    /// The fewest characters allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_length: Option<u64>,
    /// The most characters allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_length: Option<u64>,
    /// A regular expression that must match somewhere in the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// What the value stands for.
    #[serde(rename = "x-unicli-kind", skip_serializing_if = "Option::is_none")]
    pub kind: Option<ParamKind>,
    /// `url` lets a URL pass `kind`; `id` lets an id pass the `uri` format.
    #[serde(rename = "x-unicli-accepts", skip_serializing_if = "Vec::is_empty")]
    pub accepts: Vec<String>,
    /// The origins that a URL may have.
    #[serde(rename = "x-unicli-uri-origins", skip_serializing_if = "Vec::is_empty")]
    pub uri_origins: Vec<String>,
    /// A regular expression that a URL's whole path must match.
    #[serde(rename = "x-unicli-uri-path-pattern", skip_serializing_if = "Option::is_none")]
    pub uri_path_pattern: Option<String>,
}

impl Param {
    /// Whether `word` is a flag that takes a value, or `None` if it is no flag of these.
    pub fn flag_takes_value(params: &[Self], word: &str) -> Option<bool> {
        let is_it = |param: &&Self| {
            word.strip_prefix("--").is_some_and(|long| long == param.flag() || long == param.name)
                || param.short.is_some_and(|short| word == format!("-{short}"))
        };
        params.iter().find(is_it).map(|param| param.ty != ParamType::Bool)
    }

    /// The argument that holds a request's whole body.
    pub const BODY: &str = "body";

    /// The argument that names a file to send as the body, where that is not JSON.
    pub const BODY_FILE: &str = "body_file";

    /// The flags that stay helve's own whatever an imported description says, since people rely
    /// on them to hold a call back or to let it go.
    pub const KEPT_FLAGS: [&str; 5] = ["dry-run", "help", "permission-profile", "replay", "yes"];

    /// An optional flag.
    pub fn new(name: &str, ty: ParamType, description: &str) -> Self {
        Self { name: name.to_owned(), ty, description: description.to_owned(), ..Self::default() }
    }

    /// The same, taking only these numbers.
    #[must_use]
    pub fn within(mut self, range: std::ops::RangeInclusive<u32>) -> Self {
        let (least, most) = range.into_inner();
        (self.rules.minimum, self.rules.maximum) = (Some(least.into()), Some(most.into()));
        self
    }

    /// The same, taking only these words.
    #[must_use]
    pub fn one_of(mut self, words: &[&str]) -> Self {
        self.rules.choices = words.iter().map(|&word| word.into()).collect();
        self
    }

    /// The long flag, without its dashes.
    pub fn flag(&self) -> String {
        if self.verbatim { Self::verbatim_flag(&self.name) } else { self.name.replace('_', "-") }
    }

    /// The long flag of an argument that someone else has named.
    pub fn verbatim_flag(name: &str) -> String {
        let flag = name.to_kebab_case();
        if Self::KEPT_FLAGS.contains(&flag.as_str()) { format!("arg-{flag}") } else { flag }
    }

    /// Whether a call fails without it.
    pub fn is_needed(&self) -> bool {
        self.required && self.default.is_none()
    }

    /// Whether a call with `given` fails for want of it. A whole body stands for its fields.
    pub fn is_lacking(&self, given: &Object) -> bool {
        let is_in_body = self.field.is_some() && given.contains_key(Self::BODY);
        self.is_needed() && !given.contains_key(&self.name) && !is_in_body
    }

    /// How it appears in a usage line.
    pub fn usage(&self) -> String {
        match (self.positional, self.is_needed()) {
            (true, true) if self.variadic => format!("<{}>...", self.name),
            (true, true) => format!("<{}>", self.name),
            (true, false) if self.variadic => format!("[{}]...", self.name),
            (true, false) => format!("[{}]", self.name),
            (false, false) if self.ty == ParamType::Bool && !self.lenient => {
                format!("[--{}]", self.flag())
            }
            (false, true) => format!("--{} <{}>", self.flag(), self.ty),
            (false, false) => format!("[--{} <{}>]", self.flag(), self.ty),
        }
    }

    /// Its JSON Schema.
    pub fn schema(&self) -> Value {
        let mut schema = self.shape.iter().find_map(Value::as_object).cloned().unwrap_or_default();
        let types: &[&str] = match self.ty {
            ParamType::Str => &["string"],
            ParamType::Int => &["integer"],
            ParamType::Float => &["number"],
            ParamType::Bool => &["boolean"],
            ParamType::StrList => &["array"],
            ParamType::StrOrInt => &["string", "integer"],
            ParamType::Json => &[],
        };
        match (types, self.nullable) {
            ([], _) => None,
            ([only], false) => schema.insert("type".into(), json!(only)),
            (_, false) => schema.insert("type".into(), json!(types)),
            (_, true) => schema.insert("type".into(), json!([types, &["null"]].concat())),
        };
        if !self.description.is_empty() {
            schema.insert("description".into(), json!(self.description));
        }
        if let Some(default) = &self.default {
            schema.insert("default".into(), default.clone());
        }
        let mut rules = json!(self.rules);
        if self.ty == ParamType::StrList {
            rules["type"] = json!("string");
            schema.insert("items".into(), rules);
        } else if let Value::Object(rules) = rules {
            schema.extend(rules);
        }
        Value::Object(schema)
    }

    /// A value that shows the argument's shape.
    pub fn example(&self) -> Value {
        let given = self.default.as_ref().or(self.rules.choices.first()).cloned();
        given.unwrap_or_else(|| match self.ty {
            ParamType::Int | ParamType::Float => {
                self.rules.minimum.clone().map_or(json!(1), Value::Number)
            }
            ParamType::Bool => json!(false),
            ParamType::StrList => json!([]),
            ParamType::Json if self.shape.as_ref().is_some_and(|s| s["type"] == "array") => {
                json!([])
            }
            ParamType::Json => json!({}),
            ParamType::Str | ParamType::StrOrInt => json!(format!("<{}>", self.name)),
        })
    }
}
