//! Frames in and out. Pings are answered here, whatever the session is doing.

use std::collections::VecDeque;
use std::time::Duration;

use actix_web::web::Bytes;
use actix_ws::{CloseCode, Item, Message, MessageStream, ProtocolError, Session};
use futures_util::FutureExt;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};

use crate::interface::MAX_MESSAGE_BYTES;

/// Keeps proxies from closing a quiet connection. Whether a pong comes back does not matter.
const PING_INTERVAL: Duration = Duration::from_secs(20);
/// Past this many unanswered messages, the client has to wait.
const MAX_READ_AHEAD: usize = 16;
/// More than any model writes. A frame must be held whole to see whether it is a step.
const MAX_FRAME_BYTES: usize = 16 << 20;
/// Enough of a message to hold its type.
pub const HEAD_BYTES: usize = 64;
const CLOSE_WAIT: Duration = Duration::from_secs(1);

pub enum Incoming {
    Text(Bytes),
    Binary,
    /// With its first bytes, which are none if its frame was too large to hold.
    TooLarge(Bytes),
}

pub struct Wire {
    sender: Session,
    receiver: MessageStream,
    /// The start of a fragmented message. `None` also while the rest of a refused one is skipped.
    fragments: Option<Vec<u8>>,
    unanswered: VecDeque<Incoming>,
    pings: Interval,
    is_gone: bool,
}

impl Wire {
    pub fn new(sender: Session, receiver: MessageStream) -> Self {
        let receiver = receiver.max_frame_size(MAX_FRAME_BYTES);
        let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { sender, receiver, fragments: None, unanswered: VecDeque::new(), pings, is_gone: false }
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
    fn take(&mut self, frame: Option<Result<Message, ProtocolError>>) -> Option<Bytes> {
        match frame {
            Some(Ok(Message::Text(text))) if text.len() > MAX_MESSAGE_BYTES => {
                self.refuse_oversized(text.as_bytes())
            }
            Some(Ok(Message::Text(text))) => self.unanswered.push_back(Incoming::Text(text.into_bytes())),
            Some(Ok(Message::Binary(_) | Message::Continuation(Item::FirstBinary(_)))) => {
                self.unanswered.push_back(Incoming::Binary);
            }
            Some(Ok(Message::Continuation(Item::FirstText(bytes)))) => {
                self.fragments = Some(Vec::new());
                self.take_fragment(&bytes);
            }
            Some(Ok(Message::Continuation(Item::Continue(bytes)))) => self.take_fragment(&bytes),
            Some(Ok(Message::Continuation(Item::Last(bytes)))) => {
                self.take_fragment(&bytes);
                self.unanswered.extend(self.fragments.take().map(|whole| Incoming::Text(whole.into())));
            }
            Some(Ok(Message::Ping(payload))) => return Some(payload),
            Some(Ok(Message::Pong(_) | Message::Nop)) => {}
            Some(Err(ProtocolError::Overflow)) => return self.take_oversized_frame(),
            Some(Ok(Message::Close(_)) | Err(_)) | None => self.is_gone = true,
        }
        None
    }

    fn take_fragment(&mut self, bytes: &[u8]) {
        let Some(mut message) = self.fragments.take() else { return };
        message.extend_from_slice(&bytes[..bytes.len().min(MAX_MESSAGE_BYTES + 1)]);
        if message.len() > MAX_MESSAGE_BYTES {
            self.refuse_oversized(&message);
        } else {
            self.fragments = Some(message);
        }
    }

    /// The library reports an oversized frame ahead of smaller ones that arrived in the same read.
    fn take_oversized_frame(&mut self) -> Option<Bytes> {
        let mut ping = None;
        while !self.is_gone
            && let Some(earlier) = self.receiver.recv().now_or_never()
        {
            match earlier {
                // No read holds two such frames. This is an illegal length, which it would report for ever.
                Some(Err(ProtocolError::Overflow)) => self.is_gone = true,
                earlier => ping = self.take(earlier).or(ping),
            }
        }
        self.refuse_oversized(&[]);
        ping
    }

    fn refuse_oversized(&mut self, message: &[u8]) {
        self.fragments = None;
        self.unanswered
            .push_back(Incoming::TooLarge(Bytes::copy_from_slice(&message[..message.len().min(HEAD_BYTES)])));
    }
}
