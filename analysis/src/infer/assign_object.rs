//! Holding an object against an object type or a tagged union.

use tricep_codes as codes;

use super::assign::{Assignment, Destination, Role, Source, Strictness};
use crate::finding::{Remedy, Severity};
use crate::hir::{Anchor, Entry, Expr, ExprId, Name};
use crate::spelling::closest;
use crate::types::{Flags, Kind, Object, Property, Rest, Tagged, Ty, list};

/// What is being filled in.
#[derive(Clone, Copy)]
struct Target<'db> {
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
        let target = Target {
            ty,
            object,
            destination,
            given,
        };
        self.check_required(source, target);
        let Some(Expr::Object(entries)) = self.literal(source) else {
            return self.check_parts(source, given, target, false);
        };
        for entry in entries {
            match *entry {
                Entry::Property { key, value, .. } => {
                    match self
                        .checker
                        .body
                        .string(key)
                        .or(self.source(key).ty.as_str(db))
                    {
                        Some(name) => self.check_property(name, key, self.source(value), target),
                        None => self.check_computed(key, value, target),
                    }
                }
                Entry::Spread(operand) => {
                    if let Some(spread) = self.source(operand).ty.as_object(db) {
                        self.check_parts(self.source(operand), spread, target, true);
                    }
                }
            }
        }
    }

    pub(super) fn check_tagged(
        &mut self,
        source: Source<'db>,
        ty: Ty<'db>,
        tagged: &'db Tagged<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let (Some(given), name) = (source.ty.as_object(db), &tagged.tag) else {
            return;
        };
        let is_literal = matches!(self.literal(source), Some(Expr::Object(_)));
        let tags = || tagged.tag_property(db).ty;
        let Some(tag) = given
            .property(name)
            .filter(|tag| !tag.flags.contains(Flags::HINT))
        else {
            if is_literal && given.rest == Rest::Closed {
                let severity = if destination.role == Role::Body {
                    Severity::Error
                } else {
                    self.severity(ty, destination)
                };
                let message = format!(
                    "`{name}` is needed, to say which kind this is: `{}`.",
                    tags().display(db)
                );
                let remedy = Remedy::AddProperties(source.expr, vec![name.clone()]);
                self.report(
                    codes::MISSING_DISCRIMINATOR,
                    severity,
                    self.opening(source, destination),
                    destination,
                    message,
                    Some(remedy),
                );
                let misspelt = self
                    .checker
                    .body
                    .properties(source.expr)
                    .find(|(key, ..)| closest(key, [name.as_str()]).is_some());
                if let Some((given, key, _)) = misspelt {
                    self.report(
                        codes::MISSPELT_PROPERTY,
                        severity,
                        key,
                        destination,
                        format!("There is no property `{given}` here. Did you mean `{name}`?"),
                        Some(Remedy::Respell(name.clone())),
                    );
                }
            }
            return;
        };
        let written = self
            .checker
            .body
            .property(source.expr, name)
            .filter(|_| is_literal);
        let value = written.map_or(source.part(tag.ty), |value| self.source(value));
        match tag.ty.as_str(db).and_then(|tag| tagged.variant(db, tag)) {
            Some(variant) => self.check(source, variant, destination),
            None if (tag.ty.choices(db).is_some() && !tag.ty.fits(db, tags()))
                || !tag.ty.non_null(db).fits(db, Ty::String) =>
            {
                let is_lenient = tagged
                    .variants
                    .first()
                    .is_some_and(|(_, variant)| variant.is_lenient(db));
                let is_form_wrong = destination.role == Role::Body
                    && name == "name"
                    && !tag.ty.non_null(db).fits(db, Ty::String);
                let strictness = if is_lenient && !is_form_wrong {
                    Strictness::Lenient
                } else {
                    Strictness::Strict
                };
                self.check(
                    value,
                    tags(),
                    Destination {
                        role: Role::Tag(name),
                        strictness,
                        ..destination
                    },
                );
            }
            None if *tag.ty.kind(db) != Kind::Any
                && (written.is_some() || tag.ty.choices(db).is_some()) =>
            {
                let message = format!(
                    "`{name}` is not known while compiling, so the rest of this object is not checked."
                );
                self.report(
                    codes::UNKNOWN_DISCRIMINATOR,
                    Severity::Warning,
                    value.expr,
                    destination,
                    message,
                    None,
                );
            }
            None => {}
        }
    }

    fn check_required(&mut self, source: Source<'db>, target: Target<'db>) {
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
        if missing.is_empty()
            || target.given.rest.ty().is_some()
            || (target.given.rest == Rest::Unlisted && target.object.lenient)
        {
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
        let remedy = matches!(self.literal(source), Some(Expr::Object(_)))
            .then(|| Remedy::AddProperties(source.expr, names));
        let destination = Destination {
            origin: missing[0].origin.or(target.destination.origin),
            ..target.destination
        };
        self.report(
            codes::MISSING_PROPERTY,
            severity,
            self.opening(source, destination),
            destination,
            message,
            remedy,
        );
    }

    /// Where to report on an object as a whole, without underlining all of it.
    fn opening(&self, source: Source<'db>, destination: Destination<'db>) -> Anchor {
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

    /// The properties of a value that is not a literal here.
    fn check_parts(
        &mut self,
        source: Source<'db>,
        parts: &'db Object<'db>,
        target: Target<'db>,
        is_spread: bool,
    ) {
        let is_kept = |it: &&Property<'db>| {
            !it.flags.contains(Flags::HINT) && target.given.property(&it.name) == Some(it)
        };
        for property in parts.properties().iter().filter(is_kept) {
            let is_harmless = match target.object.property(&property.name) {
                // A value of the resource's own type has the same read-only properties.
                Some(wanted) => wanted.is_read_only() && property.is_read_only(),
                None => target.object.rest == Rest::Unlisted && !is_spread,
            };
            if !is_harmless {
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
        target: Target<'db>,
    ) {
        let db = self.checker.db;
        let lenience = if target.object.lenient {
            Strictness::Lenient
        } else {
            Strictness::ByType
        };
        let Some(property) = target.object.property(name) else {
            return match target.object.rest.ty() {
                Some(rest) => self.check(
                    value,
                    rest,
                    Destination {
                        role: Role::Property(name),
                        strictness: lenience,
                        ..target.destination
                    },
                ),
                None if target.object.rest == Rest::Unlisted
                    && target.destination.role == Role::Argument => {}
                None => self.unknown_property(name, key, target),
            };
        };
        let strictness = match target.destination.strictness {
            _ if property.flags.contains(Flags::SYSTEM) => Strictness::Strict,
            Strictness::Lenient => Strictness::Lenient,
            Strictness::ByType | Strictness::Strict => lenience,
        };
        let is_secure = target.destination.is_secure || property.flags.contains(Flags::SECURE);
        let destination = Destination {
            role: Role::Property(name),
            origin: property.origin,
            strictness,
            is_secure,
        };
        if property.flags.contains(Flags::NOT_WHEN_EXISTING) {
            let message = format!(
                "An `existing` resource is only looked up, so `{name}` cannot be set. Remove it, or remove `existing`."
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
        if property.is_read_only() {
            // Of a resource without types, `id`, `type` and `apiVersion` are the language's own.
            let is_from_provider = target.object.lenient && property.ty.is_lenient(db);
            let severity = if strictness == Strictness::Lenient || is_from_provider {
                Severity::Warning
            } else {
                Severity::Error
            };
            return self.report(
                codes::READ_ONLY_PROPERTY,
                severity,
                key,
                destination,
                format!("`{name}` can be read but not set."),
                None,
            );
        }
        if property.ty == Ty::Error && target.object.name.as_deref() == Some("params") {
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
        match value.ty {
            Ty::Null if is_optional => {}
            ty if is_optional => self.check(
                Source {
                    ty: ty.non_null(db),
                    ..value
                },
                property.ty,
                destination,
            ),
            _ => self.check(value, property.ty, destination),
        }
    }

    fn unknown_property(&mut self, name: &Name, key: ExprId, target: Target<'db>) {
        if self.checker.drops(self.extra_severity(target)) {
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
        let remedy = guess
            .filter(|_| self.checker.body.string(key).is_some())
            .map(|guess| Remedy::Respell(guess.into()));
        self.report(
            code,
            self.extra_severity(target),
            key,
            target.destination,
            message,
            remedy,
        );
    }

    fn check_computed(&mut self, key: ExprId, value: ExprId, target: Target<'db>) {
        match target.object.rest {
            Rest::Typed(rest) => self.check(
                self.source(value),
                rest,
                Destination {
                    role: Role::Value,
                    // Official quirk: the value of a computed name stops no build.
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
                    self.extra_severity(target),
                    key,
                    target.destination,
                    message,
                    None,
                );
            }
        }
    }

    fn extra_severity(&self, target: Target<'db>) -> Severity {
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
