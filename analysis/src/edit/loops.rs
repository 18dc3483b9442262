//! Rewriting a `for` as a call of `map`.

use rowan::TextRange;

use super::{Fix, TextEdit};
use crate::db::Db;
use crate::finding::Finding;
use crate::hir::{Anchor, Body, Expr, ExprId};
use crate::resolve::{ExprRef, symbols};

/// The fix for BCP417: each loop beside the spread becomes a `map`. `can_map` tells whether a loop may be one.
pub fn map_loops_beside_spread<'db>(
    db: &'db dyn Db,
    finding: &Finding<'db>,
    can_map: fn(&'db dyn Db, ExprRef<'db>) -> bool,
) -> Option<Fix> {
    let (decl, Anchor::Expr(spread)) = (finding.place.decl, finding.place.anchor) else {
        return None;
    };
    let body = decl.body(db);
    let mut edits = Vec::new();
    for expr in property_loops(body, body.parent(spread)?) {
        let at = Some(decl.expr_ref(expr)).filter(|&it| can_map(db, it))?;
        edits.extend(as_map(db, at)?);
    }
    Some(Fix::manual("Use `map` in place of `for`", edits))
}

/// The loops that are values of properties, at any depth of `object`.
pub(crate) fn property_loops(body: &Body, object: ExprId) -> impl Iterator<Item = ExprId> {
    body.descendants(object)
        .filter(|&expr| matches!(body[expr], Expr::For { .. }) && body.key_of(expr).is_some())
}

/// Replaces what stands around the array and the item, which keep their text.
fn as_map<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<[TextEdit; 3]> {
    let (decl, body, file) = (at.decl, at.decl.body(db), at.decl.file(db));
    let Expr::For {
        item,
        index,
        iterable,
        body: value,
    } = *at.node(db)
    else {
        return None;
    };
    let item = &body[item].name.text;
    let parameters = match index {
        Some(index) => format!("({item}, {})", body[index].name.text),
        None => item.to_string(),
    };
    let is_hidden = symbols(db, file).lookup(db, decl, "map").is_some()
        || body.locals.values().any(|local| local.name.text == "map");
    let function = if is_hidden { "sys.map" } else { "map" };

    let whole = at.place().range(db);
    let [array, value] = [iterable, value].map(|expr| decl.at(expr).outer_range(db));
    let gaps = [
        (whole.start(), array.start(), format!("{function}(")),
        (array.end(), value.start(), format!(", {parameters} => ")),
        (value.end(), whole.end(), ")".to_owned()),
    ];
    let has_comment = |start, end| {
        let text = &file.text(db)[TextRange::new(start, end)];
        text.contains(['/', '#'])
    };
    if gaps.iter().any(|&(start, end, _)| has_comment(start, end)) {
        return None;
    }
    Some(gaps.map(|(start, end, text)| TextEdit::replace(file, TextRange::new(start, end), text)))
}
