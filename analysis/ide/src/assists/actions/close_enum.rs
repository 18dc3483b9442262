//! Makes the suggestions of an open enum the only values allowed.
//!
//! ```bicep
//! @recom$0mended(['win10', 'linux'])
//! param os string
//! ```
//! Allow only the listed values
//! ```bicep
//! @allowed(['win10', 'linux'])
//! param os string
//! ```

use rowan::TextRange;
use tricep_syntax::SyntaxKind;

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::enums::Annotated;
use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, decorator_name, delete_item, has_comments};
use tricep_analysis::hir::{Call, DeclKind, Expr, ExprId, TypeExpr, TypeId};
use tricep_analysis::resolve::bindings;
use tricep_analysis::types::annotations;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, at) = (cx.db, Annotated::at_cursor(cx)?);
    at.choices(db).filter(|choices| choices.is_open)?;
    let recommended = at
        .decorator(db, "recommended")
        .or_else(|| at.decorator(db, "recommend"));
    let edits = match (
        recommended,
        at.decorator(db, "openEnum"),
        &at.decl.body(db)[at.core(db)],
    ) {
        (Some((decorator, call)), None, TypeExpr::Name(_)) => restricted(db, at, decorator, call)?,
        (None, Some((decorator, _)), _)
            if !Annotated {
                decorators: &[],
                ..at
            }
            .choices(db)?
            .is_open =>
        {
            vec![without_decorator(db, at, decorator)?]
        }
        (None, None, TypeExpr::Union(members)) => vec![without_base(db, at, members)?],
        (None, None, TypeExpr::Name(_)) => restricted_from_metadata(db, at)?,
        _ => return None,
    };
    cx.offer_narrowing(Kind::Rewrite, "Allow only the listed values", || edits)
}

/// Only a parameter takes `@allowed`. Elsewhere the values become a union.
fn restricted<'db>(
    db: &'db dyn Db,
    at: Annotated<'db>,
    decorator: ExprId,
    call: &Call,
) -> Option<Vec<TextEdit>> {
    let decl = at.decl;
    if takes_allowed(db, at)? {
        let name = call
            .receiver
            .map_or_else(|| decorator_name(db, decl, "allowed"), |_| "allowed".into());
        return Some(vec![decl.at(call.name.span).replace(db, name)]);
    }
    Some(vec![
        without_decorator(db, at, decorator)?,
        as_union(db, at, *call.args.first()?)?,
    ])
}

fn restricted_from_metadata<'db>(db: &'db dyn Db, at: Annotated<'db>) -> Option<Vec<TextEdit>> {
    let site = at.site(db);
    if takes_allowed(db, at)? {
        return site.move_out_of_metadata(db, Some("allowed"));
    }
    let mut edits = site.move_out_of_metadata(db, None)?;
    edits.push(as_union(db, at, site.list_in_metadata(db)?)?);
    Some(edits)
}

/// `None` for an alias, which neither `@allowed` nor a union can narrow.
fn takes_allowed<'db>(db: &'db dyn Db, at: Annotated<'db>) -> Option<bool> {
    let is_parameter =
        at.decl.kind(db) == DeclKind::Param && at.decl.body(db).annotation == Some(at.ty);
    bindings(db, at.decl)
        .ty(at.core(db))
        .is_none()
        .then_some(is_parameter)
}

/// Replaces the type with the values of `list`.
fn as_union<'db>(db: &'db dyn Db, at: Annotated<'db>, list: ExprId) -> Option<TextEdit> {
    let (decl, core) = (at.decl, at.core(db));
    let Expr::Array(values) = &decl.body(db)[list] else {
        return None;
    };
    let union = values
        .iter()
        .map(|&value| decl.at(value).text(db))
        .collect::<Vec<_>>()
        .join(" | ");
    let written = match decl.at(core).text(db) {
        "array" => format!("({union})[]"),
        _ if core != at.ty => format!("({union})"),
        _ => union,
    };
    Some(decl.at(core).replace(db, written))
}

fn without_decorator<'db>(
    db: &'db dyn Db,
    at: Annotated<'db>,
    decorator: ExprId,
) -> Option<TextEdit> {
    let node = at
        .decl
        .at(decorator)
        .node(db)
        .parent()
        .filter(|node| !has_comments(node))?;
    Some(delete_item(db, at.decl.file(db), node.text_range()))
}

/// Deletes the one member that lists nothing, with the `|` between it and its neighbour.
fn without_base<'db>(db: &'db dyn Db, at: Annotated<'db>, members: &[TypeId]) -> Option<TextEdit> {
    let (file, types) = (at.decl.file(db), annotations(db, at.decl));
    let mut open = members
        .iter()
        .filter(|&&it| types.ty(it).choices(db).is_none_or(|it| it.is_open));
    let base = *open
        .next()
        .filter(|&&it| types.ty(it).choices(db).is_none() && !types.ty(it).is_nullable(db))?;
    let node = at.decl.at(base).node(db);
    let union = node
        .parent()
        .filter(|it| it.kind() == SyntaxKind::UnionType && open.next().is_none())?;
    let own = node.text_range();
    let range = match (node.prev_sibling(), node.next_sibling()) {
        (Some(before), _) => TextRange::new(before.text_range().end(), own.end()),
        (None, after) => TextRange::new(own.start(), after?.text_range().start()),
    };
    let mut inside = union
        .children_with_tokens()
        .filter(|it| range.contains_range(it.text_range()));
    if !inside.any(|it| it.kind().is_comment() || it.kind() == SyntaxKind::Directive) {
        return Some(TextEdit::delete(file, range));
    }
    let pipe = union
        .children_with_tokens()
        .filter(|it| it.kind() == SyntaxKind::Pipe && it.text_range().end() <= own.start())
        .last()?;
    let line = pipe.text_range().cover(own);
    (!file.text(db)[line].contains('/')).then(|| delete_item(db, file, line))
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent, check_refused};

    #[test]
    fn every_spelling_closes() {
        check(
            "Allow only",
            "param $0a 'x' | 'y' | string",
            "param a 'x' | 'y'",
        );
        check("Allow only", "param $0a int | 1 | 2", "param a 1 | 2");
        check(
            "Allow only",
            "type $0a =\n  | 1\n  | 2 // why\n  | int\n",
            "type a =\n  | 1\n  | 2 // why\n",
        );
        check(
            "Allow only",
            "@openEnum()\nparam $0a 'x' | 'y'",
            "param a 'x' | 'y'",
        );
        check(
            "Allow only",
            "@recommend(['x', 'y'])\ntype $0a = string?",
            "type a = ('x' | 'y')?",
        );
        check(
            "Allow only",
            "type a = {\n  @recommended([1, 2])\n  $0b: array\n}",
            "type a = {\n  b: (1 | 2)[]\n}",
        );
    }

    #[test]
    fn nothing_is_lost_or_broken() {
        check_absent("Allow only", "param $0a 'x' | 'y'");
        check_absent(
            "Allow only",
            "@recommended(['x' /* why */])\ntype $0a = string",
        );
        check_refused("Allow only", "param $0a 'x' | 'y' | string = 'z'");
        let caller = "//- caller.bicep\nmodule m 'main.bicep' = { params: { a: 'z' } }";
        check_refused(
            "Allow only",
            &format!("param $0a 'x' | 'y' | string\n{caller}"),
        );
    }
}
