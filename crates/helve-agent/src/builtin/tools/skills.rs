//! Skills: instructions in Markdown files, which the model reads with `SkillUse`, or the user
//! hands it with `/skill:NAME`.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use helve_core::{Effect, Error, Object, Result, spelling};
use helve_exec::{Cx, Handler, Operation};
use helve_sys::fs;
use serde::Deserialize;
use serde_json::{Value, json};

use super::OWN_TOOLS;
use crate::ToolChoice;

const MAX_SKILLS: usize = 200;
const MAX_FILE_BYTES: u64 = 1 << 20;
const FILE: &str = "SKILL.md";

/// One skill, as its front matter describes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Skill {
    /// Its name. Without one, that of its folder.
    pub name: String,
    /// When it is of use.
    pub description: String,
    #[serde(rename = "disable-model-invocation")]
    is_users_alone: bool,
    #[serde(skip)]
    path: PathBuf,
}

/// A file's front matter, and what follows that.
fn split(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut lines = text.trim_start().split_inclusive(['\n', '\r']);
    lines.next().filter(|line| line.trim_end() == "---")?;
    let front = lines.by_ref().map(str::trim_end).take_while(|line| *line != "---");
    let front = front.filter(|line| !line.is_empty()).collect();
    Some((front, &text[text.len() - lines.map(str::len).sum::<usize>()..]))
}

fn read(path: &Path) -> Result<Skill, String> {
    let text = fs::read_text(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let (front, _) = split(&text).ok_or("it has no front matter")?;
    // Descriptions are often written as no YAML allows, with a bare colon in them.
    let bare =
        |key| front.iter().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim();
    let mut skill = serde_saphyr::from_str(&front.join("\n")).unwrap_or_else(|_| Skill {
        name: bare("name:").to_owned(),
        description: bare("description:").to_owned(),
        is_users_alone: bare("disable-model-invocation:") == "true",
        path: PathBuf::new(),
    });
    if skill.name.trim().is_empty() {
        let folder = path.parent().filter(|_| path.ends_with(FILE)).and_then(Path::file_name);
        skill.name = folder.or(path.file_stem()).unwrap_or_default().display().to_string();
    }
    match skill.description.trim() {
        "" => Err("its front matter needs a description".to_owned()),
        _ => Ok(Skill { path: path.to_owned(), ..skill }),
    }
}

/// The files that may be skills at a place: itself, its own `SKILL.md`, or else that of each
/// folder in it. Other Markdown files there count if they have front matter.
fn files(place: &Path) -> Vec<PathBuf> {
    let exists = |path: &PathBuf| fs::size(path).is_some();
    if let Some(file) = [place.to_owned(), place.join(FILE)].into_iter().find(exists) {
        return vec![file];
    }
    let file = |path: PathBuf| match path.extension().is_some_and(|end| end == "md") {
        true => fs::read_text(&path, MAX_FILE_BYTES)
            .is_ok_and(|it| split(&it).is_some())
            .then_some(path),
        false => Some(path.join(FILE)).filter(exists),
    };
    fs::names(place)
        .unwrap_or_default()
        .into_iter()
        .map(|name| place.join(name))
        .filter_map(file)
        .collect()
}

/// The skills that were found.
#[derive(Clone, Debug, Default)]
pub struct Skills {
    /// Those that can be used.
    pub usable: Vec<Skill>,
    /// A line for each that cannot.
    pub complaints: Vec<String>,
}

impl Skills {
    /// Those in a workspace's `.harness/skills`.
    pub fn of_workspace(workspace: &Path) -> Self {
        Self::find(&[workspace.join(".harness/skills")])
    }

    /// Those in some files and folders. Of two with one name, the first counts.
    pub fn find(places: &[PathBuf]) -> Self {
        let (mut usable, mut complaints) = (Vec::<Skill>::new(), Vec::new());
        for path in places.iter().flat_map(|place| files(place)) {
            let why = match read(&path) {
                _ if usable.iter().any(|other| other.path == path) => continue,
                Ok(_) if usable.len() == MAX_SKILLS => {
                    format!("it is past the limit of {MAX_SKILLS}")
                }
                Ok(skill) if usable.iter().any(|other| other.name == skill.name) => {
                    "another has its name".to_owned()
                }
                Ok(skill) => {
                    usable.push(skill);
                    continue;
                }
                Err(why) => why,
            };
            complaints.push(format!("the skill {} is left out: {why}", path.display()));
        }
        Self { usable, complaints }
    }

    /// The runner's own tools, of which the one that reads skills is there only if they are.
    pub fn own_tools(&self) -> impl Iterator<Item = ToolChoice> {
        let count = OWN_TOOLS.len() - usize::from(self.usable.iter().all(|it| it.is_users_alone));
        let choice =
            |name: &str| ToolChoice { name: name.to_owned(), origin: "workspace", is_tied: false };
        OWN_TOOLS.into_iter().take(count).map(choice)
    }

    pub(super) fn for_the_model(mut self) -> Vec<Skill> {
        self.usable.retain(|skill| !skill.is_users_alone);
        self.usable
    }

    /// A prompt, with the skill's instructions in the place of a `/skill:NAME` that it starts with.
    pub fn expand(&self, prompt: &str) -> Result<String> {
        let Some(rest) = prompt.trim_start().strip_prefix("/skill:") else {
            return Ok(prompt.to_owned());
        };
        let (name, more) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let path = &named(&self.usable, name)?.path;
        let text = fs::read_text(path, MAX_FILE_BYTES)?;
        let (body, dir) =
            (split(&text).map_or(&*text, |it| it.1).trim(), path.parent().unwrap_or(path));
        let skill = format!(
            "<skill name=\"{name}\" location=\"{}\">\nIts paths start from {}.\n\n{body}\n</skill>\n\n{}",
            path.display(),
            dir.display(),
            more.trim()
        );
        Ok(skill.trim_end().to_owned())
    }
}

fn named<'a>(skills: &'a [Skill], name: &str) -> Result<&'a Skill> {
    skills.iter().find(|it| it.name == name).ok_or_else(|| {
        let names = Vec::from_iter(skills.iter().map(|it| &*it.name));
        let why = if names.is_empty() {
            "none is loaded".to_owned()
        } else {
            spelling::not_one_of(name, &names)
        };
        Error::invalid_input(format!("there is no such skill: {why}"))
    })
}

