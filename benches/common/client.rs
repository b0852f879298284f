//! The least of an OpenEnv WebSocket client.

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

pub struct Client(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    pub async fn connect(url: &str) -> Result<Self> {
        let no_delay = true;
        // The default buffer, 128 KiB, is zeroed at each read.
        let config = WebSocketConfig::default().read_buffer_size(4096);
        Ok(Self(
            connect_async_with_config(url, Some(config), no_delay).await.with_context(|| url.to_owned())?.0,
        ))
    }

    pub async fn request(&mut self, kind: &str, data: &Value) -> Result<Value> {
        self.0.send(json!({"type": kind, "data": data}).to_string().into()).await?;
        loop {
            let frame = self.0.next().await.context("the server closed the socket")??;
            if frame.is_text() {
                let mut reply: Value = serde_json::from_slice(&frame.into_data())?;
                ensure!(reply["type"] != "error", "the server refused: {}", reply["data"]);
                return Ok(reply["data"].take());
            }
        }
    }
}
