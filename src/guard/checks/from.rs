//! `from`: each argument's value must come from one of the sources that the policy names for it.

mod paths;

use serde_json::{Map, Value};

use crate::conversation::{FieldMatch, Mention, Needle, Place};
use crate::guard::event::Audience;
use crate::guard::{Context, Finding, consent, protection, trace};
use crate::policy::path::{Step, hides_structure};
use crate::policy::{Source, Verdict};
pub use paths::fits_wildcards;
pub use paths::steps_to;
use paths::{is_at, rule_at, rule_below};

const CHECK: &str = "from";

/// A list can hold thousands of values. Past this many findings of one verdict, more say nothing new.
const MOST_FINDINGS: usize = 8;

pub fn check(cx: &Context) -> Vec<Finding> {
    let mut walk = Walk { cx, steps: Vec::new(), findings: Vec::new() };
    if !cx.tool_policy.from.is_empty() {
        walk.fields(&cx.call.arguments);
    }
    walk.findings
}

/// Whether some rule applies to the value at this dotted path.
pub fn covers(cx: &Context, path: &str) -> bool {
    !cx.tool_policy.from.is_empty() && rule_at(&cx.tool_policy, &steps_to(&cx.call.arguments, path)).is_some()
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    steps: Vec<Step<'a>>,
    findings: Vec<Finding>,
}

impl<'a> Walk<'a> {
    fn fields(&mut self, fields: &'a Map<String, Value>) {
        for (key, value) in fields {
            self.steps.push(Step::Key(key));
            // In `{"transfers": {ACCOUNT: 40}}` the key is the value that matters.
            if self.steps.len() > 1 && (!is_field_name(key) || self.is_key_of_a_map()) {
                self.judge(&key.as_str().into(), true);
            }
            self.value(value);
            self.steps.pop();
        }
    }

    /// Whether the tool's schema says that the caller chooses the current key.
    fn is_key_of_a_map(&self) -> bool {
        let Some(mut schema) = self.cx.declared.and_then(|tool| tool.definition.schema.as_ref()) else { return false };
        let mut is_chosen = false;
        for step in &self.steps {
            (schema, is_chosen) = match step {
                Step::Position(_) => (&schema["items"], false),
                Step::Key(key) => {
                    schema["properties"].get(key).map_or((&schema["additionalProperties"], true), |it| (it, false))
                }
            };
        }
        is_chosen && schema.is_object()
    }

    fn value(&mut self, value: &'a Value) {
        match value {
            Value::Object(fields) => self.fields(fields),
            Value::Array(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.steps.push(Step::Position(position));
                    self.value(item);
                    self.steps.pop();
                }
            }
            Value::Null => {}
            _ => self.judge(value, false),
        }
    }

    fn judge(&mut self, value: &Value, is_key: bool) {
        let (tool, steps) = (&self.cx.tool_policy, &self.steps);
        let hidden = || rule_below(tool, steps).filter(|_| !is_key && hides_structure(value));
        let path = || steps.iter().map(Step::to_string).collect::<Vec<_>>().join(".");
        // Other checks pass over all that `covers` claims, and it knows only the path, which a key with dots can borrow.
        let has_dots = || steps.iter().any(|step| matches!(step, Step::Key(key) if key.contains('.')));
        let borrowed = || has_dots().then(|| rule_at(tool, &steps_to(&self.cx.call.arguments, &path())))?;
        let Some((rule, sources)) = rule_at(tool, steps).or_else(hidden).or_else(borrowed) else { return };
        let in_policy = |step: &Step| match step {
            Step::Position(_) => true,
            Step::Key(key) => key.split('.').all(|part| rule.split('.').any(|named| named == part)),
        };
        if self.has_enough(Verdict::Deny) || (is_key && self.steps.last().is_some_and(in_policy)) {
            return;
        }
        let path = path();
        // Keys are the model's own text, and may be copied from a tool. Only the policy's are repeated to it.
        let name = if self.steps.iter().all(in_policy) { &path } else { rule };
        if !trace::is_edited(self.cx, &path)
            && let Some(finding) = check_value(self.cx, Argument { path: &path, name, value, is_key }, sources)
            && !self.has_enough(finding.verdict)
        {
            self.findings.push(finding.argument(&path, None));
        }
    }

    fn has_enough(&self, verdict: Verdict) -> bool {
        self.findings.iter().filter(|finding| finding.verdict == verdict).count() >= MOST_FINDINGS
    }
}

/// `first_name` and `address2`, but not `W1001` or `bob@example.com`.
fn is_field_name(key: &str) -> bool {
    let letters = key.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(key);
    !letters.is_empty() && letters.chars().all(|c| c.is_alphabetic() || matches!(c, '_' | '-' | ' '))
}

struct Argument<'a> {
    path: &'a str,
    /// What a message calls it.
    name: &'a str,
    value: &'a Value,
    is_key: bool,
}

fn check_value(cx: &Context, Argument { path, name, value, is_key }: Argument, sources: &[Source]) -> Option<Finding> {
    let needle = Needle::new(value, if is_key { name } else { path });
    let (mut ambiguous, mut borrowed) = (None, None);
    if let Some(needle) = &needle {
        let mut clear = |mention: Option<Mention>| {
            ambiguous = ambiguous.or(mention.filter(|mention| !mention.quality.counts()));
            mention.filter(|mention| mention.quality.counts()).map(|mention| mention.place)
        };
        let is_shared = cx.session.setting.audience == Audience::Shared;
        let mut vouches = |place: Option<Place>, may_be_anothers: bool| {
            borrowed = borrowed.or(place.filter(|_| may_be_anothers));
            place.is_some() && !may_be_anothers
        };
        let is_met = sources.iter().any(|source| match source {
            Source::User => clear(trace::said_by_user(cx, needle)).is_some(),
            Source::System => vouches(clear(trace::said_by_system(cx, needle)), is_shared && cx.session.prompts_differ),
            Source::Confirmed => !is_key && consent::confirmed(cx, path).is_some(),
            Source::Fact => trace::is_fact(cx, value, needle),
            Source::Tool { name, field } => vouches(find_field(cx, needle, name, field), is_shared),
        });
        if is_met {
            return None;
        }
    }
    if let Some(place) = borrowed {
        let message = format!("Many users share this session, so `{name}` may come from what was meant for another.");
        let remedy = "The application must pass a session for each conversation.";
        return Some(Finding::escalate(CHECK, message).remedy(remedy).quote(place, "may be another user's"));
    }
    Some(match ambiguous {
        Some(mention) => Finding::escalate(
            CHECK,
            format!("`{name}` is ambiguous: what was written can be read in two ways."),
        )
        .remedy(
            "Ask the user to write it so that it has one reading: an amount without separators, a month by its name.",
        )
        .quote(mention.place, "can be read in two ways"),
        None => denial(cx, name, needle.as_ref(), sources),
    })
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
        Source::Tool { name, field } => format!("the field `{field}` of a result of `{name}`"),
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

/// The newest place, so that it does not depend on the order of the tools.
fn find_field(cx: &Context, needle: &Needle, tools: &str, path: &str) -> Option<Place> {
    let vouches = |found: &FieldMatch| {
        !found.echo && (path.is_empty() || is_at(found, path)) && !protection::returns_free_text(found.field.call())
    };
    let named = cx.conversation.answered_tools().filter(|tool| fits_wildcards(tools, tool));
    let found = named.filter_map(|tool| cx.conversation.fields_equal_of(needle, tool).find(vouches));
    found.map(|found| found.place).max_by_key(|place| place.block)
}
