//! `SkillUse`: instructions that a workspace keeps in `.harness/skills/*/SKILL.md`.

use std::path::PathBuf;

use async_trait::async_trait;
use helve_core::{Effect, Error, Object, Result, spelling};
use helve_exec::{Cx, Handler, Operation};
use helve_sys::fs;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Job;

const MAX_SKILLS: usize = 200;
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Deserialize)]
pub(super) struct Skill {
    name: String,
    description: String,
    #[serde(skip)]
    path: PathBuf,
}

fn read(path: PathBuf) -> Result<Skill, String> {
    let text = fs::read_text(&path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let mut lines = text.trim_start().split(['\n', '\r']).filter(|line| !line.is_empty());
    lines.next().filter(|line| line.trim_end() == "---").ok_or("it has no front matter")?;
    let front: Vec<_> = lines.take_while(|line| line.trim_end() != "---").collect();
    // Descriptions are often written as no YAML allows, with a bare colon in them.
    let bare = |key| Some(front.iter().find_map(|line| line.strip_prefix(key))?.trim().to_owned());
    let skill = serde_saphyr::from_str::<Skill>(&front.join("\n")).ok();
    let skill = skill.or_else(|| {
        Some(Skill {
            name: bare("name:")?,
            description: bare("description:")?,
            path: PathBuf::new(),
        })
    });
    let skill = skill.filter(|it| !it.name.trim().is_empty() && !it.description.trim().is_empty());
    Ok(Skill { path, ..skill.ok_or("its front matter needs a name and a description")? })
}

/// The workspace's skills. One that cannot be used is reported in the run's log.
pub(super) fn find(job: &Job) -> Vec<Skill> {
    let (dir, mut all) = (job.request().workspace.join(".harness/skills"), Vec::<Skill>::new());
    let paths =
        fs::names(&dir).unwrap_or_default().into_iter().map(|name| dir.join(name).join("SKILL.md"));
    for path in paths.filter(|path| fs::size(path).is_some()) {
        let why = match read(path.clone()) {
            Ok(_) if all.len() == MAX_SKILLS => format!("it is past the limit of {MAX_SKILLS}"),
            Ok(skill) if all.iter().any(|other| other.name == skill.name) => {
                "another has its name".to_owned()
            }
            Ok(skill) => {
                all.push(skill);
                continue;
            }
            Err(why) => why,
        };
        // A log that cannot be written only loses this remark.
        let _ = job.log(format!("the skill {} is left out: {why}\n", path.display()).as_bytes());
    }
    all
}

/// The part of the system prompt that offers them.
pub(super) fn listed(skills: &[Skill]) -> String {
    let escaped = |text: &str| {
        helve_core::text::excerpt(text, 1024)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
    };
    let entry = |Skill { name, description, path }: &Skill| {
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
        let (name, names) = (
            args["name"].as_str().unwrap_or_default(),
            Vec::from_iter(self.0.iter().map(|it| &*it.name)),
        );
        let skill = self.0.iter().find(|it| it.name == name);
        let skill = skill.ok_or_else(|| {
            Error::invalid_input(format!(
                "there is no such skill: {}",
                spelling::not_one_of(name, &names)
            ))
        })?;
        Ok(
            json!({ "text": helve_core::text::decode(&cx.read_file(&skill.path, MAX_FILE_BYTES).await?) }),
        )
    }
}
