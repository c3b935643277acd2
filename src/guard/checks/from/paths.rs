//! Holds a policy's patterns against arguments, fields and names.

use serde_json::{Map, Value};

use crate::conversation::{Field, FieldMatch};
use crate::policy::path::{Step, follow, left_after};
use crate::policy::{Source, ToolPolicy};

/// The most specific rule that covers `steps`, so that one field can be set apart from the rest of its object.
pub fn rule_at<'p>(tool: &'p ToolPolicy, steps: &[Step]) -> Option<&'p (String, Vec<Source>)> {
    let covers = |path: &str| left_after(path, steps) == Some("");
    let specificity = |path: &str| (path.split('.').filter(|step| *step != "*").count(), path.split('.').count());
    let rule = tool.from.iter().filter(|(path, _)| covers(path)).max_by_key(|(path, _)| specificity(path))?;
    let is_lifted = tool.from_any.iter().any(|path| covers(path) && specificity(path) > specificity(&rule.0));
    (!is_lifted).then_some(rule)
}

/// A rule for something further inside than `steps` go.
pub fn rule_below<'p>(tool: &'p ToolPolicy, steps: &[Step]) -> Option<&'p (String, Vec<Source>)> {
    tool.from.iter().find(|(path, _)| left_after(path, steps).is_some_and(|left| !left.is_empty()))
}

/// The steps of a dotted path, by the shortest keys that `arguments` bear out. Where none does, the rest is one key.
pub fn steps_to<'a>(arguments: &Map<String, Value>, path: &'a str) -> Vec<Step<'a>> {
    const MOST_DOTS_TRIED: usize = 16;
    let (mut steps, mut inside, mut left) = (Vec::new(), None::<&Value>, path);
    loop {
        let enter = |(dot, _): (usize, &str)| {
            let name = &left[..dot];
            let (step, value) = match inside {
                None => (Step::Key(name), arguments.get(name)?),
                Some(Value::Array(items)) => {
                    name.parse().ok().and_then(|at| Some((Step::Position(at), items.get(at)?)))?
                }
                Some(value) => (Step::Key(name), value.get(name)?),
            };
            (value.is_array() || value.is_object()).then(|| (step, value, &left[dot + 1..]))
        };
        let Some((step, value, rest)) = left.match_indices('.').take(MOST_DOTS_TRIED).find_map(enter) else { break };
        steps.push(step);
        (inside, left) = (Some(value), rest);
    }
    let position = left.parse().ok().filter(|_| inside.is_some_and(Value::is_array));
    steps.push(position.map_or(Step::Key(left), Step::Position));
    steps
}

/// Whether `path` names the field. The keys of a map are named by the map's path, or by that and a `*`.
pub fn is_at(found: &FieldMatch, path: &str) -> bool {
    let mut steps: Vec<_> = found.field.ancestry().filter(|field| field.parent().is_some()).map(step).collect();
    steps.reverse();
    if found.is_key {
        steps.pop();
    }
    let left = steps.into_iter().try_fold(path, follow);
    left == Some("") || (found.is_key && left == Some("*"))
}

fn step(field: Field<'_>) -> Step<'_> {
    field.key().map_or(Step::Position(field.position()), Step::Key)
}

pub fn fits_wildcards(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
