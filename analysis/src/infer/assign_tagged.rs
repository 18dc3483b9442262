//! Assignment to a tagged union: the value's tag picks the variant to check it against.

use tricep_codes as codes;

use super::assign::{Assignment, Destination, Role, Source, Strictness};
use crate::finding::{FixHint, Severity};
use crate::hir::Expr;
use crate::spelling::closest;
use crate::types::{Flags, Kind, Rest, Tagged, Ty};

impl<'db> Assignment<'_, 'db> {
    /// Checks `source` against the variant that its tag picks. `ty` is `tagged` as a type.
    pub(super) fn check_tagged(
        &mut self,
        source: Source<'db>,
        ty: Ty<'db>,
        tagged: &'db Tagged<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let name = &tagged.tag;
        let Some(given) = source.ty.as_object(db) else {
            return;
        };
        let is_literal = matches!(self.written_expr(source), Some(Expr::Object(_)));
        let tag = given.property(name);
        let Some(tag) = tag.filter(|tag| !tag.flags.contains(Flags::HINT)) else {
            // Any other object may have the tag without its type saying so.
            if is_literal && given.rest == Rest::Closed {
                self.report_missing_tag(source, ty, tagged, destination);
            }
            return;
        };
        if let Some(text) = tag.ty.as_str(db)
            && let Some(variant) = tagged.variant(db, text)
        {
            return self.check(source, variant, destination);
        }

        let written = self
            .checker
            .body
            .property(source.expr, name)
            .filter(|_| is_literal);
        let value = written.map_or(source.part(tag.ty), |value| self.source(value));
        let has_known_values = tag.ty.choices(db).is_some();
        let is_string = tag.ty.non_null(db).fits(db, Ty::String);
        let valid_tags = || tagged.tag_property(db).ty;
        if !is_string || (has_known_values && !tag.ty.fits(db, valid_tags())) {
            let first_variant = tagged.variants.first();
            let is_lenient = first_variant.is_some_and(|(_, variant)| variant.is_lenient(db));
            // A provider may lack a variant, but a resource's name is certainly a string.
            let is_resource_name = destination.role == Role::Body && name == "name";
            let strictness = if is_lenient && (is_string || !is_resource_name) {
                Strictness::Lenient
            } else {
                Strictness::Strict
            };
            let destination = destination
                .with_role(Role::Tag(name))
                .with_strictness(strictness);
            return self.check(value, valid_tags(), destination);
        }
        if *tag.ty.kind(db) != Kind::Any && (written.is_some() || has_known_values) {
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
    }

    /// Reports an object literal that lacks the tag, and a property that looks like it misspelt.
    fn report_missing_tag(
        &mut self,
        source: Source<'db>,
        ty: Ty<'db>,
        tagged: &'db Tagged<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let name = &tagged.tag;
        let severity = if destination.role == Role::Body {
            Severity::Error
        } else {
            self.severity(ty, destination)
        };
        let tags = tagged.tag_property(db).ty.display(db);
        let message = format!("`{name}` is needed, to say which kind this is: `{tags}`.");
        let fix_hint = FixHint::AddProperties(source.expr, vec![name.clone()]);
        self.report(
            codes::MISSING_DISCRIMINATOR,
            severity,
            self.anchor_of_object(source, destination),
            destination,
            message,
            Some(fix_hint),
        );

        let body = self.checker.body;
        let misspelt = body
            .properties(source.expr)
            .find(|(key, ..)| closest(key, [name.as_str()]).is_some());
        if let Some((given, key, _)) = misspelt {
            let message = format!("There is no property `{given}` here. Did you mean `{name}`?");
            let fix_hint = FixHint::Respell(name.clone());
            self.report(
                codes::MISSPELT_PROPERTY,
                severity,
                key,
                destination,
                message,
                Some(fix_hint),
            );
        }
    }
}
