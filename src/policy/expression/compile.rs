//! Checks a parsed expression's names, notes what it reads, and puts our own operations in place.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, SourceInfo, operators};

use super::library::{self, ARITHMETIC, NOT_NAN, ORDERED, VISIBLE};
use super::query::{ORACLE, QUESTIONS, Query, Question};
use super::syntax::{bare, call_to, keys, parse, position, text, texts};
use super::{Expression, Fault, Reads};
use crate::policy::{ToolPattern, parse_duration, suggestion};

pub(super) const NOW: &str = "@now";

const VARIABLES: [&str; 4] = ["args", "facts", "tool", "now"];
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
/// Only for suggestions: the library does not list its functions.
const COMMON_FUNCTIONS: &str =
    "size has all exists filter map contains startsWith endsWith matches lowerAscii int double string timestamp";
/// These pass a value on or measure it, whatever its text is.
const BLIND_TO_TEXT: [&str; 9] = [
    operators::CONDITIONAL,
    operators::INDEX,
    operators::OPT_INDEX,
    operators::OPT_SELECT,
    "or",
    "orValue",
    "hasValue",
    "value",
    "size",
];

impl Expression {
    pub(in crate::policy) fn compile(source: &str) -> Result<Self, Fault> {
        let (mut tree, places) = parse(source)?;
        let expression = Self { source: source.to_owned(), ..Self::default() };
        let mut compiler = Compiler { expression, places, locals: Vec::new() };
        if !may_be_true_or_false(&tree.expr) {
            return Err(compiler.fault(&tree, "this is never true or false; compare it with something".to_owned()));
        }
        compiler.visit(&mut tree)?;
        Ok(Self { tree, ..compiler.expression })
    }
}

fn may_be_true_or_false(expr: &Expr) -> bool {
    match expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::List(_) | Expr::Map(_) => false,
        Expr::Call(call) => {
            let name = call.func_name.as_str();
            !ARITHMETIC.iter().any(|(operator, ..)| *operator == name) && !["size", "count", "sum"].contains(&name)
        }
        _ => true,
    }
}

struct Compiler {
    expression: Expression,
    places: SourceInfo,
    /// The variables of the enclosing loops.
    locals: Vec<String>,
}

impl Compiler {
    fn fault(&self, node: &IdedExpr, problem: String) -> Fault {
        let start = self.places.offset_for(node.id).map_or(0, |(start, _)| start as usize);
        Fault { lines_down: self.expression.source.bytes().take(start).filter(|byte| *byte == b'\n').count(), problem }
    }

