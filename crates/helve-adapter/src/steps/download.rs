//! `download`: one file for each row.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use helve_core::{Code, Error, Result};
use helve_exec::web::{self, Method, Request, Url};
use helve_exec::{Cx, Program};
use helve_format::step::Download;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{concurrently, exec, rows};
use crate::filters::{basename, sanitize};
use crate::scope::Scope;

const VIDEO_SITES: &[&str] = &[
    "bilibili.com",
    "dailymotion.com",
    "douyin.com",
    "tiktok.com",
    "twitch.tv",
    "twitter.com",
    "vimeo.com",
    "x.com",
    "youtu.be",
    "youtube.com",
];

const VIDEO_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// File systems allow 255, and a number may be added.
const MAX_NAME_BYTES: usize = 240;

/// Where one file's bytes come from.
enum Supply {
    Text(String),
    Http(Box<Request>),
    Video(Url),
}

pub(super) async fn run<'a>(scope: Scope<'a>, step: &'a Download) -> Result<Value> {
    let (cx, is_strict) = (scope.run.cx, scope.run.is_strict());
    let rows = rows(&scope.state.data);
    let mut taken = HashMap::new();
    let mut tasks = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let scope = scope.row(index, row);
        let url = scope.text(&step.url)?;
        let supply = supply(scope, step, &url);
        let identity = if let Ok(Supply::Text(content)) = &supply { content } else { &url };
        let name = match (scope.text(&step.filename)?, basename(&url)) {
            (name, _) if !name.is_empty() => name,
            (_, segment) if segment.contains('.') => segment,
            // With `helve: 1` a made-up name is the URL's own, so that no other URL's file is taken for it.
            _ if is_strict => format!("download_{:.12x}", Sha256::digest(identity)),
            _ => format!("download_{index}"),
        };
        let path = free_path(&cx.path(&scope.text(&step.dir)?), &sanitize(&name), &mut taken);
        tasks.push(async move {
            let outcome = async { Box::pin(save(cx, step, supply?, &path)).await }.await;
            outcome.or_else(|error| {
                if is_strict || matches!(error.code, Code::PermissionDenied | Code::ReplayMiss) {
                    return Err(error);
                }
                cx.warn(
                    "some files were not saved; see `_download.error` in their rows".to_owned(),
                );
                Ok(json!({ "status": "failed", "error": error.message }))
            })
        });
    }
    let reports = concurrently(tasks, step.concurrency).await?;
    let annotate = |(row, report): (&Value, Value)| {
        let mut row = match row {
            Value::Object(_) | Value::Null => row.clone(),
            other => json!({ "value": other }),
        };
        row["_download"] = report;
        row
    };
    Ok(rows.iter().zip(reports).map(annotate).collect())
}

/// `dir/name`, numbered if an earlier row took that path, so that no file replaces another.
/// `taken` has each path with the last number that was put after it.
fn free_path(dir: &Path, name: &str, taken: &mut HashMap<PathBuf, usize>) -> PathBuf {
    let (stem, extension) =
        name.split_at(name.rfind('.').filter(|dot| name.len() - dot <= 16).unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(MAX_NAME_BYTES - extension.len())];
    let plain = dir.join(format!("{stem}{extension}"));
    let (mut path, mut number) = (plain.clone(), taken.get(&plain).copied().unwrap_or(1));
    while taken.contains_key(&path) {
        number += 1;
        path = dir.join(format!("{stem}-{number}{extension}"));
    }
    taken.extend([(path.clone(), 1), (plain, number)]);
    path
}

fn supply<'a>(scope: Scope<'a>, step: &'a Download, url: &str) -> Result<Supply> {
    if let Some(content) = &step.content {
        return scope.text(content).map(Supply::Text);
    }
    let url = web::parse_url(url)?;
    let host = format!(".{}", url.host_str().unwrap_or_default());
    if step.use_ytdlp
        || (step.is_video && VIDEO_SITES.iter().any(|site| host.ends_with(&format!(".{site}"))))
    {
        return Ok(Supply::Video(url));
    }
    let mut request = Request::new(Method::GET, url);
    for (name, value) in scope.pairs(&step.headers)? {
        request.set_header(&name, &value)?;
    }
    Ok(Supply::Http(request.into()))
}

/// Saves one file and gives its `_download` report.
async fn save(cx: &Cx, step: &Download, supply: Supply, path: &Path) -> Result<Value> {
    let shown = path.display().to_string();
    cx.admit_write(path)?;
    if step.skip_existing && cx.file_size(path).is_some() {
        cx.warn(
            "a file that was already there was skipped, and not compared with its URL".to_owned(),
        );
        return Ok(json!({ "status": "skipped", "path": shown }));
    }
    let began = Instant::now();
    match supply {
        Supply::Text(text) => cx.write_file(path, text.as_bytes()).await?,
        Supply::Http(request) => drop(cx.download(*request, path, step.max_bytes).await?),
        Supply::Video(url) => {
            cx.admit_url(&url)?;
            // To yt-dlp an output name is a template, in which `%%` is a percent sign.
            let output = shown.replace('%', "%%");
            let args = [
                "--quiet",
                "--no-playlist",
                "--force-overwrites",
                "--output",
                &output,
                "--",
                url.as_str(),
            ];
            let program = Program {
                name: "yt-dlp".into(),
                args: args.map(String::from).into(),
                ..Program::default()
            };
            exec::succeed(cx, program, VIDEO_TIME_LIMIT).await?;
        }
    }
    let size = cx
        .file_size(path)
        .ok_or_else(|| Error::new(Code::UpstreamError, format!("{shown} was not written")))?;
    Ok(
        json!({ "status": "success", "path": shown, "size": size, "duration": began.elapsed().as_millis() as u64 }),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_passes_over_names_that_rows_have_themselves() {
        let mut taken = HashMap::new();
        let paths = ["a.x", "a-3.x", "a.x", "a.x", "a-2.x", "a.x"]
            .map(|name| free_path(Path::new(""), name, &mut taken));
        assert_eq!(
            paths,
            ["a.x", "a-3.x", "a-2.x", "a-4.x", "a-2-2.x", "a-5.x"].map(PathBuf::from)
        );
    }
}
