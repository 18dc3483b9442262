//! The expressions and type expressions of one declaration.

use la_arena::{Arena, ArenaMap, Idx};

use super::{Name, SpanId};

pub type ExprId = Idx<Expr>;
pub type TypeId = Idx<TypeExpr>;
pub type LocalId = Idx<Local>;

/// In both arenas a node comes after everything inside it, and its descendants are contiguous.
/// Parentheses are dropped. What the parser could not read is `Missing`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    pub exprs: Arena<Expr>,
    pub types: Arena<TypeExpr>,
    pub locals: Arena<Local>,
    /// The expression directly around each expression that has one.
    pub parents: ArenaMap<ExprId, ExprId>,
    /// The expressions that stand in parentheses, sorted. `(a.?b).c` fails where `a.?b.c` gives null, and some places
    /// allow no parentheses, such as a `parent` or around a loop.
    pub grouped: Vec<ExprId>,
    /// In source order. Each is a `Call` unless it is broken.
    pub decorators: Box<[ExprId]>,
    /// The type of a parameter, variable or output, the value of a `type`, or what a function returns.
    pub annotation: Option<TypeId>,
    /// A function's parameters.
    pub params: Box<[LocalId]>,
    /// The string that gives a resource's type, or the path of a module, test, import, extension, `using` or `extends`.
    /// `using none` has none.
    pub target: Option<ExprId>,
    /// What follows `=`, `=>` or `with`. For a resource or module: an `Object`, an `If`, a `For` or `Missing`.
    pub value: Option<ExprId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Missing,
    Null,
    Bool(bool),
    /// A minus sign directly before a literal is part of it.
    Int(i64),
    /// With escapes decoded. Also the key of a property, quoted or not.
    Str(Name),
    /// There is one more segment than there are holes.
    Interpolation {
        segments: Box<[Name]>,
        holes: Box<[ExprId]>,
    },
    Array(Box<[ExprId]>),
    /// `...operand` as an item of an array.
    Spread(ExprId),
    /// Nested resources are declarations of their own, and are not among the entries.
    Object(Box<[Entry]>),
    /// A name that no loop, lambda or function of this declaration binds.
    Name(Name),
    Local(LocalId),
    /// `base.name` or `base.?name`. The name is empty if it is missing.
    Member {
        base: ExprId,
        name: Ident,
        safe: bool,
    },
    /// `base[index]`, with `?` and `^` if written.
    Index {
        base: ExprId,
        index: ExprId,
        safe: bool,
        from_end: bool,
    },
    /// `base::name`.
    Child {
        base: ExprId,
        name: Ident,
    },
    Call(Call),
    /// `operand!`.
    NonNull(ExprId),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    Ternary {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Lambda {
        params: Box<[LocalId]>,
        body: ExprId,
    },
    /// `[for (item, index) in iterable: body]`. A filter makes the body an `If`.
    For {
        item: LocalId,
        index: Option<LocalId>,
        iterable: ExprId,
        body: ExprId,
    },
    /// `if (condition) body`, of a resource or module.
    If {
        condition: ExprId,
        body: ExprId,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What stands before the dot, as in `sys.min(...)` or `account.listKeys()`.
    pub receiver: Option<ExprId>,
    pub name: Ident,
    pub args: Box<[ExprId]>,
    /// The local variable that hides the function's name, if there is no receiver.
    pub hidden_by: Option<LocalId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The key is a `Str`, an `Interpolation` or `Missing`.
    Property {
        key: ExprId,
        value: ExprId,
        quoted: bool,
    },
    Spread(ExprId),
}

/// A name that is not an expression of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ident {
    pub text: Name,
    pub span: SpanId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    pub name: Ident,
    /// The `For` or `Lambda` that binds it; `None` for a parameter of a `func`.
    pub binder: Option<ExprId>,
    pub annotation: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Minus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Coalesce,
    Or,
    And,
    Equal,
    NotEqual,
    EqualIgnoringCase,
    NotEqualIgnoringCase,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeExpr {
    Missing,
    Null,
    Bool(bool),
    Int(i64),
    Str(Name),
    /// A string with `${...}` in it, which no type may be.
    Interpolation,
    Name(Name),
    /// `base.name`.
    Member {
        base: TypeId,
        name: Ident,
    },
    /// `base.*`.
    Rest(TypeId),
    /// `base[*]`.
    Items(TypeId),
    /// `base[0]` or `base['name']`.
    Index {
        base: TypeId,
        index: TypeId,
    },
    /// `name<args>` or `receiver.name<args>`, such as `resourceInput<'...'>`.
    Generic {
        receiver: Option<TypeId>,
        name: Ident,
        args: Box<[TypeId]>,
    },
    /// `resource 'type@version'`; the string is `None` if left out.
    Resource(Option<TypeId>),
    Object(Box<[TypeMember]>),
    Tuple(Box<[TypeMember]>),
    /// `item[]`.
    Array(TypeId),
    /// `base?`.
    Nullable(TypeId),
    /// `base!`.
    NonNull(TypeId),
    Unary {
        op: UnaryOp,
        operand: TypeId,
    },
    Union(Box<[TypeId]>),
}

/// A property of an object type, its `*` entry, or an item of a tuple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeMember {
    pub decorators: Box<[ExprId]>,
    /// `None` for `*` and for a tuple's items.
    pub name: Option<Ident>,
    /// The name is a string with `${...}` in it, and its text is empty.
    pub has_computed_name: bool,
    pub ty: TypeId,
}

