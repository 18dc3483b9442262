//! The places where a resource or a module call passes a value on to an enum of its own type.
//!
//! The body is walked beside its type. Inference would know the same, but costs more than a completion may spend on
//! each module below the file.

use std::sync::Arc;

use crate::db::Db;
use crate::hir::{Expr, Name};
use crate::resolve::{ExprRef, Part};
use crate::types::{Kind, Ty};

/// Bounds the walk, since variables may use each other many times over.
const MAX_STEPS: usize = 2048;

/// The part at `path` of `value` goes to an enum with these values.
pub(super) struct Passed<'db> {
    pub(super) value: ExprRef<'db>,
    pub(super) path: Vec<Part>,
    pub(super) values: Arc<[Name]>,
}

pub(super) fn passed_on<'db>(
    db: &'db dyn Db,
    start: ExprRef<'db>,
    ty: Ty<'db>,
) -> Vec<Passed<'db>> {
    let (mut passed, mut pending) = (Vec::new(), vec![(start, ty)]);
    for _ in 0..MAX_STEPS {
        let Some((written, ty)) = pending.pop() else {
            break;
        };
        let ty = ty.non_null(db);
        let mut add = |path: Vec<Part>, ty: Ty<'db>| {
            passed.extend(strings_of(db, ty).map(|values| Passed {
                value: written,
                path,
                values,
            }));
        };
        if matches!(
            written.node(db),
            Expr::Str(_) | Expr::Int(_) | Expr::Bool(_)
        ) {
            continue;
        }
        add(Vec::new(), ty);
        let value = written.resolve_value(db);
        let body = value.decl.body(db);
        match value.node(db) {
            Expr::Object(_) => {
                let tag =
                    |name: &str| Some(body.string(body.property(value.expr, name)?)?.as_str());
                let ty = variant_of(db, ty, tag);
                for (name, _, inner) in body.properties(value.expr) {
                    let property = ty.as_object(db).and_then(|it| it.property(name));
                    pending.extend(property.map(|it| (value.with_expr(inner), it.ty)));
                }
            }
            Expr::Ternary {
                then, otherwise, ..
            } => pending.extend([*then, *otherwise].map(|it| (value.with_expr(it), ty))),
            Expr::If { body, .. } => pending.push((value.with_expr(*body), ty)),
            node => {
                if let Some(item) = ty.item(db) {
                    add(vec![Part::Any], item);
                    let items = match node {
                        Expr::Array(items) => &items[..],
                        Expr::For { body, .. } => std::slice::from_ref(body),
                        _ => &[],
                    };
                    pending.extend(items.iter().map(|&it| (value.with_expr(it), item)));
                }
                // Of an object that comes whole, as in `sku: sku`, one level is enough.
                for property in ty.as_object(db).into_iter().flat_map(|it| it.properties()) {
                    add(vec![Part::Property(property.name.clone())], property.ty);
                }
            }
        }
    }
    passed
}

/// The variant of a tagged union that an object selects, given its strings by name. Any other type as it is.
pub fn variant_of<'db, 'a>(
    db: &'db dyn Db,
    ty: Ty<'db>,
    string: impl Fn(&str) -> Option<&'a str>,
) -> Ty<'db> {
    let Kind::Tagged(tagged) = ty.kind(db) else {
        return ty;
    };
    let variant = string(&tagged.tag).and_then(|tag| tagged.variant(db, tag));
    variant.unwrap_or(ty)
}

fn strings_of<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Option<Arc<[Name]>> {
    let choices = ty.choices(db)?.values;
    choices.iter().map(|it| it.as_str(db).cloned()).collect()
}
