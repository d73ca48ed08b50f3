//! Programs that run beside a test, and looking for those that should have ended.

use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::user::{User, eventually};

/// Waits until the process whose id is in the file `pid` has ended.
pub(crate) fn assert_ended(user: &User) {
    let is_running = || !user.shell("ps -o stat= -p $(cat pid) | grep -v Z").stdout.is_empty();
    assert!(
        user.read("pid").is_some_and(|pid| !pid.is_empty())
            && user.shell("ps -p $$").status == Some(0)
    );
    eventually(|| (!is_running()).then_some(()));
}

/// The live processes whose command line holds `words`.
pub(crate) fn processes_with(words: &str) -> Vec<String> {
    let listing = Command::new("ps").args(["axww", "-o", "stat=,args="]).output().unwrap().stdout;
    let listing = String::from_utf8_lossy(&listing);
    let is_it = |line: &&str| !line.starts_with('Z') && line.contains(words);
    listing.lines().filter(is_it).map(str::to_owned).collect()
}

pub(crate) fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap().try_into().unwrap()).unwrap(), signal)
        .unwrap();
}

/// A program that a test runs beside helve. It ends with the test, and so do its children.
pub(crate) struct Beside(pub(crate) Child);

impl Beside {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self::loud(command.stderr(Stdio::null()))
    }

    /// As `start`, with stderr left as it is.
    pub(crate) fn loud(command: &mut Command) -> Self {
        use std::os::unix::process::CommandExt;
        Self(command.process_group(0).spawn().expect("see scripts/test"))
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Its exit status, once it has ended by itself.
    pub(crate) fn status(&mut self) -> Option<i32> {
        eventually(|| self.0.try_wait().unwrap()).code()
    }

    /// The first line that it prints with `words` in it.
    pub(crate) fn line_with(&mut self, words: &str) -> String {
        self.find_line(words).unwrap()
    }

    /// The same, or `None` if it ends first.
    pub(crate) fn find_line(&mut self, words: &str) -> Option<String> {
        use std::io::BufRead;
        let lines = std::io::BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        lines.map(Result::unwrap).find(|line| line.contains(words))
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}
