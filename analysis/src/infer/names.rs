//! The types of names used as values, and the errors for names that are unknown or are no values.
//!
//! `resolve` has already bound names to declarations. A name that it left unbound may still be a
//! namespace, `this` or `base`.

use indexmap::IndexMap;
use serde_json::Value;
use tricep_codes as codes;

use super::{Checker, builtin_functions, type_of};
use crate::builtins;
use crate::db::Db;
use crate::files::File;
use crate::finding::{Finding, Origin, Severity};
use crate::hir::{Anchor, Decl, DeclKind, Expr, ExprId, Ident, Name, declarations};
use crate::interface::{extended, parameter_values};
use crate::resolve::{BUILT_IN_TYPES, CycleError, Export, cycle_error, imported, symbols};
use crate::spelling::closest;
use crate::template::{field, template};
use crate::types::{
    Flags, Kind, Namespace, Object, Property, Rest, Ty, exported_type, extensions, json_type, list,
};

/// Like `type_of`, for something that another file exports.
pub fn export_type<'db>(db: &'db dyn Db, export: &Export<'db>) -> Ty<'db> {
    match (export.decl, export.kind) {
        (Some(decl), _) => type_of(db, decl),
        (None, DeclKind::Type) => exported_type(db, export),
        (None, _) => json_variable(db, export).unwrap_or(Ty::Any),
    }
}

fn json_variable<'db>(db: &'db dyn Db, export: &Export<'db>) -> Option<Ty<'db>> {
    let template = template(db, export.file).as_ref().ok()?;
    let (name, entry) = template
        .exported_variables()
        .find(|(name, _)| *name == export.name)?;
    match field(entry, "type") {
        Some(schema) => Some(json_type(db, export.file, schema)),
        None => template
            .variables
            .get(name)
            .filter(|it| !has_expressions(it))
            .map(|it| Ty::from_value(db, it)),
    }
}

/// Whether ARM would compute any part of this JSON, so that its text is not its value.
fn has_expressions(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with('['),
        Value::Array(items) => items.iter().any(has_expressions),
        Value::Object(members) => members.iter().any(|(key, it)| {
            key.eq_ignore_ascii_case("copy") || key.starts_with('[') || has_expressions(it)
        }),
        _ => false,
    }
}

