//! Assignment to an object type: missing, unknown and read-only properties, and each one's value.
//!
//! An object literal is checked entry by entry, so that errors point at keys and values. Any other
//! object is checked through its type, and errors point at the whole expression.

use tricep_codes as codes;

use super::assign::{Assignment, Destination, Role, Source, Strictness};
use crate::finding::{FixHint, Severity};
use crate::hir::{Anchor, DeclKind, Entry, Expr, ExprId, Name};
use crate::spelling::closest;
use crate::types::{Flags, Kind, Object, Property, Rest, Ty, list};

/// The object type that a value is assigned to, with what every check of a property needs.
#[derive(Clone, Copy)]
struct ObjectTarget<'db> {
    ty: Ty<'db>,
    object: &'db Object<'db>,
    destination: Destination<'db>,
    /// The type of the whole value.
    given: &'db Object<'db>,
}

impl<'db> Assignment<'_, 'db> {
    pub(super) fn check_object(
        &mut self,
        source: Source<'db>,
        ty: Ty<'db>,
        object: &'db Object<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let takes_anything = object.properties().is_empty()
            && object.rest.ty().is_some_and(|it| *it.kind(db) == Kind::Any);
        let Some(given) = source.ty.as_object(db).filter(|_| !takes_anything) else {
            return;
        };
        let target = ObjectTarget {
            ty,
            object,
            destination,
            given,
        };
        self.check_required(source, target);
        let Some(Expr::Object(entries)) = self.written_expr(source) else {
            return self.check_inferred_properties(source, given, target, false);
        };
        for entry in entries {
            match *entry {
                Entry::Property { key, value, .. } => {
                    let written_name = self.checker.body.string(key);
                    match written_name.or(self.source(key).ty.as_str(db)) {
                        Some(name) => self.check_property(name, key, self.source(value), target),
                        None => self.check_computed_property(key, value, target),
                    }
                }
                Entry::Spread(operand) => {
                    if let Some(spread) = self.source(operand).ty.as_object(db) {
                        self.check_inferred_properties(self.source(operand), spread, target, true);
                    }
                }
            }
        }
    }

    fn check_required(&mut self, source: Source<'db>, target: ObjectTarget<'db>) {
        let db = self.checker.db;
        let is_missing = |it: &&Property<'db>| {
            it.flags.contains(Flags::REQUIRED)
                && target.given.property(&it.name).is_none()
                && it.is_required(db)
        };
        let missing: Vec<&Property<'db>> = target
            .object
            .properties()
            .iter()
            .filter(is_missing)
            .collect();
        if missing.is_empty() {
            return;
        }
        // An open object may have them without its type saying so.
        let may_have_them = match target.given.rest {
            Rest::Typed(_) => true,
            Rest::Unlisted => target.object.lenient,
            Rest::Closed => false,
        };
        if may_have_them {
            return;
        }
        let is_certain =
            !target.object.lenient || missing.iter().any(|it| it.flags.contains(Flags::SYSTEM));
        let severity = if is_certain {
            Severity::Error
        } else {
            Severity::Warning
        };
        let names: Vec<Name> = missing
            .iter()
            .map(|property| property.name.clone())
            .collect();
        let subject = if source.is_whole {
            "This object"
        } else {
            "An object in here"
        };
        let message = format!(
            "{subject} lacks {}, which `{}` requires.",
            list(&names),
            target.ty.display(db)
        );
        let fix_hint = matches!(self.written_expr(source), Some(Expr::Object(_)))
            .then(|| FixHint::AddProperties(source.expr, names));
        let destination = Destination {
            origin: missing[0].origin.or(target.destination.origin),
            ..target.destination
        };
        self.report(
            codes::MISSING_PROPERTY,
            severity,
            self.anchor_of_object(source, destination),
            destination,
            message,
            fix_hint,
        );
    }

    /// Where to report on an object as a whole without underlining all of it: at its key or at the
    /// declaration's name, if it has one.
    pub(super) fn anchor_of_object(
        &self,
        source: Source<'db>,
        destination: Destination<'db>,
    ) -> Anchor {
        let body = self.checker.body;
        let written = body
            .parent(source.expr)
            .filter(|&outer| matches!(body[outer], Expr::For { .. }))
            .unwrap_or(source.expr);
        match body.key_of(written) {
            Some(key) => key.into(),
            None if destination.role == Role::Body || body.value == Some(written) => Anchor::Name,
            None => source.expr.into(),
        }
    }

    /// Checks properties that are known from a type and not written here, as those of a spread are.
    fn check_inferred_properties(
        &mut self,
        source: Source<'db>,
        parts: &'db Object<'db>,
        target: ObjectTarget<'db>,
        is_spread: bool,
    ) {
        // A property that a later entry of the literal overrides never reaches the target.
        let is_kept = |it: &&Property<'db>| {
            !it.flags.contains(Flags::HINT) && target.given.property(&it.name) == Some(it)
        };
        for property in parts.properties().iter().filter(is_kept) {
            let is_exempt = match target.object.property(&property.name) {
                // A value of the resource's own type has the same read-only properties.
                Some(wanted) => wanted.is_read_only() && property.is_read_only(),
                None => target.object.rest == Rest::Unlisted && !is_spread,
            };
            if !is_exempt {
                self.check_property(
                    &property.name,
                    source.expr,
                    source.part(property.ty),
                    target,
                );
            }
        }
    }

    fn check_property(
        &mut self,
        name: &'db Name,
        key: ExprId,
        value: Source<'db>,
        target: ObjectTarget<'db>,
    ) {
        let db = self.checker.db;
        let object_strictness = if target.object.lenient {
            Strictness::Lenient
        } else {
            Strictness::ByType
        };
        let Some(property) = target.object.property(name) else {
            return match target.object.rest.ty() {
                Some(rest) => {
                    let destination = target.destination.with_role(Role::Property(name));
                    self.check(value, rest, destination.with_strictness(object_strictness))
                }
                None if target.object.rest == Rest::Unlisted
                    && target.destination.role == Role::Argument => {}
                None => self.report_unknown_property(name, key, target),
            };
        };
        let strictness = match target.destination.strictness {
            _ if property.flags.contains(Flags::SYSTEM) => Strictness::Strict,
            Strictness::Lenient => Strictness::Lenient,
            Strictness::ByType | Strictness::Strict => object_strictness,
        };
        let is_secure = target.destination.is_secure || property.flags.contains(Flags::SECURE);
        let destination = Destination {
            role: Role::Property(name),
            origin: property.origin,
            strictness,
            is_secure,
        };
        if property.is_read_only() {
            return self.report_read_only(property, key, target, destination);
        }
        if property.ty == Ty::Error
            && target.object.name.as_deref() == Some("params")
            && matches!(
                self.checker.decl.kind(self.checker.db),
                DeclKind::Module | DeclKind::Test
            )
        {
            let message =
                format!("The type of `{name}` has an error in the module, so no value fits it.");
            return self.report(
                codes::PROPERTY_TYPE_MISMATCH,
                Severity::Error,
                value.expr,
                destination,
                message,
                None,
            );
        }
        if property.flags.contains(Flags::FALLBACK) {
            let message = format!(
                "`{}` does not declare `{name}`, though Azure may accept it.",
                target.ty.display(db)
            );
            self.report(
                codes::UNDECLARED_RESOURCE_PROPERTY,
                Severity::Warning,
                key,
                destination,
                message,
                None,
            );
        }
        let is_optional = !property.flags.contains(Flags::REQUIRED)
            && !matches!(property.ty.kind(db), Kind::Handle(_));
        if !is_optional {
            return self.check(value, property.ty, destination);
        }
        // Setting an optional property to null is the same as leaving it out.
        if value.ty != Ty::Null {
            self.check(
                value.with_ty(value.ty.non_null(db)),
                property.ty,
                destination,
            );
        }
    }

    fn report_read_only(
        &mut self,
        property: &Property<'db>,
        key: ExprId,
        target: ObjectTarget<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let name = &property.name;
        if property.flags.contains(Flags::READ_ONLY_ON_EXISTING) {
            let message = format!(
                "An `existing` resource is only looked up, so `{name}` cannot be set. Remove it, \
                 or remove `existing`."
            );
            return self.report(
                codes::PROPERTY_ON_EXISTING,
                Severity::Error,
                key,
                destination,
                message,
                None,
            );
        }
        // Only a provider's type can be wrong about this. On a resource without types, `id`, `type`
        // and `apiVersion` come from the language.
        let is_from_provider = target.object.lenient && property.ty.is_lenient(db);
        let severity = if destination.strictness == Strictness::Lenient || is_from_provider {
            Severity::Warning
        } else {
            Severity::Error
        };
        let message = format!("`{name}` can be read but not set.");
        self.report(
            codes::READ_ONLY_PROPERTY,
            severity,
            key,
            destination,
            message,
            None,
        );
    }

    fn report_unknown_property(&mut self, name: &Name, key: ExprId, target: ObjectTarget<'db>) {
        if self
            .checker
            .is_over_finding_limit(self.unknown_property_severity(target))
        {
            return;
        }
        let is_unused = |it: &&Property<'db>| {
            !it.is_read_only()
                && !it.flags.contains(Flags::FALLBACK)
                && target.given.property(&it.name).is_none()
        };
        let all = target.object.properties();
        let listed = if self.checker.budget.try_search_names(all.len()) {
            all
        } else {
            &[]
        };
        let unused: Vec<&str> = listed
            .iter()
            .filter(is_unused)
            .map(|it| it.name.as_str())
            .collect();
        let guess = closest(name, unused.iter().copied());
        let (code, hint) = match guess {
            Some(guess) => (
                codes::MISSPELT_PROPERTY,
                format!(" Did you mean `{guess}`?"),
            ),
            None if unused.is_empty() => (codes::UNKNOWN_PROPERTY, String::new()),
            None => (
                codes::UNKNOWN_PROPERTY,
                format!(" You can still set {}.", list(unused)),
            ),
        };
        let owner = target
            .object
            .name
            .as_ref()
            .map_or("The expected type".into(), |name| format!("`{name}`"));
        let message = format!("{owner} has no property `{name}`.{hint}");
        let fix_hint = guess
            .filter(|_| self.checker.body.string(key).is_some())
            .map(|guess| FixHint::Respell(guess.into()));
        self.report(
            code,
            self.unknown_property_severity(target),
            key,
            target.destination,
            message,
            fix_hint,
        );
    }

    /// Checks an entry whose key is not known while compiling.
    fn check_computed_property(&mut self, key: ExprId, value: ExprId, target: ObjectTarget<'db>) {
        match target.object.rest {
            Rest::Typed(rest) => self.check(
                self.source(value),
                rest,
                Destination {
                    role: Role::Value,
                    // Official quirk: a wrong value under a computed name is never an error.
                    strictness: Strictness::Lenient,
                    ..target.destination
                },
            ),
            Rest::Unlisted => {}
            Rest::Closed => {
                let message = format!(
                    "`{}` has a fixed set of properties, so this name cannot be computed.",
                    target.ty.display(self.checker.db)
                );
                self.report(
                    codes::COMPUTED_PROPERTY_NAME,
                    self.unknown_property_severity(target),
                    key,
                    target.destination,
                    message,
                    None,
                );
            }
        }
    }

    /// A provider's type may lack a valid property, so there it is only a warning. The exceptions
    /// are the top level of a resource and the objects of `types::envelope`, which are known
    /// exactly.
    fn unknown_property_severity(&self, target: ObjectTarget<'db>) -> Severity {
        let first = target.object.properties().first();
        let is_exact = target.destination.role == Role::Body
            || first.is_some_and(|it| it.flags.contains(Flags::IN_ENVELOPE));
        let may_be_valid =
            target.object.rest == Rest::Unlisted || (target.object.lenient && !is_exact);
        if may_be_valid {
            Severity::Warning
        } else {
            Severity::Error
        }
    }
}
