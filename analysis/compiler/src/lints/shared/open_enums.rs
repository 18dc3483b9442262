//! The known values in a declaration that an open enum accepts, but does not suggest.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::hir::{BinaryOp, DeclKind, Expr, ExprId};
use tricep_analysis::limits;
use tricep_analysis::resolve::Part;
use tricep_analysis::types::{Kind, Ty};

use crate::lints::Context;

/// The declarations that have a value.
pub(in crate::lints) const KINDS: [DeclKind; 7] = {
    use DeclKind::*;
    [Param, ParamValue, Var, Func, Resource, Module, Output]
};

pub(in crate::lints) struct Unsuggested<'db> {
    /// Where it lies in the expression's value.
    pub(in crate::lints) path: Vec<Part>,
    pub(in crate::lints) value: Ty<'db>,
    pub(in crate::lints) suggestions: Vec<Ty<'db>>,
}

/// What each union suggests, if it is an open enum. Many values may be held against one wide union.
#[derive(Default)]
pub(in crate::lints) struct OpenEnums<'db>(RefCell<FxHashMap<Ty<'db>, Option<Suggested<'db>>>>);

struct Suggested<'db> {
    values: Vec<Ty<'db>>,
    kinds: FxHashSet<&'db Kind<'db>>,
}

impl<'db> Context<'db> {
    /// The known parts of the value of `expr` that are not among the suggestions for their place.
    pub(in crate::lints) fn unsuggested(&self, expr: ExprId) -> Vec<Unsuggested<'db>> {
        // Literals are judged part by part.
        let is_container = matches!(
            self.body[expr],
            Expr::Array(_)
                | Expr::Object(_)
                | Expr::Ternary { .. }
                | Expr::For { .. }
                | Expr::If { .. }
        );
        match self.inference.expected(expr) {
            Some(expected) if !is_container => {
                self.unsuggested_in(self.ty(expr), expected, &mut FxHashSet::default())
            }
            _ => Vec::new(),
        }
    }

    /// Whether the value is only compared or computed with, and so is not chosen itself.
    pub(in crate::lints) fn is_operand(&self, expr: ExprId) -> bool {
        let outer = self.body.parent(expr);
        outer.is_some_and(|outer| match self.body[outer] {
            Expr::Binary { op, .. } => op != BinaryOp::Coalesce,
            Expr::NonNull(_) => true,
            _ => self.inference.builtin(outer).is_some(),
        })
    }

    fn unsuggested_in(
        &self,
        given: Ty<'db>,
        expected: Ty<'db>,
        seen: &mut FxHashSet<(Ty<'db>, Ty<'db>)>,
    ) -> Vec<Unsuggested<'db>> {
        let db = self.db;
        let parts: Vec<(Part, Ty<'db>)> = match given.kind(db) {
            Kind::StringLiteral(_) | Kind::IntLiteral(_) => {
                return Vec::from_iter(self.unsuggested_literal(given, expected));
            }
            _ if given == expected || seen.len() > limits::VALUE_DEPTH => return Vec::new(),
            Kind::Tuple(items) if seen.insert((given, expected)) => {
                let positions = (0..).map(Part::Position);
                positions.zip(items.iter().copied()).collect()
            }
            Kind::Object(object) if !object.lenient && seen.insert((given, expected)) => {
                let properties = object.properties().iter();
                properties
                    .map(|it| (Part::Property(it.name.clone()), it.ty))
                    .collect()
            }
            _ => return Vec::new(),
        };
        let expected = expected.non_null(db);
        let mut all = Vec::new();
        for (part, given) in parts {
            let expected = match &part {
                Part::Property(name) => expected.property(db, name).map(|it| it.ty),
                _ => expected.item(db),
            };
            let Some(expected) = expected else {
                continue;
            };
            for mut found in self.unsuggested_in(given, expected, seen) {
                found.path.insert(0, part.clone());
                all.push(found);
            }
        }
        all
    }

    fn unsuggested_literal(&self, value: Ty<'db>, expected: Ty<'db>) -> Option<Unsuggested<'db>> {
        let db = self.db;
        if !matches!(expected.kind(db), Kind::Union(_)) {
            return None;
        }
        let mut known = self.open_enums.0.borrow_mut();
        let suggested: &Option<Suggested<'db>> = known.entry(expected).or_insert_with(|| {
            let values: Vec<Ty<'db>> = expected.choices(db).filter(|it| it.is_open)?.values;
            Some(Suggested {
                kinds: values.iter().map(|it| it.kind(db)).collect(),
                values,
            })
        });
        let suggested: &Suggested<'db> = suggested.as_ref()?;
        let is_suggested: bool = suggested.kinds.contains(value.kind(db));
        (!is_suggested && value.fits(db, expected)).then(|| Unsuggested {
            path: Vec::new(),
            value,
            suggestions: suggested.values.clone(),
        })
    }
}
