//! How the tables describe a function, in terms that know nothing of the checker's types.

use tricep_codes::Code;

use super::typing::{Expectation, ResultRule};
use super::{EvalError, Value};

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub namespace: Namespace,
    /// Markdown.
    pub doc: &'static str,
    pub flags: FunctionFlags,
    /// The experimental feature without which the function does not exist.
    pub feature: Option<&'static str>,
    pub overloads: &'static [Overload],
    pub result: ResultRule,
    /// Set where the arguments alone decide the result, and none is a lambda.
    pub evaluate: Option<Evaluate>,
    /// Set where an argument is a lambda. See `apply_higher_order`.
    pub(super) evaluate_with_lambdas: Option<EvaluateWithLambdas>,
    /// Set for a function of ARM templates that Bicep has syntax for.
    pub replacement: Option<Replacement>,
}

/// What to write in Bicep in place of a call, and the code of the error that says so.
#[derive(Clone, Copy, Debug)]
pub struct Replacement {
    pub code: Code,
    /// Markdown that completes "In Bicep, write ...".
    pub syntax: &'static str,
}

/// Calls the lambda at an index among the lambdas, with every argument that it could name.
pub(super) type CallLambda<'a> = &'a mut dyn FnMut(usize, &[Value]) -> Result<Value, EvalError>;

/// Gets the arguments that are not lambdas.
pub(super) type EvaluateWithLambdas = fn(&[Value], CallLambda<'_>) -> Result<Value, EvalError>;

/// Checks the number and the types of its arguments itself.
pub type Evaluate = fn(&[Value]) -> Result<Value, EvalError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Sys,
    Az,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overload {
    pub params: &'static [Param],
    pub returns: Spec,
    /// The target scopes at which this overload exists.
    pub scopes: ScopeSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: &'static str,
    pub spec: Spec,
    pub arity: Arity,
    pub expectation: Expectation,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    Required,
    Optional,
    /// Always the last parameter.
    Variadic {
        min: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spec {
    Any,
    Never,
    Null,
    Bool,
    Int,
    NonNegativeInt,
    String,
    /// The least and the greatest length.
    StringOfLength(u32, u32),
    Literal(&'static str),
    Object,
    Array,
    ArrayOf(&'static Spec),
    Union(&'static [Spec]),
    /// An object with these fields and no others.
    Shape {
        name: &'static str,
        fields: &'static [Field],
    },
    /// A lambda must name the first `required` parameters, and may name the rest.
    Lambda {
        params: &'static [Spec],
        required: u8,
        returns: &'static Spec,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: &'static str,
    pub spec: Spec,
    pub required: bool,
    pub doc: &'static str,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FunctionFlags: u8 {
        /// May be called only in a parameter's default value.
        const PARAM_DEFAULTS_ONLY = 1;
        /// Has no value at the start of the deployment, so a variable that calls it is inlined.
        const RUNTIME = 1 << 1;
        /// Does not exist in parameter files.
        const BICEP_ONLY = 1 << 2;
        /// Exists only in parameter files.
        const PARAMETERS_ONLY = 1 << 3;
        /// Its arguments must be literals.
        const LITERAL_ARGUMENTS = 1 << 4;
        /// The checker does not compute it, since the official one accepts a call whatever its value would be.
        const NOT_FOLDED = 1 << 5;
        /// A call gets a warning.
        const DEPRECATED = 1 << 6;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ScopeSet: u8 {
        const TENANT = 1;
        const MANAGEMENT_GROUP = 1 << 1;
        const SUBSCRIPTION = 1 << 2;
        const RESOURCE_GROUP = 1 << 3;
        const ALL = 0b1111;
    }
}

impl Namespace {
    pub fn name(self) -> &'static str {
        match self {
            Namespace::Sys => "sys",
            Namespace::Az => "az",
        }
    }
}

impl Function {
    pub(super) const fn sys(
        name: &'static str,
        doc: &'static str,
        overloads: &'static [Overload],
    ) -> Function {
        let flags = FunctionFlags::empty();
        Function {
            name,
            namespace: Namespace::Sys,
            doc,
            flags,
            feature: None,
            overloads,
            result: ResultRule::Declared,
            evaluate: None,
            evaluate_with_lambdas: None,
            replacement: None,
        }
    }

    pub(super) const fn az(
        name: &'static str,
        doc: &'static str,
        overloads: &'static [Overload],
    ) -> Function {
        Function {
            namespace: Namespace::Az,
            flags: FunctionFlags::BICEP_ONLY,
            ..Function::sys(name, doc, overloads)
        }
    }

    pub(super) const fn pure(self, evaluate: Evaluate) -> Function {
        Function {
            evaluate: Some(evaluate),
            ..self
        }
    }

    /// Like `pure`, with `FunctionFlags::NOT_FOLDED`.
    pub(super) const fn unfolded(self, evaluate: Evaluate) -> Function {
        self.pure(evaluate).with(FunctionFlags::NOT_FOLDED)
    }

    pub(super) const fn with_lambdas(self, evaluate: EvaluateWithLambdas) -> Function {
        Function {
            evaluate_with_lambdas: Some(evaluate),
            ..self
        }
    }

    pub(super) const fn returns(self, result: ResultRule) -> Function {
        Function { result, ..self }
    }

    pub(super) const fn replaced_by(self, code: Code, syntax: &'static str) -> Function {
        Function {
            replacement: Some(Replacement { code, syntax }),
            ..self
        }
    }

    pub(super) const fn with(self, flags: FunctionFlags) -> Function {
        Function {
            flags: self.flags.union(flags),
            ..self
        }
    }

    pub(super) const fn behind(self, feature: &'static str) -> Function {
        Function {
            feature: Some(feature),
            ..self
        }
    }
}

impl Param {
    pub(super) const fn expects(self, expectation: Expectation) -> Param {
        Param {
            expectation,
            ..self
        }
    }
}

impl Overload {
    /// The parameter that takes the argument at `index`. The last stands for all further arguments.
    pub(crate) fn param_at(&self, index: usize) -> Option<&'static Param> {
        self.params.get(index).or(self.params.last())
    }

    pub(super) const fn at(self, scopes: ScopeSet) -> Overload {
        Overload { scopes, ..self }
    }
}

pub(super) const fn takes(params: &'static [Param], returns: Spec) -> Overload {
    Overload {
        params,
        returns,
        scopes: ScopeSet::ALL,
    }
}

pub(super) const fn required(name: &'static str, spec: Spec, doc: &'static str) -> Param {
    Param {
        name,
        spec,
        arity: Arity::Required,
        expectation: Expectation::Declared,
        doc,
    }
}

pub(super) const fn optional(name: &'static str, spec: Spec, doc: &'static str) -> Param {
    Param {
        name,
        spec,
        arity: Arity::Optional,
        expectation: Expectation::Declared,
        doc,
    }
}

pub(super) const fn repeated(min: u8, name: &'static str, spec: Spec, doc: &'static str) -> Param {
    Param {
        name,
        spec,
        arity: Arity::Variadic { min },
        expectation: Expectation::Declared,
        doc,
    }
}

pub(super) const fn field(name: &'static str, spec: Spec, doc: &'static str) -> Field {
    Field {
        name,
        spec,
        required: true,
        doc,
    }
}

pub(super) const fn optional_field(name: &'static str, spec: Spec, doc: &'static str) -> Field {
    Field {
        name,
        spec,
        required: false,
        doc,
    }
}