impl<'db> Checker<'db> {
    pub(super) fn infer_name(&mut self, expr: ExprId, name: &Name) -> Ty<'db> {
        let db = self.db;
        let Some(target) = self.bindings.value(expr) else {
            return self.infer_undeclared_name(expr, name);
        };
        let kind = match target.kind(db) {
            DeclKind::ImportedName | DeclKind::ImportedAll
                if type_of(db, target) == Ty::Error && imported(db, target).is_none() =>
            {
                return self.error(
                    codes::NOT_A_VALUE,
                    expr,
                    format!("`{name}` could not be imported, so it cannot be used yet."),
                );
            }
            DeclKind::ImportedName => {
                imported(db, target).map_or(DeclKind::Var, |export| export.kind)
            }
            kind => kind,
        };
        self.report_if_not_a_value(expr.into(), name, kind)
            .unwrap_or_else(|| self.type_of_reference(expr.into(), target))
    }

    /// Reports a type or a function that is used as a value. `None` for any other `kind`.
    pub(super) fn report_if_not_a_value(
        &mut self,
        at: Anchor,
        name: &str,
        kind: DeclKind,
    ) -> Option<Ty<'db>> {
        match kind {
            DeclKind::Type => Some(self.error(
                codes::TYPE_AS_VALUE,
                at,
                format!("`{name}` is a type, but a value is needed here."),
            )),
            DeclKind::Func => Some(self.error(
                codes::NOT_A_VALUE,
                at,
                format!("`{name}` is a function. Call it, as in `{name}(...)`."),
            )),
            _ => None,
        }
    }

    /// The type of `target` as seen from here. A cycle is reported at each reference that closes
    /// it.
    pub(super) fn type_of_reference(&mut self, at: Anchor, target: Decl<'db>) -> Ty<'db> {
        let (db, name) = (self.db, target.name(self.db));
        match cycle_error(db, target) {
            Some(CycleError::TooDeep) => return Ty::Error,
            Some(cycle @ CycleError::Cycle(members))
                if cycle_error(db, self.decl) == Some(cycle) =>
            {
                return match members.len() {
                    1 => self.error(
                        codes::SELF_REFERENCE,
                        at,
                        format!("`{name}` cannot be defined in terms of itself."),
                    ),
                    _ => self.error(
                        codes::REFERENCE_CYCLE,
                        at,
                        format!(
                            "{} depend on each other in a circle.",
                            list(members.iter().map(|it| it.name(db)))
                        ),
                    ),
                };
            }
            _ => {}
        }
        // A function whose return type is wrong can still be called.
        let is_callable = target.kind(db) == DeclKind::Func && cycle_error(db, target).is_none();
        match type_of(db, target) {
            Ty::Error if !target.header(db).is_broken && !is_callable => {
                let finding = Finding::new(
                    codes::INVALID_REFERENCE,
                    self.decl.at(at),
                    format!("`{name}` has an error, so it cannot be used yet."),
                );
                let related = Some((
                    Origin::Bicep(target.at(Anchor::Name)),
                    "Declared here.".into(),
                ));
                self.report(Finding { related, ..finding });
                Ty::Error
            }
            // A nested resource is deployed only if those around it are.
            ty if self.decl.outwards(db).skip(1).any(|it| it == target) => ty.non_null(db),
            ty => ty,
        }
    }

    /// `base::name`.
    pub(super) fn infer_child(&mut self, expr: ExprId, base: ExprId, name: &Ident) -> Ty<'db> {
        let db = self.db;
        let ty = self.infer_expr(base, Ty::Any);
        let parent = self
            .bindings
            .indexed(self.body, base)
            .filter(|(parent, _)| parent.kind(db) == DeclKind::Resource);
        match (self.bindings.value(expr), parent) {
            _ if ty == Ty::Error || name.text.is_empty() => Ty::Error,
            (Some(child), _) => self.type_of_reference(name.span.into(), child),
            (None, Some((parent, _))) => {
                let children = symbols(db, parent.file(db)).children(parent);
                let known = if children.is_empty() {
                    "none".into()
                } else {
                    list(children.iter().map(|it| it.name(db)))
                };
                self.error(
                    codes::UNKNOWN_CHILD,
                    name.span,
                    format!(
                        "`{}` has no nested resource `{}`. It has {known}.",
                        parent.name(db),
                        name.text
                    ),
                )
            }
            (None, None) => self.error(
                codes::CHILD_OF_NON_RESOURCE,
                base,
                format!(
                    "`::` needs a resource before it, not `{}`.",
                    self.display_redacted(ty)
                ),
            ),
        }
    }

    fn infer_undeclared_name(&mut self, expr: ExprId, name: &Name) -> Ty<'db> {
        let (db, file) = (self.db, self.decl.file(self.db));
        if let Some(extension) = extensions(db, file)
            .iter()
            .find(|extension| extension.name == *name)
        {
            if extension.provider.is_err() {
                let message =
                    format!("The extension `{name}` has an error, so it cannot be used yet.");
                return self.error(codes::INVALID_REFERENCE, expr, message);
            }
            return extension.namespace().map_or(Ty::Error, |namespace| {
                Ty::new(db, Kind::Namespace(namespace))
            });
        }
        let known = match name.as_str() {
            "this"
                if self.decl.kind(db) == DeclKind::Resource
                    && self.body.is_within(expr, self.body.object()) =>
            {
                Some(Ty::new(db, Kind::Namespace(Namespace::This(self.decl))))
            }
            "base" => inherited(db, file),
            _ if builtin_functions(db, file).any(|it| it.name == name) => {
                self.report_if_not_a_value(expr.into(), name, DeclKind::Func)
            }
            _ if self.is_decorator(expr) && builtins::decorator(name).is_some() => {
                self.report_if_not_a_value(expr.into(), name, DeclKind::Func)
            }
            _ if BUILT_IN_TYPES.contains(&name.as_str()) => {
                self.report_if_not_a_value(expr.into(), name, DeclKind::Type)
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.report_unknown_name(expr, expr.into(), name))
    }

    pub(super) fn report_unknown_name(&mut self, expr: ExprId, at: Anchor, name: &str) -> Ty<'db> {
        if self.is_over_finding_limit(Severity::Error) {
            return Ty::Error;
        }
        let (db, file) = (self.db, self.decl.file(self.db));
        let guess = match &self.body[expr] {
            Expr::Call(_) if self.is_decorator(expr) => {
                closest(name, builtins::decorators().iter().map(|it| it.name))
            }
            Expr::Call(_) => closest(
                name,
                builtin_functions(db, file).map(|function| function.name),
            ),
            _ => closest(name, BUILT_IN_TYPES),
        };
        let is_searched = self
            .budget
            .try_search_names(declarations(db, file).len() + self.body.locals.len());
        // Official quirk: the code says "misspelt" only for a built-in name. Our message also
        // suggests declared names.
        let locals = self
            .body
            .locals
            .values()
            .filter(|local| {
                local
                    .binder
                    .is_none_or(|it| self.body.is_within(expr, Some(it)))
            })
            .map(|local| local.name.text.as_str());
        let others = symbols(db, file)
            .visible(db, self.decl)
            .filter(|decl| *decl != self.decl);
        let code = if guess.is_some() {
            codes::MISSPELT_NAME
        } else {
            codes::UNKNOWN_NAME
        };
        let declared = others.map(|decl| decl.name(db).as_str()).chain(locals);
        let guess = if is_searched {
            closest(name, declared.chain(guess))
        } else {
            guess
        };
        let finding = Finding::new(
            code,
            self.decl.at(at),
            format!("Nothing called `{name}` is declared here."),
        );
        self.report(finding.suggesting(guess));
        Ty::Error
    }

    fn is_decorator(&self, expr: ExprId) -> bool {
        self.body.parent(expr).is_none() && self.body.value != Some(expr)
    }
}

/// The type of `base`: the values of the parameter files that `file` extends.
fn inherited<'db>(db: &'db dyn Db, file: File) -> Option<Ty<'db>> {
    let mut properties: IndexMap<&Name, Property<'db>> = IndexMap::new();
    for decl in parameter_values(db, extended(db, file)?) {
        let origin = Some(Origin::Bicep(decl.at(Anchor::Name)));
        let property = || Property {
            origin,
            ..Property::new(decl.name(db).clone(), type_of(db, decl), Flags::REQUIRED)
        };
        properties.entry(decl.name(db)).or_insert_with(property);
    }
    Some(
        Object::new(properties.into_values().collect(), Rest::Closed)
            .named("base")
            .intern(db),
    )
}
