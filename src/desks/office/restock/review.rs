//! What a policy does about one part.

use super::actions::{ASK_APPROVAL, CHASE, PLACE_ORDER};
use super::part::{Offer, Order, Part, Standing};
use super::rules::*;
use crate::desks::office::company::{Call, cells};

/// One who follows a policy.
#[derive(Clone, Copy)]
pub struct Buyer<'a> {
    pub policy: &'a Policy,
    pub limits: Limits,
}

/// Orders and offers are given by their places in the part that was reviewed.
#[derive(PartialEq)]
pub struct Review {
    is_of_successor: bool,
    chased: Vec<usize>,
    purchase: Option<Purchase>,
}

#[derive(Clone, Copy, PartialEq)]
struct Purchase {
    offer: usize,
    units: i64,
    needs_approval: bool,
}

impl Buyer<'_> {
    /// `None` if nothing is to be done.
    pub fn review(self, listed: &Part) -> Option<Review> {
        let (successor, carried) = match self.policy.discontinued.zip(listed.successor.as_deref()) {
            None => (None, 0),
            Some((Discontinued::Dropped, _)) => return None,
            Some((Discontinued::Succeeded, successor)) => (Some(successor), 0),
            Some((Discontinued::UsedUp, successor)) => (Some(successor), listed.on_hand),
        };
        let part = successor.unwrap_or(listed);
        let chased = Vec::from_iter((0..part.orders.len()).filter(|&place| self.chases(&part.orders[place])));
        let purchase = self.purchase(part, self.position(part) + carried);
        let review = Review { is_of_successor: successor.is_some(), chased, purchase };
        (purchase.is_some() || !review.chased.is_empty()).then_some(review)
    }

    pub fn calls(self, listed: &Part) -> Vec<Call> {
        let Some(review) = self.review(listed) else { return Vec::new() };
        let part = listed.successor.as_deref().filter(|_| review.is_of_successor).unwrap_or(listed);
        let reminders = review.chased.iter().map(|&place| CHASE.call(cells![part.orders[place].id]));
        let order = review.purchase.map(|Purchase { offer, units, needs_approval }| {
            let action = if needs_approval { &ASK_APPROVAL } else { &PLACE_ORDER };
            action.call(cells![part.offers[offer].id, units])
        });
        reminders.chain(order).collect()
    }

    fn purchase(self, part: &Part, position: i64) -> Option<Purchase> {
        let place = self.choose(&part.offers)?;
        let offer = &part.offers[place];
        if !self.is_due(part, offer, position) {
            return None;
        }
        let units = self.in_packs(self.target(part, offer) - position, offer.pack);
        let units = self.with_minimum(units, offer)?;
        let needs_approval = self.needs_approval(offer, units, units * offer.price);
        Some(Purchase { offer: place, units, needs_approval })
    }

    pub fn chases(self, order: &Order) -> bool {
        let is_chased = |chase| match chase {
            Chase::Late => order.due_in < 0,
            Chase::AfterGrace => order.due_in < -self.limits.grace_days,
            Chase::LateAndLarge => order.due_in < 0 && order.units > self.limits.large_order,
        };
        order.status == "open" && self.policy.chase.is_some_and(is_chased)
    }

    /// The place of the best offer. Of those that tie to the end, the first has the lowest id.
    pub fn choose(self, offers: &[Offer]) -> Option<usize> {
        let allowed = offers.iter().enumerate().filter(|(_, offer)| !self.bars(offer));
        allowed.min_by_key(|(_, offer)| self.rank(offer)).map(|(place, _)| place)
    }

    fn bars(self, offer: &Offer) -> bool {
        self.policy.barred.is_some_and(|barred| match offer.supplier.standing {
            Standing::Approved => false,
            Standing::Suspended => true,
            Standing::Probation => match barred {
                Barred::Suspended => false,
                Barred::AlsoProbation => true,
                Barred::AlsoSlowProbation => offer.lead_weeks > self.limits.slow_weeks,
            },
        })
    }

    /// The lowest is best.
    fn rank(self, offer: &Offer) -> (i64, i64) {
        let first = match self.policy.sourcing {
            Sourcing::Cheapest => offer.price,
            Sourcing::Fastest => offer.lead_weeks,
            Sourcing::BestRated => -offer.supplier.rating,
            Sourcing::CheapestWithWait => offer.price + self.limits.weekly_surcharge * offer.lead_weeks,
        };
        let second = self.policy.tie.map_or(0, |tie| match tie {
            Tie::LongestCredit => -offer.supplier.days_to_pay,
            Tie::Nearest => offer.supplier.km,
            Tie::Oldest => offer.supplier.since,
        });
        (first, second)
    }

    fn demand(self, part: &Part) -> i64 {
        let (total, [_, middle, highest]) = (part.usage.iter().sum::<i64>(), sorted(part.usage));
        match self.policy.demand {
            Demand::LastWeek => part.usage[0],
            Demand::Mean => (total + 2) / 3,
            Demand::MeanRoundedDown => total / 3,
            Demand::Highest => highest,
            Demand::Median => middle,
        }
    }

    pub fn position(self, part: &Part) -> i64 {
        let held = self.policy.held.map_or(0, |held| match held {
            Held::Reserved => part.reserved,
            Held::Quarantined => part.quarantined,
            Held::Both => part.reserved + part.quarantined,
            Held::ReservedAndHalf => part.reserved + part.quarantined / 2,
        });
        let inbound = part.orders.iter().filter(|order| self.counts(order));
        part.on_hand - held + inbound.map(|order| order.units).sum::<i64>()
    }

    pub fn counts(self, order: &Order) -> bool {
        let is_expected = |inbound| match inbound {
            Inbound::All => true,
            Inbound::NotLate => order.due_in >= 0,
            Inbound::Soon => order.due_in <= self.limits.horizon_days,
        };
        (order.status == "open" || self.policy.counts_closed_orders)
            && self.policy.inbound.is_some_and(is_expected)
    }

    pub fn is_due(self, part: &Part, offer: &Offer, position: i64) -> bool {
        self.policy.trigger.is_none_or(|trigger| match trigger {
            Trigger::BelowPoint => position < part.reorder_point,
            Trigger::AtPoint => position <= part.reorder_point,
            Trigger::LeadDemand => position <= self.demand(part) * offer.lead_weeks,
            Trigger::WeeksOfDemand => position <= self.demand(part) * self.limits.low_weeks,
        })
    }

    fn target(self, part: &Part, offer: &Offer) -> i64 {
        let weeks = match self.policy.target {
            Target::Cover => self.limits.cover_weeks,
            Target::LeadAndReview => offer.lead_weeks + self.limits.review_weeks,
            Target::TwiceLead => 2 * offer.lead_weeks,
        };
        let (demand, [lowest, _, highest]) = (self.demand(part), sorted(part.usage));
        let safety = self.policy.safety.map_or(0, |safety| match safety {
            Safety::Units => self.limits.safety_units,
            Safety::OneWeek => demand,
            Safety::Spread => highest - lowest,
        });
        demand * weeks + safety
    }

    fn in_packs(self, units: i64, pack: i64) -> i64 {
        let slack = match self.policy.packs {
            None => return units,
            Some(Packs::Up) => pack - 1,
            Some(Packs::Down) => 0,
            Some(Packs::Nearest) => pack / 2,
        };
        (units + slack).div_euclid(pack) * pack
    }

    /// `None` if nothing is ordered.
    pub fn with_minimum(self, units: i64, offer: &Offer) -> Option<i64> {
        if units <= 0 {
            return None;
        }
        match self.policy.minimum.filter(|_| units < offer.minimum) {
            None => Some(units),
            Some(Minimum::Raised) => Some(offer.minimum),
            Some(Minimum::Skipped) => None,
            Some(Minimum::RaisedFromHalf) => (2 * units >= offer.minimum).then_some(offer.minimum),
        }
    }

    /// `value` is in cents.
    pub fn needs_approval(self, offer: &Offer, units: i64, value: i64) -> bool {
        self.policy.approval.is_some_and(|approval| match approval {
            Approval::Value => value > self.limits.value_limit,
            Approval::Units => units > self.limits.unit_limit,
            Approval::ValueOrSlow => {
                value > self.limits.value_limit || offer.lead_weeks > self.limits.slow_weeks
            }
        })
    }
}

