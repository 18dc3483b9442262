//! Property access: `a.b` and `a.?b`, and chains of accesses. `index` has the rules of `a[i]`.
//!
//! A safe access short-circuits: in `a.?b.c`, a null `a` skips `.c` too. So a chain is inferred as
//! if nothing were null, and null is added to its type once, at the end.

use tricep_codes as codes;

use super::{Checker, builtin_functions, export_type, position};

use crate::config::config;
use crate::finding::{Finding, FixHint, Severity};
use crate::hir::{Anchor, Expr, ExprId, Name};
use crate::resolve::{exports, link};
use crate::types::{Flags, Kind, Namespace, Object, Rest, Ty, extensions, missing_member};

/// One step of a chain of accesses.
#[derive(Clone, Copy)]
pub(super) struct Step {
    expr: ExprId,
    /// Where to report: the name or the index.
    pub(super) at: Anchor,
    /// Whether it is written `.?name` or `[?index]`.
    pub(super) safe: bool,
}

impl<'db> Checker<'db> {
    pub(super) fn infer_access(&mut self, expr: ExprId) -> Ty<'db> {
        match self.infer_chain(expr) {
            (ty, true) => ty.or_null(self.db),
            (ty, false) => ty,
        }
    }

    /// The type if the chain runs to its end, and whether a `.?` on the way may end it with null.
    fn infer_chain(&mut self, expr: ExprId) -> (Ty<'db>, bool) {
        let db = self.db;
        let Some((base, safe)) = self.body.access(expr) else {
            return (self.infer_expr(expr, Ty::Any), false);
        };
        // Parentheses end a chain: in `(a.?b).c`, `.c` is read even if `a` is null.
        let previous = self
            .body
            .access(base)
            .filter(|_| !self.body.is_grouped(base));
        let (mut ty, mut may_end) = if previous.is_some() {
            self.infer_chain_prefix(base)
        } else {
            (self.infer_expr(base, Ty::Any), false)
        };

        let was_nullable = ty.is_nullable(db);
        let previous_is_safe = previous.is_some_and(|(_, safe)| safe);
        let is_guarded = safe || previous_is_safe;
        let is_skipped = ty == Ty::Null && (is_guarded || may_end);
        may_end |= is_skipped || (was_nullable && is_guarded);
        ty = ty.non_null(db);

        let step = |at: Anchor| Step { expr, at, safe };
        let result = match self.body[expr] {
            Expr::Member { ref name, .. } if name.text.is_empty() => return (Ty::Error, false),
            Expr::Member { .. } if is_skipped => Ty::Null,
            Expr::Index { index, .. } if is_skipped => {
                self.infer_expr(index, Ty::Any);
                Ty::Null
            }
            Expr::Member { ref name, .. } => {
                self.read_member(ty, &name.text, step(name.span.into()))
            }
            Expr::Index {
                index, from_end, ..
            } => self.infer_index(ty, index, from_end, step(index.into())),
            _ => Ty::Error,
        };
        // Official quirk: a union of several resources or modules gets no warning about null.
        if was_nullable && !is_guarded && !self.is_union_of_resources(ty) {
            self.warn_nullable_access(expr, ty);
        }
        (result.resolved(db), may_end)
    }

    /// Infers and records the part of a chain that comes before its last access.
    fn infer_chain_prefix(&mut self, prefix: ExprId) -> (Ty<'db>, bool) {
        let (ty, may_end) = self.infer_chain(prefix);
        let ty = self.record_type(prefix, ty);
        if may_end {
            // Taken by itself, as on hover, the prefix may be null. The next access never sees
            // that.
            self.result.types[position(prefix)] = ty.or_null(self.db);
        }
        (ty, may_end)
    }

    fn is_union_of_resources(&self, ty: Ty<'db>) -> bool {
        let members = ty.members(self.db);
        // Only a resource or a module has a body other than itself.
        members.len() > 1 && members.iter().all(|it| it.body(self.db) != *it)
    }

    /// Warns that `expr` reads from `base`, which may be null, without `.?` or `!`.
    fn warn_nullable_access(&mut self, expr: ExprId, base: Ty<'db>) {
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
        if property.is_some_and(|property| property.flags.contains(Flags::READABLE_AT_DEPLOY_START))
        {
            return;
        }
        let at = match &self.body[expr] {
            Expr::Member { name, .. } => name.span.into(),
            _ => Anchor::Expr(expr),
        };
        let risk = if is_deployed {
            "not be deployed"
        } else {
            "be null"
        };
        let message = format!(
            "This reads from something that may {risk}, which would fail the deployment. \
             Use `.?` to get null instead, or `!` if that cannot happen."
        );
        let fix_hint = FixHint::SafeAccess(expr);
        self.warn_with_fix(codes::POSSIBLY_NULL_ACCESS, at, message, fix_hint);
    }

    /// The type of `base.name`.
    pub(super) fn read_member(&mut self, base: Ty<'db>, name: &Name, step: Step) -> Ty<'db> {
        let db = self.db;
        let body = base.body(db);
        match body.kind(db) {
            Kind::Error => Ty::Error,
            Kind::Object(object) => self.read_property(body, object, name, step),
            Kind::Union(members) if members.iter().all(|it| it.as_object(db).is_some()) => {
                self.read_property_of_union(body, name, step)
            }
            Kind::Namespace(namespace) => {
                self.read_namespace_member(body, *namespace, name, step.at)
            }
            kind if matches!(kind, Kind::Union(_)) || body.fits(db, Ty::Object) => {
                let objects = body.hint_or_self(db).objects(db);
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
                    self.display_redacted(base)
                ),
            ),
        }
    }

    /// Reads from a union of objects. The type is certain only if every one has the property.
    fn read_property_of_union(&mut self, owner: Ty<'db>, name: &Name, step: Step) -> Ty<'db> {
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
            return self.report_missing_property(owner, objects[0], name, step);
        }
        if found.is_empty() && objects.iter().any(is_open) && !objects.iter().all(is_open) {
            self.report_undeclared_property(owner, name, step);
        }
        self.hint_from(found.into_iter())
    }

    fn report_undeclared_property(&mut self, owner: Ty<'db>, name: &Name, step: Step) {
        let severity = if step.safe {
            Severity::Info
        } else {
            Severity::Warning
        };
        let message = format!(
            "`{}` does not declare `{name}`, though it may be there when deployed.",
            self.display_redacted(owner)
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

    /// `any`, with the hint that the value is one of `types`.
    pub(super) fn hint_from(&self, types: impl Iterator<Item = Ty<'db>>) -> Ty<'db> {
        match Ty::union(self.db, types.map(|ty| ty.hint_or_self(self.db))) {
            Ty::Never => Ty::Any,
            ty => ty.as_hint(self.db),
        }
    }

    fn read_property(
        &mut self,
        owner: Ty<'db>,
        object: &'db Object<'db>,
        name: &Name,
        step: Step,
    ) -> Ty<'db> {
        let Some(property) = object.property(name) else {
            return match object.rest {
                Rest::Typed(rest) => rest,
                Rest::Unlisted => {
                    self.report_undeclared_property(owner, name, step);
                    Ty::Any
                }
                Rest::Closed => self.report_missing_property(owner, object, name, step),
            };
        };
        if property.flags.contains(Flags::FALLBACK) {
            self.report_undeclared_property(owner, name, step);
            if step.safe {
                return property.ty.as_hint(self.db);
            }
            return property.ty;
        }
        if property.is_write_only() {
            let message = format!("`{name}` can be written but not read.");
            if !object.lenient || property.flags.contains(Flags::SYSTEM) {
                return self.error(codes::WRITE_ONLY_PROPERTY, step.at, message);
            }
            self.warn(codes::WRITE_ONLY_PROPERTY, step.at, message);
            return Ty::Any;
        }
        property.ty
    }

    /// Reports reading a property that a closed object lacks. Gives `any` if that is only a
    /// warning.
    fn report_missing_property(
        &mut self,
        owner: Ty<'db>,
        object: &'db Object<'db>,
        name: &Name,
        step: Step,
    ) -> Ty<'db> {
        // The top level of a resource is known exactly; only the objects inside it may be described
        // wrongly. It is recognised by the `dependsOn` that the language adds there.
        let depends_on = object.property("dependsOn");
        let is_resource_body = depends_on.is_some_and(|it| it.flags.contains(Flags::SYSTEM));
        let is_lenient = object.lenient && !is_resource_body;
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
            &self.display_redacted(owner),
            name,
            &names,
        );
        if severity == Severity::Error && self.is_under_contains(step.expr, name) {
            finding.message += " The `contains` guard does not help, because the type is known \
                                not to have it. Use `.?` instead.";
            finding.fix_hint = Some(FixHint::SafeAccess(step.expr));
        }
        self.report(finding);
        if severity == Severity::Error {
            Ty::Error
        } else {
            Ty::Any
        }
    }

    /// Whether `expr` is guarded as in `contains(a, 'name') ? a.name : b`.
    fn is_under_contains(&self, expr: ExprId, name: &Name) -> bool {
        let body = self.body;
        let asks_for_name = |inner: ExprId| {
            let Expr::Call(call) = &body[inner] else {
                return false;
            };
            let key = call.args.get(1).and_then(|&key| body.string(key));
            call.name.text == "contains" && key == Some(name)
        };
        body.ancestors(expr).any(|outer| match body[outer] {
            Expr::Ternary { condition, .. }
            | Expr::Binary {
                left: condition, ..
            } => body.descendants(condition).any(asks_for_name),
            _ => false,
        })
    }

    fn read_namespace_member(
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
                        .report_if_not_a_value(at, name, export.kind)
                        .unwrap_or_else(|| export_type(db, export));
                }
                all.iter().map(|export| export.name.as_str()).collect()
            }
            Namespace::Extension(Some(decl)) if name == "config" => {
                if !config(db, self.decl.file(db)).feature("moduleExtensionConfigs") {
                    let message = "An extension has `config` only with the experimental `moduleExtensionConfigs`. \
                                   Turn it on under `experimentalFeaturesEnabled` in bicepconfig.json.";
                    return self.error(codes::NO_SUCH_PROPERTY, at, message);
                }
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
            &self.display_redacted(owner),
            name,
            &names,
        ));
        Ty::Error
    }
}
