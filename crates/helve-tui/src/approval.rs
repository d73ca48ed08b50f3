//! Asking the user for approval. Keys that were meant for the prompt are no answer, so a question
//! takes none until the keyboard has been still for a moment.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use helve_exec::{Answer, Approver, Question};
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::News;
use crate::picker::{Row, around};

const STILLNESS: Duration = Duration::from_millis(500);
const ANSWERS: [(char, &str, Answer); 3] = [
    ('y', "Yes", Answer::Yes),
    ('a', "Yes, to all of this call", Answer::YesToAll),
    ('n', "No", Answer::No),
];

pub(crate) struct Request {
    pub(crate) text: String,
    reply: oneshot::Sender<Answer>,
}

/// Puts one question at a time.
pub(crate) struct Asker(Mutex<mpsc::UnboundedSender<News>>);

impl Asker {
    pub(crate) fn new(post: mpsc::UnboundedSender<News>) -> Self {
        Self(post.into())
    }
}

#[async_trait]
impl Approver for Asker {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let (post, (reply, answer)) = (self.0.lock().await, oneshot::channel());
        // With nobody left to ask, the reply is dropped.
        let _ = post.send(News::Question(Request { text: question.to_string(), reply }));
        answer.await.unwrap_or(Answer::No)
    }
}

/// A question on the screen. Dropping it says no.
pub(crate) struct Prompt {
    request: Request,
    pub(crate) cursor: usize,
    still_since: Instant,
}

impl Prompt {
    pub(crate) fn new(request: Request) -> Self {
        Self { request, cursor: ANSWERS.len() - 1, still_since: Instant::now() }
    }

    pub(crate) fn is_listening(&self) -> bool {
        self.still_since.elapsed() >= STILLNESS
    }

    /// Notes a key that has gone to the prompt instead.
    pub(crate) fn stir(&mut self) {
        self.still_since = Instant::now();
    }

    /// The answer that a key gives, if it gives one.
    pub(crate) fn press(&mut self, key: KeyEvent) -> Option<Answer> {
        match key.code {
            KeyCode::Up => self.cursor = around(self.cursor, -1, ANSWERS.len()),
            KeyCode::Down => self.cursor = around(self.cursor, 1, ANSWERS.len()),
            KeyCode::Enter => return Some(ANSWERS[self.cursor].2),
            KeyCode::Esc => return Some(Answer::No),
            KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                return ANSWERS.iter().find(|it| it.0 == c.to_ascii_lowercase()).map(|it| it.2);
            }
            _ => {}
        }
        None
    }

    pub(crate) fn answer(self, answer: Answer) {
        // The call may have been stopped meanwhile.
        let _ = self.request.reply.send(answer);
    }

    pub(crate) fn rows() -> Vec<Row> {
        let row = |(key, label, _): (char, &str, _)| Row {
            label: label.to_owned(),
            about: key.to_string(),
            ..Row::default()
        };
        ANSWERS.map(row).into()
    }
}
