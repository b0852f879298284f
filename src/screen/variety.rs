//! Notices an endpoint that ignores the temperature. No group of such a screening can be mixed.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;

/// A model that is sure of a short reply repeats it now and then, but hardly this often in a row.
const REPEATS_THAT_TELL: u32 = 12;

#[derive(Default)]
pub struct Variety {
    hasher: RandomState,
    /// The reply to each prompt, both as hashes.
    replies: HashMap<u64, u64>,
    repeats: u32,
    is_settled: bool,
}

impl Variety {
    /// Returns a warning, once, if prompts that came again have only ever had the same reply.
    pub fn note(&mut self, prompt: &Value, reply: &str) -> Option<String> {
        if self.is_settled {
            return None;
        }
        let [prompt, reply] = [self.hasher.hash_one(prompt), self.hasher.hash_one(reply)];
        if self.replies.insert(prompt, reply)? != reply {
            self.is_settled = true;
            return None;
        }
        self.repeats += 1;
        self.is_settled = self.repeats == REPEATS_THAT_TELL;
        self.is_settled.then(|| {
            format!(
                "{REPEATS_THAT_TELL} repeated prompts all got the same reply again. If the endpoint ignores the \
                 temperature, no group can be mixed and no task will look learnable; turn its sampling on"
            )
        })
    }
}