/// The part of the system prompt that offers them.
pub(super) fn listed(skills: &[Skill]) -> String {
    let escaped = |text: &str| {
        helve_core::text::excerpt(text, 1024)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
    };
    let entry = |Skill { name, description, path, .. }: &Skill| {
        let [name, description, location] =
            [name, description, &*path.to_string_lossy()].map(escaped);
        format!(
            "<skill><name>{name}</name><description>{description}</description><location>{location}</location></skill>\n"
        )
    };
    match skills.iter().map(entry).collect::<String>() {
        none if none.is_empty() => none,
        all => format!(
            "\n\nWhere one of these skills fits the task, read it first with SkillUse.\n<available_skills>\n{all}</available_skills>"
        ),
    }
}

pub(super) fn operation(skills: Vec<Skill>) -> Operation {
    Operation::new(
        super::contract(
            "skill-use",
            "Read a skill's instructions.",
            Effect::Read,
            vec![super::text("name", "")],
        ),
        Use(skills),
    )
}

struct Use(Vec<Skill>);

#[async_trait]
impl Handler for Use {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let skill = named(&self.0, args["name"].as_str().unwrap_or_default())?;
        Ok(
            json!({ "text": helve_core::text::decode(&cx.read_file(&skill.path, MAX_FILE_BYTES).await?) }),
        )
    }
}

#[cfg(test)]
mod tests {
    use helve_sys::fs::{Audience, Scratch};

    use super::*;

    #[test]
    fn a_skill_with_no_name_has_all_of_its_folders() {
        let place = Scratch::create().unwrap();
        for file in ["node.js/SKILL.md", "node.ts/SKILL.md", "plain.md"] {
            let text = b"---\ndescription: d\n---\n";
            fs::write(&place.path().join(file), text, Audience::Owner).unwrap();
        }
        let found = Skills::find(&[place.path().to_owned()]);
        let names: Vec<_> = found.usable.iter().map(|skill| skill.name.as_str()).collect();
        assert_eq!(names, ["node.js", "node.ts", "plain"]);
    }
}
