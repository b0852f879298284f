//! Short ways to write a rule's variants. They have no code, as this desk's worked solutions run no script.

use crate::desks::drawn::Variant;

pub const fn stated<P>(method: &'static str, wording: &'static str, effect: fn(&mut P)) -> Variant<P> {
    Variant { method, is_held_out: false, wording, effect, code: "" }
}

pub const fn held_out<P>(method: &'static str, wording: &'static str, effect: fn(&mut P)) -> Variant<P> {
    Variant { method, is_held_out: true, wording, effect, code: "" }
}
