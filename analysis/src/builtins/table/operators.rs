//! Functions that only templates have. Bicep writes them as operators and literals, so they need no signature.

use crate::builtins::Value;
use crate::builtins::evaluate::{convert, numbers, operators};
use crate::builtins::signature::{Evaluate, Function};

pub(crate) static FUNCTIONS: &[Function] = &[
    operator("add", "`a + b`", numbers::add),
    operator("sub", "`a - b`", numbers::subtract),
    operator("mul", "`a * b`", numbers::multiply),
    operator("div", "`a / b`", numbers::divide),
    operator("mod", "`a % b`", numbers::remainder),
    operator("float", "A number with a fraction.", convert::float),
    operator("less", "`a < b`", |args| {
        Ok(operators::compare(args)?.is_lt().into())
    }),
    operator("lessOrEquals", "`a <= b`", |args| {
        Ok(operators::compare(args)?.is_le().into())
    }),
    operator("greater", "`a > b`", |args| {
        Ok(operators::compare(args)?.is_gt().into())
    }),
    operator("greaterOrEquals", "`a >= b`", |args| {
        Ok(operators::compare(args)?.is_ge().into())
    }),
    operator("equals", "`a == b`", operators::equals),
    operator("not", "`!a`", operators::not),
    operator("and", "`a && b`", operators::and),
    operator("or", "`a || b`", operators::or),
    operator("if", "`a ? b : c`", operators::choose),
    operator("coalesce", "`a ?? b`", operators::coalesce),
    operator("createArray", "`[a, b]`", operators::create_array),
    operator("createObject", "`{ a: b }`", operators::create_object),
    operator("tryGet", "`a.?b.c`", operators::try_get),
    operator("indexFromEnd", "`a[^b]`", operators::index_from_end),
    operator(
        "tryIndexFromEnd",
        "`a[?^b].c`",
        operators::try_index_from_end,
    ),
    operator("null", "`null`", |_| Ok(Value::Null)),
    operator("true", "`true`", |_| Ok(true.into())),
    operator("false", "`false`", |_| Ok(false.into())),
];

const fn operator(name: &'static str, doc: &'static str, evaluate: Evaluate) -> Function {
    Function::sys(name, doc, &[]).pure(evaluate)
}
