//! A user with an empty home folder, and what their commands print.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

/// The head of a `helve: 1` adapter that only reads.
pub(crate) const READ: &str = "helve: 1\noperation_effect: read\n";

/// An adapter that answers with its own description.
pub(crate) fn saying(words: &str) -> String {
    format!("description: {words}\npipeline: [{{ exec: {{ command: echo, args: [{words}] }} }}]\n")
}

pub(crate) struct User {
    dir: TempDir,
    env: Vec<(String, String)>,
}

impl User {
    pub(crate) fn new() -> Self {
        Self { dir: TempDir::new().unwrap(), env: Vec::new() }.env("HELVE_ALLOW_LOCAL", "1")
    }

    /// A user with no operations but those that a test adds.
    pub(crate) fn alone() -> Self {
        Self::new().env("HELVE_NO_BUNDLED", "1")
    }

    /// A user whose one adapter is `t op`.
    pub(crate) fn with(adapter: &str) -> Self {
        let user = Self::new();
        user.adapter("t/op", adapter);
        user
    }

    /// A user whose `t op` gives the JSON at `url` as it is.
    pub(crate) fn fetching(url: &str) -> Self {
        Self::with(&format!("{READ}pipeline:\n  - fetch: {{ url: '{url}' }}"))
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().canonicalize().unwrap().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        path
    }

    pub(crate) fn read(&self, relative: &str) -> Option<String> {
        std::fs::read_to_string(self.path(relative)).ok()
    }

    pub(crate) fn adapter(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        self.write(&format!(".helve/adapters/{name}.yaml"), text)
    }

    /// `program` in this user's home, with this user's variables and no others.
    pub(crate) fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", self.path(""));
        command
            .env("HELVE", env!("CARGO_BIN_EXE_helve"))
            .envs(self.env.iter().cloned())
            .current_dir(self.path(""));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// helve with `line` split as a shell would split it.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_helve"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// As `run`, with the envelope in JSON.
    pub(crate) fn call(&self, line: &str) -> Ran {
        self.run(&format!("-f json {line}"))
    }

    pub(crate) fn call_with_stdin(&self, line: &str, input: &[u8]) -> Ran {
        let mut child =
            self.command(&format!("-f json {line}")).stdin(Stdio::piped()).spawn().unwrap();
        // helve may refuse the input before it has all of it.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap().into()
    }

    /// A shell script, in which `$HELVE` is the binary.
    pub(crate) fn shell(&self, script: &str) -> Ran {
        self.program("sh").args(["-c", script]).output().unwrap().into()
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    /// The output of a quiet success.
    #[track_caller]
    pub(crate) fn text(&self) -> &str {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""), "{}", self.stdout);
        &self.stdout
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub(crate) fn data(&self) -> Value {
        let mut envelope = self.json();
        assert_eq!(envelope["ok"], true);
        envelope["data"].take()
    }

    /// One field of every row.
    #[track_caller]
    pub(crate) fn column(&self, field: &str) -> Value {
        self.data().as_array().unwrap().iter().map(|row| row[field].clone()).collect()
    }

    /// The error of a failure that has this code and status, and `words` in its message.
    #[track_caller]
    pub(crate) fn fails(&self, code: &str, status: i32, words: &str) -> Value {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        let mut envelope: Value = serde_json::from_str(&self.stderr).unwrap();
        assert_eq!((&envelope["ok"], &envelope["data"]), (&false.into(), &Value::Null));
        assert_eq!(envelope["error"]["code"], code, "{}", self.stderr);
        assert!(envelope["error"]["message"].as_str().unwrap().contains(words), "{}", self.stderr);
        envelope["error"].take()
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub(crate) fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let mut looks =
        (0..3000).map(|_| look().ok_or_else(|| std::thread::sleep(Duration::from_millis(10))));
    looks.find_map(Result::ok).expect("it never happened")
}
