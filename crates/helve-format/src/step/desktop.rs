//! The steps that work on desktop applications. Nearly every one is a verb of `helve compute`
//! under another name, so a table says which, and what the step's keys are called there.

use helve_core::{Effect, Platform, Result};

use super::{Action, Options};
use crate::fields::Fields;
use crate::template::{Template, Tree};

/// How a desktop step is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// By this verb.
    Verb(&'static str),
    /// By replacing the text of an element, which is the focused one if none is named.
    SetValue,
    /// By pressing `combo` if there is one, and else an element, named as for [`Self::SetValue`].
    Press,
    /// By reading the element that has the focus.
    ReadFocused,
    /// By real input of this kind.
    Input(&'static str),
    /// By a click at a point of a window, or else of the screen.
    ClickInWindow,
    /// By asking the vision model, whose answer must be yes.
    Affirm,
    /// By naming the vision model.
    NameModel,
    /// By letting time pass.
    Pause,
    /// By running `script` with `osascript`.
    AppleScript,
}

/// A step on the desktop. `docs/adapters.md` describes each.
#[derive(Clone, Debug)]
pub struct Desktop {
    /// What it does.
    pub work: Work,
    /// The only system that has it.
    pub platform: Option<Platform>,
    /// Its options, under the verb's names for them.
    pub args: Vec<(String, Tree)>,
    /// Its source code, in which a hole must stay a value.
    pub script: Option<Template>,
}

/// Options, apart by spaces. Each is the verb's name for it, then `=` and the step's keys if they
/// differ, of which the first that is given counts. `*` marks a required one, and `_` those that
/// have no bearing here.
type Keys = &'static [&'static str];

const APP: &str = "app=pid,app,processName,bundleId _=ensureElectronAx";
const WINDOW: &str = "window_id=windowId,windowNumber";
const REF: &str = "ref=ref,stable";
const ELEMENT: &str = "role name=name,title,description,namePrefix,titlePrefix,descriptionPrefix";
const SEARCH: &str = "_=maxDepth";
const MANNER: &str = "focus background _=overlay";
const COMBO: &str = "*combo=combo,key";
const LAUNCH: &str = "*app files=args debug_port=debugPort _=timeoutMs";

/// The families that have all of [`SHARED`].
const FAMILIES: [&str; 3] = ["compute_", "atspi_", "uia_"];

#[rustfmt::skip]
const SHARED: &[(&str, Work, Keys)] = &[
    ("apps", Work::Verb("apps"), &[]),
    ("windows", Work::Verb("windows"), &[APP]),
    ("snapshot", Work::Verb("snapshot"), &[APP, WINDOW, "format interactive_only=interactiveOnly max_depth=maxDepth"]),
    ("find", Work::Verb("find"), &[APP, WINDOW, ELEMENT, "text=text,value first"]),
    ("observe", Work::Verb("observe"), &[APP, WINDOW, "*goal top_k=topK"]),
    ("press", Work::Verb("press"), &[APP, WINDOW, COMBO, "_=focus"]),
    ("scroll", Work::Verb("scroll"), &[APP, WINDOW, REF, ELEMENT, "direction amount _=focus,overlay"]),
    ("screenshot", Work::Verb("screenshot"), &[APP, WINDOW, "path"]),
    ("wait", Work::Verb("wait"), &[APP, WINDOW, REF, ELEMENT, "text=text,value state timeout=timeoutMs _=pollMs"]),
    ("assert", Work::Verb("assert"), &[APP, WINDOW, REF, ELEMENT, "text=text,value state"]),
];

const CLICK: Keys = &[APP, WINDOW, REF, ELEMENT, MANNER];
const FOCUS: Keys = &[APP, WINDOW, REF, ELEMENT];
const SET_VALUE: Keys = &[APP, WINDOW, REF, ELEMENT, SEARCH, "*text=value,text focused"];

