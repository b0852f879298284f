//! Paces the open pages. Each asks for itself again and is held until the next tick, so that however
//! fast episodes end and however many readers watch, a page is rendered once a tick.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use actix_web::web::Bytes;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};

use super::context::Visit;
use crate::server::{HttpError, Service};

const SHORTEST_TICK: Duration = Duration::from_millis(750);
/// Ages and rates move even when the log does not, and a reader who hears nothing is stale.
const LONGEST_TICK: Duration = Duration::from_secs(5);
const MAX_SHARED_PAGES: usize = 256;

type SharedPage = Arc<OnceCell<Result<Bytes, HttpError>>>;

/// One state of the log, and the pages that have been rendered from it.
#[derive(Default)]
pub struct Tick {
    pub number: u64,
    pages: Mutex<HashMap<Visit, SharedPage>>,
}

impl Tick {
    pub fn page(&self, visit: &Visit) -> SharedPage {
        let mut pages = self.pages.lock();
        if pages.len() < MAX_SHARED_PAGES {
            pages.entry(visit.clone()).or_default().clone()
        } else {
            pages.get(visit).cloned().unwrap_or_default()
        }
    }
}

pub struct Live {
    ticks: watch::Receiver<Arc<Tick>>,
}

impl Live {
    pub fn start(service: Arc<Service>) -> Arc<Self> {
        let (sender, ticks) = watch::channel(Arc::default());
        tokio::spawn(async move { service.stopping.run_until_cancelled(tick(&service, sender)).await });
        Arc::new(Self { ticks })
    }

    pub fn current(&self) -> u64 {
        self.ticks.borrow().number
    }

    /// The first tick that is not `seen`, or `None` when the server is stopping.
    pub async fn after(&self, seen: u64) -> Option<Arc<Tick>> {
        self.ticks.clone().wait_for(|tick| tick.number != seen).await.ok().map(|tick| tick.clone())
    }
}

async fn tick(service: &Service, ticks: watch::Sender<Arc<Tick>>) {
    let mut changes = service.log.changes();
    for number in 1.. {
        let _ = tokio::time::timeout(LONGEST_TICK - SHORTEST_TICK, changes.changed()).await;
        service.log.catch_up().await;
        ticks.send_replace(Arc::new(Tick { number, ..Tick::default() }));
        tokio::time::sleep(SHORTEST_TICK).await;
    }
}
