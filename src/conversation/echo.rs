//! Whether a call's arguments held a value, which its result may then merely repeat.

use std::borrow::Cow;

use serde_json::Value;

use super::index::Index;
use super::values::Reading;
use super::{Author, BlockId, Call, Conversation, Needle};

/// Fewer texts than this are quicker to read than to index.
const FEWEST_INDEXED: usize = 32;

/// The texts of a call that has many, so that holding a long list against them is not quadratic.
#[derive(Debug)]
pub(super) struct IndexedArguments {
    texts: Vec<String>,
    /// Its blocks are positions in `texts`.
    index: Index,
}

impl IndexedArguments {
    fn of(call: &Call) -> Option<Box<Self>> {
        let texts = Some(texts_of(call)).filter(|texts| texts.len() >= FEWEST_INDEXED)?;
        let mut index = Index::default();
        (0..).zip(&texts).for_each(|(position, text)| index.add(position, Author::Tool, None, text));
        Some(Box::new(Self { texts: texts.into_iter().map(Cow::into_owned).collect(), index }))
    }
}

impl Conversation {
    /// Whether the call that `result` answers held the value, in any case: a tool may change that of what it repeats.
    pub fn echoes(&self, result: BlockId, needle: &Needle) -> bool {
        let Some((block, call)) = self.call_of(result) else { return false };
        let is_in = |text: &str| !needle.search(text, Reading::AnyCase).is_empty();
        match self.entries[block as usize].arguments.get_or_init(|| IndexedArguments::of(call)).as_deref() {
            Some(IndexedArguments { texts, index }) => {
                let mut searched = None;
                let mut pages = index.pages(Author::Tool, needle.keys());
                pages.any(|page| searched.replace(page.block) != Some(page.block) && is_in(&texts[page.block as usize]))
            }
            None => texts_of(call).iter().any(|text| is_in(text)),
        }
    }
}

/// Every value in the arguments, and every key but their own names.
fn texts_of(call: &Call) -> Vec<Cow<'_, str>> {
    let (mut texts, mut pending) = (Vec::new(), Vec::from_iter(call.arguments.values()));
    while let Some(value) = pending.pop() {
        match value {
            Value::Null => {}
            Value::String(text) => texts.push(text.into()),
            Value::Number(_) | Value::Bool(_) => texts.push(value.to_string().into()),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => {
                texts.extend(fields.keys().map(Cow::from));
                pending.extend(fields.values());
            }
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::conversation::Block;

    #[test]
    fn an_echo_is_told_among_few_arguments_and_among_many() {
        for padding in [0, FEWEST_INDEXED] {
            let arguments =
                json!({"query": "find /SRV/a, #w12", "to": {"eve@example.net": 1250.5}, "more": vec!["x"; padding]});
            let mut conversation = Conversation::default();
            let call = Call { name: "find".into(), arguments: arguments.as_object().unwrap().clone(), id: None };
            let call = conversation.push(Block::Call(call));
            let result = conversation.push_observed(call, "ok".into(), false);
            let (held, others) = (["/srv/a", "W12", "Eve@example.net", "1,250.50"], ["W1", "query", "1250"]);
            for value in held.into_iter().chain(others) {
                let echoes = conversation.echoes(result, &Needle::text(value, "value").unwrap());
                assert_eq!(echoes, held.contains(&value), "{value} beside {padding} more");
            }
        }
    }
}
