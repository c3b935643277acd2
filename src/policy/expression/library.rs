//! The functions that expressions can call. Numbers are one kind here, and sums of money are exact.

use std::sync::{Arc, LazyLock};

use cel::common::ast::operators;
use cel::common::functions::Function;
use cel::common::types::{CelDouble, CelInt, CelList, CelMap, CelString, CelUInt, DYN_TYPE, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError, RuntimeOptions, extensions};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::json;

/// Marks the errors whose message we wrote, and which are safe to show.
pub const OURS: &str = "@ours";
/// Gives a loop over a map its keys in order, so that a ruling never depends on a hash.
pub const ORDERED: &str = "@ordered";
/// Passes a value on, unless the oracle beside it says that it stands for a secret.
pub const VISIBLE: &str = "@visible";
/// Passes a number on, unless it is NaN, which is over no limit.
pub const NOT_NAN: &str = "@not_nan";

/// The most loop steps in one evaluation: nested loops over an agent's long lists must not stall the daemon.
const MOST_STEPS: u64 = 100_000;

pub type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

/// CEL's arithmetic operators, and the functions that stand in for them.
pub const ARITHMETIC: [(&str, &str, Function); 5] = [
    (operators::ADD, "@+", |pair| {
        calculate("+", &pair, Decimal::checked_add, |a, b| Some(a.as_adder()?.add(b).map(CowVal::into_owned)))
    }),
    (operators::SUBSTRACT, "@-", |pair| {
        calculate("-", &pair, Decimal::checked_sub, |a, b| Some(a.as_subtractor()?.sub(b).map(CowVal::into_owned)))
    }),
    (operators::MULTIPLY, "@*", |pair| calculate("*", &pair, Decimal::checked_mul, |_, _| None)),
    (operators::DIVIDE, "@/", |pair| calculate("/", &pair, Decimal::checked_div, |_, _| None)),
    (operators::MODULO, "@%", |pair| calculate("%", &pair, Decimal::checked_rem, |_, _| None)),
];

pub fn environment() -> Arc<Env> {
    #[expect(clippy::expect_used, reason = "the declarations are constant, and every test of a rule makes them")]
    static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| declare().expect("no two declarations clash").into());
    Arc::clone(&ENVIRONMENT)
}

fn declare() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_STEPS));
    for extension in [extensions::strings, extensions::lists, extensions::math, extensions::bindings] {
        env.add_extension(extension)?;
    }
    for (_, name, function) in ARITHMETIC {
        env.add_overload(name, name, vec![DYN_TYPE, DYN_TYPE], function)?;
    }
    env.add_overload(ORDERED, ORDERED, vec![DYN_TYPE], ordered)?;
    env.add_overload(VISIBLE, VISIBLE, vec![DYN_TYPE, DYN_TYPE], visible)?;
    env.add_overload(NOT_NAN, NOT_NAN, vec![DYN_TYPE], not_nan)?;
    env.add_member_overload("sum", "list_sum", LIST_TYPE, Vec::new(), sum)?;
    Ok(env)
}

pub fn failure(cause: impl ToString) -> ExecutionError {
    ExecutionError::function_error(OURS, cause)
}

fn decimal(value: &dyn Val) -> Option<Decimal> {
    if let Some(fraction) = value.downcast_ref::<CelDouble>() {
        // By way of its shortest spelling, so that 0.1 is one tenth.
        return fraction.inner().to_string().parse().ok();
    }
    let whole = value.downcast_ref::<CelInt>().map(|number| Decimal::from(*number.inner()));
    whole.or_else(|| value.downcast_ref::<CelUInt>().map(|number| Decimal::from(*number.inner())))
}

pub fn number(value: Decimal) -> Box<dyn Val> {
    match value.is_integer().then(|| value.to_i64()).flatten() {
        Some(whole) => Box::new(CelInt::from(whole)),
        None => Box::new(CelDouble::from(value.to_string().parse().unwrap_or(f64::NAN))),
    }
}

/// Numbers get `exactly`; texts, lists and times keep what CEL does with them.
fn calculate<'b, 'v>(
    sign: &str,
    pair: &[CowVal<'b, 'v>],
    exactly: fn(Decimal, Decimal) -> Option<Decimal>,
    otherwise: impl Fn(&(dyn Val + 'v), &(dyn Val + 'v)) -> Option<Result<Box<dyn Val + 'v>, ExecutionError>>,
) -> Answer<'b, 'v> {
    let [left, right] = pair else { return Err(ExecutionError::invalid_argument_count(2, pair.len())) };
    let (left, right) = (left.as_ref(), right.as_ref());
    if let (Some(left), Some(right)) = (decimal(left), decimal(right)) {
        let undefined = || failure(format!("`{sign}` divides by zero or gives too large a number"));
        return exactly(left, right).map(|value| CowVal::Owned(number(value))).ok_or_else(undefined);
    }
    let types = || [left, right].map(|value| value.get_type().name().to_owned()).into();
    otherwise(left, right).unwrap_or_else(|| Err(ExecutionError::no_such_overload(sign, types()))).map(CowVal::Owned)
}

/// Adds up numbers, and numbers written as text.
pub fn total<'a, 'v: 'a>(mut values: impl Iterator<Item = &'a (dyn Val + 'v)>) -> Result<Decimal, ExecutionError> {
    let written = |value: &dyn Val| value.downcast_ref::<CelString>()?.trim().parse().ok();
    let add = |total: Decimal, value| total.checked_add(decimal(value).or_else(|| written(value))?);
    values.try_fold(Decimal::ZERO, add).ok_or_else(|| failure("`sum` met a value that is not a number, or too large"))
}

fn sum<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    let list = arguments.first().and_then(|list| list.downcast_ref::<CelList>());
    let items = list.ok_or(ExecutionError::MissingArgumentOrTarget)?.iter().map(AsRef::as_ref);
    Ok(CowVal::Owned(number(total(items)?)))
}

fn ordered<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    let range = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let Some(map) = range.downcast_ref::<CelMap>() else { return Ok(range) };
    let mut keys: Vec<_> = map.keys().collect();
    keys.sort();
    Ok(CowVal::Owned(json::list(keys.into_iter().map(|key| key.inner().clone_as_boxed()))))
}

fn visible<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    let (oracle, value) = arguments.pop().zip(arguments.pop()).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    if value.downcast_ref::<CelString>().is_some() {
        oracle.as_indexer().ok_or(ExecutionError::MissingArgumentOrTarget)?.get(value.as_ref())?;
    }
    Ok(value)
}

fn not_nan<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    let value = arguments.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    match value.downcast_ref::<CelDouble>() {
        Some(number) if number.inner().is_nan() => Err(failure("`double` met a value that is not a number")),
        _ => Ok(value),
    }
}
