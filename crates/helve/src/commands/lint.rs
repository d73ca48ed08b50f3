//! `helve lint`: check adapter files without running them.

use std::path::{Path, PathBuf};

use clap::Args;
use helve_adapter::Linter;
use helve_core::{Code, Envelope, Error, OpId, Platform, Position, Result};
use helve_format::step::{self, Action};
use helve_format::{Adapter, Collection, Dialect, Note, SiteFolder};
use helve_sys::fs;
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::render::Outcome;
use crate::sources;

#[derive(Debug, Args)]
pub(crate) struct Lint {
    /// A file, a site's folder, or a folder of sites [default: every installed adapter]
    path: Option<PathBuf>,
}

helve_core::words! {
    enum Severity {
        Error = "error",
        Warning = "warning",
        Note = "note",
    }
}

#[derive(Serialize)]
struct Finding {
    severity: Severity,
    file: String,
    #[serde(flatten)]
    at: Position,
    message: String,
}

struct Tally {
    linter: Linter,
    scanned: usize,
    failed: usize,
    findings: Vec<Finding>,
}

impl Lint {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let mut tally =
            Tally { linter: Linter::new()?, scanned: 0, failed: 0, findings: Vec::new() };
        match &self.path {
            Some(path) => tally.path(path, &app.host().working_dir)?,
            None => sources::collections(app.host())?
                .iter()
                .for_each(|collection| tally.collection(collection)),
        }
        if tally.scanned == 0 {
            return Err(Error::new(Code::EmptyResult, "there are no adapter files to check")
                .suggest("Adapters are laid out as SITE/COMMAND.yaml."));
        }
        Ok(tally.report())
    }
}

impl Tally {
    fn path(&mut self, given: &Path, working_dir: &Path) -> Result<()> {
        let path = fs::resolve(&working_dir.join(given));
        if !path.exists() {
            return Err(Error::invalid_input(format!("{} does not exist", given.display())));
        }
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let dir = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let parent = Collection::on_disk("", dir.parent().unwrap_or(dir).to_owned());
        let site = name(dir);
        let folder = parent.site(&site);
        if path.is_dir() {
            let before = self.scanned;
            self.collection(&Collection::on_disk("", path.clone()));
            // Only a folder with no sites in it is taken for a site itself.
            if self.scanned == before {
                self.folder(&folder);
            }
        } else {
            self.file(&folder, &name(&path));
        }
        Ok(())
    }

    fn collection(&mut self, collection: &Collection) {
        for site in collection.sites() {
            let folder = collection.site(&site);
            self.folder(&folder);
            if crate::cli::hiding().contains(&site) && !folder.commands().is_empty() {
                let message =
                    format!("`{site}` is a command of helve, so this site cannot be run by name");
                self.add(
                    Severity::Warning,
                    &folder.path(""),
                    Note { at: Position::START, message },
                );
            }
        }
    }

    fn folder(&mut self, folder: &SiteFolder<'_>) {
        folder.adapter_files().for_each(|file| self.file(folder, file));
    }

    fn file(&mut self, folder: &SiteFolder<'_>, file: &str) {
        let path = folder.path(file);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let id = OpId::new("site", stem).ok_or_else(|| Error::config(OpId::NAME_RULE));
        let before = self.findings.len();
        match id.and_then(|id| folder.parse(id, file)) {
            Ok(adapter) => self.adapter(&path, adapter),
            Err(error) => {
                let message = error.with_suggestion();
                self.add(
                    Severity::Error,
                    &path,
                    Note { at: error.position.unwrap_or(Position::START), message },
                );
            }
        }
        self.scanned += 1;
        self.failed +=
            usize::from(self.findings[before..].iter().any(|f| f.severity == Severity::Error));
    }

    fn adapter(&mut self, path: &Path, adapter: Adapter) {
        // An older file reads a broken expression as blank, and may rely on that.
        let severity =
            if adapter.dialect == Dialect::Strict { Severity::Error } else { Severity::Warning };
        for fault in self.linter.faults(&adapter) {
            self.add(severity, path, fault);
        }
        for note in adapter.notes {
            self.add(Severity::Warning, path, note);
        }
        step::walk(&adapter.pipeline, &mut |step, action| {
            if let Action::Desktop(desktop) = action
                && let Some(only) = desktop.platform
                && Platform::current() != Some(only)
            {
                let message = format!("`{}` runs only on {only}", step.name);
                self.add(Severity::Note, path, Note { at: step.at, message });
            }
        });
    }

    fn add(&mut self, severity: Severity, path: &Path, Note { at, message }: Note) {
        self.findings.push(Finding { severity, file: path.display().to_string(), at, message });
    }

    fn report(self) -> Outcome {
        let Self { scanned, failed, mut findings, .. } = self;
        // Errors come last, next to the summary.
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let warnings =
            findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
        let passed = scanned - failed;
        let line = |f: &Finding| {
            format!("{}:{}:{}: {}: {}", f.file, f.at.line, f.at.column, f.severity, f.message)
        };
        let summary =
            format!("{scanned} adapters: {passed} passed, {failed} failed, {warnings} warnings");
        let lines = findings.iter().map(line).chain([summary.clone()]).collect();
        let data = json!({ "scanned": scanned, "passed": passed, "failed": failed, "warnings": warnings, "issues": findings });
        let result = match findings.iter().find(|finding| finding.severity == Severity::Error) {
            None => Ok(data),
            Some(first) => {
                let mut error =
                    Error::config(format!("{summary}; the first error is {}", line(first)))
                        .at(first.at);
                error.adapter_path = Some(first.file.clone());
                Err(error.with_details(data))
            }
        };
        Outcome::Report { envelope: Envelope::new("", result), lines }
    }
}
