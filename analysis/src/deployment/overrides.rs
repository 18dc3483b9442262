//! Which constraints of a module must give way for a value that its `@allowed` lacks.

use rustc_hash::FxHashSet;

use crate::db::Db;
use crate::files::File;
use crate::finding::{Finding, FixHint, Origin, Place, Severity};
use crate::hir::{Anchor, Body, Decl, DeclKind, Entry, Expr, ExprId, Name};
use crate::infer::infer;
use crate::interface::{linked_interface, using};
use crate::limits;
use crate::resolve::artifact::Artifact;
use crate::template::template;
use crate::types::{Bounds, Kind, Ty, constrained, json_type};

/// The way from a module's parameters to a closed list. It starts with the parameter's name.
pub type ConstraintPath = Vec<PathStep>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    Property(Name),
    /// With the position, if the type is a tuple.
    Item(Option<usize>),
    /// Of a tagged union, by its tag.
    Variant(Name),
}

/// The lists that reject the value of `finding`. Empty unless nothing else is wrong with it and a build can relax them.
pub fn rejecting_constraints<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Vec<ConstraintPath> {
    let is_membership = finding.severity == Severity::Error
        && matches!(finding.fix_hint, Some(FixHint::NotAllowed { .. }));
    let Anchor::Expr(value) = finding.place.anchor else {
        return Vec::new();
    };
    let mut walk = Walk {
        db,
        path: Vec::new(),
        open: FxHashSet::default(),
        origin: None,
        budget: 10_000,
        found: Vec::new(),
    };
    let is_relaxable = is_membership && walk.toward(finding.place.decl, value).is_some();
    if is_relaxable { walk.found } else { Vec::new() }
}

/// A template spec is deployed by its id, so there is no copy of it to change.
fn embedded_parameters<'db>(db: &'db dyn Db, linking: Decl<'db>) -> Option<Ty<'db>> {
    let is_spec = matches!(
        Artifact::linked_by(db, linking),
        Some(Artifact::TemplateSpec(_))
    );
    Some(linked_interface(db, linking).filter(|_| !is_spec)?.params)
}

fn used_parameters<'db>(db: &'db dyn Db, file: File) -> Option<Ty<'db>> {
    embedded_parameters(db, using(db, file)?)
}

struct Walk<'db> {
    db: &'db dyn Db,
    path: ConstraintPath,
    /// The pairs on the way here. A recursive type would need endless copies.
    open: FxHashSet<(Ty<'db>, Ty<'db>)>,
    /// Of the last property on the way.
    origin: Option<Origin<'db>>,
    budget: usize,
    found: Vec<ConstraintPath>,
}

impl<'db> Walk<'db> {
    /// Goes down the literals around `value`, and then down its type.
    fn toward(&mut self, decl: Decl<'db>, value: ExprId) -> Option<()> {
        let (db, body, inference) = (self.db, decl.body(self.db), infer(self.db, decl));
        let (root, mut wanted) = match decl.kind(db) {
            DeclKind::Module => (body.field("params")?, embedded_parameters(db, decl)?),
            DeclKind::ParamValue => (
                body.value?,
                self.property(used_parameters(db, decl.file(db))?, decl.name(db))?,
            ),
            _ => return None,
        };
        let mut way: Vec<ExprId> = body.ancestors(value).collect();
        way.truncate(way.iter().position(|&it| it == root)? + 1);
        for pair in way.windows(2).rev() {
            wanted = self.inside(body, pair[1], pair[0], inference.ty(pair[1]), wanted)?;
            if matches!(body[pair[0]], Expr::Spread(_)) {
                return self.value(inference.ty(pair[0]).item(db)?, wanted);
            }
        }
        self.value(inference.ty(value), wanted)
    }

