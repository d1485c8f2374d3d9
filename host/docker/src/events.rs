//! Follows the engine's events about one container, from its creation on.
//!
//! Asking afterwards is not enough: an engine keeps only its last 256 events, which are a few seconds' worth when it is busy.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use bollard::query_parameters::EventsOptions;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, future};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::Engine;

/// What the events say of a container, up to its end.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    pub signalled: bool,
    pub out_of_memory: bool,
    pub ended: bool,
}

pub(crate) struct Watcher {
    engine: Engine,
    container: String,
    history: watch::Receiver<History>,
    new_out_of_memory: Arc<AtomicBool>,
    _task: AbortOnDropHandle<()>,
}

impl Watcher {
    pub fn start(engine: &Engine, container: String) -> Self {
        let (sender, history) = watch::channel(History::default());
        let new_out_of_memory = Arc::new(AtomicBool::new(false));
        let seen = Arc::clone(&new_out_of_memory);
        let follow = actions(engine, &container, None).for_each(move |action| {
            seen.fetch_or(action == "oom", Ordering::Relaxed);
            sender.send_modify(|history| match action.as_str() {
                _ if history.ended => {}
                "kill" => history.signalled = true,
                "oom" => history.out_of_memory = true,
                _ => history.ended = true,
            });
            future::ready(())
        });
        let _task = AbortOnDropHandle::new(tokio::spawn(follow));
        Self { engine: engine.clone(), container, history, new_out_of_memory, _task }
    }

    /// The history, once the container has ended or `limit` has passed.
    pub async fn at_the_end(&self, limit: Duration) -> History {
        let _ = tokio::time::timeout(limit, self.history.clone().wait_for(|history| history.ended)).await;
        *self.history.borrow()
    }

    /// Whether the container has been sent a signal. The engine is asked too, since the newest event may be on its way.
    pub async fn is_signalled(&self, limit: Duration) -> bool {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        let until = format!("{}.{:09}", now.as_secs(), now.subsec_nanos());
        let listed = actions(&self.engine, &self.container, Some(until)).any(|action| future::ready(action == "kill"));
        tokio::time::timeout(limit, listed).await == Ok(true) || self.history.borrow().signalled
    }

    /// Whether a process ran out of memory since this was last asked. Older engines report that only as an event.
    pub fn take_out_of_memory(&self) -> bool {
        self.new_out_of_memory.swap(false, Ordering::Relaxed)
    }
}

fn actions(engine: &Engine, container: &str, until: Option<String>) -> BoxStream<'static, String> {
    let wanted = ["kill", "oom", "die"].map(String::from).into();
    let filters = HashMap::from([("container".into(), vec![container.into()]), ("event".into(), wanted)]);
    let events = engine.docker().events(Some(EventsOptions { since: Some("1".into()), until, filters: Some(filters) }));
    events
        .take_while(|event| future::ready(event.is_ok()))
        .filter_map(|event| future::ready(event.ok().and_then(|event| event.action)))
        .boxed()
}
