//! The tool must be one that the session declared, unchanged, and the arguments must fit its schema.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use crate::conversation::Call;
use crate::guard::intake::placeholder_spans;
use crate::guard::{Context, Finding};

pub const CHANGED: &str = "definition";
const MOST_SCHEMA_FINDINGS: usize = 5;

pub fn check(cx: &Context) -> Vec<Finding> {
    let Some(tool) = cx.declared else {
        let undeclared =
            || Finding::deny("tool", "This is not one of the session's tools.").remedy("Use a listed tool.");
        return cx.session.setting.tools.map(|_| undeclared()).into_iter().collect();
    };
    let mut findings = match tool.validator() {
        None => Vec::new(),
        Some(Ok(validator)) => misfits(validator, cx.call),
        Some(Err(problem)) => {
            vec![Finding::escalate("schema", format!("The tool's schema cannot be used: {problem}."))]
        }
    };
    if cx.session.setting.changed_tools.contains(&cx.call.name) {
        let message = "This tool's definition has changed since it was first seen. Approving accepts the new one.";
        findings.push(Finding::escalate(CHANGED, message));
    }
    findings
}

fn misfits(validator: &jsonschema::Validator, call: &Call) -> Vec<Finding> {
    let arguments = Value::Object(call.arguments.clone());
    if validator.is_valid(&arguments) {
        return Vec::new();
    }
    let errors = validator.iter_errors(&arguments).filter(|error| !is_about_a_placeholder(error));
    errors.take(MOST_SCHEMA_FINDINGS).map(|error| misfit(&error)).collect()
}

/// A secret's length and shape are gone once it is masked, so they are left to the tool to check.
fn is_about_a_placeholder(error: &ValidationError) -> bool {
    matches!(error.kind(), Kind::MinLength { .. } | Kind::MaxLength { .. } | Kind::Pattern { .. } | Kind::Format { .. })
        && error.instance().as_str().is_some_and(|text| placeholder_spans(text).next().is_some())
}

fn misfit(error: &ValidationError) -> Finding {
    let path = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    // Values and unknown keys may be injected text, so the message repeats only what the schema itself says.
    let declared =
        error.schema_path().as_str().rsplit_once("/properties/").and_then(|(_, rest)| rest.split('/').next());
    let problem = match error.kind() {
        Kind::AdditionalProperties { .. } | Kind::UnevaluatedProperties { .. } | Kind::PropertyNames { .. } => {
            format!("{} has a key that it may not have", declared.unwrap_or("the call"))
        }
        _ => error.masked_with(declared.unwrap_or("the call")).to_string(),
    };
    let finding = Finding::deny("schema", format!("The arguments do not fit the tool's schema: {problem}."))
        .remedy("Correct the arguments and call again.");
    if path.is_empty() { finding } else { finding.argument(path, None) }
}
