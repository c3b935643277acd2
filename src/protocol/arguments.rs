//! Reads a proposed call strictly: what the guard sees must be what the tool would get.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Call;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call: {name, arguments, id?}")]
struct WireCall {
    name: String,
    arguments: Option<Box<RawValue>>,
    id: Option<String>,
}

pub(super) fn call<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Call, D::Error> {
    WireCall::deserialize(deserializer)?.checked().map_err(de::Error::custom)
}

pub(super) fn optional_call<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Call>, D::Error> {
    Option::<WireCall>::deserialize(deserializer)?.map(WireCall::checked).transpose().map_err(de::Error::custom)
}

impl WireCall {
    fn checked(self) -> Result<Call, String> {
        if self.name.is_empty() {
            return Err("the tool's name is empty".into());
        }
        let arguments = match self.arguments.as_deref().map(RawValue::get) {
            None | Some("\"\"") => Map::new(),
            // OpenAI hands arguments over as a string of JSON.
            Some(json) if json.starts_with('"') => {
                read_arguments(&serde_json::from_str::<String>(json).map_err(|error| error.to_string())?)?
            }
            Some(json) => read_arguments(json)?,
        };
        Ok(Call { name: self.name, arguments, id: self.id })
    }
}

/// Parses a JSON object, refusing what parsers would read in different ways.
pub fn read_arguments(json: &str) -> Result<Map<String, Value>, String> {
    match serde_json::from_str(json).map_err(|error| format!("arguments: {error}"))? {
        Strict(arguments)
            if is_huge(&arguments) && json.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18) =>
        {
            Err("arguments: an integer beyond 64 bits would be rounded; send it as a string".into())
        }
        Strict(Value::Object(arguments)) => Ok(arguments),
        Strict(_) => Err("arguments must be a JSON object".into()),
    }
}

/// Whether it holds a float that may have been written as an integer.
fn is_huge(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_huge),
        Value::Object(fields) => fields.values().any(is_huge),
        _ => value.is_f64() && value.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64),
    }
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).map(|item| item.map(|Strict(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some((key, Strict(value))) = entries.next_entry::<String, _>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {key:?} appears twice")));
            }
            object.insert(key, value);
        }
        Ok(object.into())
    }
}
