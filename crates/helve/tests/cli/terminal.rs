//! helve on a real pseudo-terminal, 40 columns wide.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::user::User;

pub(crate) fn resize(master: &File, rows: u16, columns: u16) {
    let size =
        rustix::termios::Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    rustix::termios::tcsetwinsize(master, size).unwrap();
}

/// The two ends of a new terminal: the person's, and the program's.
pub(crate) fn open(rows: u16, columns: u16) -> (File, File) {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let slave =
        File::options().read(true).write(true).open(std::ffi::OsStr::from_bytes(name.as_bytes()));
    let master = File::from(master);
    resize(&master, rows, columns);
    (master, slave.unwrap())
}

pub(crate) fn attached(mut command: Command, slave: &File) -> Command {
    let end = || slave.try_clone().unwrap();
    command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
    command
}

/// All that the terminal is sent.
pub(crate) fn on_terminal(user: &User, line: &str) -> String {
    answering(user, line, || unreachable!("nothing was to be asked"))
}

/// As `on_terminal`, with each question answered by `answer`.
pub(crate) fn answering(
    user: &User,
    line: &str,
    mut answer: impl FnMut() -> &'static str,
) -> String {
    let (mut master, slave) = open(24, 40);
    let mut child = attached(user.command(line), &slave).spawn().unwrap();
    drop(slave);
    let (mut screen, mut chunk) = (Vec::new(), [0; 4096]);
    // Reading fails, rather than ends, once the other side has closed.
    while let Ok(length @ 1..) = master.read(&mut chunk) {
        screen.extend(&chunk[..length]);
        if screen.ends_with(b"[N]o: ") {
            writeln!(master, "{}", answer()).unwrap();
        }
    }
    child.wait().unwrap();
    String::from_utf8(screen).unwrap().replace("\r\n", "\n")
}