fn sorted(mut usage: [i64; 3]) -> [i64; 3] {
    usage.sort_unstable();
    usage
}

#[cfg(test)]
mod tests {
    use super::super::part::Supplier;
    use super::*;
    use crate::task::Stream;

    fn buyer(policy: &Policy) -> Buyer<'_> {
        Buyer { policy, limits: Limits::draw(&mut Stream::new("restock", 0, "limits")) }
    }

    #[test]
    fn half_a_pack_rounds_up_and_a_surplus_never_becomes_an_order() {
        let rounded = |packs, units, pack| {
            buyer(&Policy { packs: Some(packs), ..Policy::default() }).in_packs(units, pack)
        };
        assert_eq!([17, 18].map(|units| rounded(Packs::Nearest, units, 12)), [12, 24]);
        assert_eq!([12, 13].map(|units| rounded(Packs::Nearest, units, 25)), [0, 25]);
        assert_eq!([-1, 0, 1, 12].map(|units| rounded(Packs::Up, units, 12)), [0, 0, 12, 12]);
        assert_eq!([11, 12].map(|units| rounded(Packs::Down, units, 12)), [0, 12]);
    }

    #[test]
    fn a_minimum_raises_only_what_is_needed_at_all() {
        let offer = Offer { minimum: 40, ..Offer::default() };
        let bought = |minimum, units| {
            buyer(&Policy { minimum: Some(minimum), ..Policy::default() }).with_minimum(units, &offer)
        };
        assert_eq!([0, 1, 41].map(|units| bought(Minimum::Raised, units)), [None, Some(40), Some(41)]);
        assert_eq!([39, 40].map(|units| bought(Minimum::Skipped, units)), [None, Some(40)]);
        assert_eq!([19, 20].map(|units| bought(Minimum::RaisedFromHalf, units)), [None, Some(40)]);
    }

    #[test]
    fn a_tie_goes_by_its_rule_and_then_to_the_lowest_id() {
        let offers = [(510, 10), (500, 90), (500, 40), (500, 40)].map(|(price, km)| Offer {
            price,
            supplier: Supplier { km, ..Supplier::default() },
            ..Offer::default()
        });
        let chosen = |tie| buyer(&Policy { tie, ..Policy::default() }).choose(&offers);
        assert_eq!([None, Some(Tie::Nearest)].map(chosen), [Some(1), Some(2)]);
    }
}
