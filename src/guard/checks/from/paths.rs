//! The patterns by which a policy names arguments, tools and fields.

use std::fmt;

use serde_json::{Map, Value};

use crate::conversation::{Field, FieldMatch};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Position(usize),
}

impl Step<'_> {
    pub fn is(self, segment: &str) -> bool {
        match self {
            Self::Key(key) => key == segment,
            Self::Position(position) => segment.parse() == Ok(position),
        }
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Position(position) => position.fmt(f),
        }
    }
}

/// The steps of a dotted path, as far as `arguments` bear them out: a key may hold dots, or look like a position.
pub fn steps_to<'a>(arguments: &Map<String, Value>, path: &'a str) -> Vec<Step<'a>> {
    let mut inside: Option<&Value> = None;
    let descend = |segment: &'a str| {
        let (step, value) = match inside {
            None => (Step::Key(segment), arguments.get(segment)),
            Some(Value::Array(items)) => segment.parse().ok().map(|at| (Step::Position(at), items.get(at)))?,
            Some(value) => (Step::Key(segment), value.get(segment)),
        };
        inside = Some(value?);
        Some(step)
    };
    path.split('.').map_while(descend).collect()
}

/// The steps that are left once `pattern` has matched the first ones. It may leave out list positions.
pub fn remainder<'p, 's>(mut pattern: impl Iterator<Item = &'p str>, steps: &'s [Step<'s>]) -> Option<&'s [Step<'s>]> {
    pattern.try_fold(steps, |steps, segment| {
        let fits = |step: &Step| segment == "*" || step.is(segment);
        let at = steps.iter().position(|step| fits(step) || matches!(step, Step::Key(_)))?;
        fits(&steps[at]).then(|| &steps[at + 1..])
    })
}

/// Whether `pattern` names the field. The keys of a map are named by the map's path, or by that and a `*`.
pub fn is_at(found: &FieldMatch, pattern: &[String]) -> bool {
    let mut steps: Vec<_> = found.field.ancestry().filter(|field| field.parent().is_some()).map(step).collect();
    steps.reverse();
    let names = |pattern: &[String], steps: &[Step]| {
        let rest = remainder(pattern.iter().map(String::as_str), steps);
        rest.is_some_and(|rest| rest.iter().all(|step| matches!(step, Step::Position(_))))
    };
    match (found.is_key, steps.split_last(), pattern.split_last()) {
        (true, Some((_, map)), Some((last, parent))) => names(pattern, map) || (last == "*" && names(parent, map)),
        _ => names(pattern, &steps),
    }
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
