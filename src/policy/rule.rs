//! One of a policy's `[[rules]]`.

use super::expression::{Expression, Subject};
use super::{ToolPattern, Verdict};

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub tools: Vec<ToolPattern>,
    pub when: Option<Expression>,
    pub require: Expression,
    pub otherwise: Verdict,
    pub message: String,
    pub remedy: Option<String>,
    pub shadow: bool,
}

/// Why a rule stops a call.
#[derive(Debug, PartialEq)]
pub enum Breach {
    Broken,
    /// With the cause, which quotes only the policy's own text.
    Undecided(String),
}

impl Rule {
    pub fn breach(&self, subject: &Subject) -> Option<Breach> {
        let applies = self.when.as_ref().map_or(Ok(true), |when| when.holds(subject));
        if applies == Ok(false) {
            return None;
        }
        match (applies, self.require.holds(subject)) {
            (_, Ok(true)) => None,
            (Err(cause), _) | (_, Err(cause)) => Some(Breach::Undecided(cause)),
            (Ok(_), Ok(false)) => Some(Breach::Broken),
        }
    }
}
