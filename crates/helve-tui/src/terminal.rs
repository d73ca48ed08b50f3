//! Taking over the terminal, and giving it back as it was however the program ends.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{Print, PrintStyledContent, StyledContent};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute, queue};
use helve_core::{Code, Error, Result};
use helve_sys::Environment;
use helve_sys::output::Stream;
use ratatui::backend::{CrosstermBackend, IntoCrossterm};
use ratatui::text::Line;
use ratatui::{Frame, Terminal};

/// Reports of the wheel, and keys told apart as kitty does, which gives Shift+Enter. crossterm's
/// own commands would also report each move of the mouse, or fail on Windows.
const EXTRAS: [&str; 2] = ["\x1b[?1000h\x1b[?1006h\x1b[>1u", "\x1b[<u\x1b[?1006l\x1b[?1000l"];

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Whether there is a terminal that a conversation can be held in.
pub fn is_present(env: &Environment) -> bool {
    io::stdin().is_terminal() && Stream::Out.is_terminal() && env.get("TERM") != Some("dumb")
}

/// Ends once the terminal has gone. No signal may say so, and crossterm would read on for ever.
pub(crate) async fn hung_up() {
    while io::stdin().is_terminal() {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn restore() {
    if IS_TAKEN.swap(false, SeqCst) {
        // A terminal that has gone needs no restoring.
        let _ = execute!(
            Stream::Out,
            Print(EXTRAS[1]),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}

/// The terminal is never dropped, since it would complain on stderr if that had gone, and panic.
pub(crate) struct Screen(ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stream>>>>);

impl Screen {
    pub(crate) fn take() -> Result<Self> {
        let (usual, owner) = (std::panic::take_hook(), std::thread::current().id());
        // A panic on another thread is a run's, which reports it as its failure.
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == owner {
                restore();
            }
            if !IS_TAKEN.load(SeqCst) {
                usual(panic);
            }
        }));
        IS_TAKEN.store(true, SeqCst);
        let terminal = enable_raw_mode()
            .and_then(|()| {
                execute!(Stream::Out, EnterAlternateScreen, EnableBracketedPaste, Print(EXTRAS[0]))
            })
            .and_then(|()| {
                Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
                    64 << 10,
                    Stream::Out,
                )))
            });
        terminal.map(ManuallyDrop::new).map(Self).map_err(|error| {
            restore();
            Error::new(Code::IoError, format!("the terminal cannot be used: {error}"))
        })
    }

    pub(crate) fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.0.draw(draw).map(drop)
    }

    /// Has the next frame drawn whole.
    pub(crate) fn forget(&mut self) {
        // The next draw meets any failure again.
        let _ = self.0.size().and_then(|size| self.0.resize(size.into()));
    }

    /// Restores the terminal, and prints the lines that `last` gives for its width.
    pub(crate) fn give_back(self, last: impl FnOnce(usize) -> Vec<Line<'static>>) {
        drop(self);
        let mut out = BufWriter::new(Stream::Out);
        let print = |line: Line<'_>| {
            for span in &line.spans {
                let style = line.style.patch(span.style).into_crossterm();
                queue!(out, PrintStyledContent(StyledContent::new(style, &*span.content)))?;
            }
            writeln!(out)
        };
        let _ = last(Stream::Out.columns().unwrap_or(80)).into_iter().try_for_each(print);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}
