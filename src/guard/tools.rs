//! Tool definitions, in OpenAI's, Anthropic's, Gemini's or MCP's shape.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event::{Entry, Setting, is_default};
use super::intake::TextNotes;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// The JSON Schema of the arguments.
    #[serde(skip_serializing_if = "is_default")]
    pub schema: Option<Value>,
    /// MCP's hints. They are the server's own claims.
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: Map<String, Value>,
    /// What intake found in the descriptions.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: TextNotes,
}

impl Definition {
    /// Changes with anything that a model would read, and not with the order of keys.
    pub fn digest(&self) -> String {
        let mut parts = serde_json::json!([self.name, self.description, self.schema, self.annotations]);
        parts.sort_all_objects();
        super::digest([parts.to_string()])
    }
}

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error("tools must be a list of OpenAI, Anthropic, Gemini or MCP tool definitions")]
    NotAList,
    #[error("tool {index} has no name; give OpenAI, Anthropic, Gemini or MCP tool definitions")]
    Nameless { index: usize },
    #[error("the tool {name:?} is defined twice")]
    Twice { name: String },
}

/// Reads a list of definitions, or an object that holds one under `tools`.
pub fn read_definitions(tools: &Value) -> Result<Vec<Definition>, DefinitionError> {
    let listed = tools.get("tools").unwrap_or(tools).as_array().ok_or(DefinitionError::NotAList)?;
    let grouped = |tool| first_of(tool, &["functionDeclarations", "function_declarations"])?.as_array();
    let each = listed.iter().flat_map(|tool| grouped(tool).map_or(std::slice::from_ref(tool), Vec::as_slice));
    let definitions = each
        .enumerate()
        .map(|(index, tool)| read_definition(tool).ok_or(DefinitionError::Nameless { index }))
        .collect::<Result<Vec<_>, _>>()?;
    let mut seen = foldhash::HashSet::default();
    match definitions.iter().find(|definition| !seen.insert(definition.name.as_str())) {
        Some(repeated) => Err(DefinitionError::Twice { name: repeated.name.clone() }),
        None => Ok(definitions.clone()),
    }
}

fn read_definition(tool: &Value) -> Option<Definition> {
    let tool = first_of(tool, &["function", "custom"]).unwrap_or(tool);
    // A vendor's built-in tool, such as `{"type": "web_search"}`, is named by its type.
    let built_in = tool.get("type").filter(|kind| *kind != "function");
    let schema = first_of(tool, &["parameters", "input_schema", "inputSchema", "parametersJsonSchema"]);
    Some(Definition {
        name: tool.get("name").or(built_in)?.as_str()?.to_owned(),
        description: tool["description"].as_str().unwrap_or_default().to_owned(),
        schema: schema.cloned(),
        annotations: tool["annotations"].as_object().cloned().unwrap_or_default(),
        notes: TextNotes::default(),
    })
}

fn first_of<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| object.get(key).filter(|value| !value.is_null()))
}

/// A definition whose schema is compiled when first needed.
#[derive(Debug)]
pub struct Tool {
    pub definition: Definition,
    validator: OnceLock<Option<Result<jsonschema::Validator, String>>>,
}

impl Tool {
    /// `None` if the tool has no schema.
    pub fn validator(&self) -> Option<&Result<jsonschema::Validator, String>> {
        let compile = |schema| jsonschema::validator_for(schema).map_err(|error| error.masked().to_string());
        self.validator.get_or_init(|| self.definition.schema.as_ref().map(compile)).as_ref()
    }
}

#[derive(Debug, Default)]
pub struct Toolset {
    tools: HashMap<String, Arc<Tool>>,
}

impl Toolset {
    pub fn new(definitions: Vec<Definition>) -> Self {
        let named =
            |definition: Definition| (definition.name.clone(), Tool { definition, validator: OnceLock::new() }.into());
        Self { tools: definitions.into_iter().map(named).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name)
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.tools.values().map(|tool| &tool.definition)
    }
}

/// A tool's definition: from the session's whole set if it gave one, else the newest that it added.
///
/// `stored` fetches a list by its ledger entry.
pub fn declared<E>(
    setting: &Setting,
    name: &str,
    mut stored: impl FnMut(Entry) -> Result<Arc<Toolset>, E>,
) -> Result<Option<Arc<Tool>>, E> {
    let lists = if setting.tools.is_some() { setting.tools.as_slice() } else { &setting.more_tools };
    for &entry in lists.iter().rev() {
        if let Some(tool) = stored(entry)?.get(name) {
            return Ok(Some(tool.clone()));
        }
    }
    Ok(None)
}
