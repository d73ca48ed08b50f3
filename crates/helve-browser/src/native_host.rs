//! The bridge to the person's own browser: an extension, and the native host that it starts.

pub(crate) mod relay;

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Error, Result};
use helve_exec::{Cx, Host, Program};
use helve_sys::fs::{self, Audience};
use helve_sys::{background, ipc};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::provider::installed::Make;
use crate::session::Slot;

/// The argument that makes the program a native host.
pub(crate) const ARGUMENT: &str = "__browser-native-host";

const NAME: &str = "io.helve.browser";

const MANIFEST: &str = include_str!("../extension/manifest.json");
const FILES: [(&str, &str); 2] =
    [("manifest.json", MANIFEST), ("background.js", include_str!("../extension/background.js"))];

/// Chromium derives it from the key in the manifest, so it is the same in any folder.
pub(crate) fn extension_id() -> String {
    let manifest: Value = MANIFEST.parse().expect("the manifest is JSON");
    let key = manifest["key"].as_str().and_then(|key| BASE64_STANDARD.decode(key).ok());
    let digest = Sha256::digest(key.expect("the manifest has a key"));
    digest[..16]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|half| char::from(b'a' + half))
        .collect()
}

pub(crate) fn extension_dir(host: &Host) -> PathBuf {
    host.home.path("browser/extension/unpacked")
}

/// Where a running native host says that it listens.
pub(crate) fn slot(host: &Host) -> Slot {
    Slot::in_dir(&host.home.path("browser/extension"), "relay")
}

pub(crate) async fn is_connected(host: &Host) -> bool {
    let record = slot(host).read().ok().flatten().unwrap_or_default();
    ipc::connect(&record.socket).await.is_some()
}

/// The script that a browser starts, and its text. A browser passes on neither arguments nor variables.
fn launcher(host: &Host) -> Result<(PathBuf, String)> {
    let [home, program] =
        [host.home.path(""), background::own_program()?].map(|path| path.display().to_string());
    if cfg!(windows) {
        let [home, program] = [home, program].map(|text| text.replace('%', "%%"));
        let text =
            format!("@echo off\r\nset \"HELVE_HOME={home}\"\r\n\"{program}\" {ARGUMENT}\r\n");
        return Ok((host.home.path("browser/extension/host.bat"), text));
    }
    let quoted = |text| shlex::try_quote(text).map_err(|error| Error::config(error.to_string()));
    let text =
        format!("#!/bin/sh\nHELVE_HOME={} exec {} {ARGUMENT}\n", quoted(&home)?, quoted(&program)?);
    Ok((host.home.path("browser/extension/host"), text))
}

/// Writes the extension and the launcher.
pub(crate) fn unpack(host: &Host) -> Result<()> {
    let (path, script) = launcher(host)?;
    fs::write(&path, script.as_bytes(), Audience::Owner)
        .and_then(|()| fs::make_executable(&path))?;
    FILES.iter().try_for_each(|(name, text)| {
        fs::write(&extension_dir(host).join(name), text.as_bytes(), Audience::Owner)
    })
}

/// What tells one browser that the extension may start the launcher.
pub(crate) struct Registration {
    make: &'static Make,
    pub(crate) manifest: PathBuf,
}

impl Registration {
    pub(crate) fn of(host: &Host, make: &'static Make) -> Result<Self> {
        let dir =
            make.data_dir(&host.env).ok_or_else(|| Error::config("there is no home folder"))?;
        Ok(Self { make, manifest: dir.join(format!("NativeMessagingHosts/{NAME}.json")) })
    }

    fn text(host: &Host) -> Result<String> {
        let (path, origin) = (
            launcher(host)?.0.display().to_string(),
            format!("chrome-extension://{}/", extension_id()),
        );
        Ok(format!(
            "{:#}\n",
            json!({ "name": NAME, "description": "helve", "path": path, "type": "stdio", "allowed_origins": [origin] })
        ))
    }

    /// Windows finds a manifest through its registry.
    async fn edit_registry(&self, cx: &Cx, verb: &str, rest: &[&str]) -> Result<bool> {
        let key = format!(r"{}\{NAME}", self.make.registry_key());
        let args =
            [verb, &key, "/f"].into_iter().chain(rest.iter().copied()).map(String::from).collect();
        let program =
            Program { name: "reg".into(), args, stdout_limit: 1 << 20, ..Program::default() };
        Ok(!cfg!(windows) || cx.spawn(program, Duration::from_secs(10)).await?.status.success())
    }

    pub(crate) async fn install(&self, cx: &Cx) -> Result<()> {
        fs::write(&self.manifest, Self::text(cx.host())?.as_bytes(), Audience::Owner)?;
        let is_listed = self
            .edit_registry(cx, "add", &["/ve", "/d", &self.manifest.display().to_string()])
            .await?;
        is_listed.then_some(()).ok_or_else(|| Error::config("the registry could not be written"))
    }

    pub(crate) async fn uninstall(&self, cx: &Cx) -> Result<()> {
        fs::remove(&self.manifest)?;
        self.edit_registry(cx, "delete", &[]).await.map(drop)
    }

    pub(crate) fn describe(&self, host: &Host) -> Result<Value> {
        let ((launcher, script), dir) = (launcher(host)?, extension_dir(host));
        let expected = [(self.manifest.clone(), Self::text(host)?), (launcher.clone(), script)];
        let expected =
            expected.into_iter().chain(FILES.map(|(name, text)| (dir.join(name), text.to_owned())));
        let issues: Vec<_> = expected
            .filter_map(|(path, text)| match fs::read_text(&path, 1 << 20) {
                Ok(found) if found == text => None,
                Ok(_) => Some(format!("{} is out of date", path.display())),
                Err(_) => Some(format!("{} is missing", path.display())),
            })
            .collect();
        let install =
            format!("Run: helve browser native-host install --browser {}", self.make.name);
        let (state, next_step) = match (issues.is_empty(), self.manifest.exists()) {
            (true, _) => (
                "ready",
                format!(
                    "At chrome://extensions, turn on developer mode and load {} unpacked. Then use --provider chrome.",
                    dir.display()
                ),
            ),
            (false, true) => ("invalid", install),
            (false, false) => ("missing", install),
        };
        let manifest = self.manifest.display().to_string();
        Ok(json!({
            "browser": self.make.name,
            "registration": if cfg!(windows) { "registry" } else { "file" },
            "location": if cfg!(windows) { self.make.registry_key() } else { manifest.clone() },
            "state": state,
            "manifest_path": manifest,
            "executable_path": launcher.display().to_string(),
            "extension_id": extension_id(),
            "issues": issues,
            "next_step": next_step,
        }))
    }
}
