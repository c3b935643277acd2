//! The questions that an expression asks about its session. Each is answered only if evaluation reaches it.

use std::time::Duration;

use cel::ExecutionError;
use cel::common::traits::Indexer;
use cel::common::types::{CelBool, CelInt, CelList, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use serde_json::Value;

use super::library::{self, failure};
use super::{Arguments, Expression, History, json};
use crate::policy::ToolPattern;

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
    fn answer(&self, history: &dyn History, called_with: &Arguments) -> Result<Box<dyn Val>, ExecutionError> {
        let results = |most| history.results(&self.tools, called_with, most);
        let calls = || history.calls(&self.tools, self.within);
        Ok(match self.question {
            Question::Result => json::to_cel(results(1).first().ok_or_else(|| self.no_result())?),
            Question::HasResult => Box::new(CelBool::from(!results(1).is_empty())),
            Question::Results => json::list(results(usize::MAX).iter().rev().map(json::to_cel)),
            Question::Count => library::number(calls().len().into()),
            Question::Calls => json::list(calls().iter().rev().map(|call| json::object(call.iter()))),
            Question::Sum => {
                let path = self.arguments.concat();
                let values: Vec<_> = calls().iter().flat_map(|call| values_at(call, &path)).map(json::to_cel).collect();
                library::number(library::total(values.iter().map(AsRef::as_ref))?)
            }
        })
    }

    fn no_result(&self) -> ExecutionError {
        let tools = self.tools.iter().map(ToolPattern::as_str).collect::<Vec<_>>().join("` or `");
        failure(match self.arguments.as_slice() {
            [] => format!("the session has no result of `{tools}`"),
            names => format!("the session has no result of `{tools}` for this `{}`", names.join("` and `")),
        })
    }
}

/// The values at a dotted path. A list on the way stands for each of its items.
fn values_at<'a>(arguments: &'a Arguments, path: &str) -> Vec<&'a Value> {
    let each = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut keys = path.split('.').filter(|key| *key != "*");
    let first = keys.next().and_then(|key| arguments.get(key)).into_iter().flat_map(each).collect();
    let mut values: Vec<_> =
        keys.fold(first, |values: Vec<_>, key| values.iter().filter_map(|v| v.get(key)).flat_map(each).collect());
    values.retain(|value| !value.is_null());
    values
}

/// The library's functions cannot borrow a session, but its values can. So a question compiles to an index
/// into this value: `@oracle[[number]]` or `@oracle[[number, arguments]]`, and a pattern to `@oracle[[text, number]]`.
#[derive(Clone, Copy)]
pub(super) struct Oracle<'a> {
    pub expression: &'a Expression,
    pub history: &'a dyn History,
}

impl Oracle<'_> {
    fn answer(&self, index: &dyn Val) -> Option<Result<Box<dyn Val>, ExecutionError>> {
        let position = |value: &dyn Val| usize::try_from(*value.downcast_ref::<CelInt>()?.inner()).ok();
        let index = index.downcast_ref::<CelList>()?;
        let (first, second) = (index.first()?.as_ref(), index.inner().get(1).map(AsRef::as_ref));
        if let Some(pattern) = second.and_then(position) {
            let (pattern, text) = (self.expression.patterns.get(pattern)?, first.downcast_ref::<CelString>()?);
            return Some(Ok(Box::new(CelBool::from(pattern.is_match(text)))));
        }
        let called_with = match second {
            Some(arguments) => json::from_cel(&arguments.try_into().ok()?)?.as_object()?.clone(),
            None => Arguments::new(),
        };
        Some(self.expression.queries.get(position(first)?)?.answer(self.history, &called_with))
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
        Ok(CowVal::Owned(self.answer(index).ok_or_else(|| failure("a value is not of the kind that it needs"))??))
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(index).map(CowVal::into_owned)
    }
}