impl Expr {
    /// Calls `visit` with each expression directly inside this one, in source order.
    pub(crate) fn for_each_child(&self, mut visit: impl FnMut(ExprId)) {
        match *self {
            Expr::Missing
            | Expr::Null
            | Expr::Bool(_)
            | Expr::Int(_)
            | Expr::Str(_)
            | Expr::Name(_)
            | Expr::Local(_) => {}
            Expr::Interpolation {
                holes: ref items, ..
            }
            | Expr::Array(ref items) => items.iter().copied().for_each(visit),
            Expr::Object(ref entries) => {
                for entry in entries {
                    match *entry {
                        Entry::Property { key, value, .. } => {
                            [key, value].into_iter().for_each(&mut visit)
                        }
                        Entry::Spread(operand) => visit(operand),
                    }
                }
            }
            Expr::Call(ref call) => call
                .receiver
                .iter()
                .chain(&call.args)
                .copied()
                .for_each(visit),
            Expr::Spread(only)
            | Expr::NonNull(only)
            | Expr::Unary { operand: only, .. }
            | Expr::Member { base: only, .. }
            | Expr::Child { base: only, .. }
            | Expr::Lambda { body: only, .. } => visit(only),
            Expr::Index {
                base: first,
                index: second,
                ..
            }
            | Expr::Binary {
                left: first,
                right: second,
                ..
            }
            | Expr::For {
                iterable: first,
                body: second,
                ..
            }
            | Expr::If {
                condition: first,
                body: second,
            } => [first, second].into_iter().for_each(visit),
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => [condition, then, otherwise].into_iter().for_each(visit),
        }
    }
}

impl TypeExpr {
    /// The type that `.name`, `.*`, `[*]` or `[0]` picks a part of.
    pub fn accessed(&self) -> Option<TypeId> {
        match *self {
            TypeExpr::Member { base, .. }
            | TypeExpr::Rest(base)
            | TypeExpr::Items(base)
            | TypeExpr::Index { base, .. } => Some(base),
            _ => None,
        }
    }
}

impl BinaryOp {
    /// The template function behind the operator. All four equalities use `equals`, with `not` and `toLower` around it.
    pub(crate) fn arm_function(self) -> &'static str {
        match self {
            BinaryOp::Coalesce => "coalesce",
            BinaryOp::Or => "or",
            BinaryOp::And => "and",
            BinaryOp::Equal
            | BinaryOp::NotEqual
            | BinaryOp::EqualIgnoringCase
            | BinaryOp::NotEqualIgnoringCase => "equals",
            BinaryOp::Less => "less",
            BinaryOp::LessOrEqual => "lessOrEquals",
            BinaryOp::Greater => "greater",
            BinaryOp::GreaterOrEqual => "greaterOrEquals",
            BinaryOp::Add => "add",
            BinaryOp::Subtract => "sub",
            BinaryOp::Multiply => "mul",
            BinaryOp::Divide => "div",
            BinaryOp::Remainder => "mod",
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            BinaryOp::Coalesce => "??",
            BinaryOp::Or => "||",
            BinaryOp::And => "&&",
            BinaryOp::Equal => "==",
            BinaryOp::NotEqual => "!=",
            BinaryOp::EqualIgnoringCase => "=~",
            BinaryOp::NotEqualIgnoringCase => "!~",
            BinaryOp::Less => "<",
            BinaryOp::LessOrEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterOrEqual => ">=",
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Remainder => "%",
        }
    }
}

impl std::ops::Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl std::ops::Index<TypeId> for Body {
    type Output = TypeExpr;

    fn index(&self, id: TypeId) -> &TypeExpr {
        &self.types[id]
    }
}

impl std::ops::Index<LocalId> for Body {
    type Output = Local;

    fn index(&self, id: LocalId) -> &Local {
        &self.locals[id]
    }
}
