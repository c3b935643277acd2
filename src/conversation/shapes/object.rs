//! A message or a part, taken apart field by field. Vendors have several names for most fields.

use serde_json::{Map, Value};

#[derive(Default)]
pub struct Object(pub Map<String, Value>);

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(fields) => Self(fields),
            _ => Self::default(),
        }
    }
}

impl Object {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn is(&self, key: &str, values: &[&str]) -> bool {
        self.0.get(key).and_then(Value::as_str).is_some_and(|value| values.contains(&value))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.0.get(key) == Some(&Value::Bool(true))
    }

    /// Takes the first of `keys` that is not null. Dumps of typed objects list every unused field as null.
    pub fn take(&mut self, keys: &[&str]) -> Option<Value> {
        self.take_if(keys, |value| !value.is_null())
    }

    pub fn string(&mut self, keys: &[&str]) -> Option<String> {
        match self.take_if(keys, Value::is_string)? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// An id that is blank is none.
    pub fn id(&mut self, keys: &[&str]) -> Option<String> {
        match self.take(keys)? {
            Value::String(id) => Some(id).filter(|id| !id.is_empty()),
            other => Some(other.to_string()),
        }
    }

    pub fn object(&mut self, keys: &[&str]) -> Self {
        self.take_if(keys, Value::is_object).unwrap_or_default().into()
    }

    pub fn list(&mut self, keys: &[&str]) -> Vec<Value> {
        match self.take_if(keys, Value::is_array) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        }
    }

    fn take_if(&mut self, keys: &[&str], accept: fn(&Value) -> bool) -> Option<Value> {
        keys.iter().find_map(|key| self.0.get_mut(*key).filter(|value| accept(value)).map(Value::take))
    }

    /// The fields inside the envelope of LangChain's `messages_to_dict` or `dumpd`; else the object as it is.
    pub fn unwrap_langchain(mut self) -> Self {
        let (class, key) = if self.is("type", &["constructor"]) {
            (self.list(&["id"]).pop(), "kwargs")
        } else if self.0.get("data").is_some_and(|data| data.get("content").is_some()) && !self.has("role") {
            (self.take(&["type"]), "data")
        } else {
            return self;
        };
        let mut inner = self.object(&[key]);
        inner.0.extend(class.map(|class| ("type".to_owned(), class)));
        inner
    }
}
