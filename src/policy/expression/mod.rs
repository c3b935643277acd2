//! The rule language: CEL, with exact arithmetic and questions about the session.

mod compile;
mod json;
mod library;
mod query;
mod syntax;

use std::collections::BTreeSet;
use std::time::Duration;

use cel::common::types::CelString;
use cel::{ExecutionError, IdedExpr};
use jiff::Timestamp;
use regex::Regex;
use serde_json::{Map, Value};

use super::ToolPattern;
pub(super) use query::Query;
use query::{Oracle, Remembered};

pub type Arguments = Map<String, Value>;

/// Whether a call had all of `wanted`. Spelling counts: to a backend, `aB1` and `Ab1` may be two people's orders.
pub fn includes(given: &Arguments, wanted: &Arguments) -> bool {
    let same_number = |one: &Value, other: &Value| one.is_f64() != other.is_f64() && one.as_f64() == other.as_f64();
    wanted.iter().all(|(name, value)| given.get(name).is_some_and(|given| given == value || same_number(given, value)))
}

/// What a session did before the call in hand.
pub trait History: Sync {
    /// The successful results of calls that had at least the arguments `called_with`; newest first.
    fn results(&self, tools: &[ToolPattern], called_with: &Arguments, most: usize) -> Vec<Value>;

    /// The arguments of the calls that were released and not refused; newest first.
    fn calls(&self, tools: &[ToolPattern], within: Option<Duration>) -> Vec<&Arguments>;

    /// Whether the results are those of many users.
    fn is_shared(&self) -> bool {
        false
    }
}

/// The call that an expression is about.
pub struct Subject<'a> {
    pub tool: &'a str,
    pub args: &'a Arguments,
    pub facts: &'a Map<String, Value>,
    pub now: Timestamp,
    pub history: &'a dyn History,
    /// Whether a text is the placeholder of a secret.
    pub is_masked: fn(&str) -> bool,
}

/// Why an expression does not compile.
#[derive(Debug)]
pub(super) struct Fault {
    /// From the expression's first line.
    pub lines_down: usize,
    pub problem: String,
}

/// The keys that an expression reads of `args` or `facts`. Only those are converted for it.
#[derive(Debug, Default)]
struct Reads {
    keys: BTreeSet<String>,
    whole: bool,
}

#[derive(Debug, Default)]
pub struct Expression {
    source: String,
    tree: IdedExpr,
    args: Reads,
    facts: Reads,
    reads_tool: bool,
    reads_now: bool,
    reads_oracle: bool,
    queries: Vec<Query>,
    patterns: Vec<Regex>,
}

impl Expression {
    /// The arguments that it names.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.args.keys.iter().map(String::as_str)
    }

    pub(super) fn queries(&self) -> &[Query] {
        &self.queries
    }

    /// Whether it asks about the session's earlier calls, apart from their results.
    pub fn reads_calls(&self) -> bool {
        self.queries.iter().any(|query| !query.reads_results())
    }

    /// An error is the cause, as a phrase.
    pub fn holds(&self, subject: &Subject) -> Result<bool, String> {
        let answers: Vec<_> = self.queries.iter().map(|_| Remembered::new()).collect();
        let mut context = cel::Context::with_env(library::environment());
        for (name, reads, fields) in [("args", &self.args, subject.args), ("facts", &self.facts, subject.facts)] {
            if reads.whole {
                context.add_variable_as_val(name, json::object(fields.iter()));
            } else if !reads.keys.is_empty() {
                context
                    .add_variable_as_val(name, json::object(reads.keys.iter().flat_map(|k| fields.get_key_value(k))));
            }
        }
        if self.reads_tool {
            context.add_variable_as_val("tool", Box::new(CelString::from(subject.tool)));
        }
        if self.reads_now {
            context.add_variable_as_val(compile::NOW, Box::new(CelString::from(subject.now.to_string())));
        }
        if self.reads_oracle {
            let Subject { history, is_masked, .. } = *subject;
            let oracle = Oracle { expression: self, history, is_masked, answers: &answers };
            context.add_variable_as_val(query::ORACLE, Box::new(oracle));
        }
        match context.resolve(&self.tree) {
            Ok(cel::Value::Bool(holds)) => Ok(holds),
            Ok(other) => Err(format!("it gives a value of type {}, not true or false", other.type_of())),
            Err(error) => Err(self.cause(error, subject)),
        }
    }

    /// The library's own messages quote values, which may be a tool's text. These name only types and the policy's words.
    fn cause(&self, error: ExecutionError, subject: &Subject) -> String {
        let lacks =
            |reads: &Reads, fields: &Arguments, key: &str| reads.keys.contains(key) && !fields.contains_key(key);
        match error {
            ExecutionError::NoSuchKey(key) if lacks(&self.facts, subject.facts, &key) => {
                format!("the fact `{key}` was not given")
            }
            ExecutionError::NoSuchKey(key) if lacks(&self.args, subject.args, &key) => {
                format!("the call has no argument `{key}`")
            }
            ExecutionError::NoSuchKey(key) if self.source.contains(key.as_str()) => format!("`{key}` is missing"),
            ExecutionError::NoSuchKey(_) => "a key that it looks up is missing".to_owned(),
            ExecutionError::NoSuchOverload(call) => {
                let operation = call.function().trim_matches(['_', '@']);
                format!("`{operation}` does not apply to {}", call.argument_types().join(" and "))
            }
            ExecutionError::ValuesNotComparable(a, b) | ExecutionError::UnsupportedBinaryOperator(_, a, b) => {
                format!("values of type {} and {} do not go together", a.type_of(), b.type_of())
            }
            ExecutionError::UnexpectedType { got, want } => format!("it needs {want} and found {got}"),
            ExecutionError::FunctionError { function, message } if function == library::OURS => message,
            ExecutionError::FunctionError { function, .. } => format!("`{function}` cannot use the value it was given"),
            ExecutionError::IndexOutOfBounds(_) => "a list is shorter than it expects".to_owned(),
            ExecutionError::IterationBudgetExceeded { limit } => format!("it takes more than {limit} steps"),
            _ => "a value is not of the kind that it needs".to_owned(),
        }
    }
}