    /// What is wanted of `inner`, which lies directly in the literal `outer`.
    fn inside(
        &mut self,
        body: &Body,
        outer: ExprId,
        inner: ExprId,
        given: Ty<'db>,
        wanted: Ty<'db>,
    ) -> Option<Ty<'db>> {
        match &body[outer] {
            Expr::Object(entries) if entries.contains(&Entry::Spread(inner)) => {
                self.variant(given, wanted)
            }
            Expr::Object(_) => {
                let name = body
                    .properties(outer)
                    .find(|&(.., value)| value == inner)?
                    .0;
                let wanted = self.variant(given, wanted)?;
                self.property(wanted, name)
            }
            Expr::Array(items) => self.item(wanted, items.iter().position(|&item| item == inner)?),
            Expr::For { body, .. } if *body == inner => self.item(wanted, 0),
            _ => None,
        }
    }

    fn value(&mut self, given: Ty<'db>, wanted: Ty<'db>) -> Option<()> {
        let db = self.db;
        let (given, wanted) = (given.non_null(db), wanted.non_null(db));
        if given == wanted || wanted.is_lenient(db) {
            return Some(());
        }
        self.budget = self
            .budget
            .checked_sub(1)
            .filter(|_| self.path.len() < limits::VALUE_DEPTH)?;
        if let Some(choices) = wanted.choices(db) {
            let is_listed_kind = given.base(db) == choices.values[0].base(db);
            if is_listed_kind && !given.fits(db, wanted) {
                self.is_within_limits(given)
                    .then(|| self.found.push(self.path.clone()))?;
            }
            return Some(());
        }
        self.open.insert((given, wanted)).then_some(())?;
        let depth = self.path.len();
        match given.kind(db) {
            Kind::Union(members) => members
                .iter()
                .try_for_each(|&member| self.value(member, wanted))?,
            Kind::Array { item, .. } => self.part(*item, |walk| walk.item(wanted, 0))?,
            Kind::Tuple(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(at, &item)| self.part(item, |walk| walk.item(wanted, at)))?,
            Kind::Object(object) if let Some(wanted) = self.variant(given, wanted) => object
                .properties()
                .iter()
                .try_for_each(|it| self.part(it.ty, |walk| walk.property(wanted, &it.name)))?,
            _ => {}
        }
        self.path.truncate(depth);
        self.open.remove(&(given, wanted));
        Some(())
    }

    /// A list of literals forgets the `@maxLength` or the like beside it, which the build does not relax.
    fn is_within_limits(&self, given: Ty<'db>) -> bool {
        let (db, base) = (self.db, given.base(self.db).unwrap_or(Ty::Any));
        let limited = match (self.origin, &*self.path) {
            (Some(Origin::Bicep(Place { decl, anchor })), [.., PathStep::Property(_)]) => {
                let body = decl.body(db);
                let member = body.type_members().find(|it| {
                    it.name
                        .as_ref()
                        .is_some_and(|it| Anchor::Span(it.span) == anchor)
                });
                let mut decorators = member
                    .map_or(&body.decorators, |it| &it.decorators)
                    .to_vec();
                decorators.retain(|&it| body.find_decorator(&[it], "allowed").is_none());
                constrained(db, body, &decorators, base)
            }
            (Some(Origin::Json(file)), [PathStep::Property(name)]) => {
                let schema = template(db, file)
                    .as_ref()
                    .ok()
                    .and_then(|it| it.parameters.get(name.as_str())?.as_object());
                let mut schema = schema.cloned().unwrap_or_default();
                schema.retain(|key, _| !key.eq_ignore_ascii_case("allowedValues"));
                json_type(db, file, &schema.into()).non_null(db)
            }
            _ => return true,
        };
        let holds = |limits: Bounds, value: Bounds| {
            value
                .min
                .into_iter()
                .chain(value.max)
                .all(|it| limits.contains(it))
        };
        limited.choices(db).is_some()
            || (holds(limited.length(db), given.length(db))
                && holds(limited.range(db), given.range(db)))
    }

    fn part(
        &mut self,
        given: Ty<'db>,
        step: impl FnOnce(&mut Self) -> Option<Ty<'db>>,
    ) -> Option<()> {
        let depth = self.path.len();
        step(self).map_or(Some(()), |wanted| self.value(given, wanted))?;
        self.path.truncate(depth);
        Some(())
    }

    fn variant(&mut self, given: Ty<'db>, wanted: Ty<'db>) -> Option<Ty<'db>> {
        let db = self.db;
        let Kind::Tagged(tagged) = wanted.non_null(db).kind(db) else {
            return Some(wanted);
        };
        let tag = given.property(db, &tagged.tag)?.ty.as_str(db)?;
        self.path.push(PathStep::Variant(tag.clone()));
        tagged.variant(db, tag)
    }

    /// `@allowed` on whole objects gives properties with no declaration, and no list of their own to relax.
    fn property(&mut self, wanted: Ty<'db>, name: &Name) -> Option<Ty<'db>> {
        let object = wanted.non_null(self.db).as_object(self.db)?;
        self.path.push(PathStep::Property(name.clone()));
        self.origin = object.property(name).and_then(|property| property.origin);
        object.property(name).map_or(object.rest.ty(), |property| {
            property.origin.map(|_| property.ty)
        })
    }

    fn item(&mut self, wanted: Ty<'db>, position: usize) -> Option<Ty<'db>> {
        let (step, item) = match wanted.non_null(self.db).kind(self.db) {
            Kind::Array { item, .. } => (None, *item),
            Kind::Tuple(items) if !wanted.non_null(self.db).is_literal(self.db) => {
                (Some(position), *items.get(position)?)
            }
            _ => return None,
        };
        self.path.push(PathStep::Item(step));
        Some(item)
    }
}
