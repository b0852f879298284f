//! Who a client is to the server, and so what it may do.

use super::error::Refusal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// The request carries the token or, where the server drew it, is local.
    Owner,
    /// A stranger to a server that drew its token, who may play.
    Guest,
    /// A stranger to a server that was given its token, who sees aggregate figures only.
    #[default]
    Spectator,
}

impl Role {
    pub fn is_owner(self) -> bool {
        self == Self::Owner
    }

    pub fn may_play(self) -> bool {
        self != Self::Spectator
    }

    pub(super) fn require_play(self) -> Result<(), Refusal> {
        if self.may_play() { Ok(()) } else { Err(Refusal::NoToken) }
    }
}
