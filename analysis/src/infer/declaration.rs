//! What each kind of declaration asks of its value.

use tricep_codes as codes;

use super::assign::{Destination, Role};
use super::module::extension_configs;
use super::using::accepted_type;
use super::{Checker, module_body, position};
use crate::config::config;
use crate::files::FileKind;
use crate::finding::{Finding, Origin};
use crate::hir::{Anchor, DeclKind, Expr, ExprId, declarations};
use crate::interface::{assigned_parameter, using};
use crate::resolve::{CycleError, Link, TargetScope, cycle_error, link};
use crate::template::template;
use crate::types::{
    Provider, Ty, annotations, declared_type, extensions, resource_of, unknown_resource_types,
};

impl<'db> Checker<'db> {
    pub(super) fn declaration(&mut self) {
        let (db, decl, body) = (self.db, self.decl, self.body);
        if decl.kind(db) != DeclKind::Type && cycle_error(db, decl) == Some(&CycleError::TooDeep) {
            self.report(Finding::too_deep(decl.at(Anchor::Name)));
        }
        for &param in &body.params {
            self.result.locals[position(param)] = body[param]
                .annotation
                .map_or(Ty::Error, |it| annotations(db, decl).ty(it));
        }
        self.decorators();
        body.target.into_iter().for_each(|path| self.path(path));
        match decl.kind(db) {
            DeclKind::Resource => self.resource(),
            DeclKind::Module | DeclKind::Test => {
                self.deployed(module_body(db, decl).unwrap_or(Ty::Error))
            }
            DeclKind::Extension => self.extension(),
            DeclKind::ExtensionConfig => {
                let all = using(db, decl.file(db)).map(|using| extension_configs(db, using));
                self.value(
                    all.and_then(|all| all.property(db, decl.name(db)))
                        .map_or(Ty::Any, |it| it.ty),
                    None,
                );
            }
            DeclKind::Assert => self.assertion(),
            DeclKind::Metadata => self.metadata(),
            DeclKind::Using if body.value.is_some() => {
                self.value(super::using::deployment_settings(db), None)
            }
            DeclKind::TargetScope => self.target_scope(),
            DeclKind::ParamValue => match assigned_parameter(db, decl) {
                Some(param) => self.value(accepted_type(db, param), param.origin),
                None => self.value(Ty::Any, None),
            },
            DeclKind::Extends => self.inherited_values(),
            _ => self.annotated(),
        }
    }

    fn path(&mut self, path: ExprId) {
        // The official compiler never opens a file from which nothing is imported.
        let (db, decl) = (self.db, self.decl);
        let is_idle = || {
            decl.kind(db) == DeclKind::Import
                && !declarations(db, decl.file(db))
                    .iter()
                    .any(|it| it.parent(db) == Some(decl))
        };
        match link(self.db, self.decl) {
            Link::Broken(_) if is_idle() => {}
            Link::Broken(fault) => _ = self.error(fault.code, path, &fault.message),
            Link::File(file) if file.kind(self.db) == FileKind::Json => {
                if let Err(reason) = template(self.db, *file) {
                    self.error(
                        codes::INVALID_TEMPLATE,
                        path,
                        format!("This file is not a usable ARM template: {reason}."),
                    );
                }
                for fault in unknown_resource_types(self.db, *file)
                    .iter()
                    .filter(|_| decl.kind(db) != DeclKind::Import)
                {
                    self.warn(fault.code, path, &fault.message, None);
                }
            }
            Link::File(_) | Link::None => {}
        }
    }

    fn annotated(&mut self) {
        let (db, decl) = (self.db, self.decl);
        let declared = declared_type(db, decl);
        if let Some(default) = self
            .body
            .value
            .filter(|_| decl.kind(db) == DeclKind::Param && declared.is_nullable(db))
        {
            self.error(
                codes::NULLABLE_WITH_DEFAULT,
                default,
                "A nullable parameter already defaults to null. Remove the `?` or the default.",
            );
        }
        self.value(
            declared,
            self.body.annotation.map(|ty| Origin::Bicep(decl.at(ty))),
        );
    }

    fn value(&mut self, declared: Ty<'db>, origin: Option<Origin<'db>>) {
        if let Some(value) = self.body.value {
            self.expr(value, declared);
            let is_secure = self.body.decorator("secure").is_some();
            self.assign(
                value,
                declared,
                Destination {
                    origin,
                    is_secure,
                    ..Destination::new(Role::Value)
                },
            );
        }
    }

    fn resource(&mut self) {
        let resource = resource_of(self.db, self.decl);
        let at = self.body.target.map_or(Anchor::Name, Anchor::Expr);
        match resource {
            Ok(resource) => resource
                .lack_of_types(self.db)
                .into_iter()
                .for_each(|it| self.warn(it.code, at, it.message, None)),
            Err(fault) => fault
                .iter()
                .for_each(|fault| _ = self.error(fault.code, at, &fault.message)),
        }
        self.deployed(
            resource
                .as_ref()
                .map_or(Ty::Error, |resource| resource.body),
        );
    }

