//! The values of filters, as people type them in an address or on the command line.

use std::str::FromStr;

use clap::ValueEnum;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::episode::Outcome;

/// One of a few names, in any letter case, and with spaces or hyphens for its underscores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Named<T>(pub T);

impl<T: ValueEnum> Named<T> {
    pub fn name(self) -> String {
        self.0.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

impl<T: ValueEnum> FromStr for Named<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        T::from_str(&text.trim().replace([' ', '-'], "_"), true).map(Self).map_err(|_| {
            let names = Vec::from_iter(T::value_variants().iter().map(|value| Self(value.clone()).name()));
            format!("{text:?} is none of {}", names.join(", "))
        })
    }
}

/// An outcome, or none yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Open,
    Ended(Outcome),
}

impl FromStr for Stage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("open") {
            return Ok(Self::Open);
        }
        text.parse().map(|Named(outcome)| Self::Ended(outcome)).map_err(|error| error + ", open")
    }
}

/// Which versions of the tasks are meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Current,
    /// Any that the server does not serve now.
    Earlier,
    Number(u32),
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "current" => Ok(Self::Current),
            "earlier" => Ok(Self::Earlier),
            number => number
                .parse()
                .map(Self::Number)
                .map_err(|_| format!("{text:?} is none of a number, current, earlier")),
        }
    }
}

/// A number, or a range of them with both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Within<T> {
    pub first: T,
    pub last: T,
}

impl<T: FromStr + PartialOrd> FromStr for Within<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) =
            ["..", "-", "–", "to"].iter().find_map(|mark| text.split_once(mark)).unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first <= last => Ok(Self { first, last }),
            _ => Err(format!("{text:?} is no number, nor a range from a lower to a higher such as 0-1")),
        }
    }
}

/// A time as a person gives it. One without an offset is UTC.
#[derive(Clone, Copy, Debug)]
pub struct Moment(pub Timestamp);

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let text = text.strip_suffix("UTC").map_or(text, str::trim_end);
        let civil = |_| TimeZone::UTC.to_timestamp(text.parse()?);
        let age = |_| {
            Timestamp::now()
                .to_zoned_datetime(TimeZone::UTC)
                .checked_sub(text.parse::<Span>()?.abs())
                .map(Timestamp::from)
        };
        let time = text.parse().or_else(civil).or_else(age);
        time.map(Self).map_err(|_| {
            format!("{text:?} is no time; write 2026-03-01, 2026-03-01T09:30 or an age such as 2h")
        })
    }
}

fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(deserializer: D) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

impl<'de, T: ValueEnum> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<'de> Deserialize<'de> for Stage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<'de, T: FromStr + PartialOrd> Deserialize<'de> for Within<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}
