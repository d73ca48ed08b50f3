//! A desktop for one test: an X server, a D-Bus session, an accessibility bus and a window manager.

use std::cell::RefCell;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::processes::Beside;
use crate::user::{Ran, User, eventually};

/// Debian's own, which is the one that has GTK's bindings.
const PYTHON: &str = "/usr/bin/python3";

/// An X server, and the name of its display.
pub(crate) struct Screen {
    server: Beside,
    pub(crate) display: String,
}

impl Screen {
    pub(crate) fn start() -> Self {
        let args = "-displayfd 1 -noreset -nolisten tcp -screen 0 1280x800x24".split(' ');
        let mut server = Beside::start(User::new().program("Xvfb").args(args).current_dir("/"));
        Self { display: format!(":{}", server.line_with("")), server }
    }
}

impl Drop for Screen {
    /// Asked nicely, it removes its socket. Its clients end when it does.
    fn drop(&mut self) {
        self.server.signal(Signal::TERM);
        self.server.status();
    }
}

/// A user at a desktop, where the applications of `tests/apps` are installed.
pub(crate) struct Bed {
    launched: RefCell<Vec<Pid>>,
    _services: [Beside; 3],
    _screen: Screen,
    pub(crate) user: User,
}

impl Bed {
    pub(crate) fn new() -> Self {
        Self::of(User::new())
    }

    pub(crate) fn of(user: User) -> Self {
        let (screen, run) = (Screen::start(), user.path("run"));
        DirBuilder::new().mode(0o700).create(&run).unwrap();
        let address = format!("unix:path={}/bus", run.display());
        let user = user
            .env("DISPLAY", &screen.display)
            .env("XDG_RUNTIME_DIR", run.to_str().unwrap())
            .env("DBUS_SESSION_BUS_ADDRESS", &address)
            .env("LANG", "C.UTF-8")
            .env("GSETTINGS_BACKEND", "memory")
            .env("GSK_RENDERER", "cairo");
        let start = |program, args: &[&str]| Beside::start(user.program(program).args(args));

        let mut session =
            start("dbus-daemon", &["--session", "--print-address", "--address", &address]);
        session.line_with("unix:");
        let accessibility = start("/usr/libexec/at-spi-bus-launcher", &["--launch-immediately"]);
        let mut manager = start("openbox", &["--startup", "echo ready"]);
        manager.line_with("ready");
        let ask = "dbus-send --print-reply --dest=org.freedesktop.DBus / \
            org.freedesktop.DBus.GetNameOwner string:org.a11y.Bus";
        eventually(|| (user.shell(ask).status == Some(0)).then_some(()));

        let services = [manager, accessibility, session];
        let bed = Self { launched: RefCell::default(), _services: services, _screen: screen, user };
        for name in ["awkward", "form", "four"] {
            bed.install(name, &Self::line_of(name));
        }
        bed
    }

    /// The command line that starts an application of `tests/apps`.
    pub(crate) fn line_of(name: &str) -> String {
        format!("{PYTHON} \"{}/tests/apps/{name}.py\"", env!("CARGO_MANIFEST_DIR"))
    }

    /// Gives a command line a desktop entry.
    pub(crate) fn install(&self, name: &str, line: &str) {
        let entry = format!("[Desktop Entry]\nType=Application\nName={name}\nExec={line}\n");
        self.user.write(&format!(".local/share/applications/{name}.desktop"), entry);
    }

    /// `helve compute`, with the envelope in JSON.
    pub(crate) fn call(&self, line: &str) -> Ran {
        self.user.call(&format!("compute {line}"))
    }

    /// The data of a verb that succeeds.
    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Value {
        self.call(line).data()
    }

    /// Launches an application, which ends with the test, and gives its process's id.
    #[track_caller]
    pub(crate) fn launch(&self, line: &str) -> Value {
        let pid = self.ok(&format!("launch {line}"))["pid"].take();
        let id = Pid::from_raw(pid.as_i64().unwrap().try_into().unwrap()).unwrap();
        self.launched.borrow_mut().push(id);
        pid
    }

    /// The ref of the first element that `find` gives with these flags.
    #[track_caller]
    pub(crate) fn find(&self, flags: &str) -> String {
        self.ok(&format!("find --first {flags}"))["ref"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn snapshot(&self, app: &str) -> String {
        self.ok(&format!("snapshot --app {app}"))["data"].as_str().unwrap().to_owned()
    }

    /// Waits until a snapshot holds `words`, and gives that one.
    #[track_caller]
    pub(crate) fn shows(&self, app: &str, words: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let snapshot = self.snapshot(app);
            if snapshot.contains(words) {
                return snapshot;
            }
            assert!(Instant::now() < deadline, "no {words} in\n{snapshot}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Bed {
    fn drop(&mut self) {
        for pid in self.launched.take() {
            // A test may have closed it.
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
