//! Reads a query string. A parameter that nothing reads is refused, as a mistyped filter would pass for applied.

use std::collections::BTreeSet;

use actix_web::http::StatusCode;
use actix_web::{FromRequest, HttpRequest, dev::Payload};
use parking_lot::Mutex;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use super::HttpError;

/// A Space's page hands its own parameters on to the frame, and links pick up others on their way.
const OTHERS_NAMES: [&str; 2] = ["logs", "embed"];
const OTHERS_PREFIXES: [&str; 2] = ["_", "utm_"];

pub struct Query {
    text: String,
    read_names: Mutex<BTreeSet<&'static str>>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), read_names: Mutex::default() }
    }

    /// Reads the parameters that are fields of `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        let mut fields = FieldNames(&[]);
        let _ = T::deserialize(&mut fields);
        self.allow(fields.0);
        let filled = self.filled().collect::<Vec<_>>().join("&");
        let mut pairs = form_urlencoded::parse(filled.as_bytes());
        if let Some((bare, _)) = pairs.find(|(name, value)| value.is_empty() && fields.0.contains(&&**name)) {
            return Err(invalid(format!("{bare}: it needs a value")));
        }
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(filled.as_bytes()));
        serde_path_to_error::deserialize(pairs).map_err(invalid)
    }

    /// As `read`, for the last of what a route reads.
    pub fn read_rest<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        let value = self.read()?;
        self.refuse_unread()?;
        Ok(value)
    }

    pub fn allow(&self, names: &[&'static str]) {
        self.read_names.lock().extend(names);
    }

    pub fn refuse_unread(&self) -> Result<(), HttpError> {
        let known = self.read_names.lock();
        for pair in self.filled() {
            let Some((name, _)) = form_urlencoded::parse(pair.as_bytes()).next() else { continue };
            let is_others =
                OTHERS_NAMES.contains(&&*name) || OTHERS_PREFIXES.iter().any(|start| name.starts_with(start));
            if !is_others && !known.contains(&*name) {
                let taken = if known.is_empty() {
                    "none".into()
                } else {
                    Vec::from_iter(known.iter().copied()).join(", ")
                };
                return Err(invalid(format!("unknown parameter \"{name:.60}\"; this address takes {taken}")));
            }
        }
        Ok(())
    }

    /// An empty value, as a form sends for a field left blank, counts as none.
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.text.split('&').filter(|pair| {
            !pair.is_empty() && pair.split_once('=').is_none_or(|(_, value)| !value.is_empty())
        })
    }
}

impl FromRequest for Query {
    type Error = actix_web::Error;
    type Future = std::future::Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        std::future::ready(Ok(Self::new(request.query_string())))
    }
}

fn invalid(cause: impl std::fmt::Display) -> HttpError {
    HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, format!("Invalid query: {cause}"))
}

/// Learns a struct's fields by being asked for it.
struct FieldNames(&'static [&'static str]);

impl<'de> Deserializer<'de> for &mut FieldNames {
    type Error = de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0 = fields;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("it has no values"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
