//! Frames in and out. Pings are answered here, whatever the session is doing.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::time::Duration;

use actix_web::web::Bytes;
use actix_ws::{
    AggregatedMessage, AggregatedMessageStream, CloseCode, MessageStream, ProtocolError, Session,
};
use futures_util::FutureExt;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};

use crate::server::MAX_MESSAGE_BYTES;

/// Keeps proxies from closing a quiet connection. Whether a pong comes back does not matter.
const PING_INTERVAL: Duration = Duration::from_secs(20);
/// Past this many unanswered messages, the client has to wait.
const MAX_READ_AHEAD: usize = 16;
const CLOSE_WAIT: Duration = Duration::from_secs(1);

pub enum Incoming {
    Text(Bytes),
    Binary,
    TooLarge,
}

pub struct Wire {
    sender: Session,
    receiver: AggregatedMessageStream,
    unanswered: VecDeque<Incoming>,
    pings: Interval,
    is_gone: bool,
}

impl Wire {
    pub fn new(sender: Session, receiver: MessageStream) -> Self {
        let receiver = receiver
            .max_frame_size(MAX_MESSAGE_BYTES)
            .aggregate_continuations()
            .max_continuation_size(MAX_MESSAGE_BYTES);
        let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { sender, receiver, unanswered: VecDeque::new(), pings, is_gone: false }
    }

    /// The next message, or `None` once the client has gone. Safe to cancel.
    pub async fn next(&mut self) -> Option<Incoming> {
        while self.unanswered.is_empty() && !self.is_gone {
            self.read_frame().await;
        }
        self.unanswered.pop_front()
    }

    /// Keeps reading while a reply is being worked out. Safe to cancel.
    pub async fn until_gone(&mut self) {
        while !self.is_gone {
            if self.unanswered.len() >= MAX_READ_AHEAD {
                std::future::pending::<()>().await;
            }
            self.read_frame().await;
        }
    }

    pub async fn send(&mut self, text: String) {
        self.is_gone |= self.sender.text(text).await.is_err();
    }

    pub async fn close(self, code: CloseCode, reason: &str) {
        let _ = timeout(CLOSE_WAIT, self.sender.close(Some((code, reason).into()))).await;
    }

    async fn read_frame(&mut self) {
        let frame = tokio::select! {
            frame = self.receiver.recv() => frame,
            _ = self.pings.tick() => return self.is_gone |= self.sender.ping(b"").await.is_err(),
        };
        if let Some(ping) = self.take(frame) {
            self.is_gone |= self.sender.pong(&ping).await.is_err();
        }
    }

    /// Queues a message, or returns the payload of a ping.
    fn take(&mut self, frame: Option<Result<AggregatedMessage, ProtocolError>>) -> Option<Bytes> {
        match frame {
            Some(Ok(AggregatedMessage::Text(text))) => {
                self.unanswered.push_back(Incoming::Text(text.into_bytes()))
            }
            Some(Ok(AggregatedMessage::Binary(_))) => self.unanswered.push_back(Incoming::Binary),
            Some(Ok(AggregatedMessage::Ping(payload))) => return Some(payload),
            Some(Ok(AggregatedMessage::Pong(_))) => {}
            Some(Err(ProtocolError::Overflow)) => return self.take_oversized_frame(),
            // How the library reports fragments that add up to too much.
            Some(Err(ProtocolError::Io(error))) if error.kind() == ErrorKind::Other => {
                self.unanswered.push_back(Incoming::TooLarge);
            }
            Some(Ok(AggregatedMessage::Close(_)) | Err(_)) | None => self.is_gone = true,
        }
        None
    }

    /// The library reports an oversized frame ahead of smaller ones that arrived in the same read.
    fn take_oversized_frame(&mut self) -> Option<Bytes> {
        let mut ping = None;
        while !self.is_gone
            && let Some(earlier) = self.receiver.recv().now_or_never()
        {
            ping = self.take(earlier).or(ping);
        }
        self.unanswered.push_back(Incoming::TooLarge);
        ping
    }
}
