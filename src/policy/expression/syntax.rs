//! Parses CEL, and reads and builds the nodes of its tree.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, SourceInfo};
use cel::{IdedExpr, ParseErrors};

use super::{Fault, library};

/// The evaluator recurses, and must fit any thread's stack.
const DEEPEST: u16 = 24;
const PARSER_STACK: usize = 64 << 20;

/// The generated parser takes so much stack for each level of nesting that it gets a thread of its own.
pub fn parse(source: &str) -> Result<(IdedExpr, SourceInfo), Fault> {
    let parse = || library::environment().parser().max_recursion_depth(DEEPEST).parse_with_source_info(source);
    let parsed = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, parse).ok()?.join().ok()
    });
    parsed
        .ok_or_else(|| Fault { lines_down: 0, problem: "the parser failed on this".to_owned() })?
        .map_err(syntax_fault)
}

fn syntax_fault(errors: ParseErrors) -> Fault {
    let first = errors.errors.first();
    let message = first.map_or("", |error| error.msg.trim_start_matches("Syntax error: "));
    let problem = match message.split(" expecting ").next().unwrap_or(message) {
        lone if lone.contains("recognition error at: '=") => "compare with `==`, not `=`".to_owned(),
        word if ["'and'", "'or'"].iter().any(|joiner| word.ends_with(joiner)) => "join with `&&` or `||`".to_owned(),
        end if end.ends_with("'<EOF>'") => "the expression ends too soon; finish it and close its brackets".to_owned(),
        other => format!("this is not valid CEL: {other}"),
    };
    Fault { lines_down: first.and_then(|error| usize::try_from(error.pos.0 - 1).ok()).unwrap_or(0), problem }
}

pub fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// A literal text, or a list of at least one.
pub fn texts(node: &IdedExpr) -> Option<Vec<String>> {
    let items = match &node.expr {
        Expr::List(list) if !list.elements.is_empty() => list.elements.as_slice(),
        _ => std::slice::from_ref(node),
    };
    items.iter().map(|item| text(item).map(str::to_owned)).collect()
}

/// The keys of a map that is written out.
pub fn keys(node: &IdedExpr) -> Option<Vec<String>> {
    let Expr::Map(map) = &node.expr else { return None };
    let key = |entry: &EntryExpr| match entry {
        EntryExpr::MapEntry(entry) => text(&entry.key).map(str::to_owned),
        EntryExpr::StructField(_) => None,
    };
    map.entries.iter().map(|entry| key(&entry.expr)).collect()
}

pub fn bare(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub fn position(number: usize) -> IdedExpr {
    bare(Expr::Literal(LiteralValue::Int((number as i64).into())))
}

pub fn call_to(function: &str, args: Vec<IdedExpr>) -> Expr {
    Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args })
}
