//! The sessions of clients before 2026-07-28, most of which leave without a word.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

use crate::{Server, lock};

/// For one more, the session that has been idle longest is ended.
pub(super) const MAX_SESSIONS: usize = 256;

const IDLE_TIME: Duration = Duration::from_secs(3600);

/// A client that kept a stream open, and has had none for this long, has vanished. What was
/// kept for it is let go, though its session may still be used.
const ABSENCE_TIME: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub(super) manager: Arc<LocalSessionManager>,
    visits: Arc<Mutex<HashMap<String, Visits>>>,
    /// Sessions are opened one at a time, or several would take the same free place.
    door: tokio::sync::Mutex<()>,
}

pub(super) type Room<'a> = tokio::sync::MutexGuard<'a, ()>;

struct Visits {
    open: usize,
    last: Instant,
    has_listened: bool,
}

/// Counts as one of a session's open requests, until it is dropped.
pub(super) struct Visit {
    id: String,
    visits: Arc<Mutex<HashMap<String, Visits>>>,
}

impl Drop for Visit {
    fn drop(&mut self) {
        if let Some(visits) = lock(&self.visits).get_mut(&self.id) {
            (visits.open, visits.last) = (visits.open.saturating_sub(1), Instant::now());
        }
    }
}

impl Sessions {
    pub(super) fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_TIME);
        // A call ends with its connection, so there is nothing to resume.
        manager.session_config.sse_retry = None;
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self {
            manager: Arc::new(manager),
            visits: Arc::default(),
            door: tokio::sync::Mutex::default(),
        }
    }

    pub(super) async fn count(&self) -> usize {
        self.manager.sessions.read().await.len()
    }

    pub(super) fn visit(&self, id: &str, is_listening: bool) -> Visit {
        let mut all = lock(&self.visits);
        let visits = all.entry(id.to_owned()).or_insert(Visits {
            open: 0,
            last: Instant::now(),
            has_listened: false,
        });
        visits.open += 1;
        visits.has_listened |= is_listening;
        Visit { id: id.to_owned(), visits: Arc::clone(&self.visits) }
    }

    /// Makes room for one more session, unless all are busy. The room is the caller's, who keeps
    /// it until that session has been made and visited.
    pub(super) async fn make_room(&self) -> Option<Room<'_>> {
        let room = self.door.lock().await;
        let mut sessions = self.manager.sessions.write().await;
        if sessions.len() >= MAX_SESSIONS {
            let visits = lock(&self.visits);
            // One with no visit goes first: its client hung up before it was told the id.
            let all = sessions.keys().map(|id| (id, visits.get(&**id)));
            let idle = all.filter(|(_, visits)| visits.is_none_or(|it| it.open == 0));
            let id = Arc::clone(idle.min_by_key(|(_, visits)| visits.map(|it| it.last))?.0);
            let idlest = sessions.remove(&id)?;
            // This fails only if it has ended already.
            tokio::spawn(async move { idlest.close().await });
        }
        Some(room)
    }

    /// Releases what the toolbox keeps for clients that have left, for as long as it is polled.
    pub(super) async fn look_after(&self, server: &Server) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let sessions = self.manager.sessions.read().await;
            lock(&self.visits).retain(|id, visits| {
                let is_alive = sessions.contains_key(id.as_str());
                let has_vanished =
                    visits.has_listened && visits.open == 0 && visits.last.elapsed() > ABSENCE_TIME;
                if has_vanished || !is_alive {
                    server.toolbox.release(id);
                    visits.has_listened = false;
                }
                is_alive
            });
        }
    }
}