    fn deployed(&mut self, declared: Ty<'db>) {
        let Some(value) = self.body.value else { return };
        let expected = if self.decl.header(self.db).is_loop {
            Ty::array_of(self.db, declared)
        } else {
            declared
        };
        let reported = self.result.findings.len();
        let ty = self.expr(value, expected);
        if declared == Ty::Error {
            // Nothing more is said of a body whose type is unknown.
            self.result.findings.truncate(reported);
        } else if let Some(object) = self.body.object().filter(|_| ty != Ty::Error) {
            self.assign(object, declared, Destination::new(Role::Body));
        }
    }

    fn extension(&mut self) {
        let db = self.db;
        let extension = extensions(db, self.decl.file(db))
            .iter()
            .find(|it| it.decl == Some(self.decl));
        let at = self.body.target.map_or(Anchor::Whole, Anchor::Expr);
        let settings = config(db, self.decl.file(db));
        let is_on = |feature: &str| settings.feature(feature);
        let configuration = match extension.map(|extension| &extension.provider) {
            Some(Ok(Provider::Az)) if !is_on("azExtensionConfig") => None,
            Some(Ok(provider)) => provider.configuration(db),
            Some(Err(fault)) => Some(self.error(fault.code, at, &fault.message)),
            None => Some(Ty::Error),
        };
        let is_passed_in = is_on("moduleExtensionConfigs");
        match (configuration, self.body.value) {
            (None, Some(value)) => {
                _ = self.error(
                    codes::EXTENSION_TAKES_NO_CONFIGURATION,
                    value,
                    "This extension takes no configuration. Remove `with`.",
                )
            }
            (Some(ty), None) if ty.needs_properties(db) && !is_passed_in => {
                self.error(
                    codes::EXTENSION_NEEDS_CONFIGURATION,
                    Anchor::Whole,
                    "This extension needs its configuration. Add `with { ... }`.",
                );
            }
            // The caller may give the rest.
            (Some(ty), Some(_)) if is_passed_in => self.value(ty.with_optional(db, |_| true), None),
            (ty, _) => self.value(ty.unwrap_or(Ty::Any), None),
        }
    }

    fn metadata(&mut self) {
        if let Some(value) = self.body.value
            && self.expr(value, Ty::Any) != Ty::Error
        {
            self.require_literal(value);
        }
    }

    fn assertion(&mut self) {
        let Some(value) = self.body.value else { return };
        let ty = self.expr(value, Ty::Bool);
        if !ty.fits(self.db, Ty::Bool) {
            self.error(
                codes::ASSERTION_NOT_BOOLEAN,
                value,
                format!(
                    "An assertion must be `bool`, but this is `{}`.",
                    self.shown(ty)
                ),
            );
        }
    }

    fn target_scope(&mut self) {
        let db = self.db;
        self.body
            .value
            .into_iter()
            .for_each(|value| _ = self.require_literal(value));
        let allows_local = config(db, self.decl.file(db)).feature("localDeploy");
        let scopes = TargetScope::ALL
            .into_iter()
            .filter(|scope| *scope != TargetScope::Local || allows_local);
        self.value(
            Ty::union(db, scopes.map(|scope| Ty::string_literal(db, scope.name()))),
            None,
        );
    }

    /// Reports each outermost part of `expr` that is not written with literals alone.
    pub(super) fn require_literal(&mut self, expr: ExprId) -> bool {
        let mut is_literal = true;
        match &self.body[expr] {
            _ if self.body.is_grouped(expr) => {
                self.error(
                    codes::NOT_A_CONSTANT,
                    expr,
                    "Only literals are allowed here, without parentheses.",
                );
                is_literal = false;
            }
            // Official quirk: these have the code of a function that is used as a decorator.
            Expr::Call(call)
                if self.decl.kind(self.db) == DeclKind::Metadata
                    && self.body.is_within(expr, self.body.value)
                    && self.result.builtin(expr).is_some() =>
            {
                let message = format!(
                    "Metadata is written with literals, so it cannot call `{}`.",
                    call.name.text
                );
                self.error(codes::NOT_A_DECORATOR, expr, message);
                is_literal = false;
            }
            Expr::Missing | Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Str(_) => {}
            inner @ (Expr::Array(_) | Expr::Object(_)) => {
                inner.for_each_child(|it| is_literal &= self.require_literal(it))
            }
            _ => {
                self.error(
                    codes::NOT_A_CONSTANT,
                    expr,
                    "Only literals are allowed here: no references, calls, operators or `${...}`.",
                );
                is_literal = false;
            }
        }
        is_literal
    }
}
