//! Declares an unknown name as a parameter or a variable, of the type that its place expects.
//!
//! ```bicep
//! module vm 'vm.bicep' = {
//!   params: { password: $0adminPassword }
//! }
//! //- vm.bicep
//! @secure()
//! param password string
//! ```
//! Create the parameter `adminPassword`
//! ```bicep
//! @secure()
//! param adminPassword string
//!
//! module vm 'vm.bicep' = {
//!   params: { password: adminPassword }
//! }
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::completion::placeholder;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::must_stay_classic;
use tricep_analysis::edit::{declare_with_its_kind, indent_unit, line_ending, plain_type, secured};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Anchor, BinaryOp, DeclKind, Expr, UnaryOp};
use tricep_analysis::infer::{infer, type_of};
use tricep_analysis::resolve::{ExprRef, symbols};
use tricep_analysis::secrets::goes_to_secure_place;
use tricep_analysis::types::{self, Detail, Flags, Property, Ty};
use tricep_codes as codes;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, file, place) = (
        cx.db,
        cx.file,
        problem
            .finding
            .filter(|it| matches!(it.code, codes::UNKNOWN_NAME | codes::MISSPELT_NAME))?
            .place,
    );
    let (decl, body, Anchor::Expr(expr)) = (place.decl, place.decl.body(db), place.anchor) else {
        return None;
    };
    let Expr::Name(name) = &body[expr] else {
        return None;
    };
    let ty = wanted(db, decl.expr_ref(expr))?;
    if body.ancestors(expr).last() != body.value || symbols(db, file).global(name).is_some() {
        return None;
    }
    let kind = decl.kind(db);
    let is_constant = matches!(kind, DeclKind::TargetScope | DeclKind::Metadata);
    if file.kind(db) == FileKind::Bicep
        && kind != DeclKind::Func
        && !is_constant
        && !decl.header(db).is_exported
    {
        cx.offer(Kind::Fix, format!("Create the parameter `{name}`"), || {
            let written = match must_stay_classic(db, file) {
                true => plain_type(db, ty),
                false => annotation(db, file, ty),
            };
            // A plain `object` no longer says which of its properties are secure.
            let is_secure = ty.is_secure(db)
                || (written == "object" && ty.contains_secrets(db))
                || (matches!(written.as_str(), "string" | "object")
                    && goes_to_secure_place(db, decl.expr_ref(expr)));
            let declaration = secured(db, decl, is_secure, format!("param {name} {written}"));
            vec![declare_with_its_kind(
                db,
                decl,
                DeclKind::Param,
                &declaration,
            )]
        });
    }
    if kind == DeclKind::Param || is_constant || ty.is_secure(db) {
        return None;
    }
    cx.offer(Kind::Fix, format!("Create the variable `{name}`"), || {
        let value = placeholder(db, decl, &Property::new("", ty, Flags::empty()));
        let declaration = format!(
            "var {name} = {}",
            value.plain("", indent_unit(db, file), line_ending(db, file))
        );
        vec![declare_with_its_kind(db, decl, DeclKind::Var, &declaration)]
    })
}

