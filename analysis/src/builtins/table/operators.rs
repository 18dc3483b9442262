//! Functions that only templates have. Bicep writes them as operators and literals, so they need no signature.

use tricep_codes as codes;

use crate::builtins::Value;
use crate::builtins::evaluate::{convert, numbers, operators};
use crate::builtins::signature::{Evaluate, Function};

pub(crate) static FUNCTIONS: &[Function] = &[
    operator("add", "`a + b`", numbers::add),
    operator("sub", "`a - b`", numbers::subtract),
    operator("mul", "`a * b`", numbers::multiply),
    operator("div", "`a / b`", numbers::divide),
    operator("mod", "`a % b`", numbers::remainder),
    arm_only("float").pure(convert::float),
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
    arm_only("if")
        .replaced_by(codes::ARM_IF_FUNCTION, "`a ? b : c`")
        .pure(operators::choose),
    operator("coalesce", "`a ?? b`", operators::coalesce),
    arm_only("createArray")
        .replaced_by(codes::ARM_CREATE_ARRAY, "`[a, b]`")
        .pure(operators::create_array),
    arm_only("createObject")
        .replaced_by(codes::ARM_CREATE_OBJECT, "`{ a: b }`")
        .pure(operators::create_object),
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
    arm_only("variables").replaced_by(codes::VARIABLES_FUNCTION, "the variable's own name"),
    arm_only("parameters").replaced_by(codes::PARAMETERS_FUNCTION, "the parameter's own name"),
];

const fn arm_only(name: &'static str) -> Function {
    Function::sys(name, "", &[])
}

const fn operator(name: &'static str, syntax: &'static str, evaluate: Evaluate) -> Function {
    arm_only(name)
        .replaced_by(codes::ARM_OPERATOR_FUNCTION, syntax)
        .pure(evaluate)
}
