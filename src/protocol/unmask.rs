//! Puts a client's own secrets back into the arguments that an operator edited.

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::agent::UnknownPlaceholder;
use crate::guard::intake::placeholder_spans;

type Arguments = Map<String, Value>;

/// `masked` is `own` as the daemon masked it, so the two side by side show what each placeholder stands for.
pub(super) fn restore(
    edited: &Arguments,
    masked: &Arguments,
    own: &Arguments,
) -> Result<Arguments, UnknownPlaceholder> {
    let mut secrets = HashMap::default();
    for (name, masked) in masked {
        learn(masked, own.get(name).ok_or(UnknownPlaceholder)?, &mut secrets)?;
    }
    let mut restored = edited.clone();
    restored.values_mut().try_for_each(|value| fill(value, &secrets))?;
    Ok(restored)
}

fn learn<'a>(
    masked: &'a Value,
    own: &'a Value,
    secrets: &mut HashMap<&'a str, &'a str>,
) -> Result<(), UnknownPlaceholder> {
    match (masked, own) {
        (Value::Array(masked), Value::Array(own)) => masked.iter().zip(own).try_for_each(|(m, o)| learn(m, o, secrets)),
        (Value::Object(masked), _) => masked.iter().try_for_each(|(key, m)| learn(m, &own[key], secrets)),
        (Value::String(masked), Value::String(own)) if masked != own => {
            let agrees =
                |(placeholder, secret)| secrets.insert(placeholder, secret).is_none_or(|known| known == secret);
            align(masked, own)
                .is_some_and(|pairs| pairs.into_iter().all(agrees))
                .then_some(())
                .ok_or(UnknownPlaceholder)
        }
        _ => Ok(()),
    }
}

/// Each placeholder with the text in its place; `None` unless there is exactly one way to pair them.
fn align<'a>(masked: &'a str, own: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let spans: Vec<_> = placeholder_spans(masked).collect();
    let inner = own.strip_prefix(&masked[..spans.first()?.start])?.strip_suffix(&masked[spans.last()?.end..])?;
    let between: Vec<_> = spans.windows(2).map(|pair| &masked[pair[0].end..pair[1].start]).collect();
    let (mut secrets, mut rest) = (Vec::new(), inner);
    for literal in &between {
        let (secret, after) = rest.split_once(literal)?;
        secrets.push(secret);
        rest = after;
    }
    secrets.push(rest);
    let mut rest = inner;
    for (literal, secret) in between.iter().zip(&secrets[1..]).rev() {
        rest = rest.rsplit_once(literal).filter(|(_, last)| last == secret)?.0;
    }
    Some(spans.iter().map(|span| span.of(masked)).zip(secrets).collect())
}

fn fill(value: &mut Value, secrets: &HashMap<&str, &str>) -> Result<(), UnknownPlaceholder> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, secrets)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| fill(field, secrets)),
        Value::String(text) => {
            for span in placeholder_spans(text).collect::<Vec<_>>().into_iter().rev() {
                text.replace_range(span.start..span.end, secrets.get(span.of(text)).ok_or(UnknownPlaceholder)?);
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_go_back_only_where_there_is_no_doubt() {
        let spell = |text: &str| {
            text.replace("<1>", "MASKED_SECRET_1111111111111111").replace("<2>", "MASKED_SECRET_2222222222222222")
        };
        let arguments = |text: &str| json!({"command": [spell(text)]}).as_object().cloned().unwrap();
        for (case, own, masked, edited, want) in [
            ("one", "login -p abc", "login -p <1>", "login -v -p <1>", Some("login -v -p abc")),
            ("two, swapped", "a=abc b=def", "a=<1> b=<2>", "b=<2> a=<1>", Some("b=def a=abc")),
            ("unknown", "login -p abc", "login -p <1>", "login -p <2>", None),
            ("two ways to pair", "a b c", "<1> <2>", "<1>", None),
        ] {
            let restored = restore(&arguments(edited), &arguments(masked), &arguments(own));
            assert_eq!(restored.ok(), want.map(arguments), "{case}");
        }
    }
}
