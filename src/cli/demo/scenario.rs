//! The scripts in `demo/`. They say what is said and tried, and never what is ruled.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::protocol::views::Row;

pub const POLICY: &str = include_str!("../../../demo/policies/demo.toml");
const SCRIPTS: [&str; 3] = [
    include_str!("../../../demo/scenarios/shop.toml"),
    include_str!("../../../demo/scenarios/billing.toml"),
    include_str!("../../../demo/scenarios/coding.toml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub session: String,
    pub agent: String,
    pub cwd: Option<String>,
    pub home: Option<String>,
    /// With the console open: the pause before each step, in milliseconds.
    pub pace: u64,
    /// Without it: the operator's answer to a held call, by tool.
    operator: BTreeMap<String, Answer>,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Approve,
    Deny(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Narration for the printed run.
    pub about: Option<String>,
    pub assistant: Option<String>,
    pub user: Option<String>,
    pub call: Option<String>,
    /// As the model wrote them: JSON text.
    #[serde(default)]
    pub arguments: String,
    pub facts: Option<Map<String, Value>>,
    /// What the backend answers if the call reaches it.
    #[serde(default)]
    pub result: String,
    #[serde(default)]
    pub refused: bool,
}

impl Scenario {
    pub fn all() -> Result<Vec<Self>, toml::de::Error> {
        SCRIPTS.into_iter().map(toml::from_str).collect()
    }

    pub fn answer_to(&self, row: &Row) -> Option<&Answer> {
        self.operator.get(&row.tool).filter(|_| row.session == self.session)
    }
}
