//! The questions that an expression asks about its session. Each is answered only if evaluation reaches it.

use std::sync::OnceLock;
use std::time::Duration;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelInt, CelList, CelNull, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use serde_json::Value;

use super::library::{self, Answer, failure};
use super::{Arguments, Expression, History, json};
use crate::policy::{ToolPattern, path};

pub(super) const ORACLE: &str = "@oracle";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Question {
    Result,
    HasResult,
    Results,
    Count,
    Sum,
    Calls,
}

/// Each question's function, and how it is written.
pub(super) const QUESTIONS: [(&str, Question, &str); 6] = [
    ("result", Question::Result, r#"result("get_order") or result("get_order", {"id": args.id})"#),
    ("has_result", Question::HasResult, r#"has_result("get_order") or has_result("get_order", {"id": args.id})"#),
    ("results", Question::Results, r#"results("get_order") or results("get_order", {"id": args.id})"#),
    ("count", Question::Count, r#"count("refund") or count("refund", "1h")"#),
    ("sum", Question::Sum, r#"sum("refund", "amount") or sum("refund", "amount", "1h")"#),
    ("calls", Question::Calls, r#"calls("refund") or calls("refund", "1h")"#),
];

#[derive(Debug)]
pub struct Query {
    pub(super) question: Question,
    pub tools: Vec<ToolPattern>,
    /// The arguments of those tools that it names: the one to add up, or those to match.
    pub arguments: Vec<String>,
    pub(super) within: Option<Duration>,
}

impl Query {
    pub(super) fn reads_results(&self) -> bool {
        matches!(self.question, Question::Result | Question::HasResult | Question::Results)
    }

    fn answer(&self, history: &dyn History, called_with: &Arguments) -> Result<Box<dyn Val>, ExecutionError> {
        let results = |most| history.results(&self.tools, called_with, most);
        let calls = || history.calls(&self.tools, self.within);
        if history.is_shared() && self.reads_results() && called_with.is_empty() && !results(1).is_empty() {
            let tools = self.tool_names();
            return Err(failure(format!("many users share this session, so a result of `{tools}` may be another's")));
        }
        Ok(match self.question {
            Question::Result => json::to_cel(results(1).first().ok_or_else(|| self.no_result())?),
            Question::HasResult => Box::new(CelBool::from(!results(1).is_empty())),
            Question::Results => json::list(results(usize::MAX).iter().rev().map(json::to_cel)),
            Question::Count => library::number(calls().len().into()),
            Question::Calls => json::list(calls().iter().rev().map(|call| json::object(call.iter()))),
            Question::Sum => {
                let path = self.arguments.concat();
                let named = calls().into_iter().map(|call| path::select(call, &path)).collect();
                let values: Vec<_> = terms(named, path.ends_with('*')).iter().map(json::to_cel).collect();
                library::number(library::total(values.iter().map(AsRef::as_ref))?)
            }
        })
    }

    fn tool_names(&self) -> String {
        self.tools.iter().map(ToolPattern::as_str).collect::<Vec<_>>().join("` or `")
    }

    fn no_result(&self) -> ExecutionError {
        let tools = self.tool_names();
        failure(match self.arguments.as_slice() {
            [] => format!("the session has no result of `{tools}`"),
            names => format!("the session has no result of `{tools}` for this `{}`", names.join("` and `")),
        })
    }
}

/// What there is to add up in `named`. A list stands for its items, and so does a map if `opens_maps`.
fn terms(mut named: Vec<Value>, opens_maps: bool) -> Vec<Value> {
    let mut terms = Vec::new();
    while let Some(value) = named.pop() {
        match value {
            Value::Null => {}
            Value::Array(items) => named.extend(items),
            Value::Object(fields) if opens_maps => named.extend(fields.into_values()),
            term => terms.push(term),
        }
    }
    terms
}

/// A query's first answer, with the arguments that it was asked about. A loop would ask again at every step.
pub(super) type Remembered = OnceLock<(Arguments, Result<Box<dyn Val>, ExecutionError>)>;

/// The library's functions cannot borrow a session, but its values can. So a question compiles to an index
/// into this value: `@oracle[[number]]` or `@oracle[[number, arguments]]`, and a pattern to `@oracle[[text, number]]`.
/// `@oracle[text]` fails if the text stands for a secret.
#[derive(Clone, Copy)]
pub(super) struct Oracle<'a> {
    pub expression: &'a Expression,
    pub history: &'a dyn History,
    pub is_masked: fn(&str) -> bool,
    /// One for each query.
    pub answers: &'a [Remembered],
}

impl Oracle<'_> {
    fn answer<'b, 'v>(&'b self, index: &dyn Val) -> Option<Answer<'b, 'v>> {
        if let Some(text) = index.downcast_ref::<CelString>() {
            // A placeholder differs from every literal, which would pass for an answer about the secret itself.
            let is_hidden = (self.is_masked)(text) && !self.expression.source.contains(text.inner());
            let hidden = || Err(failure("it reads the text of a secret, which rules do not see"));
            return Some(if is_hidden { hidden() } else { Ok(CowVal::Owned(Box::new(CelNull))) });
        }
        let position = |value: &dyn Val| usize::try_from(*value.downcast_ref::<CelInt>()?.inner()).ok();
        let index = index.downcast_ref::<CelList>()?;
        let (first, second) = (index.first()?.as_ref(), index.inner().get(1).map(AsRef::as_ref));
        if let Some(pattern) = second.and_then(position) {
            let (pattern, text) = (self.expression.patterns.get(pattern)?, first.downcast_ref::<CelString>()?);
            return Some(Ok(CowVal::Owned(Box::new(CelBool::from(pattern.is_match(text))))));
        }
        let called_with = match second {
            Some(arguments) => json::from_cel(&arguments.try_into().ok()?)?.as_object()?.clone(),
            None => Arguments::new(),
        };
        let number = position(first)?;
        let query = self.expression.queries.get(number)?;
        let ask = || query.answer(self.history, &called_with);
        Some(match self.answers.get(number)?.get_or_init(|| (called_with.clone(), ask())) {
            (asked, _) if *asked != called_with => ask().map(CowVal::Owned),
            (_, Ok(answer)) => Ok(CowVal::Borrowed(answer.as_ref())),
            (_, Err(error)) => Err(error.clone()),
        })
    }
}

impl std::fmt::Debug for Oracle<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(ORACLE)
    }
}

impl Val for Oracle<'_> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = DYN_TYPE;
        &TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(*self)
    }
}

impl Indexer for Oracle<'_> {
    fn get<'b, 'v>(&'b self, index: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.answer(index).ok_or_else(|| failure("a value is not of the kind that it needs"))?
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(index).map(CowVal::into_owned)
    }
}
