//! A server that a subcommand runs for as long as it plays.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::dashboard;
use crate::server::{self, Service};

/// `play` gets the server's address, which is a free port of loopback.
pub async fn while_serving<T>(service: Service, play: impl AsyncFnOnce(&str) -> Result<T>) -> Result<T> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}", listener.local_addr()?);
    let (service, stop) = (Arc::new(service), CancellationToken::new());
    let serving =
        server::run(service.clone(), listener, dashboard::start(service), stop.clone().cancelled_owned());
    let playing = async {
        let _stop_afterwards = stop.drop_guard();
        play(&url).await
    };
    let (served, played) = tokio::join!(serving, playing);
    served?;
    played
}
