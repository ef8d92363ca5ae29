//! The value of a pass option, read and written through serde.

use serde::de::value::{Error, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::brackets::{split_outside_brackets, unwrap_value};

/// Reads the text after an option's `=`.
pub fn option_from_text<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    option_from_texts(&[text])
}

/// Reads the text after the `=` of each mention of an option. A list takes the items of all, anything else the last.
pub fn option_from_texts<T: DeserializeOwned>(texts: &[&str]) -> Result<T, String> {
    let (last, earlier) = texts.split_last().unwrap_or((&"", &[]));
    T::deserialize(OptionText { last, earlier }).map_err(|error| error.to_string())
}

/// Writes a value as it would follow an option's `=`.
pub fn option_to_text(value: &impl Serialize) -> String {
    fn text_of(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    text_of(&serde_json::to_value(value).unwrap_or_default())
}

/// A switch for which a pass supports only the value `SETTING`.
///
/// A pipeline that spells out MLIR's defaults may name it. The other setting is an error, as it would have no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Only<const SETTING: bool>;

impl<const SETTING: bool> Serialize for Only<SETTING> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(SETTING)
    }
}

impl<'de, const SETTING: bool> Deserialize<'de> for Only<SETTING> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if bool::deserialize(deserializer)? != SETTING {
            return Err(D::Error::custom(format_args!("only {SETTING} is supported")));
        }
        Ok(Self)
    }
}

/// The text says nothing of its type, so it is read as whatever the option asks for.
struct OptionText<'a> {
    last: &'a str,
    earlier: &'a [&'a str],
}

macro_rules! deserialize_numbers {
    ($($method:ident $visit:ident $noun:literal,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.last.parse().map_err(|_| Error::custom(concat!("expected ", $noun)))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for OptionText<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.last)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.last {
            "" | "true" | "True" | "TRUE" | "1" => visitor.visit_bool(true),
            "false" | "False" | "FALSE" | "0" => visitor.visit_bool(false),
            _ => Err(Error::custom("expected true or false")),
        }
    }

    deserialize_numbers! {
        deserialize_i8 visit_i64 "an integer",
        deserialize_i16 visit_i64 "an integer",
        deserialize_i32 visit_i64 "an integer",
        deserialize_i64 visit_i64 "an integer",
        deserialize_u8 visit_u64 "an integer that is not negative",
        deserialize_u16 visit_u64 "an integer that is not negative",
        deserialize_u32 visit_u64 "an integer that is not negative",
        deserialize_u64 visit_u64 "an integer that is not negative",
        deserialize_f32 visit_f64 "a number",
        deserialize_f64 visit_f64 "a number",
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _name: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut items = Vec::new();
        for text in self.earlier.iter().chain([&self.last]) {
            items.extend(split_outside_brackets(text, |separator| separator == ',').map_err(Error::custom)?);
        }
        let items = items.into_iter().map(|item| OptionText { last: unwrap_value(item), earlier: &[] });
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _name: &str, cases: &[&str], visitor: V) -> Result<V::Value, Error> {
        if !cases.contains(&self.last) {
            return Err(Error::custom(format_args!("expected one of: {}", cases.join(", "))));
        }
        visitor.visit_enum(self.last.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i128 u128 char str string bytes byte_buf unit unit_struct tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for OptionText<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