/// What the place expects, or else what the operator around it takes. `None` where only a resource would do.
fn wanted<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<Ty<'db>> {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    let expected = inference
        .expected(at.expr)
        .map(|it| it.hint_or_self(db).non_null(db));
    let by_operator = match body.parent(at.expr).map(|outer| &body[outer]) {
        Some(Expr::Child { .. }) => return None,
        Some(Expr::Call(call)) if call.receiver == Some(at.expr) => return None,
        Some(Expr::Member { .. }) => return Some(Ty::Object),
        Some(&Expr::Index { base, index, .. }) if base == at.expr => {
            return Some(if inference.ty(index).base(db) == Some(Ty::Int) {
                Ty::Array
            } else {
                Ty::Object
            });
        }
        Some(&Expr::Index { base, .. }) if inference.ty(base).base(db) == Some(Ty::Array) => {
            Ty::Int
        }
        Some(&(Expr::Ternary { condition, .. } | Expr::If { condition, .. }))
            if condition == at.expr =>
        {
            Ty::Bool
        }
        Some(&Expr::For { iterable, .. }) if iterable == at.expr => Ty::Array,
        Some(
            Expr::Unary {
                op: UnaryOp::Not, ..
            }
            | Expr::Binary {
                op: BinaryOp::And | BinaryOp::Or,
                ..
            },
        ) => Ty::Bool,
        Some(Expr::Unary { .. }) => Ty::Int,
        Some(&Expr::Binary { op, left, right }) => match op {
            BinaryOp::Add
            | BinaryOp::Subtract
            | BinaryOp::Multiply
            | BinaryOp::Divide
            | BinaryOp::Remainder => Ty::Int,
            _ => inference
                .ty(if left == at.expr { right } else { left })
                .base(db)
                .unwrap_or(Ty::String),
        },
        Some(Expr::Spread(_)) => Ty::Array,
        _ => Ty::String,
    };
    let is_handle = expected.is_some_and(|it| {
        matches!(
            it.kind(db),
            types::Kind::Handle(_) | types::Kind::Lambda { .. }
        )
    });
    let usable = expected.and_then(|it| {
        if it.base(db).is_some() {
            Some(it)
        } else {
            it.members(db).into_iter().find(|it| it.base(db).is_some())
        }
    });
    (!is_handle).then(|| usable.unwrap_or(by_operator))
}

/// As exact as a line allows: the type's own name, a short closed enum, an array of those, or else the plain type.
fn annotation<'db>(db: &'db dyn Db, file: File, ty: Ty<'db>) -> String {
    let exact = |ty: Ty<'db>| {
        let name = ty.display(db);
        let declared = symbols(db, file)
            .global(&name)
            .filter(|it| matches!(it.kind(db), DeclKind::Type | DeclKind::ImportedName));
        if declared.is_some_and(|it| type_of(db, it) == ty) && !ty.is_secure(db) {
            return Some(name);
        }
        let listed = ty
            .choices(db)
            .filter(|it| !it.is_open)
            .map(|_| ty.display_with(db, Detail::FULL));
        listed.filter(|it| !it.contains("..."))
    };
    let item = || {
        let item = ty.item(db)?.non_null(db);
        let text = exact(item).or_else(|| {
            item.base(db)
                .filter(|it| *it != Ty::Array)
                .map(|it| it.display(db))
        })?;
        Some(if text.contains('|') {
            format!("({text})[]")
        } else {
            text + "[]"
        })
    };
    exact(ty)
        .or_else(item)
        .unwrap_or_else(|| plain_type(db, ty))
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn the_type_comes_from_the_place() {
        for (user, ty) in [
            ("output a ('x' | 'y')[] = $0b", "('x' | 'y')[]"),
            ("var a = $0b ? 1 : 2", "bool"),
            ("var a = 1 + $0b", "int"),
            ("var a = $0b.c", "object"),
            ("var a = [for i in $0b: i]", "array"),
            ("var a = '-${$0b}'", "string"),
        ] {
            check(
                "Create the parameter",
                user,
                &format!("param b {ty}\n\n{}", user.replace("$0", "")),
            );
        }
        let named = "type t = { c: int }\n";
        check(
            "Create the parameter",
            &format!("{named}output a t = $0b"),
            &format!("{named}param b t\n\noutput a t = b"),
        );
        check(
            "Create the variable",
            &format!("{named}output a t = $0b"),
            &format!("{named}var b = {{\n  c: 0\n}}\n\noutput a t = b"),
        );
    }

    #[test]
    fn only_what_the_place_may_read() {
        check_absent("Create the variable", "param a int = $0b");
        check_absent("Create the parameter", "func f() int => $0b");
        check_absent(
            "Create",
            "module m 'm.bicep' = { dependsOn: [$0b] }\n//- m.bicep\n",
        );
    }

    #[test]
    fn an_object_with_a_secret_inside_is_secure() {
        let call = "module m 'm.bicep' = { params: { login: $0admin } }\n";
        check(
            "Create the parameter",
            &format!("{call}//- m.bicep\nparam login {{\n@secure()\nkey: string\n}}"),
            &format!(
                "@secure()\nparam admin object\n\n{}",
                call.replace("$0", "")
            ),
        );
    }
}
