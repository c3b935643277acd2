//! `policy check`: what stops a policy from loading, and the names in it that match nothing.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{counted, read_tools, write_json};
use crate::daemon::policies::{PolicyFile, is_blank};
use crate::guard::tools::Definition;
use crate::policy::{Mention, Mentioned, Policy, PolicyError, ToolPattern, suggestion};
use crate::protocol::Home;
use crate::text::escape;

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if it finds a mistake.

Examples:
  secondkey policy check shop.toml
  secondkey policy check shop.toml --tools tools.json")]
pub struct Options {
    /// The policy [default: the installed one]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Tool definitions in which to look up every tool and argument that the policy names
    #[arg(long, value_name = "FILE")]
    tools: Vec<PathBuf>,
    /// One JSON object for each mistake
    #[arg(long)]
    json: bool,
}

impl Options {
    /// True if the policy is sound.
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<bool> {
        let path = self.file.map_or_else(|| Home::locate().map(|home| home.policy()), Ok)?;
        let (source, definitions) = (PolicyFile::text(&path)?, read_tools(&self.tools)?);
        let mistakes = match Policy::parse(&source) {
            Err(error) => vec![error],
            Ok(_) if is_blank(&source) => vec![PolicyError { line: 1, problem: "the file is empty".to_owned() }],
            Ok(_) if self.tools.is_empty() => Vec::new(),
            Ok(policy) => misspellings(&policy.mentions, &definitions),
        };
        let (file, lines) =
            (path.display().to_string(), source.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>());
        for PolicyError { line, problem } in &mistakes {
            if self.json {
                write_json(out, &json!({"file": file, "line": line, "problem": problem}))?;
            } else {
                let text = lines.get(line - 1).map_or("", |text| text.trim());
                writeln!(out, "{}:{line}: {}\n{line:5} | {}", escape(&file), escape(problem), escape(text))?;
            }
        }
        match (mistakes.is_empty() && !self.json, self.tools.is_empty()) {
            (true, true) => {
                writeln!(out, "{} is valid. To check its tool and argument names too, add --tools.", escape(&file))?
            }
            (true, false) => writeln!(out, "{} is valid for {}.", escape(&file), counted(definitions.len(), "tool"))?,
            (false, _) => {}
        }
        Ok(mistakes.is_empty())
    }
}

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
    for key in path.split('.').filter(|key| *key != "*" && key.parse::<usize>().is_err()) {
        let fields = fields_of(schemas)?;
        schemas = fields.iter().filter(|(name, _)| *name == key).map(|(_, schema)| *schema).collect();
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
