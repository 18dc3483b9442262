//! Where checking a declaration starts: what each kind of declaration requires of its value.

use tricep_codes as codes;

use super::assign::{Destination, Role};
use super::module::extension_configs;
use super::using::accepted_type;
use super::{Checker, module_body, position};
use crate::config::config;
use crate::files::FileKind;
use crate::finding::{Finding, Origin};
use crate::hir::{Anchor, Decl, DeclKind, Expr, ExprId, declarations};
use crate::interface::{assigned_parameter, using};
use crate::resolve::{CycleError, Link, TargetScope, cycle_error, link};
use crate::template::template;
use crate::types::{
    Provider, Ty, annotations, declared_type, extensions, resource_of, unknown_resource_types,
};

impl<'db> Checker<'db> {
    pub(super) fn check_declaration(&mut self) {
        let (db, decl, body) = (self.db, self.decl, self.body);
        if decl.kind(db) != DeclKind::Type && cycle_error(db, decl) == Some(&CycleError::TooDeep) {
            self.report(Finding::too_deep(decl.at(Anchor::Name)));
        }
        for &param in &body.params {
            self.result.locals[position(param)] = body[param]
                .annotation
                .map_or(Ty::Error, |it| annotations(db, decl).ty(it));
        }
        self.check_decorators();
        if let Some(path) = body.target {
            self.check_path(path);
        }
        match decl.kind(db) {
            DeclKind::Resource => self.check_resource(),
            DeclKind::Module | DeclKind::Test => {
                self.check_deployed_body(module_body(db, decl).unwrap_or(Ty::Error))
            }
            DeclKind::Extension => self.check_extension(),
            DeclKind::ExtensionConfig => {
                let all = using(db, decl.file(db)).map(|using| extension_configs(db, using));
                let own = all.and_then(|all| all.property(db, decl.name(db)));
                self.check_value(own.map_or(Ty::Any, |it| it.ty), None);
            }
            DeclKind::Assert => self.check_assertion(),
            DeclKind::Metadata => self.check_metadata(),
            DeclKind::Using if body.value.is_some() => {
                self.check_value(super::using::deployment_settings(db), None)
            }
            DeclKind::TargetScope => self.check_target_scope(),
            DeclKind::ParamValue => match assigned_parameter(db, decl) {
                Some(param) => self.check_value(accepted_type(db, param), param.origin),
                None => self.check_value(Ty::Any, None),
            },
            DeclKind::Extends => self.check_inherited_values(),
            _ => self.check_annotated(),
        }
    }

    /// Reports a path of a module, import or `using` that leads to no usable file.
    fn check_path(&mut self, path: ExprId) {
        let (db, decl) = (self.db, self.decl);
        let names_an_export = |item: &Decl<'db>| {
            item.kind(db) == DeclKind::ImportedAll || item.header(db).target.is_some()
        };
        let imports_nothing = || {
            decl.kind(db) == DeclKind::Import
                && !declarations(db, decl.file(db))
                    .iter()
                    .any(|it| it.parent(db) == Some(decl) && names_an_export(it))
        };
        match link(self.db, self.decl) {
            // Official quirk: the path of `import {} from` is never opened, so it may be wrong.
            Link::Broken(_) if imports_nothing() => {}
            Link::Broken(problem) => _ = self.error(problem.code, path, &problem.message),
            Link::File(file) if file.kind(self.db) == FileKind::Json => {
                if let Err(reason) = template(self.db, *file) {
                    self.error(
                        codes::INVALID_TEMPLATE,
                        path,
                        format!("This file is not a usable ARM template: {reason}."),
                    );
                }
                for problem in unknown_resource_types(self.db, *file)
                    .iter()
                    .filter(|_| decl.kind(db) != DeclKind::Import)
                {
                    self.warn(problem.code, path, &problem.message);
                }
            }
            Link::File(_) | Link::None => {}
        }
    }

    /// Checks a declaration whose annotation, if it has one, is all that constrains its value.
    fn check_annotated(&mut self) {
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
        self.check_value(
            declared,
            self.body.annotation.map(|ty| Origin::Bicep(decl.at(ty))),
        );
    }

    /// Infers the declaration's value and assigns it to `declared`, which was written at `origin`.
    fn check_value(&mut self, declared: Ty<'db>, origin: Option<Origin<'db>>) {
        if let Some(value) = self.body.value {
            self.infer_expr(value, declared);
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

    fn check_resource(&mut self) {
        let resource = resource_of(self.db, self.decl);
        let at = self.body.target.map_or(Anchor::Name, Anchor::Expr);
        match resource {
            Ok(resource) => {
                if let Some(warning) = resource.missing_types_warning(self.db) {
                    self.warn(warning.code, at, warning.message);
                }
                self.check_deployed_body(resource.body);
            }
            Err(error) => {
                if let Some(error) = error {
                    self.error(error.code, at, &error.message);
                }
                self.check_deployed_body(Ty::Error);
            }
        }
    }

    /// Checks the object of a resource, module or test, through any `for` and `if` around it.
    fn check_deployed_body(&mut self, declared: Ty<'db>) {
        let Some(value) = self.body.value else { return };
        let expected = if self.decl.header(self.db).is_loop {
            Ty::array_of(self.db, declared)
        } else {
            declared
        };
        let reported = self.result.findings.len();
        let ty = self.infer_expr(value, expected);
        if declared == Ty::Error {
            // Nothing more is said of a body whose type is unknown.
            self.result.findings.truncate(reported);
        } else if let Some(object) = self.body.object().filter(|_| ty != Ty::Error) {
            self.assign(object, declared, Destination::new(Role::Body));
        }
    }

    fn check_extension(&mut self) {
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
            Some(Err(problem)) => Some(self.error(problem.code, at, &problem.message)),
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
            (Some(ty), Some(_)) if is_passed_in => {
                self.check_value(ty.with_optional(db, |_| true), None)
            }
            (ty, _) => self.check_value(ty.unwrap_or(Ty::Any), None),
        }
    }

    fn check_metadata(&mut self) {
        if let Some(value) = self.body.value
            && self.infer_expr(value, Ty::Any) != Ty::Error
        {
            self.require_literal(value);
        }
    }

    fn check_assertion(&mut self) {
        let Some(value) = self.body.value else { return };
        let ty = self.infer_expr(value, Ty::Bool);
        if !ty.fits(self.db, Ty::Bool) {
            self.error(
                codes::ASSERTION_NOT_BOOLEAN,
                value,
                format!(
                    "An assertion must be `bool`, but this is `{}`.",
                    self.display_redacted(ty)
                ),
            );
        }
    }

    fn check_target_scope(&mut self) {
        let db = self.db;
        if let Some(value) = self.body.value {
            self.require_literal(value);
        }
        let allows_local = config(db, self.decl.file(db)).feature("localDeploy");
        let scopes = TargetScope::ALL
            .into_iter()
            .filter(|scope| *scope != TargetScope::Local || allows_local);
        self.check_value(
            Ty::union(db, scopes.map(|scope| Ty::string_literal(db, scope.name()))),
            None,
        );
    }

    /// Whether `expr` is written with literals alone. Reports each outermost part that is not.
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
            // Official quirk: a call in metadata gets the code for a function used as a decorator.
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
