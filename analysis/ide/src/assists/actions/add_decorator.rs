//! Adds a decorator that suits the declaration or the property whose name the cursor is on.
//!
//! ```bicep
//! param $0password string
//! ```
//! Add `@secure`
//! ```bicep
//! @secure()
//! param password string
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::enums::Annotated;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{decorator_name, insert_decorator};
use tricep_analysis::hir::{Decl, DeclKind, Expr, TypeExpr};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::bindings;
use tricep_analysis::types::{Bounds, Ty, declared_type};

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    use DeclKind::*;
    let (db, file, decl) = (cx.db, cx.file, cx.decl?);
    let (body, source) = (decl.body(db), decl.source(db));
    let mut members = body
        .type_members()
        .filter_map(|it| Some((source.range(it.name.as_ref()?.span), it)));
    let mut fitting = vec![("description", "''".to_owned())];
    let (start, decorators) = match members.find(|(name, _)| name.contains_range(cx.range)) {
        Some((name, member)) => {
            let at = Annotated {
                decl,
                ty: member.ty,
                decorators: &member.decorators,
            };
            fitting.extend(can_be_secure(db, at).then(|| ("secure", String::new())));
            (name.start(), at.decorators)
        }
        None if matches!(
            decl.kind(db),
            Param | Var | Type | Func | Resource | Module | Output
        ) && source
            .name
            .cover_offset(source.whole.start())
            .contains_range(cx.range) =>
        {
            fitting.extend(of_declaration(db, decl));
            (source.whole.start(), &*body.decorators)
        }
        None => return None,
    };
    for (name, argument) in fitting
        .into_iter()
        .filter(|(name, _)| body.find_decorator(decorators, name).is_none())
    {
        let edit = || {
            insert_decorator(
                db,
                file,
                start,
                &format!("@{}({argument})", decorator_name(db, decl, name)),
            )
        };
        let title = format!("Add `@{name}`");
        match name {
            // These make errors of what the users of the declaration may do today.
            "sealed" => cx.offer_narrowing(Kind::Rewrite, title, || vec![edit()]),
            "export" | "secure" => cx.offer_tried(Kind::Rewrite, title, || vec![edit()]),
            _ => cx.offer(Kind::Rewrite, title, || vec![edit()]),
        };
    }
    Some(())
}

/// Each with its argument.
fn of_declaration<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(&'static str, String)> {
    let (body, kind, at) = (decl.body(db), decl.kind(db), Annotated::of(db, decl));
    let is_typed = matches!(kind, DeclKind::Param | DeclKind::Type);
    let is_self_contained = || {
        bindings(db, decl)
            .values()
            .all(|(_, it)| matches!(it.kind(db), DeclKind::Var | DeclKind::Func))
    };
    let is_sealable = |at: Annotated<'db>| match &body[at.ty] {
        TypeExpr::Object(members) => members.iter().all(|it| it.name.is_some()),
        _ => false,
    };
    let plain = [
        (
            "secure",
            is_typed && at.is_some_and(|at| can_be_secure(db, at)),
        ),
        ("sealed", is_typed && at.is_some_and(is_sealable)),
        (
            "export",
            matches!(kind, DeclKind::Type | DeclKind::Var | DeclKind::Func) && is_self_contained(),
        ),
    ];
    let mut all: Vec<_> = plain
        .into_iter()
        .filter(|(_, fits)| *fits)
        .map(|(name, _)| (name, String::new()))
        .collect();
    if decl.header(db).is_loop && !decl.header(db).is_existing {
        all.push(("batchSize", "1".into()));
    }
    if kind == DeclKind::Param && at.is_some_and(|at| is_built_in(db, at)) {
        all.extend(
            limits(db, decl)
                .into_iter()
                .flatten()
                .map(|(name, limit)| (name, limit.to_string())),
        );
    }
    all
}

/// Limits to start from, which the default value and the other limit satisfy.
fn limits<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<[(&'static str, i64); 2]> {
    let (ty, body) = (declared_type(db, decl).non_null(db), decl.body(db));
    let (names, measure): (_, fn(Ty<'db>, &'db dyn Db) -> Bounds) =
        match ty.base(db).filter(|_| ty.choices(db).is_none())? {
            Ty::Int => (["minValue", "maxValue"], Ty::range),
            Ty::String | Ty::Array => (["minLength", "maxLength"], Ty::length),
            _ => return None,
        };
    let default = body
        .value
        .filter(|&it| body[it] != Expr::Missing)
        .map_or(Bounds::NONE, |it| measure(infer(db, decl).ty(it), db));
    let known = [default, measure(ty, db)]
        .into_iter()
        .flat_map(|it| [it.min, it.max])
        .flatten();
    Some([
        (names[0], known.clone().fold(1, i64::min)),
        (names[1], known.fold(100, i64::max)),
    ])
}

fn can_be_secure<'db>(db: &'db dyn Db, at: Annotated<'db>) -> bool {
    let text = at.decl.at(at.ty).text(db).trim_end_matches('?');
    matches!(text, "string" | "object") && is_built_in(db, at)
}

/// Whether the type is written with no name of the user's, since constraints cannot stand on those.
fn is_built_in<'db>(db: &'db dyn Db, at: Annotated<'db>) -> bool {
    let core = at.core(db);
    let is_plain = matches!(at.decl.body(db)[core], TypeExpr::Name(_))
        && bindings(db, at.decl).ty(core).is_none();
    is_plain
        || at
            .decl
            .at(at.ty)
            .text(db)
            .trim_end_matches('?')
            .ends_with("[]")
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn a_limit_admits_the_default() {
        check(
            "Add `@minLength`",
            "param $0a string = ''",
            "@minLength(0)\nparam a string = ''",
        );
        check(
            "Add `@maxValue`",
            "$0param a int = 512",
            "@maxValue(512)\nparam a int = 512",
        );
    }

    #[test]
    fn a_property_and_a_hidden_decorator() {
        check(
            "Add `@secure`",
            "type a = {\n  $0b: string?\n}",
            "type a = {\n  @secure()\n  b: string?\n}",
        );
        check(
            "Add `@desc",
            "param $0description int",
            "@sys.description('')\nparam description int",
        );
    }

    #[test]
    fn only_what_may_stand_there_is_offered() {
        check_absent("Add `@secure`", "param $0a int");
        check_absent("Add `@secure`", "@secure()\nparam $0a string");
        check_absent("Add `@m", "type t = string\nparam $0a t");
        check_absent("Add `@export`", "param p int\nvar $0a = p");
    }
}
