//! What several lints need to know.

pub(super) mod descriptions;
pub(super) mod limits;
pub(super) mod locations;
pub(super) mod nested_template;
pub(super) mod open_enums;
pub(super) mod resources;
pub(super) mod secrets;
pub(super) mod strings;
pub(super) mod unused;

use super::Context;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{
    Anchor, Body, Call, DeclKind, Entry, Expr, ExprId, Name, TypeExpr, TypeId,
};
use tricep_analysis::resolve::{BUILT_IN_TYPES, symbols};
use tricep_analysis::types::{Kind, Resource, Ty, resource_of};

impl<'db> Context<'db> {
    pub(super) fn ty(&self, expr: ExprId) -> Ty<'db> {
        self.inference.ty(expr)
    }

    /// The value of a string that is known before the deployment.
    pub(super) fn known_text(&self, expr: ExprId) -> Option<&'db Name> {
        self.ty(expr).as_str(self.db)
    }

    /// Whether `expr` is a string for certain.
    pub(super) fn is_string(&self, expr: ExprId) -> bool {
        self.is_string_type(self.ty(expr))
    }

    pub(super) fn is_string_type(&self, ty: Ty<'db>) -> bool {
        let is_string =
            |ty: &Ty<'db>| matches!(ty.kind(self.db), Kind::String(_) | Kind::StringLiteral(_));
        let members = ty.members(self.db);
        !members.is_empty() && members.iter().all(is_string)
    }

    /// The name that `ty` is written with, such as `object` or `sys.object`, unless the file declares a type of that name.
    pub(super) fn built_in_type(&self, ty: TypeId) -> Option<&'db str> {
        let is_declared = |name: &str| {
            symbols(self.db, self.file())
                .global(name)
                .is_some_and(|decl| decl.kind(self.db) == DeclKind::Type)
        };
        match &self.body[ty] {
            TypeExpr::Name(name)
                if BUILT_IN_TYPES.contains(&name.as_str()) && !is_declared(name) =>
            {
                Some(name)
            }
            TypeExpr::Member { base, name } if self.body[*base] == TypeExpr::Name("sys".into()) => {
                Some(&name.text)
            }
            _ => None,
        }
    }

    /// `expr` as a call of the built-in function `name`.
    pub(super) fn builtin_call(&self, expr: ExprId, name: &str) -> Option<&'db Call> {
        match &self.body[expr] {
            Expr::Call(call)
                if call.name.text == name && self.inference.builtin(expr).is_some() =>
            {
                Some(call)
            }
            _ => None,
        }
    }

    /// The type of the resource that is being declared.
    pub(super) fn resource(&self) -> Option<&'db Resource<'db>> {
        resource_of(self.db, self.decl).as_ref().ok()
    }

    pub(super) fn is_resource_type(&self, name: &str) -> bool {
        self.resource()
            .is_some_and(|resource| resource.name.eq_ignore_ascii_case(name))
    }

    /// The value at a path of property names in the body of a resource or module.
    pub(super) fn field(&self, path: &[&str]) -> Option<ExprId> {
        path.iter().try_fold(self.body.object()?, |object, name| {
            self.body.property(object, name)
        })
    }
}

/// Whether `object` is a literal that certainly does not set `name`.
pub(super) fn lacks(body: &Body, object: ExprId, name: &str) -> bool {
    let is_other = |entry: &Entry| match *entry {
        Entry::Property { key, .. } => body
            .string(key)
            .is_some_and(|key| !key.eq_ignore_ascii_case(name)),
        Entry::Spread(_) => false,
    };
    matches!(&body[object], Expr::Object(entries) if entries.iter().all(is_other))
}

pub(super) fn reported_expr(finding: &Finding<'_>) -> Option<ExprId> {
    match finding.place.anchor {
        Anchor::Expr(expr) => Some(expr),
        _ => None,
    }
}

pub(super) fn contains_ignoring_case(text: &str, part: &str) -> bool {
    text.as_bytes()
        .windows(part.len())
        .any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
