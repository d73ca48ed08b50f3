//! Evaluating expressions and templates against the state of a run.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use helve_core::text::excerpt;
use helve_core::{Code, Error, Object, Result, json};
use helve_format::template::{Condition, Expression, Head, Name, Part, Script, Template, Tree};
use serde_json::Value;

use crate::filters;
use crate::run::{Run, State};
use crate::script::{Failure, Inputs};
use crate::value::{self, Budget, MAX_BUILT_BYTES, Val};

/// What names mean for one step, or for one row within it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) state: &'a State,
    item: &'a Value,
    index: Option<usize>,
    /// Shared by the rows of a step, so that `vars` is copied into the engine once.
    id: u64,
}

impl<'a> Scope<'a> {
    /// A scope in which `item` is all of the data.
    pub(crate) fn new(run: &'a Run<'a>, state: &'a State) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { run, state, item: &state.data, index: None, id: NEXT_ID.fetch_add(1, Relaxed) }
    }

    pub(crate) fn row(self, index: usize, item: &'a Value) -> Self {
        Self { item, index: Some(index), ..self }
    }

    fn name(&self, name: Name) -> Result<Val<'a>> {
        let Self { run, state, .. } = *self;
        Ok(match name {
            Name::Item => Val::borrowed(self.item),
            Name::Index => self.index.map_or(Val::Undefined, Val::from),
            Name::Data => Val::borrowed(&state.data),
            Name::Args => Val::borrowed(&run.args),
            Name::Vars => Val::borrowed(&state.vars),
            Name::Temp => Val::borrowed(&state.temp),
            Name::Auth => state.vars.get("auth").map_or(Val::Undefined, Val::borrowed),
            Name::Base => run.adapter.base.as_deref().map_or(Val::Undefined, Val::from),
            Name::Env => run.cx.variables().into(),
            Name::Cookies => run.cx.cookies().into(),
            Name::Now => filters::iso_time(run.began).into(),
            Name::ExecArgs => run.exec_args(|template| self.text(template))?,
        })
    }

    fn path(&self, name: Name, keys: &[String]) -> Result<Val<'a>> {
        if let (Name::Env, [variable]) = (name, keys) {
            return Ok(self.run.cx.variable(variable)?.map_or(Val::Undefined, Val::from));
        }
        Ok(match self.name(name)? {
            Val::Json(Cow::Borrowed(root)) => follow(root, keys),
            Val::Json(Cow::Owned(root)) => {
                follow(&root, keys).into_json().map_or(Val::Undefined, Val::from)
            }
            _ => Val::Undefined,
        })
    }

    /// Only the variables that a script names, so that a withheld one can be named too.
    fn variables(&self, names: &[String]) -> Result<Val<'a>> {
        let variable = |name: &String| {
            self.run.cx.variable(name).map(|value| Some((name.clone(), value?))).transpose()
        };
        names.iter().filter_map(variable).collect::<Result<Value>>().map(Val::from)
    }

    fn script(&self, script: &Script) -> Result<Val<'static>, Failure> {
        let is_global = |name: &&Name| !matches!(name, Name::Item | Name::Index | Name::Vars);
        let mut globals = Vec::new();
        // Not under the engine's lock: `execArgs` may itself need the engine.
        for &name in script.names.iter().filter(is_global) {
            if let (Name::Env, Some(keys)) = (name, &script.env_keys) {
                globals.push((name, self.variables(keys)?));
            } else if name == Name::Env
                || self.run.engine(|engine| engine.holds.get(&name) != Some(&self.id))?
            {
                globals.push((name, self.name(name)?));
            }
        }
        let vars = self.state.vars.as_object().map(|vars| (self.id, vars));
        let inputs = Inputs { item: self.item, index: self.index, globals, vars };
        self.run.engine(|engine| {
            engine.holds.extend(inputs.globals.iter().map(|(name, _)| (*name, self.id)));
            engine.run(script, &inputs)
        })?
    }

    fn head(&self, head: &'a Head) -> Result<Val<'a>, Failure> {
        match head {
            Head::Path(name, keys) => Ok(self.path(*name, keys)?),
            Head::Literal(value) => Ok(Val::borrowed(value)),
            Head::Script(script) => self.script(script),
        }
    }

    /// What a throw comes to: `None` in an older adapter, and an error in a `helve: 1` one.
    fn settle(&self, outcome: Result<Val<'a>, Failure>, source: &str) -> Result<Option<Val<'a>>> {
        let mut error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Failure::Threw(_)) if !self.run.is_strict() => return Ok(None),
            Err(Failure::Threw(complaint)) => Error::new(Code::ExpressionError, complaint),
            Err(Failure::Fatal(error)) => error,
        };
        let row = self.index.map(|index| format!(" on row {index}")).unwrap_or_default();
        error.message = format!("{}, in `{}`{row}", error.message, excerpt(source, 120));
        Err(error)
    }

    pub(crate) fn evaluate(&self, expression: &'a Expression) -> Result<Val<'a>> {
        let head = |head| self.settle(self.head(head), &expression.source);
        let evaluate = || {
            let Some(mut value) = head(&expression.head)? else { return Ok(Val::Undefined) };
            for filter in &expression.filters {
                let name = *filter.name.as_ref().map_err(Error::internal)?;
                let args = filter.args.iter().map(|arg| Ok(head(arg)?.unwrap_or(Val::Undefined)));
                value = filters::apply(name, value, args.collect::<Result<_>>()?, self.run)?;
            }
            Ok(value)
        };
        evaluate().map_err(|error: Error| error.at(expression.at))
    }

    /// A template with each hole made text.
    pub(crate) fn text(&self, template: &'a Template) -> Result<String> {
        if let Some(expression) = template.sole_hole() {
            return self.evaluate(expression).map(Val::into_text);
        }
        let mut text = String::new();
        for part in &template.parts {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Hole(expression) => text.push_str(&self.evaluate(expression)?.text()),
            }
            if text.len() > MAX_BUILT_BYTES {
                return Err(value::too_large());
            }
        }
        Ok(text)
    }

    /// A template's value, which keeps its type if the template is exactly one hole.
    pub(crate) fn typed(&self, template: &'a Template) -> Result<Val<'a>> {
        match template.sole_hole() {
            Some(expression) => self.evaluate(expression),
            None => self.text(template).map(Val::from),
        }
    }

    /// A tree with every string expanded. A key whose value is undefined is left out.
    pub(crate) fn tree(&self, tree: &'a Tree) -> Result<Val<'a>> {
        match tree {
            Tree::Literal(value) => Ok(Val::borrowed(value)),
            Tree::Text(template) => self.typed(template),
            Tree::List(_) | Tree::Object(_) => {
                let mut budget = Budget::ROWS;
                Ok(self.build(tree, 0, &mut budget)?.map_or(Val::Undefined, Val::from))
            }
        }
    }

    /// A tree's value, each part of which is weighed before it is copied.
    pub(crate) fn build(
        &self,
        tree: &'a Tree,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<Option<Value>> {
        match tree {
            Tree::Literal(_) | Tree::Text(_) => {
                let value = self.tree(tree)?;
                value.as_json().map_or(Ok(()), |value| budget.weigh(value, depth))?;
                Ok(value.into_json())
            }
            Tree::List(items) => {
                budget.spend(depth, 0)?;
                let item = |item| Ok(self.build(item, depth + 1, budget)?.unwrap_or_default());
                items.iter().map(item).collect::<Result<Value>>().map(Some)
            }
            Tree::Object(pairs) => {
                budget.spend(depth, pairs.iter().map(|(key, _)| key.len()).sum())?;
                let mut object = Object::new();
                for (key, tree) in pairs {
                    object.extend(
                        self.build(tree, depth + 1, budget)?.map(|value| (key.clone(), value)),
                    );
                }
                Ok(Some(object.into()))
            }
        }
    }

    /// Named texts, for headers and variables. In a `helve: 1` file an absent value is left out.
    pub(crate) fn pairs(&self, pairs: &'a [(String, Tree)]) -> Result<Vec<(String, String)>> {
        let mut texts = Vec::new();
        for (name, tree) in pairs {
            let value = self.tree(tree)?;
            if !(value.is_absent() && self.run.is_strict()) {
                texts.push((name.clone(), value.into_text()));
            }
        }
        Ok(texts)
    }

    /// The texts that one argument or query parameter stands for. In a `helve: 1`
    /// file a list gives one for each item, and an absent value gives none.
    pub(crate) fn spread(&self, value: Val<'_>) -> Vec<String> {
        match (self.run.is_strict(), value.as_list()) {
            (true, Some(items)) => {
                items.iter().filter(|i| !i.is_null()).map(|i| value::to_text(i).into()).collect()
            }
            (true, None) if value.is_absent() => Vec::new(),
            _ => vec![value.into_text()],
        }
    }

    /// A template read as a count. Empty text gives `default`, and so, in an older
    /// adapter, does any that is not a count.
    pub(crate) fn count(&self, template: &'a Template, default: u64) -> Result<u64> {
        let text = self.text(template)?;
        let count = match self.run.is_strict() {
            true => text.trim().parse().ok(),
            false => value::parse_int(&text).and_then(|number| number.as_u64()),
        };
        match count {
            None if self.run.is_strict() && !text.is_empty() => Err(Error::new(
                Code::ExpressionError,
                format!("`{}` is not a count", excerpt(&text, 60)),
            )),
            count => Ok(count.unwrap_or(default)),
        }
    }

    /// Fails with `code` unless `condition` holds. Without a `message`, `subject` is said to fail it.
    pub(crate) fn require(
        &self,
        condition: &'a Condition,
        message: &'a Template,
        code: Code,
        subject: &str,
    ) -> Result<()> {
        if self.holds(condition)? {
            return Ok(());
        }
        let mut message = self.text(message)?;
        if message.is_empty() {
            message = format!("{subject} fails {}", condition.describe());
        }
        Err(Error::new(code, message))
    }

    pub(crate) fn holds(&self, condition: &'a Condition) -> Result<bool> {
        match condition {
            Condition::Expression(expression) => Ok(self.evaluate(expression)?.is_truthy()),
            Condition::Spliced(template) => {
                let code = self.text(template)?;
                let value = self.settle(self.script(&Script::new(&code)), &code)?;
                Ok(value.is_some_and(|value| value.is_truthy()))
            }
        }
    }
}

/// Follows a plain path, which is undefined at any missing link.
fn follow<'a>(mut value: &'a Value, keys: &[String]) -> Val<'a> {
    for (at, key) in keys.iter().enumerate() {
        let is_last = at + 1 == keys.len();
        value = match (json::child(value, key), value, key.as_str()) {
            (Some(child), ..) => child,
            (None, Value::Array(items), "length") if is_last => return items.len().into(),
            (None, Value::String(text), "length") if is_last => {
                return text.encode_utf16().count().into();
            }
            (None, Value::String(text), _) if is_last => {
                let unit = key.parse().ok().and_then(|at| text.encode_utf16().nth(at));
                return unit
                    .map_or(Val::Undefined, |unit| String::from_utf16_lossy(&[unit]).into());
            }
            _ => return Val::Undefined,
        };
    }
    Val::borrowed(value)
}
