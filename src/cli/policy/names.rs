//! Looks up the tools and arguments that a policy names in the tools' definitions.

use serde_json::Value;

use crate::guard::tools::Definition;
use crate::policy::path::{Step, follow};
use crate::policy::{Mention, Mentioned, PolicyError, ToolPattern, suggestion};

pub(super) fn misspellings(mentions: &[Mention], definitions: &[Definition]) -> Vec<PolicyError> {
    let problem = |mention: &Mention| match &mention.of {
        Mentioned::Tool(tool) => unknown_tool(tool, definitions),
        Mentioned::Argument { tools, path } => unknown_argument(tools, path, definitions),
    };
    let mut mistakes: Vec<_> = mentions.iter().filter_map(|mention| Some((mention.line, problem(mention)?))).collect();
    mistakes.sort();
    mistakes.dedup();
    mistakes.into_iter().map(|(line, problem)| PolicyError { line, problem }).collect()
}

fn unknown_tool(tool: &ToolPattern, definitions: &[Definition]) -> Option<String> {
    let (text, names) = (tool.as_str(), definitions.iter().map(|definition| definition.name.as_str()));
    (!names.clone().any(|name| tool.matches(name))).then(|| match tool.name() {
        Some(_) => format!("no tool is named `{text}`; {}", suggestion(text, names)),
        None => format!("`{text}` matches no tool; {}", suggestion(text, names)),
    })
}

/// An argument is known if any of the tools may have it.
fn unknown_argument(tools: &[ToolPattern], path: &str, definitions: &[Definition]) -> Option<String> {
    let meant = definitions.iter().filter(|definition| tools.iter().any(|tool| tool.matches(&definition.name)));
    let mut schemas: Vec<_> =
        meant.clone().map(|it| it.schema.as_ref().map(|root| (root, root))).collect::<Option<_>>()?;
    let mut left = path;
    while !left.is_empty() {
        let (key, rest) = left.split_once('.').unwrap_or((left, ""));
        if key == "*" || key.parse::<usize>().is_ok() {
            left = rest;
            continue;
        }
        let fields = fields_of(schemas)?;
        // A name may hold dots, so the one that leaves least of the path is meant.
        let after = |name: &str| follow(left, Step::Key(name));
        let shortest = fields.iter().filter_map(|(name, _)| after(name)).min_by_key(|rest| rest.len());
        let named = fields.iter().filter(|(name, _)| shortest.is_some() && after(name) == shortest);
        schemas = named.map(|(_, schema)| *schema).collect();
        left = shortest.unwrap_or_default();
        if schemas.is_empty() {
            let owner = match meant.collect::<Vec<_>>()[..] {
                [] => return None,
                [only] => format!("`{}` has no", only.name),
                _ => "none of these tools has an".to_owned(),
            };
            return Some(format!(
                "{owner} argument `{path}`; {}",
                suggestion(key, fields.iter().map(|(name, _)| *name))
            ));
        }
    }
    None
}

/// A part of a schema, and the whole that its references point into.
type Schema<'a> = (&'a Value, &'a Value);

/// The fields that these schemas describe, through lists, choices and references. `None` if any name may occur.
fn fields_of(mut pending: Vec<Schema<'_>>) -> Option<Vec<(&str, Schema<'_>)>> {
    let (mut fields, mut seen) = (Vec::new(), foldhash::HashSet::default());
    while let Some((schema, root)) = pending.pop() {
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        let before = pending.len();
        if let Some(reference) = schema["$ref"].as_str() {
            pending.push((root.pointer(reference.strip_prefix('#')?)?, root));
        }
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        pending.extend(choices.chain(schema.get("items")).map(|inner| (inner, root)));
        let is_scalar =
            schema["type"].as_str().is_some_and(|kind| !["object", "array"].contains(&&*kind.to_lowercase()));
        let is_open = schema.get("additionalProperties").is_some_and(|more| *more != false);
        match schema["properties"].as_object() {
            _ if is_open => return None,
            Some(properties) => fields.extend(properties.iter().map(|(name, inner)| (name.as_str(), (inner, root)))),
            None if is_scalar || pending.len() > before => {}
            None => return None,
        }
    }
    Some(fields)
}
