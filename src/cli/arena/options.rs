//! The flag that `arena submit` and `arena status` share.

use anyhow::Result;
use reqwest::Url;

use crate::arena::client::Arena;
use crate::arena::web::address;
use crate::remote::hub;

#[derive(clap::Args)]
pub struct ArenaOption {
    /// The Arena, which is sent your Hugging Face token: HF_TOKEN, or the one that hf auth login saved
    #[arg(long, env = "DESKGYM_ARENA_URL", value_name = "URL",
          default_value = "https://openenvarena-arena.hf.space", value_parser = address)]
    arena_url: Url,
}

impl ArenaOption {
    pub fn client(&self) -> Result<Arena> {
        Arena::new(&self.arena_url, hub::token()?)
    }
}
