//! JavaScript expressions, run in QuickJS with no way out of it and under limits
//! on time, memory and stack. Values go in as values; only the adapter's own code
//! is ever compiled.

mod convert;
mod vars;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use helve_core::{Code, Error, Object, Result, text};
use helve_format::template::{Name, Script};
use rquickjs::{Array, Coerced, Context, Ctx, FromJs, Function, Runtime};
use serde_json::Value;

use self::convert::Stop;
use self::vars::Vars;
use crate::value::{self, Val};

const TIME_LIMIT: Duration = Duration::from_secs(1);
const MEMORY_LIMIT: usize = 256 << 20;
/// Half of the smallest thread stack that a call may run on.
const STACK_LIMIT: usize = 1 << 20;

/// Where compiled functions are kept. No identifier can spell it.
const FUNCTIONS: &str = "#functions";

/// Built-ins that QuickJS lacks, each loaded once some code spells its name.
const SUPPLEMENTS: [(&str, &str); 3] = [
    ("URL", include_str!("script/url.js")),
    ("localeCompare", include_str!("script/collate.js")),
    ("toLocaleString", include_str!("script/locale.js")),
];

/// How an evaluation went wrong.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It threw or did not parse, which an older adapter reads as `undefined`.
    Threw(String),
    /// It passed a limit, which is an error in every dialect.
    Fatal(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// What a script is given.
pub(crate) struct Inputs<'a> {
    pub(crate) item: &'a Value,
    pub(crate) index: Option<usize>,
    /// The names whose values changed since the engine last saw them.
    pub(crate) globals: Vec<(Name, Val<'a>)>,
    /// The variables, after the id of the scope that they are of.
    pub(crate) vars: Option<(u64, &'a Object)>,
}

impl<'a> Inputs<'a> {
    /// An item, and nothing else.
    pub(crate) fn of(item: &'a Value) -> Self {
        Self { item, index: None, globals: Vec::new(), vars: None }
    }
}

pub(crate) struct Engine {
    context: Context,
    /// Each code's place in [`FUNCTIONS`], or why it does not parse.
    compiled: HashMap<String, Result<usize, String>>,
    loaded: [bool; SUPPLEMENTS.len()],
    clock: Clock,
    /// For each name, the scope whose value the engine holds.
    pub(crate) holds: HashMap<Name, u64>,
    vars: Vars,
}

/// When running code must stop, shared with the engine's interrupt handler.
#[derive(Clone)]
struct Clock {
    epoch: Instant,
    stop_at_micros: Arc<AtomicU64>,
}

impl Clock {
    fn micros(&self, ahead: Duration) -> u64 {
        u64::try_from((self.epoch.elapsed() + ahead).as_micros()).unwrap_or(u64::MAX)
    }

    fn wind(&self) {
        self.stop_at_micros.store(self.micros(TIME_LIMIT), Relaxed);
    }

    fn has_run_out(&self) -> bool {
        self.micros(Duration::ZERO) > self.stop_at_micros.load(Relaxed)
    }

    /// Says why the engine gave up.
    fn explain(&self, ctx: &Ctx<'_>, stop: Stop) -> Failure {
        let thrown = match stop {
            Stop::Limit(error) => return error.into(),
            Stop::Engine(rquickjs::Error::Exception) => ctx.catch(),
            Stop::Engine(rquickjs::Error::Allocation) => rquickjs::Value::new_null(ctx.clone()),
            Stop::Engine(other) => return Failure::Threw(other.to_string()),
        };
        let over = |limit: String| {
            Error::new(Code::LimitExceeded, format!("JavaScript passed its {limit}")).into()
        };
        if self.has_run_out() {
            return over(format!("time limit of {TIME_LIMIT:?}"));
        }
        let message = Coerced::<String>::from_js(ctx, thrown)
            .map_or_else(|_| "null".to_owned(), |text| text.0);
        // QuickJS tells these apart by wording alone, and throws null when it has no memory for words.
        match message.as_str() {
            "null"
            | "InternalError: out of memory"
            | "InternalError: string too long"
            | "RangeError: invalid string length" => {
                over(format!("memory limit of {}", text::size(MEMORY_LIMIT as u64)))
            }
            "RangeError: Maximum call stack size exceeded" => {
                over(format!("stack limit of {}", text::size(STACK_LIMIT as u64)))
            }
            _ => Failure::Threw(text::excerpt(&message, 200)),
        }
    }
}

impl Engine {
    pub(crate) fn start() -> Result<Self> {
        let clock = Clock { epoch: Instant::now(), stop_at_micros: Arc::default() };
        clock.wind();
        let start = || {
            let runtime = Runtime::new()?;
            runtime.set_memory_limit(MEMORY_LIMIT);
            runtime.set_max_stack_size(STACK_LIMIT);
            let clock = clock.clone();
            runtime.set_interrupt_handler(Some(Box::new(move || clock.has_run_out())));
            let context = Context::full(&runtime)?;
            context.with(|ctx| {
                let functions = Array::new(ctx.clone())?;
                functions.set(0, ctx.eval::<Function, _>(include_str!("script/compile.js"))?)?;
                ctx.globals().prop(FUNCTIONS, functions)
            })?;
            Ok::<_, rquickjs::Error>(context)
        };
        let context = start()
            .map_err(|error| Error::internal(format!("cannot start JavaScript: {error}")))?;
        Ok(Self {
            context,
            compiled: HashMap::new(),
            loaded: Default::default(),
            clock,
            holds: HashMap::new(),
            vars: Vars::default(),
        })
    }

    /// Compiles `code` once, and gives its place or the parser's complaint.
    pub(crate) fn check(&mut self, code: &str) -> Result<usize, String> {
        if let Some(known) = self.compiled.get(code) {
            return known.clone();
        }
        self.clock.wind();
        let place = self.context.with(|ctx| {
            let mut compile = || {
                for ((name, source), is_loaded) in SUPPLEMENTS.iter().zip(&mut self.loaded) {
                    if code.contains(name) && !std::mem::replace(is_loaded, true) {
                        let split_url = Function::new(ctx.clone(), split_url)?;
                        let collate =
                            |a: String, b: String| value::collator().collate(&a, &b) as i32;
                        let collate = Function::new(ctx.clone(), collate)?;
                        ctx.eval::<Function, _>(*source)?.call::<_, ()>((split_url, collate))?;
                    }
                }
                let functions: Array = ctx.globals().get(FUNCTIONS)?;
                let place = functions.len();
                functions
                    .set(place, functions.get::<Function>(0)?.call::<_, Function>((code,))?)?;
                Ok(place)
            };
            compile().map_err(|error| match self.clock.explain(&ctx, Stop::Engine(error)) {
                Failure::Threw(complaint) => complaint,
                Failure::Fatal(error) => error.to_string(),
            })
        });
        self.compiled.insert(code.to_owned(), place.clone());
        place
    }

    pub(crate) fn run(
        &mut self,
        script: &Script,
        inputs: &Inputs<'_>,
    ) -> Result<Val<'static>, Failure> {
        let place = self.check(&script.code);
        self.context.with(|ctx| {
            let mut run = || {
                for (name, value) in &inputs.globals {
                    ctx.globals().set(name.as_str(), convert::optional(&ctx, value.as_json())?)?;
                }
                if let Some((scope, all)) =
                    inputs.vars.filter(|_| script.names.contains(&Name::Vars))
                {
                    self.vars.supply(&ctx, scope, all, script.vars_keys.as_deref())?;
                }
                let Ok(place) = place else { return Ok(None) };
                let item = match (inputs.item, &script.item_keys) {
                    _ if !script.names.contains(&Name::Item) => convert::optional(&ctx, None)?,
                    (Value::Object(object), Some(keys)) => convert::object(
                        &ctx,
                        keys.iter().filter_map(|key| object.get_key_value(key)),
                    )?,
                    (item, _) => convert::to_js(&ctx, item)?,
                };
                let function: Function = ctx.globals().get::<_, Array>(FUNCTIONS)?.get(place)?;
                self.clock.wind();
                convert::from_js(function.call((item, inputs.index))?).map(Some)
            };
            self.clock.wind();
            match run().map_err(|stop| self.clock.explain(&ctx, stop))? {
                Some(value) => Ok(value),
                None => Err(Failure::Threw(place.clone().err().unwrap_or_default())),
            }
        })
    }
}

/// The parts of a URL, in the order that `url.js` takes them.
fn split_url(text: String, base: Option<String>) -> Option<Vec<String>> {
    let url = match base {
        Some(base) => url::Url::parse(&base).ok()?.join(&text).ok()?,
        None => url::Url::parse(&text).ok()?,
    };
    use url::quirks::{
        hash, hostname, origin, password, pathname, port, protocol, search, username,
    };
    let parts = [protocol, username, password, hostname, port, pathname, search, hash];
    Some(parts.iter().map(|part| part(&url).to_owned()).chain([origin(&url)]).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn run(code: &str, item: &Value) -> Result<Val<'static>, Failure> {
        Engine::start().unwrap().run(&Script::new(code), &Inputs::of(item))
    }

    fn text(code: &str) -> String {
        run(code, &Value::Null).unwrap().into_text()
    }

    #[test]
    fn supplies_what_quickjs_lacks() {
        assert_eq!(
            text("new URL('../b?x=1+2#h', 'https://a.example:8/p/q/r').href"),
            "https://a.example:8/p/b?x=1+2#h"
        );
        assert_eq!(text("new URL('https://a.example/?x=1+2%21').searchParams.get('x')"), "1 2!");
        assert_eq!(
            text(
                "const u = new URL('https://a.example/'); u.searchParams.set('q', 'a b&'); `${u}`"
            ),
            "https://a.example/?q=a+b%26"
        );
        assert_eq!(text("['B', 'á', 'c'].sort((a, b) => a.localeCompare(b))"), "á,B,c");
        assert_eq!(text("(-1234567.8915).toLocaleString()"), "-1,234,567.892");
    }

    #[test]
    fn a_key_called_proto_is_only_data() {
        let item = json!({ "__proto__": { "admin": true } });
        assert_eq!(
            run("[item['admin'], item]", &item).unwrap().into_json().unwrap(),
            json!([null, item])
        );
    }

    #[test]
    fn variables_are_copied_when_named_and_last_for_their_scope() {
        let all = json!({ "a": [1], "b": 2, "c": 3 });
        let mut engine = Engine::start().unwrap();
        let mut run = |scope, code| {
            let inputs =
                Inputs { vars: Some((scope, all.as_object().unwrap())), ..Inputs::of(&all) };
            engine.run(&Script::new(code), &inputs).unwrap().into_text()
        };
        assert_eq!(run(0, "vars.c + typeof globalThis['va' + 'rs'].a"), "3undefined");
        assert_eq!(run(0, "vars.a.push(vars.c)"), "2");
        assert_eq!(run(0, "JSON.stringify(vars)"), r#"{"a":[1,3],"b":2,"c":3}"#);
        assert_eq!(run(1, "vars.a.join()"), "1");
    }

    #[test]
    fn runaways_name_their_limit() {
        for (code, limit) in [
            ("(function f() { return f() + 1 })()", "stack limit"),
            (
                "(() => { const all = []; for (;;) all.push(new ArrayBuffer(1e7)) })()",
                "memory limit",
            ),
            ("/(a+)+$/.test('a'.repeat(60) + '!')", "time limit"),
            ("(() => { const a = {}; a.a = a; return a })()", "depth limit"),
        ] {
            let Err(Failure::Fatal(error)) = run(code, &Value::Null) else {
                panic!("{code} was not stopped")
            };
            assert!(error.message.contains(limit), "{code}: {error}");
        }
    }

    proptest! {
        #[test]
        fn native_number_parsing_agrees_with_the_engine(text in r" ?[+-]?(0x|Infinity)?[0-9.eE+a-]{0,7} ?") {
            let item = json!(text);
            let engine = |code| run(code, &item).unwrap().to_number();
            prop_assert_eq!(value::to_number(&item), engine("Number(item)"));
            prop_assert_eq!(value::parse_float(text.trim_start()).map(|(n, _)| n), engine("parseFloat(item)"));
            if !text.contains(['e', 'E']) {
                prop_assert_eq!(value::parse_int(&text).and_then(|n| n.as_f64()), engine("parseInt(item, 10)"));
            }
        }

        #[test]
        fn native_number_printing_agrees_with_the_engine(number in any::<f64>()) {
            let item = value::from_f64(number);
            prop_assert_eq!(value::to_text(&item), run("String(item)", &item).unwrap().into_text());
        }
    }
}
