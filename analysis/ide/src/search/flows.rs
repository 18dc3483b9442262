//! Ties that no mention shows. Types are structural, so a value that is passed whole needs the same names at both ends.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::{Identity, Tie};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, Entry, Expr, declarations_of};
use tricep_analysis::infer::infer;
use tricep_analysis::interface::{linked_interface, parameter_values, using};
use tricep_analysis::resolve::dependency_order;
use tricep_analysis::types::{Kind, Ty};

/// Between the values called `name` in the parameter files that `file` extends, and its template's parameter.
pub(super) fn inherited<'db>(db: &'db dyn Db, file: File, name: &str) -> Option<Tie<'db>> {
    if file.kind(db) != FileKind::Parameters {
        return None;
    }
    let place = declarations_of(db, file, DeclKind::Extends)
        .next()?
        .at(Anchor::Whole);
    let values = parameter_values(db, file).filter(|it| it.name(db) == name);
    let parameter =
        using(db, file).and_then(|using| linked_interface(db, using)?.params.property(db, name));
    let parameter = parameter.map(|parameter| Identity::of_property(None, parameter));
    Some(Tie {
        identities: values.map(Identity::Declaration).chain(parameter).collect(),
        place,
        mention: None,
    })
}

/// Between the properties called `name` of each value in `file` and of the type that it is passed as, or merged into.
pub(super) fn passed<'db>(db: &'db dyn Db, file: File, name: &str) -> Vec<Tie<'db>> {
    let mut flows = Flows {
        db,
        name,
        seen: FxHashSet::default(),
        ties: Vec::new(),
    };
    for &decl in dependency_order(db, file) {
        let (body, inference) = (decl.body(db), infer(db, decl));
        for (id, expr) in body.exprs.iter() {
            let mut relate =
                |from, to, is_kept| flows.relate(inference.ty(from), to, decl.at(from), is_kept);
            match (expr, inference.builtin(id)) {
                (Expr::Object(entries), _) => entries.iter().for_each(|entry| {
                    if let Entry::Spread(operand) = *entry {
                        relate(operand, inference.ty(id), false);
                    }
                }),
                (Expr::Call(call), Some("union")) => call
                    .args
                    .iter()
                    .for_each(|&it| relate(it, inference.ty(id), false)),
                (Expr::Call(call), Some("any")) => {
                    call.args.iter().for_each(|&it| relate(it, Ty::Any, true))
                }
                _ => {}
            }
            // Literals hand what is expected on to their parts.
            if !matches!(
                expr,
                Expr::Object(_) | Expr::Array(_) | Expr::For { .. } | Expr::If { .. }
            ) && let Some(expected) = inference.expected(id)
            {
                relate(
                    id,
                    expected,
                    body.parent(id)
                        .is_none_or(|outer| inference.builtin(outer).is_none()),
                );
            }
        }
    }
    flows.ties
}

struct Flows<'a, 'db> {
    db: &'db dyn Db,
    name: &'a str,
    seen: FxHashSet<(Ty<'db>, Ty<'db>, Option<Decl<'db>>)>,
    ties: Vec<Tie<'db>>,
}

impl<'db> Flows<'_, 'db> {
    /// `is_kept` says that the value lives on under the type `wanted`, unlike the argument of `length`.
    fn relate(&mut self, given: Ty<'db>, wanted: Ty<'db>, place: Place<'db>, is_kept: bool) {
        let db = self.db;
        let mut pending = vec![(given, wanted)];
        while let Some((given, wanted)) = pending.pop() {
            let (given, wanted) = (
                given.unhinted(db).non_null(db),
                wanted.unhinted(db).non_null(db),
            );
            let is_untyped = is_kept && *wanted.kind(db) == Kind::Any;
            let is_foreign = matches!(
                (given, wanted),
                (Ty::Catalog(..), Ty::Catalog(..) | Ty::Any)
            );
            let is_comparable = has_parts(db, given) && (is_untyped || has_parts(db, wanted));
            if given == wanted || is_foreign || !is_comparable {
                continue;
            }
            if !self
                .seen
                .insert((given, wanted, is_kept.then_some(place.decl)))
            {
                continue;
            }
            pending.extend(given.item(db).zip(wanted.item(db)));
            let targets = if is_untyped {
                Ty::Object.objects(db)
            } else {
                wanted.objects(db)
            };
            for (from, to) in given
                .objects(db)
                .into_iter()
                .flat_map(|from| targets.iter().map(move |to| (from, *to)))
            {
                let other = match to.property(self.name) {
                    Some(property) => Some(Identity::of_property(Some(to), property)),
                    None => (is_kept && to.rest.ty() == Some(Ty::Any))
                        .then_some(Identity::Untyped(place)),
                };
                if let Some((own, other)) = from.property(self.name).zip(other) {
                    let identities = smallvec![Identity::of_property(Some(from), own), other];
                    self.ties.push(Tie {
                        identities,
                        place,
                        mention: None,
                    });
                }
                let counterpart = |name: &str| to.property(name).map(|it| it.ty).or(to.rest.ty());
                pending.extend(
                    from.properties()
                        .iter()
                        .filter_map(|it| Some((it.ty, counterpart(&it.name)?))),
                );
                pending.extend(from.rest.ty().zip(to.rest.ty()));
            }
        }
    }
}

fn has_parts<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    matches!(
        ty.kind(db),
        Kind::Array { .. } | Kind::Tuple(_) | Kind::Object(_) | Kind::Tagged(_) | Kind::Union(_)
    )
}
