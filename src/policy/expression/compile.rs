//! Checks a parsed expression's names, notes what it reads, and puts our own operations in place.

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, SourceInfo, operators};
use cel::{IdedExpr, ParseErrors};

use super::library::{self, ARITHMETIC, ORDERED};
use super::query::{ORACLE, QUESTIONS, Query, Question};
use super::{Expression, Fault, Reads};
use crate::policy::{ToolPattern, parse_duration, suggestion};

pub(super) const NOW: &str = "@now";

const VARIABLES: [&str; 4] = ["args", "facts", "tool", "now"];
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
/// Only for suggestions: the library does not list its functions.
const COMMON_FUNCTIONS: &str =
    "size has all exists filter map contains startsWith endsWith matches lowerAscii int double string timestamp";
/// The evaluator recurses, and must fit any thread's stack.
const DEEPEST: u16 = 24;
const PARSER_STACK: usize = 64 << 20;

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

/// The generated parser takes so much stack for each level of nesting that it gets a thread of its own.
fn parse(source: &str) -> Result<(IdedExpr, SourceInfo), Fault> {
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
        self.note_comparison(&call);
        call.args.iter_mut().try_for_each(|argument| self.visit(argument))?;
        let asked = QUESTIONS.iter().find(|(function, ..)| *function == name && call.target.is_none());
        if let Some((_, question, usage)) = asked {
            return self.query(*question, call.args).map_err(|why| self.fault(node, format!("{why}; write {usage}")));
        }
        if !is_in_namespace(&call) {
            call.target.iter_mut().try_for_each(|target| self.visit(target))?;
            check_function(&call).map_err(|problem| self.fault(node, problem))?;
        }
        if name == "matches" {
            return self.pattern(call).map_err(|problem| self.fault(node, problem));
        }
        // `map` and `filter` expand to `list + [item]`, which the library recognises and makes cheap.
        let appends = matches!(call.args.last(), Some(IdedExpr { expr: Expr::List(_), .. }));
        if let Some((_, exact, _)) = ARITHMETIC.iter().find(|(operator, ..)| *operator == name && !appends) {
            call.func_name = (*exact).to_owned();
        }
        Ok(Expr::Call(call))
    }

    fn note_comparison(&mut self, call: &CallExpr) {
        let operands = || call.target.as_deref().into_iter().chain(&call.args);
        if operands().filter_map(texts).any(|literals| !literals.concat().is_empty()) {
            for operand in operands() {
                if let Expr::Select(select) = &operand.expr
                    && matches!(&select.operand.expr, Expr::Ident(name) if name == "args" && !select.test)
                {
                    self.expression.compared.insert(select.field.clone());
                }
            }
        }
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
        Ok(ask_oracle(index))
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
        Ok(ask_oracle(vec![subject, position(self.expression.patterns.len() - 1)]))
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

fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// A literal text, or a list of at least one.
fn texts(node: &IdedExpr) -> Option<Vec<String>> {
    let items = match &node.expr {
        Expr::List(list) if !list.elements.is_empty() => list.elements.as_slice(),
        _ => std::slice::from_ref(node),
    };
    items.iter().map(|item| text(item).map(str::to_owned)).collect()
}

/// The keys of a map that is written out.
fn keys(node: &IdedExpr) -> Option<Vec<String>> {
    let Expr::Map(map) = &node.expr else { return None };
    let key = |entry: &EntryExpr| match entry {
        EntryExpr::MapEntry(entry) => text(&entry.key).map(str::to_owned),
        EntryExpr::StructField(_) => None,
    };
    map.entries.iter().map(|entry| key(&entry.expr)).collect()
}

fn bare(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn position(number: usize) -> IdedExpr {
    bare(Expr::Literal(LiteralValue::Int((number as i64).into())))
}

fn call_to(function: &str, args: Vec<IdedExpr>) -> Expr {
    Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args })
}

fn ask_oracle(index: Vec<IdedExpr>) -> Expr {
    call_to(operators::INDEX, vec![bare(Expr::Ident(ORACLE.to_owned())), bare(Expr::List(ListExpr::new(index)))])
}
