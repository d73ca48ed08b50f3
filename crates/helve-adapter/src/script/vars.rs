//! `vars` in the engine. A variable is copied when a script of the scope first names it, so
//! a loop does not pay at each pass for the rows that it has gathered.

use helve_core::Object;
use helve_format::template::Name;
use rquickjs::Ctx;

use super::convert;

/// How much of `vars` the engine has.
#[derive(Default)]
pub(super) struct Vars {
    scope: Option<u64>,
    /// The keys that are there only to keep the order, and have no value yet.
    blank: Vec<String>,
}

impl Vars {
    /// Gives the engine the `wanted` ones of `all`, or else every one.
    pub(super) fn supply(
        &mut self,
        ctx: &Ctx<'_>,
        scope: u64,
        all: &Object,
        wanted: Option<&[String]>,
    ) -> rquickjs::Result<()> {
        if self.scope != Some(scope) {
            let vars = rquickjs::Object::new(ctx.clone())?;
            for key in all.keys() {
                convert::define(&vars, key, convert::optional(ctx, None)?)?;
            }
            ctx.globals().set(Name::Vars.as_str(), vars)?;
            *self = Self { scope: Some(scope), blank: all.keys().cloned().collect() };
        }
        for key in self.blank.extract_if(.., |key| wanted.is_none_or(|keys| keys.contains(key))) {
            let vars = ctx.globals().get(Name::Vars.as_str())?;
            convert::define(&vars, &key, convert::optional(ctx, all.get(&key))?)?;
        }
        Ok(())
    }
}
