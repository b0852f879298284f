//! An agent's call. A harness knows nothing of `BUSY`, so its request waits for the result.

use std::sync::Arc;

use serde_json::Value;

use crate::interface::Envelope;
use crate::server::Service;
use crate::server::error::Refusal;
use crate::server::lease::Lease;
use crate::server::served_episode::{Arrival, SentStep};

/// Parallel calls take effect in the order that they arrived.
pub async fn play(service: &Service, lease: &Lease, action: Value) -> Result<Envelope, Refusal> {
    let _in_flight = service.admit()?;
    let _turn = lease.session().agents_turn.lock().await;
    let action = Arc::new(action);
    loop {
        let sent = SentStep { action: action.clone(), report: None, arrival: Arrival::now() };
        match lease.step(service, sent).await {
            Err(Refusal::Busy | Refusal::LogBehind) => {}
            result => return result,
        }
    }
}