#[rustfmt::skip]
const OWN: &[(&str, Work, Keys)] = &[
    ("compute_click", Work::Verb("click"), CLICK),
    ("compute_type", Work::Verb("type"), &["*ref=ref,stable *text clear", MANNER]),
    ("compute_launch", Work::Verb("launch"), &[LAUNCH]),
    ("compute_cdp_attach", Work::Verb("attach"), &["app port target_id=targetId confirm_relaunch=confirmRelaunch"]),
    ("compute_evaluate", Work::Verb("eval"), &["*script=script,js app target_id=targetId"]),
    ("atspi_invoke", Work::Verb("click"), CLICK),
    ("atspi_set_value", Work::SetValue, SET_VALUE),
    ("atspi_focus", Work::Verb("focus"), FOCUS),
    ("uia_invoke", Work::Verb("click"), CLICK),
    ("uia_set_value", Work::SetValue, SET_VALUE),
    ("uia_focus", Work::Verb("focus"), FOCUS),
    ("ax_apps", Work::Verb("apps"), &[]),
    ("ax_windows", Work::Verb("windows"), &[APP]),
    ("ax_snapshot", Work::Verb("snapshot"), &[APP, WINDOW, "max_depth=maxDepth _=scope"]),
    ("ax_focused_read", Work::ReadFocused, &[APP, WINDOW, ELEMENT, SEARCH, "_=focused"]),
    ("ax_focus", Work::Verb("focus"), &[APP, WINDOW]),
    ("ax_menu_select", Work::Verb("menu"), &[APP, WINDOW, "*path"]),
    ("ax_set_value", Work::SetValue, SET_VALUE),
    ("ax_press", Work::Press, &[APP, WINDOW, REF, ELEMENT, SEARCH, "combo=combo,key focused"]),
    ("ax_scroll", Work::Verb("scroll"), &[APP, WINDOW, REF, ELEMENT, SEARCH, "direction amount"]),
    ("ax_screenshot", Work::Verb("screenshot"), &[APP, WINDOW, "path"]),
    ("ax_background_click", Work::ClickInWindow, &[APP, WINDOW, "*x *y space=coordinateSpace button count=clickCount"]),
    ("ax_background_type", Work::Input("text"), &[APP, WINDOW, "*text=text,value"]),
    ("ax_background_press", Work::Verb("press"), &[APP, WINDOW, COMBO]),
    ("applescript", Work::AppleScript, &["*script=script,source _=app,processName,bundleId,ensureElectronAx"]),
    ("visual_snapshot", Work::Verb("screenshot"), &[APP]),
    ("visual_backend", Work::NameModel, &[]),
    ("visual_click", Work::Input("click"), &[APP, "*x *y button"]),
    ("visual_type", Work::Input("text"), &[APP, "*text"]),
    ("visual_key", Work::Verb("press"), &[APP, COMBO]),
    ("visual_scroll", Work::Input("wheel"), &[APP, "x y dx dy"]),
    ("visual_drag", Work::Input("drag"), &[APP, "*x=fromX *y=fromY *to_x=toX *to_y=toY"]),
    ("visual_wait", Work::Pause, &["ms seconds"]),
    ("visual_launch", Work::Verb("launch"), &[LAUNCH]),
    ("visual_ask", Work::Verb("ask"), &[APP, "*question"]),
    ("visual_assert", Work::Affirm, &[APP, "*predicate"]),
    ("clipboard_read", Work::Verb("clipboard-read"), &[]),
    ("clipboard_write", Work::Verb("clipboard-write"), &["*text"]),
    ("launch_app", Work::Verb("launch"), &[LAUNCH]),
    ("focus_window", Work::Verb("focus"), &[APP, WINDOW]),
];

/// The name of every desktop step.
pub(super) fn names() -> Vec<String> {
    let family = |prefix| SHARED.iter().map(move |(name, ..)| format!("{prefix}{name}"));
    let own = OWN.iter().map(|(name, ..)| (*name).to_owned());
    FAMILIES.into_iter().flat_map(family).chain(own).collect()
}

/// Reads the step called `name`, if it is a desktop step.
pub(super) fn read(name: &str, options: &Options<'_, '_>) -> Option<Result<Action>> {
    let short = FAMILIES.iter().find_map(|prefix| name.strip_prefix(prefix));
    let shared = SHARED.iter().find(|(known, ..)| Some(*known) == short);
    let &(_, work, keys) = shared.or_else(|| OWN.iter().find(|(known, ..)| *known == name))?;
    let platform = match name.split('_').next() {
        Some("ax" | "applescript") => Some(Platform::MacOs),
        Some("atspi") => Some(Platform::Linux),
        Some("uia") => Some(Platform::Windows),
        _ => None,
    };
    let step = options.map(|fields| {
        let mut step = Desktop { work, platform, args: Vec::new(), script: None };
        let mut each = keys.iter().flat_map(|group| group.split(' '));
        each.try_for_each(|option| step.take(option, fields, options))?;
        Ok(Action::Desktop(step.into()))
    });
    Some(step)
}

