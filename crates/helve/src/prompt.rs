//! Asking the person at the terminal for approval.

use std::io::{IsTerminal, Write};

use async_trait::async_trait;
use helve_exec::{Answer, Approver, Question};
use helve_sys::output::Stream;

/// Held while a question is open, so that nothing is printed over it. An agent's calls run at once.
pub(crate) static SCREEN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub(crate) struct Terminal;

impl Terminal {
    /// A person can be asked only if they see the question and type the answer.
    pub(crate) fn is_present() -> bool {
        std::io::stdin().is_terminal() && Stream::Err.is_terminal()
    }

    /// Shows `text`, and asks whether to go ahead.
    pub(crate) fn agrees(text: &str) -> bool {
        matches!(typed_answer(&format!("{text}\nGo ahead? [y]es, [N]o: ")).as_str(), "y" | "yes")
    }
}

/// In lower case. Empty if there is none.
fn typed_answer(question: &str) -> String {
    // What was typed before the question was seen is no answer to it.
    helve_sys::stdin::discard_typed();
    let line = Stream::Err
        .write_all(question.as_bytes())
        .ok()
        .and_then(|()| std::io::stdin().lines().next()?.ok());
    line.unwrap_or_default().trim().to_lowercase()
}

#[async_trait]
impl Approver for Terminal {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let _turn = SCREEN.lock().await;
        let text = format!("{question}\nGo ahead? [y]es, [a]ll of this call, [N]o: ");
        match tokio::task::spawn_blocking(move || typed_answer(&text))
            .await
            .unwrap_or_default()
            .as_str()
        {
            "y" | "yes" => Answer::Yes,
            "a" | "all" => Answer::YesToAll,
            _ => Answer::No,
        }
    }
}
