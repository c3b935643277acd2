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

/// The steps of a leaf's dotted path. From where `arguments` stop bearing them out, the rest is one key with dots.
pub fn steps_to<'a>(arguments: &Map<String, Value>, path: &'a str) -> Vec<Step<'a>> {
    let (mut steps, mut inside, mut left) = (Vec::new(), None::<&Value>, path);
    while !left.is_empty() {
        let (first, rest) = left.split_once('.').unwrap_or((left, ""));
        let next = match inside {
            None => arguments.get(first).map(|value| (Step::Key(first), value)),
            Some(Value::Array(items)) => first.parse().ok().and_then(|at| Some((Step::Position(at), items.get(at)?))),
            Some(value) => value.get(first).map(|value| (Step::Key(first), value)),
        };
        let Some((step, value)) = next else {
            steps.push(Step::Key(left));
            break;
        };
        steps.push(step);
        (inside, left) = (Some(value), rest);
    }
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