    fn visit(&mut self, node: &mut IdedExpr) -> Result<(), Fault> {
        match &mut node.expr {
            Expr::Literal(_) => Ok(()),
            Expr::Ident(name) => {
                let name = name.clone();
                self.variable(&name, node)
            }
            Expr::Select(select) => match self.reads_of(&select.operand) {
                Some(reads) => {
                    reads.keys.insert(select.field.clone());
                    Ok(())
                }
                None => self.visit(&mut select.operand),
            },
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.visit(item)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => self.visit(&mut entry.key).and_then(|()| self.visit(&mut entry.value)),
                EntryExpr::StructField(field) => self.visit(&mut field.value),
            }),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Call(call) => {
                let call = std::mem::take(call);
                node.expr = self.call(call, node)?;
                Ok(())
            }
            Expr::Struct(_) | Expr::Unspecified => Err(self.fault(node, "rules cannot build messages".to_owned())),
        }
    }

    /// What is read of `node`, if it is `args` or `facts` itself.
    fn reads_of(&mut self, node: &IdedExpr) -> Option<&mut Reads> {
        match &node.expr {
            Expr::Ident(name) if self.locals.contains(name) => None,
            Expr::Ident(name) if name == "args" => Some(&mut self.expression.args),
            Expr::Ident(name) if name == "facts" => Some(&mut self.expression.facts),
            _ => None,
        }
    }

    fn variable(&mut self, name: &str, node: &mut IdedExpr) -> Result<(), Fault> {
        match name {
            _ if self.locals.iter().any(|local| local == name) || TYPES.contains(&name) => {}
            "args" => self.expression.args.whole = true,
            "facts" => self.expression.facts.whole = true,
            "tool" => self.expression.reads_tool = true,
            "now" => {
                self.expression.reads_now = true;
                node.expr = call_to("timestamp", vec![bare(Expr::Ident(NOW.to_owned()))]);
            }
            _ => {
                let advice = match QUESTIONS.iter().find(|(function, ..)| *function == name) {
                    Some((.., usage)) => format!("write {usage}"),
                    None => suggestion(name, VARIABLES),
                };
                return Err(self.fault(node, format!("unknown variable `{name}`; {advice}")));
            }
        }
        Ok(())
    }

    fn comprehension(&mut self, each: &mut ComprehensionExpr) -> Result<(), Fault> {
        self.visit(&mut each.iter_range)?;
        self.visit(&mut each.accu_init)?;
        each.iter_range = bare(call_to(ORDERED, vec![std::mem::take(&mut each.iter_range)]));
        let outer = self.locals.len();
        self.locals.extend([each.iter_var.clone(), each.accu_var.clone()]);
        [&mut each.loop_cond, &mut each.loop_step, &mut each.result]
            .into_iter()
            .try_for_each(|part| self.visit(part))?;
        self.locals.truncate(outer);
        Ok(())
    }

    fn call(&mut self, mut call: CallExpr, node: &IdedExpr) -> Result<Expr, Fault> {
        let name = call.func_name.as_str();
        if let (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [of, key]) = (name, &call.args[..])
            && let (Some(key), Some(reads)) = (text(key), self.reads_of(of))
        {
            reads.keys.insert(key.to_owned());
            return Ok(Expr::Call(call));
        }
        let name = name.to_owned();
        call.args.iter_mut().try_for_each(|argument| self.visit(argument))?;
        let asked = QUESTIONS.iter().find(|(function, ..)| *function == name && call.target.is_none());
        if let Some((_, question, usage)) = asked {
            return self.query(*question, call.args).map_err(|why| self.fault(node, format!("{why}; write {usage}")));
        }
        if is_in_namespace(&call) {
            return Ok(Expr::Call(call));
        }
        call.target.iter_mut().try_for_each(|target| self.visit(target))?;
        check_function(&call).map_err(|problem| self.fault(node, problem))?;
        // `map` and `filter` expand to `list + [item]`, which the library recognises and makes cheap.
        if name == operators::ADD && matches!(call.args.last(), Some(IdedExpr { expr: Expr::List(_), .. })) {
            return Ok(Expr::Call(call));
        }
        if !BLIND_TO_TEXT.contains(&name.as_str()) {
            self.refuse_secrets(&mut call);
        }
        if let Some((_, exact, _)) = ARITHMETIC.iter().find(|(operator, ..)| *operator == name) {
            call.func_name = (*exact).to_owned();
        }
        match name.as_str() {
            "matches" => self.pattern(call).map_err(|problem| self.fault(node, problem)),
            "double" => Ok(call_to(NOT_NAN, vec![bare(Expr::Call(call))])),
            _ => Ok(Expr::Call(call)),
        }
    }

    /// Makes a call fail if it takes a masked secret apart, or holds one against a literal text.
    fn refuse_secrets(&mut self, call: &mut CallExpr) {
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let has_literal = operands.filter_map(texts).any(|literals| !literals.concat().is_empty());
        let read = call.target.as_deref_mut().into_iter().chain(call.args.iter_mut().filter(|_| has_literal));
        for operand in read.filter(|operand| texts(operand).is_none()) {
            *operand = bare(call_to(VISIBLE, vec![std::mem::take(operand), self.oracle()]));
        }
    }

    fn oracle(&mut self) -> IdedExpr {
        self.expression.reads_oracle = true;
        bare(Expr::Ident(ORACLE.to_owned()))
    }

    fn ask_oracle(&mut self, index: Vec<IdedExpr>) -> Expr {
        call_to(operators::INDEX, vec![self.oracle(), bare(Expr::List(ListExpr::new(index)))])
    }

    fn query(&mut self, question: Question, arguments: Vec<IdedExpr>) -> Result<Expr, String> {
        let mut arguments = arguments.into_iter();
        let tools = arguments.next().as_ref().and_then(texts).ok_or("name the tools in quotes")?;
        let tools = tools.iter().map(|tool| ToolPattern::parse(tool)).collect::<Result<_, _>>()?;
        let mut query = Query { question, tools, arguments: Vec::new(), within: None };
        let mut index = vec![position(self.expression.queries.len())];
        if question == Question::Sum {
            query.arguments.push(arguments.next().as_ref().and_then(text).ok_or("name the argument in quotes")?.into());
        }
        match (question, arguments.next()) {
            (_, None) => {}
            (Question::Count | Question::Sum | Question::Calls, Some(window)) => {
                query.within = Some(parse_duration(text(&window).ok_or("give the length of time in quotes")?)?);
            }
            (Question::Result | Question::HasResult | Question::Results, Some(called_with)) => {
                query.arguments =
                    keys(&called_with).ok_or("give the arguments in braces, with their names in quotes")?;
                index.push(called_with);
            }
        }
        if arguments.next().is_some() {
            return Err("there are too many arguments".to_owned());
        }
        self.expression.queries.push(query);
        Ok(self.ask_oracle(index))
    }

    /// The library would compile the pattern at every call, and report a bad one only then.
    fn pattern(&mut self, call: CallExpr) -> Result<Expr, String> {
        let parts: Vec<_> = call.target.map(|target| *target).into_iter().chain(call.args).collect();
        let [subject, pattern] = <[_; 2]>::try_from(parts).map_err(|_| r#"write text.matches("pattern")"#)?;
        let pattern = text(&pattern).ok_or("give `matches` its pattern in quotes")?;
        let compiled = regex::Regex::new(pattern).map_err(|error| {
            let why = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            format!("`{pattern}` is not a valid pattern: {why}")
        })?;
        self.expression.patterns.push(compiled);
        Ok(self.ask_oracle(vec![subject, position(self.expression.patterns.len() - 1)]))
    }
}

/// Whether this is a call like `math.abs(x)`, whose target is no value.
fn is_in_namespace(call: &CallExpr) -> bool {
    let Some(IdedExpr { expr: Expr::Ident(namespace), .. }) = call.target.as_deref() else { return false };
    library::environment().function(&format!("{namespace}.{}", call.func_name)).is_some()
}

fn check_function(call: &CallExpr) -> Result<(), String> {
    let name = &call.func_name;
    if name.contains(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        return Ok(()); // An operator.
    }
    let environment = library::environment();
    let Some(function) = environment.function(name) else {
        let known = COMMON_FUNCTIONS.split(' ').chain(QUESTIONS.map(|(function, ..)| function));
        return Err(format!("unknown function `{name}`; {}", suggestion(name, known)));
    };
    let (member, count) = (call.target.is_some(), call.args.len() + usize::from(call.target.is_some()));
    match function.overloads().any(|form| form.is_member_function() == member && form.arg_types().len() == count) {
        true => Ok(()),
        false => Err(format!("`{name}` is not called this way; check its arguments, and whether it follows a dot")),
    }
}
