//! `from`: each argument's value must come from one of the sources that the policy names for it.

use serde_json::Value;

use crate::conversation::{Call, FieldMatch, Leaf, Mention, Needle};
use crate::guard::trace::{self, is_position};
use crate::guard::{Context, Finding, consent, protection};
use crate::policy::{Source, Verdict};

const CHECK: &str = "from";

/// A list can hold thousands of values. Past this many denials, more say nothing new.
const MOST_DENIALS: usize = 8;

pub fn check(cx: &Context) -> Vec<Finding> {
    if cx.tool_policy.from.is_empty() {
        return Vec::new();
    }
    let leaves = cx.call.leaves();
    let given = leaves.iter().filter(|leaf| *leaf.value != Value::Null && !trace::is_edited(cx, &leaf.path));
    let mut findings = Vec::new();
    let mut denials = 0;
    for leaf in given {
        let steps: Vec<_> = leaf.path.split('.').map(|step| (step, is_position(step))).collect();
        // The most specific rule applies, so that one field can be set apart from the rest of its object.
        let rules = cx.tool_policy.from.iter().filter(|(rule, _)| !ends(rule.split('.'), &steps).is_empty());
        let Some((rule, sources)) = rules.max_by_key(|(rule, _)| specificity(rule)) else { continue };
        let Some(finding) = check_value(cx, leaf, rule, sources) else { continue };
        denials += usize::from(finding.verdict == Verdict::Deny);
        findings.push(finding);
        if denials == MOST_DENIALS {
            break;
        }
    }
    findings
}

fn specificity(rule: &str) -> (usize, usize) {
    (rule.split('.').filter(|segment| *segment != "*").count(), rule.split('.').count())
}

fn check_value(cx: &Context, leaf: &Leaf, rule: &str, sources: &[Source]) -> Option<Finding> {
    let needle = Needle::new(leaf.value, &leaf.path);
    let mut ambiguous = None;
    if let Some(needle) = &needle {
        let mut counts = |mention: Option<Mention>| {
            ambiguous = ambiguous.or(mention.filter(|mention| !mention.quality.counts()));
            mention.is_some_and(|mention| mention.quality.counts())
        };
        let is_met = sources.iter().any(|source| match source {
            Source::User => counts(trace::said_by_user(cx, needle)),
            Source::System => counts(trace::said_by_system(cx, needle)),
            Source::Confirmed => consent::confirmed(cx, &leaf.path).is_some(),
            Source::Fact => trace::is_fact(cx, leaf.value, needle),
            Source::Tool { name, field } => is_field(cx, needle, name, field),
        });
        if is_met {
            return None;
        }
    }
    // Keys in the arguments are the model's own text, and may be copied from a tool. Only the policy's are repeated.
    let name = if leaf.path.split('.').all(|step| is_position(step) || rule.split('.').any(|known| known == step)) {
        &leaf.path
    } else {
        rule
    };
    let finding = match ambiguous {
        Some(mention) => Finding::escalate(
            CHECK,
            format!("`{name}` is ambiguous: what was written can be read in two ways."),
        )
        .remedy(
            "Ask the user to write it so that it has one reading: an amount without separators, a month by its name.",
        )
        .quote(mention.place, "can be read in two ways"),
        None => denial(cx, name, needle.as_ref(), sources),
    };
    Some(finding.argument(&leaf.path, None))
}

fn denial(cx: &Context, name: &str, needle: Option<&Needle>, sources: &[Source]) -> Finding {
    let places = needle.map(|needle| trace::untrusted_places(cx, needle)).unwrap_or_default();
    let described: Vec<_> = sources.iter().map(describe).collect();
    let wanted = described.join(" or ");
    let message = match places.first() {
        Some(_) => format!(
            "`{name}` must come from {wanted}, but this value is from other text that a tool or a file supplied."
        ),
        None => format!("`{name}` must come from {wanted}, and this value does not."),
    };
    let mut steps: Vec<_> = sources.iter().filter_map(step_towards).collect();
    steps.dedup();
    let remedy =
        if steps.is_empty() { "use the value that the application gave".to_owned() } else { steps.join(", or ") };
    let finding = Finding::deny(CHECK, message).remedy(format!("For `{name}`, {remedy}."));
    places
        .into_iter()
        .fold(finding, |finding, place| finding.quote(place, "the value is here, which does not vouch for it"))
}

fn describe(source: &Source) -> String {
    match source {
        Source::User => "the user's own words".to_owned(),
        Source::Confirmed => "a recital that the user accepted".to_owned(),
        Source::System => "the system prompt".to_owned(),
        Source::Fact => "the application's facts".to_owned(),
        Source::Tool { name, field } if field.is_empty() => format!("a field of a result of `{name}`"),
        Source::Tool { name, field } => format!("the field `{}` of a result of `{name}`", field.join(".")),
    }
}

fn step_towards(source: &Source) -> Option<String> {
    match source {
        Source::User => Some("ask the user to state it".to_owned()),
        Source::Confirmed => Some("tell the user the value and get a yes".to_owned()),
        Source::Tool { name, .. } => Some(format!("look it up with `{name}`")),
        Source::System | Source::Fact => None,
    }
}

fn is_field(cx: &Context, needle: &Needle, tool: &str, pattern: &[String]) -> bool {
    if cx.conversation.results_of(tool).is_empty() {
        return false;
    }
    let is_source = |call: &Call| call.name == tool && !protection::returns_free_text(call);
    let is_named = |found: &FieldMatch| pattern.is_empty() || is_at(found, pattern);
    cx.conversation.fields_equal_in(needle, is_source).any(|found| !found.echo && is_named(&found))
}

/// Whether `pattern` names the field. The keys of a map are named by the map's path, or by that and a `*`.
fn is_at(found: &FieldMatch, pattern: &[String]) -> bool {
    let mut steps: Vec<_> =
        found.field.ancestry().filter(|field| field.parent().is_some()).map(|field| field.key().is_none()).collect();
    steps.reverse();
    let path = found.field.path();
    let steps: Vec<_> = path.iter().map(String::as_str).zip(steps).collect();
    let pattern: Vec<_> = pattern.iter().map(String::as_str).collect();
    let fits = |pattern: &[&str], steps: &[(&str, bool)]| ends(pattern.iter().copied(), steps).contains(&steps.len());
    match (found.is_key, steps.split_last()) {
        (true, Some((_, map))) => {
            fits(&pattern, map) || pattern.strip_suffix(&["*"]).is_some_and(|parent| fits(parent, map))
        }
        _ => fits(&pattern, &steps),
    }
}

/// Each number of `steps` that `pattern` can account for. A step that is a list position may be left out of it.
fn ends<'a>(pattern: impl Iterator<Item = &'a str>, steps: &[(&str, bool)]) -> Vec<usize> {
    let past_positions = |reached: Vec<usize>| {
        let skips = |&at: &usize| at..=at + steps[at..].iter().take_while(|(_, is_position)| *is_position).count();
        let mut reached: Vec<_> = reached.iter().flat_map(skips).collect();
        reached.sort_unstable();
        reached.dedup();
        reached
    };
    pattern.fold(past_positions(vec![0]), |reached, segment| {
        let fits = |&at: &usize| steps.get(at).is_some_and(|(step, _)| segment == "*" || segment == *step);
        past_positions(reached.into_iter().filter(fits).map(|at| at + 1).collect())
    })
}
