//! Copying values into the engine and out of it.

use helve_core::Error;
use rquickjs::function::This;
use rquickjs::object::Property;
use rquickjs::{Array, Coerced, Ctx, FromJs, Function, IntoJs, Object, Type, Value as Js};
use serde_json::Value;

use crate::value::{self, Budget, Val};

/// Why a copy or a call was cut short.
pub(super) enum Stop {
    Engine(rquickjs::Error),
    Limit(Error),
}

impl From<rquickjs::Error> for Stop {
    fn from(error: rquickjs::Error) -> Self {
        Self::Engine(error)
    }
}

pub(super) fn optional<'js>(ctx: &Ctx<'js>, value: Option<&Value>) -> rquickjs::Result<Js<'js>> {
    value.map_or_else(|| Ok(Js::new_undefined(ctx.clone())), |value| to_js(ctx, value))
}

pub(super) fn to_js<'js>(ctx: &Ctx<'js>, value: &Value) -> rquickjs::Result<Js<'js>> {
    match value {
        Value::Null => Ok(Js::new_null(ctx.clone())),
        Value::Bool(truth) => truth.into_js(ctx),
        Value::Number(number) => {
            Ok(Js::new_number(ctx.clone(), number.as_f64().unwrap_or(f64::NAN)))
        }
        Value::String(text) => text.as_str().into_js(ctx),
        Value::Array(items) => {
            let array = Array::new(ctx.clone())?;
            items.iter().enumerate().try_for_each(|(at, item)| array.set(at, to_js(ctx, item)?))?;
            Ok(array.into_value())
        }
        Value::Object(pairs) => object(ctx, pairs.iter()),
    }
}

pub(super) fn object<'js, 'a>(
    ctx: &Ctx<'js>,
    pairs: impl Iterator<Item = (&'a String, &'a Value)>,
) -> rquickjs::Result<Js<'js>> {
    let object = Object::new(ctx.clone())?;
    for (key, value) in pairs {
        define(&object, key, to_js(ctx, value)?)?;
    }
    Ok(object.into_value())
}

/// Defines a key, since assigning to `__proto__` would change the prototype.
pub(super) fn define<'js>(object: &Object<'js>, key: &str, value: Js<'js>) -> rquickjs::Result<()> {
    object.prop(key, Property::from(value).writable().enumerable().configurable())
}

/// A script's result.
pub(super) fn from_js(result: Js<'_>) -> Result<Val<'static>, Stop> {
    if let Some(number) = result.as_number() {
        return Ok(Val::number(number));
    }
    let mut budget = Budget::VALUE;
    let Some(json) = to_json(&result, 0, &mut budget)? else { return Ok(Val::Undefined) };
    // A `Date` or a `RegExp` prints as itself, not as what it is stored as.
    if result.is_object() && !result.is_array() {
        let ctx = result.ctx().clone();
        match Coerced::<String>::from_js(&ctx, result) {
            Ok(Coerced(text)) if text != value::to_text(&json) => {
                return Ok(Val::Foreign { text, json });
            }
            Ok(_) => {}
            Err(_) => drop(ctx.catch()),
        }
    }
    Ok(json.into())
}

/// As `JSON.stringify` sees a value; `None` for what it leaves out.
fn to_json(js: &Js<'_>, depth: usize, budget: &mut Budget) -> Result<Option<Value>, Stop> {
    let text = js.as_string().map(well_formed).transpose()?;
    budget.spend(depth, text.as_ref().map_or(0, String::len)).map_err(Stop::Limit)?;
    if let Some(text) = text {
        return Ok(Some(text.into()));
    }
    if let Some(array) = js.as_array() {
        let length = array.as_object().get::<_, f64>("length")? as usize;
        let item = |at| Ok(to_json(&array.get(at)?, depth + 1, budget)?.unwrap_or_default());
        return (0..length).map(item).collect::<Result<_, _>>().map(Some);
    }
    Ok(match (js.type_of(), js.as_object()) {
        (Type::Null, _) => Some(Value::Null),
        (Type::Bool, _) => js.as_bool().map(Value::from),
        (Type::Int | Type::Float, _) => js.as_number().map(value::from_f64),
        (Type::BigInt, _) => {
            let Coerced(digits) = Coerced::<String>::from_js(js.ctx(), js.clone())?;
            let exact = value::parse_int(&digits).filter(|number| !number.is_f64());
            Some(exact.unwrap_or_else(|| digits.into()))
        }
        (Type::Function | Type::Constructor, _) | (_, None) => None,
        (_, Some(object)) => match object.get::<_, Js>("toJSON")?.as_function() {
            Some(method) => to_json(&method.call((This(js.clone()),))?, depth + 1, budget)?,
            None => {
                let mut pairs = helve_core::Object::new();
                for pair in object.props::<String, Js>() {
                    let (key, item) = pair?;
                    budget.spend_text(key.len()).map_err(Stop::Limit)?;
                    pairs.extend(to_json(&item, depth + 1, budget)?.map(|item| (key, item)));
                }
                Some(pairs.into())
            }
        },
    })
}

/// A string's text, with U+FFFD for half a surrogate pair, which `slice` can leave.
fn well_formed(string: &rquickjs::String<'_>) -> rquickjs::Result<String> {
    string.to_string().or_else(|_| {
        let mend: Function = string.ctx().eval("String.prototype.toWellFormed")?;
        mend.call((This(string.clone()),))
    })
}
