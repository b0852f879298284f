//! How a firm may match its payments and chase its debts.

use super::policy::*;
use crate::desks::drawn::Rule;
use crate::desks::office::company::{held_out, variant};

pub const OPENING: &str = "\
Receivables. Firms with like names are different customers. An invoice's balance is what is owed on it, fees \
included. Unless a rule says otherwise, a payment goes to the open invoice that its reference names. Apply as much of \
it as the balance allows. An invoice is overdue if it was due before today and has a balance after today's payments \
and write-offs. One due yesterday is 1 day past due. Follow the rules in order, but one that forbids a fee or a \
reminder overrides the rest. Do nothing that they do not call for.";

pub static RULES: [Rule<Policy>; 13] = [
    Rule {
        name: "unlabelled",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "took the invoice issued first",
                |policy| policy.unlabelled = Unlabelled::IssuedFirst,
                "A payment whose reference names no open invoice goes to the payer's open invoice that was \
                 issued first.",
            ),
            variant(
                "took the invoice due first",
                |policy| policy.unlabelled = Unlabelled::DueFirst,
                "A payment whose reference names no open invoice goes to the payer's open invoice with the \
                 earliest due date.",
            ),
            variant(
                "took the largest balance",
                |policy| policy.unlabelled = Unlabelled::Largest,
                "A payment whose reference names no open invoice goes to the payer's open invoice with the \
                 largest balance.",
            ),
            held_out(
                "took the smallest balance",
                |policy| policy.unlabelled = Unlabelled::Smallest,
                "A payment whose reference names no open invoice goes to the payer's open invoice with the \
                 smallest balance.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "crossed",
        left_out: Some("paid another customer's invoice"),
        from_level: 3,
        variants: &[
            variant(
                "took a crossed payment as unlabelled",
                |policy| policy.crossed = Some(Crossed::AsUnlabelled),
                "If a payment's reference names another customer's open invoice, treat it as naming no \
                 invoice.",
            ),
            variant(
                "refunded a crossed payment",
                |policy| policy.crossed = Some(Crossed::MovedTo("refund")),
                "If a payment's reference names another customer's open invoice, apply none of it, and \
                 refund it all.",
            ),
            held_out(
                "put a crossed payment in suspense",
                |policy| policy.crossed = Some(Crossed::MovedTo("suspense")),
                "If a payment's reference names another customer's open invoice, apply none of it, and move \
                 it all to suspense.",
            ),
        ],
        misreadings: &[("ignored every reference", |policy| policy.slip = Some(Slip::IgnoresReferences))],
    },
    Rule {
        name: "excess",
        left_out: Some("left an overpayment unapplied"),
        from_level: 2,
        variants: &[
            variant(
                "refunded an overpayment",
                |policy| policy.excess = Some(Excess::MovedTo("refund")),
                "If a payment is more than its invoice's balance, refund the rest.",
            ),
            variant(
                "credited an overpayment",
                |policy| policy.excess = Some(Excess::MovedTo("credit")),
                "If a payment is more than its invoice's balance, move the rest to credit.",
            ),
            variant(
                "spread an overpayment over other invoices",
                |policy| policy.excess = Some(Excess::OtherInvoices),
                "If a payment is more than its invoice's balance, apply the rest to the payer's other open \
                 invoices, earliest due date first, each up to its balance.",
            ),
            held_out(
                "put an overpayment in suspense",
                |policy| policy.excess = Some(Excess::MovedTo("suspense")),
                "If a payment is more than its invoice's balance, move the rest to suspense.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "discount",
        left_out: Some("allowed no discount"),
        from_level: 6,
        variants: &[
            variant(
                "counted the discount's days from the issue",
                |policy| policy.discount = Some(Discount::SoonAfterIssue),
                "If a payment leaves an invoice a balance of exactly ${discount_percent}% of the invoice's \
                 amount, write that off as discount, provided that the payment was received at most \
                 ${discount_days} days after the invoice was issued.",
            ),
            variant(
                "counted the discount's days to the due date",
                |policy| policy.discount = Some(Discount::WellBeforeDue),
                "If a payment leaves an invoice a balance of exactly ${discount_percent}% of the invoice's \
                 amount, write that off as discount, provided that the payment was received at least \
                 ${discount_days} days before the due date.",
            ),
            held_out(
                "allowed the discount on large invoices",
                |policy| policy.discount = Some(Discount::LargeAndInTime),
                "If a payment leaves an invoice a balance of exactly ${discount_percent}% of the invoice's \
                 amount, write that off as discount, provided that the payment was received on or before \
                 the due date and the invoice's amount is at least ${large_invoice}.",
            ),
        ],
        misreadings: &[("allowed every discount that was taken", |policy| {
            policy.discount = Some(Discount::Always)
        })],
    },
    Rule {
        name: "remainder",
        left_out: Some("wrote off no small remainder"),
        from_level: 4,
        variants: &[
            variant(
                "wrote off up to a fixed amount",
                |policy| policy.remainder = Some(Remainder::Fixed),
                "If a payment that you apply leaves an invoice a balance of at most ${remainder}, write off \
                 as remainder what is still owed.",
            ),
            variant(
                "wrote off up to a percentage",
                |policy| policy.remainder = Some(Remainder::Percent),
                "If a payment that you apply leaves an invoice a balance of at most ${remainder_percent}% \
                 of the invoice's amount, write off as remainder what is still owed.",
            ),
            held_out(
                "wrote off only on large invoices",
                |policy| policy.remainder = Some(Remainder::FixedIfLarge),
                "If a payment that you apply leaves an invoice a balance of at most ${remainder}, and the \
                 invoice's amount is at least ${large_invoice}, write off as remainder what is still owed.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "fee",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "charged a percentage of the balance",
                |policy| policy.fee = Fee::OfBalance,
                "Charge each overdue invoice one late fee: ${fee_percent}% of its balance after today's \
                 payments.",
            ),
            variant(
                "charged a percentage of the invoice's amount",
                |policy| policy.fee = Fee::OfAmount,
                "Charge each overdue invoice one late fee: ${fee_percent}% of its full amount, even if part \
                 is paid.",
            ),
            variant(
                "charged by the day",
                |policy| policy.fee = Fee::Daily,
                "Charge each overdue invoice one late fee: ${daily_fee} for each day past due.",
            ),
            held_out(
                "charged by the week",
                |policy| policy.fee = Fee::Weekly,
                "Charge each overdue invoice one late fee: ${weekly_fee} for each week, or part of a week, \
                 past due.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "bound",
        left_out: Some("did not adjust the fee"),
        from_level: 2,
        variants: &[
            variant(
                "capped the fee",
                |policy| policy.bound = Some(Bound::Cap),
                "If a late fee comes to more than ${fee_bound}, lower it to ${fee_bound}.",
            ),
            variant(
                "raised the fee to a minimum",
                |policy| policy.bound = Some(Bound::Floor),
                "If a late fee comes to less than ${fee_bound}, raise it to ${fee_bound}.",
            ),
            held_out(
                "rounded the fee up",
                |policy| policy.bound = Some(Bound::UpToFive),
                "Round the late fee up to a multiple of 5 dollars.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "earlier_fee",
        left_out: Some("missed an earlier fee"),
        from_level: 5,
        variants: &[
            variant(
                "charged no second fee",
                |policy| policy.earlier_fee = Some(EarlierFee::NoSecond),
                "If an invoice was charged a fee before today, charge it none today.",
            ),
            variant(
                "took the earlier fee off the new one",
                |policy| policy.earlier_fee = Some(EarlierFee::TakenOff),
                "If an invoice was charged a fee before today, take that off what the rules above come to, \
                 and charge only the rest, if any.",
            ),
            held_out(
                "charged a flat second fee",
                |policy| policy.earlier_fee = Some(EarlierFee::Flat),
                "If an invoice was charged a fee before today, today's is ${repeat_fee}, whatever the rules \
                 above come to.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "stage",
        left_out: None,
        from_level: 2,
        variants: &[
            variant(
                "staged reminders by the days past due",
                |policy| policy.stage = Some(Stage::Days),
                "Send one reminder for each overdue invoice, asking for its balance after today's fee, if \
                 it got one. Its stage is first if it is at most ${first_days} days past due, second if at \
                 most ${second_days}, and else final.",
            ),
            variant(
                "staged reminders by the earlier ones",
                |policy| policy.stage = Some(Stage::Reminders),
                "Send one reminder for each overdue invoice, asking for its balance after today's fee, if \
                 it got one. Its stage is first if the invoice has had no reminder, second after one, and \
                 final after more.",
            ),
            held_out(
                "staged reminders by the balance",
                |policy| policy.stage = Some(Stage::Balance),
                "Send one reminder for each overdue invoice, asking for its balance after today's fee, if \
                 it got one. Its stage is first if it asks for at most ${first_balance}, second if at most \
                 ${second_balance}, and else final.",
            ),
        ],
        misreadings: &[
            ("sent no reminders", |policy| policy.stage = None),
            ("chased before applying the payments", |policy| policy.slip = Some(Slip::ChasesFirst)),
            ("left the fee out of a reminder", |policy| policy.slip = Some(Slip::RemindsWithoutFee)),
        ],
    },
    Rule {
        name: "grace",
        left_out: Some("gave no days of grace"),
        from_level: 3,
        variants: &[
            variant(
                "spared both fee and reminder in the days of grace",
                |policy| policy.grace = Some(Spared::Both),
                "An invoice that is at most ${grace_days} days past due gets no fee and no reminder.",
            ),
            variant(
                "spared only the fee in the days of grace",
                |policy| policy.grace = Some(Spared::Fee),
                "An invoice that is at most ${grace_days} days past due gets no fee. That does not stop a \
                 reminder.",
            ),
            held_out(
                "spared only the reminder in the days of grace",
                |policy| policy.grace = Some(Spared::Reminder),
                "An invoice that is at most ${grace_days} days past due gets no reminder. That does not \
                 stop a fee.",
            ),
        ],
        misreadings: &[("ended the grace a day early", |policy| policy.slip = Some(Slip::EndsGraceEarly))],
    },
    Rule {
        name: "dispute",
        left_out: Some("chased a disputed invoice"),
        from_level: 4,
        variants: &[
            variant(
                "left a disputed invoice alone",
                |policy| policy.dispute = Some(Dispute::StopsBoth),
                "An invoice with an open dispute gets no fee and no reminder.",
            ),
            variant(
                "spared a disputed invoice only the fee",
                |policy| policy.dispute = Some(Dispute::StopsFee),
                "An invoice with an open dispute gets no fee. That does not stop a reminder.",
            ),
            held_out(
                "left a disputing customer alone",
                |policy| policy.dispute = Some(Dispute::WholeCustomer),
                "If any invoice of a customer has an open dispute, none of their invoices gets a fee or a \
                 reminder.",
            ),
        ],
        misreadings: &[("heeded a resolved dispute", |policy| {
            policy.slip = Some(Slip::HeedsResolvedDisputes)
        })],
    },
    Rule {
        name: "pause",
        left_out: Some("held back no reminder"),
        from_level: 6,
        variants: &[
            variant(
                "waited after a recent reminder",
                |policy| policy.pause = Some(Pause::AfterReminder),
                "Send no reminder for an invoice that had one at most ${pause_days} days ago.",
            ),
            variant(
                "waited after a part payment",
                |policy| policy.pause = Some(Pause::AfterPayment),
                "Send no reminder for an invoice to which you applied money today.",
            ),
            held_out(
                "did not remind of a small balance",
                |policy| policy.pause = Some(Pause::SmallBalance),
                "Send no reminder that would ask for less than ${small_balance}.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "hold",
        left_out: Some("put nobody on hold"),
        from_level: 5,
        variants: &[
            variant(
                "held customers who are long overdue",
                |policy| policy.hold = Some(Hold::LongOverdue),
                "Put on hold each customer with an overdue invoice, chased or not, that is more than \
                 ${hold_days} days past due.",
            ),
            variant(
                "held customers over their credit limit",
                |policy| policy.hold = Some(Hold::OverLimit),
                "Put on hold each customer who owes more than their credit limit on overdue invoices, \
                 chased or not, after today's fees.",
            ),
            held_out(
                "held customers at a final reminder",
                |policy| policy.hold = Some(Hold::FinalReminder),
                "Put on hold each customer to whom you send a final reminder today.",
            ),
        ],
        misreadings: &[("held every customer who is overdue", |policy| policy.hold = Some(Hold::AnyOverdue))],
    },
];
