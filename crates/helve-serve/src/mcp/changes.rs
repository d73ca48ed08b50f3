//! Noticing that the catalog has changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_core::Result;
use tokio::sync::{OnceCell, watch};

use crate::Toolbox;

/// The least time between looks.
const PAUSE: Duration = Duration::from_secs(1);

/// A pause is also at least this many times as long as the look before it.
const IDLE_FACTOR: u32 = 100;

const MAX_PAUSE: Duration = Duration::from_secs(5);

pub(crate) struct Changes {
    toolbox: Arc<dyn Toolbox>,
    sender: watch::Sender<()>,
    has_begun: OnceCell<()>,
}

async fn ask(toolbox: &Arc<dyn Toolbox>, question: fn(&dyn Toolbox) -> Result<u64>) -> Option<u64> {
    let toolbox = Arc::clone(toolbox);
    tokio::task::spawn_blocking(move || question(&*toolbox)).await.ok()?.ok()
}

impl Changes {
    pub(crate) fn new(toolbox: Arc<dyn Toolbox>) -> Self {
        Self { toolbox, sender: watch::Sender::new(()), has_begun: OnceCell::new() }
    }

    /// Hears of the changes that [`Changes::watch`] finds.
    pub(crate) fn subscribe(&self) -> watch::Receiver<()> {
        self.sender.subscribe()
    }

    /// Begins to look, if nobody has asked before. Any change after this returns is found, and so
    /// is an earlier one that nothing has seen yet.
    pub(crate) async fn watch(&self) {
        let begin = async || {
            let (toolbox, sender) = (Arc::clone(&self.toolbox), self.sender.clone());
            let (mut known, mut pause) = (ask(&toolbox, |it| it.last_revision()).await, PAUSE);
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(pause).await;
                    if sender.is_closed() {
                        continue;
                    }
                    let began = Instant::now();
                    let found = ask(&toolbox, |it| it.revision()).await;
                    pause = (began.elapsed() * IDLE_FACTOR).clamp(PAUSE, MAX_PAUSE);
                    if std::mem::replace(&mut known, found) != found {
                        sender.send_replace(());
                        pause = PAUSE;
                    }
                }
            });
        };
        self.has_begun.get_or_init(begin).await;
    }
}
