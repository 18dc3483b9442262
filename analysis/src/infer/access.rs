//! Reading a property or an item.

use tricep_codes as codes;

use super::{Checker, builtin_functions, export_type, position};
use crate::db::Db;
use crate::finding::{Finding, Remedy, Severity};
use crate::hir::{Anchor, Expr, ExprId, Name};
use crate::resolve::{exports, link};
use crate::types::{Flags, Kind, Namespace, Object, Rest, Ty, extensions, missing_member};

/// One step of a chain of accesses.
#[derive(Clone, Copy)]
struct Step {
    expr: ExprId,
    /// The name or the index.
    at: Anchor,
    safe: bool,
}

impl<'db> Checker<'db> {
    pub(super) fn access(&mut self, expr: ExprId) -> Ty<'db> {
        match self.chain(expr) {
            (ty, true) => ty.or_null(self.db),
            (ty, false) => ty,
        }
    }

    /// The type if the chain runs to its end, and whether a `.?` on the way may end it with null.
    fn chain(&mut self, expr: ExprId) -> (Ty<'db>, bool) {
        let db = self.db;
        let Some((base, safe)) = self.body.access(expr) else {
            return (self.expr(expr, Ty::Any), false);
        };
        let inner = self
            .body
            .access(base)
            .filter(|_| !self.body.is_grouped(base));
        let (mut ty, mut may_end) = if inner.is_some() {
            self.chain(base)
        } else {
            (self.expr(base, Ty::Any), false)
        };
        if inner.is_some() {
            ty = self.record(base, ty);
            self.result.types[position(base)] = if may_end { ty.or_null(db) } else { ty };
        }
        let was_nullable = ty.is_nullable(db);
        let is_guarded = safe || inner.is_some_and(|(_, safe)| safe);
        let is_skipped = ty == Ty::Null && (is_guarded || may_end);
        may_end |= is_skipped || (was_nullable && is_guarded);
        ty = ty.non_null(db);
        let result = match self.body[expr] {
            Expr::Member { ref name, .. } if name.text.is_empty() => return (Ty::Error, false),
            Expr::Member { .. } if is_skipped => Ty::Null,
            Expr::Index { index, .. } if is_skipped => {
                self.expr(index, Ty::Any);
                Ty::Null
            }
            Expr::Member { ref name, .. } => self.member(
                ty,
                &name.text,
                Step {
                    expr,
                    at: name.span.into(),
                    safe,
                },
            ),
            Expr::Index {
                index, from_end, ..
            } => self.index(
                ty,
                index,
                from_end,
                Step {
                    expr,
                    at: index.into(),
                    safe,
                },
            ),
            _ => Ty::Error,
        };
        // Of one resource among several, the official compiler says nothing.
        if was_nullable
            && !is_guarded
            && !(ty.members(db).len() > 1 && ty.members(db).iter().all(|it| it.body(db) != *it))
        {
            self.unguarded(expr, ty);
        }
        (result.forced(db), may_end)
    }

    fn unguarded(&mut self, expr: ExprId, base: Ty<'db>) {
        let db = self.db;
        let is_deployed = base
            .members(db)
            .iter()
            .all(|it| matches!(it.kind(db), Kind::Resource(_) | Kind::Module(_)));
        let property = self
            .body
            .named_access(expr)
            .filter(|_| is_deployed)
            .and_then(|(_, name)| base.property(db, name));
        // The id or name of a resource can be computed whether or not it is deployed.
        if !property.is_some_and(|property| property.flags.contains(Flags::KNOWN_AT_START)) {
            let at = if let Expr::Member { name, .. } = &self.body[expr] {
                name.span.into()
            } else {
                Anchor::Expr(expr)
            };
            let message = format!(
                "This reads from something that may {}, which would fail the deployment. \
                 Use `.?` to get null instead, or `!` if that cannot happen.",
                if is_deployed {
                    "not be deployed"
                } else {
                    "be null"
                }
            );
            self.warn(
                codes::POSSIBLY_NULL_ACCESS,
                at,
                message,
                Some(Remedy::SafeAccess(expr)),
            );
        }
    }

    fn member(&mut self, base: Ty<'db>, name: &Name, step: Step) -> Ty<'db> {
        let db = self.db;
        let body = base.body(db);
        match body.kind(db) {
            Kind::Error => Ty::Error,
            Kind::Object(object) => self.property(body, object, name, step),
            Kind::Union(members) if members.iter().all(|it| it.as_object(db).is_some()) => {
                self.shared_property(body, name, step)
            }
            Kind::Namespace(namespace) => self.namespace_member(body, *namespace, name, step.at),
            kind if matches!(kind, Kind::Union(_)) || body.fits(db, Ty::Object) => {
                let objects = body.unhinted(db).objects(db);
                self.hint_from(
                    objects
                        .iter()
                        .filter_map(|it| it.property(name).map(|it| it.ty).or(it.rest.ty())),
                )
            }
            _ => self.error(
                codes::PROPERTY_OF_NON_OBJECT,
                step.at,
                format!(
                    "`{}` is not an object, so it has no `{name}`.",
                    self.shown(base)
                ),
            ),
        }
    }

    /// A property of one of several objects.
    fn shared_property(&mut self, owner: Ty<'db>, name: &Name, step: Step) -> Ty<'db> {
        let db = self.db;
        let objects = owner.objects(db);
        let found: Vec<Ty<'db>> = objects
            .iter()
            .filter_map(|it| Some(it.property(name)?.ty))
            .collect();
        let is_open = |object: &&Object<'db>| object.rest.ty().is_some();
        if found.len() == objects.len() {
            return Ty::union(db, found);
        }
        let is_closed = |object: &&Object<'db>| object.rest == Rest::Closed && !object.lenient;
        if found.is_empty() && objects.iter().all(is_closed) {
            return self.absent(owner, objects[0], name, step);
        }
        if found.is_empty() && objects.iter().any(is_open) && !objects.iter().all(is_open) {
            self.undeclared_property(owner, name, step);
        }
        self.hint_from(found.into_iter())
    }

    fn undeclared_property(&mut self, owner: Ty<'db>, name: &Name, step: Step) {
        let severity = if step.safe {
            Severity::Info
        } else {
            Severity::Warning
        };
        let message = format!(
            "`{}` does not declare `{name}`, though it may be there when deployed.",
            self.shown(owner)
        );
        self.report(
            Finding::new(
                codes::UNDECLARED_RESOURCE_PROPERTY,
                self.decl.at(step.at),
                message,
            )
            .with_severity(severity),
        );
    }

    fn hint_from(&self, types: impl Iterator<Item = Ty<'db>>) -> Ty<'db> {
        match Ty::union(self.db, types.map(|ty| ty.unhinted(self.db))) {
            Ty::Never => Ty::Any,
            ty => ty.as_hint(self.db),
        }
    }

    fn property(
        &mut self,
        owner: Ty<'db>,
        object: &'db Object<'db>,
        name: &Name,
        step: Step,
    ) -> Ty<'db> {
        let property = object.property(name);
        if property.is_some_and(|it| it.flags.contains(Flags::FALLBACK))
            || (property.is_none() && object.rest == Rest::Unlisted)
        {
            self.undeclared_property(owner, name, step);
            return property.map_or(Ty::Any, |it| {
                if step.safe {
                    it.ty.as_hint(self.db)
                } else {
                    it.ty
                }
            });
        }
        match (property, object.rest.ty()) {
            (Some(property), _) if property.is_write_only() => {
                let message = format!("`{name}` can be written but not read.");
                if !object.lenient || property.flags.contains(Flags::SYSTEM) {
                    return self.error(codes::WRITE_ONLY_PROPERTY, step.at, message);
                }
                self.warn(codes::WRITE_ONLY_PROPERTY, step.at, message, None);
                Ty::Any
            }
            (Some(property), _) => property.ty,
            (None, Some(rest)) => rest,
            (None, None) => self.absent(owner, object, name, step),
        }
    }

    fn absent(
        &mut self,
        owner: Ty<'db>,
        object: &'db Object<'db>,
        name: &Name,
        step: Step,
    ) -> Ty<'db> {
        // The top of a resource's body is known exactly; only what lies inside may be described wrongly.
        let is_lenient = object.lenient
            && object
                .property("dependsOn")
                .is_none_or(|it| !it.flags.contains(Flags::SYSTEM));
        let listed = if self.budget.try_search_names(object.properties().len()) {
            object.properties()
        } else {
            &[]
        };
        let names: Vec<&str> = listed
            .iter()
            .filter(|it| !it.is_write_only())
            .map(|it| &*it.name)
            .collect();
        let severity = if is_lenient || step.safe {
            Severity::Warning
        } else {
            Severity::Error
        };
        let mut finding = missing_member(
            self.decl.at(step.at),
            severity,
            &self.shown(owner),
            name,
            &names,
        );
        if severity == Severity::Error && self.is_under_contains(step.expr, name) {
            finding.message += " The `contains` guard does not help, because the type is known not to have it. Use `.?` instead.";
            finding.remedy = Some(Remedy::SafeAccess(step.expr));
        }
        self.report(finding);
        if severity == Severity::Error {
            Ty::Error
        } else {
            Ty::Any
        }
    }

    fn is_under_contains(&self, expr: ExprId, name: &Name) -> bool {
        let body = self.body;
        let asks_for_name = |inner: ExprId| {
            matches!(&body[inner], Expr::Call(call)
            if call.name.text == "contains" && call.args.get(1).and_then(|&key| body.string(key)) == Some(name))
        };
        body.ancestors(expr).any(|outer| match body[outer] {
            Expr::Ternary { condition, .. }
            | Expr::Binary {
                left: condition, ..
            } => body.descendants(condition).any(asks_for_name),
            _ => false,
        })
    }

    fn namespace_member(
        &mut self,
        owner: Ty<'db>,
        namespace: Namespace<'db>,
        name: &Name,
        at: Anchor,
    ) -> Ty<'db> {
        let db = self.db;
        let names: Vec<&str> = match namespace {
            Namespace::Imports(import) => {
                let all = link(db, import)
                    .file()
                    .map_or(&[][..], |file| exports(db, file));
                if let Some(export) = all.iter().find(|export| export.name == *name) {
                    return self
                        .not_a_value(at, name, export.kind)
                        .unwrap_or_else(|| export_type(db, export));
                }
                all.iter().map(|export| export.name.as_str()).collect()
            }
            Namespace::Extension(Some(decl)) if name == "config" => {
                let extension = extensions(db, decl.file(db))
                    .iter()
                    .find(|it| it.decl == Some(decl));
                return extension
                    .and_then(|it| it.provider.as_ref().ok()?.configuration(db))
                    .unwrap_or(Ty::Any);
            }
            Namespace::Sys => builtin_functions(db, self.decl.file(db))
                .map(|it| it.name)
                .filter(|it| it != name)
                .collect(),
            _ => Vec::new(),
        };
        self.report(missing_member(
            self.decl.at(at),
            Severity::Error,
            &self.shown(owner),
            name,
            &names,
        ));
        Ty::Error
    }

    fn index(&mut self, base: Ty<'db>, index: ExprId, from_end: bool, step: Step) -> Ty<'db> {
        let db = self.db;
        let mut key = self.expr(index, Ty::Any);
        if base == Ty::Error || key == Ty::Error {
            return Ty::Error;
        }
        if key.is_nullable(db) && matches!(key.base(db), Some(Ty::Int | Ty::String)) {
            self.maybe_null(index, key, key.non_null(db));
            key = key.non_null(db);
        }
        if let Some(item) = self.by_position(base, key, from_end, step) {
            return item;
        }
        let (is_number, is_name) = (key.fits(db, Ty::Int), key.fits(db, Ty::String));
        let (item, is_object) = (
            base.item(db),
            base.fits(db, Ty::Object) || matches!(base.kind(db), Kind::Namespace(_)),
        );
        let wrong_key = |wanted: &str| {
            format!(
                "This needs {wanted} as its index, not `{}`.",
                self.shown(key)
            )
        };
        match (item, key.kind(db)) {
            (None, _) if from_end => self.error(
                codes::FROM_END_OF_NON_ARRAY,
                step.at,
                format!(
                    "`^` counts from the end of an array, not of `{}`.",
                    self.shown(base)
                ),
            ),
            _ if from_end && !is_number => self.error(
                codes::FROM_END_NOT_INTEGER,
                step.at,
                wrong_key("an integer"),
            ),
            (Some(_), Kind::IntLiteral(..0)) => self.error(
                codes::NEGATIVE_INDEX,
                step.at,
                "An index cannot be negative. For the last item, write `[^1]`.",
            ),
            (Some(item), Kind::IntLiteral(_)) => item,
            (Some(item), Kind::Any) if !is_object => item.non_null(db),
            (Some(item), _) if is_number && (!is_name || !is_object) => item,
            (_, Kind::StringLiteral(name)) if is_object => self.member(base, name, step),
            _ if is_object && is_name => match base.as_object(db) {
                Some(object) if object.properties().is_empty() => {
                    object.rest.ty().unwrap_or(Ty::Any)
                }
                _ => self.hint_from(
                    base.unhinted(db)
                        .objects(db)
                        .into_iter()
                        .flat_map(|it| it.properties())
                        .map(|it| it.ty),
                ),
            },
            (Some(_), _) if is_object => self.error(
                codes::INVALID_INDEX_TYPE,
                step.at,
                wrong_key("a string or an integer"),
            ),
            (Some(_), _) => self.error(
                codes::ARRAY_INDEX_NOT_INTEGER,
                step.at,
                wrong_key("an integer"),
            ),
            _ if is_object => self.error(
                codes::OBJECT_INDEX_NOT_STRING,
                step.at,
                wrong_key("a string"),
            ),
            _ if base
                .members(db)
                .iter()
                .all(|it| it.fits(db, Ty::Object) || it.fits(db, Ty::Array)) =>
            {
                Ty::Any
            }
            _ => self.error(
                codes::NOT_INDEXABLE,
                step.at,
                format!(
                    "Only arrays and objects can be indexed, but this is `{}`.",
                    self.shown(base)
                ),
            ),
        }
    }

    /// The item at a known position, or at one of several, where `base` is a tuple or may be one.
    fn by_position(
        &mut self,
        base: Ty<'db>,
        key: Ty<'db>,
        from_end: bool,
        step: Step,
    ) -> Option<Ty<'db>> {
        let db = self.db;
        let arrays = base.members(db);
        if !arrays
            .iter()
            .any(|it| matches!(it.kind(db), Kind::Tuple(_)))
        {
            return None;
        }
        let positions = known_positions(db, key)?;
        if !self.budget.try_spend(arrays.len() * positions.len()) {
            return Some(Ty::Error);
        }

        let is_literal = matches!(key.kind(db), Kind::IntLiteral(_));
        let mut found = Vec::new();
        for array in &arrays {
            match array.kind(db) {
                // Official quirk: a guard or `[?]` does not help.
                Kind::Tuple(items) if items.is_empty() && arrays.len() > 1 && is_literal => {
                    let message = "This array may be `[]`, which has no items. Use `first` or `last`, or index before choosing.";
                    return Some(self.error(codes::NOT_INDEXABLE, step.at, message));
                }
                Kind::Tuple(items) => {
                    found.extend(
                        positions
                            .iter()
                            .filter_map(|&it| item_at(items, it, from_end)),
                    );
                }
                Kind::Array { item, .. } => found.push(*item),
                _ => return None,
            }
        }
        if !found.is_empty() {
            return Some(Ty::union(db, found));
        }
        if !is_literal {
            // A condition may keep the index from ever being used.
            return None;
        }
        if step.safe {
            return Some(Ty::Null);
        }
        let code = if arrays.len() == 1 {
            codes::INDEX_OUT_OF_BOUNDS
        } else {
            codes::NOT_INDEXABLE
        };
        let most = if arrays.len() == 1 { "" } else { "at most " };
        let message = format!(
            "This index is outside the array, whose length is {most}{}.",
            base.length(db).max?
        );
        Some(self.error(code, step.at, message))
    }
}

/// The values that an index can have, unless there are too many to tell apart.
fn known_positions<'db>(db: &'db dyn Db, key: Ty<'db>) -> Option<Vec<i64>> {
    const MAX_RANGE: u64 = 64;
    let mut positions = Vec::new();
    for member in key.members(db) {
        let range = member.range(db);
        let (min, max) = range.min.zip(range.max)?;
        if min.abs_diff(max) > MAX_RANGE {
            return None;
        }
        positions.extend(min..=max);
    }
    (!positions.is_empty()).then_some(positions)
}

fn item_at<'db>(items: &[Ty<'db>], position: i64, from_end: bool) -> Option<Ty<'db>> {
    let from_start = if from_end {
        (items.len() as i64).saturating_sub(position)
    } else {
        position
    };
    items.get(usize::try_from(from_start).ok()?).copied()
}