impl Desktop {
    /// The time that a step may take to wait, to launch or to run a script, unless it says.
    pub const PATIENCE_MS: u64 = 30_000;

    fn take(
        &mut self,
        option: &'static str,
        fields: &Fields<'_>,
        of: &Options<'_, '_>,
    ) -> Result<()> {
        let bare = option.trim_start_matches('*');
        let (param, keys) = bare.split_once('=').unwrap_or((bare, bare));
        let keys: Vec<_> = keys.split(',').collect();
        fields.allow(&keys);
        let key = keys.iter().copied().find(|key| fields.get(key).is_some());
        let Some(key) = key.or((bare != option).then_some(keys[0])) else { return Ok(()) };
        match param {
            "_" => {}
            "script" => self.script = Some(fields.required(key, |node| of.reader.template(node))?),
            _ => self
                .args
                .push((param.to_owned(), fields.required(key, |node| of.reader.tree(node))?)),
        }
        Ok(())
    }

    fn arg(&self, name: &str) -> Option<&Tree> {
        self.args.iter().find(|(param, _)| param == name).map(|(_, tree)| tree)
    }

    pub(crate) fn effect(&self) -> Effect {
        match self.work {
            Work::Verb("screenshot") if self.arg("path").is_some() => Effect::LocalFile,
            Work::Verb(
                "apps" | "windows" | "snapshot" | "find" | "observe" | "screenshot" | "wait"
                | "assert" | "ask" | "clipboard-read",
            )
            | Work::ReadFocused
            | Work::Affirm
            | Work::NameModel
            | Work::Pause => Effect::Read,
            Work::Verb("eval") | Work::AppleScript => Effect::UnknownWrite,
            _ => Effect::LocalApp,
        }
    }

    /// Whether it changes something for certain. A click may only turn a page.
    pub(crate) fn surely_writes(&self) -> bool {
        self.effect() == Effect::LocalFile || self.work == Work::Verb("clipboard-write")
    }

    /// Whether it cannot be done without a display.
    pub(crate) fn needs_display(&self) -> bool {
        !matches!(
            self.work,
            Work::Verb("attach" | "eval") | Work::AppleScript | Work::NameModel | Work::Pause
        )
    }

    /// Whether it sends a picture of the screen to a model.
    pub(crate) fn asks_a_model(&self) -> bool {
        matches!(self.work, Work::Verb("ask") | Work::Affirm)
    }

    /// The time that it may spend waiting, unless a hole decides that.
    pub(crate) fn waits_ms(&self) -> Option<u64> {
        let time = |name, unit: f64, default| match self.arg(name) {
            None => Some(default),
            Some(Tree::Literal(value)) => value.as_f64().map(|count| (count * unit) as u64),
            Some(_) => None,
        };
        match self.work {
            Work::Verb("wait") => time("timeout", 1.0, Self::PATIENCE_MS),
            Work::Pause => Some(time("ms", 1.0, 0)?.max(time("seconds", 1000.0, 0)?)),
            Work::Verb("launch" | "attach" | "ask") | Work::Affirm | Work::AppleScript => {
                Some(Self::PATIENCE_MS)
            }
            _ => Some(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    #[test]
    fn the_schema_names_the_same_steps() {
        let schema = include_str!("../../../../schemas/adapter.schema.json");
        let schema: Value = serde_json::from_str(schema).unwrap();
        let steps = schema["$defs"]["step"]["patternProperties"].as_object().unwrap();
        let pattern = steps.keys().next().unwrap();
        let mut listed: Vec<_> = pattern.trim_matches(['^', '(', ')', '$']).split('|').collect();
        let mut names = super::names();
        listed.sort_unstable();
        names.sort_unstable();
        assert_eq!(listed, names);
    }
}
