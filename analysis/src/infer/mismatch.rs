//! The message and the fix for a value of the wrong type.

use tricep_codes::{self as codes, Code};
use tricep_syntax::quote;

use super::assign::{Assignment, Destination, Role, Source};
use crate::finding::FixHint;
use crate::hir::Name;
use crate::spelling::closest;
use crate::types::{Choices, Detail, Ty, list};

impl<'db> Assignment<'_, 'db> {
    /// Reports that `source` does not fit `target`.
    pub(super) fn report_mismatch(
        &mut self,
        source: Source<'db>,
        target: Ty<'db>,
        destination: Destination<'db>,
    ) {
        let db = self.checker.db;
        let severity = self.severity(target, destination);
        // Listing an enum's values only helps if the value has their base type.
        let choices = target
            .choices(db)
            .filter(|choices| source.ty.non_null(db).base(db) == choices.values[0].base(db));
        let guess = choices
            .as_ref()
            .and_then(|choices| self.closest_choice(source.ty, choices));
        let (code, subject) = code_and_subject(destination.role, guess.is_some());

        let is_secret = destination.is_secure
            || target.contains_secrets(db)
            || !self.checker.may_show_plain_value();
        // A guess is close to the value, so it would give most of a secret away.
        let guess = guess.filter(|_| !is_secret);
        let detail = if is_secret {
            Detail::SECRET
        } else {
            Detail::BRIEF
        };
        let given = source.ty.display_with(db, detail);

        let allowed =
            choices.map(|choices| list(choices.values.iter().map(|value| value.display(db))));
        let wanted = match &allowed {
            Some(allowed) => format!("one of {allowed}"),
            None => format!("`{}`", target.non_null(db).display(db)),
        };
        let pronoun = if source.is_whole { "this" } else { "here it" };
        let mut message = format!("{subject} must be {wanted}, but {pronoun} is `{given}`.");
        if let Some(guess) = guess {
            message += &format!(" Did you mean `{}`?", quote(guess));
        }

        // `FixHint::NotAllowed` lets the user override the enum, which takes a known set of values.
        let has_known_values =
            source.ty.choices(db).is_some_and(|it| !it.is_open) && !source.ty.is_nullable(db);
        let is_tag = matches!(destination.role, Role::Tag(_));
        let fix_hint = match allowed {
            Some(allowed) if has_known_values && !is_tag => Some(FixHint::NotAllowed {
                value: given,
                allowed,
                guess: guess.cloned(),
            }),
            _ => guess.cloned().map(FixHint::Respell),
        };
        self.report(code, severity, source.expr, destination, message, fix_hint);
    }

    /// The value among `choices` that the string `given` is probably a misspelling of.
    fn closest_choice(&mut self, given: Ty<'db>, choices: &Choices<'db>) -> Option<&'db Name> {
        let db = self.checker.db;
        if !self.checker.budget.try_search_names(choices.values.len()) {
            return None;
        }
        // Values are compared with their quotes, so that even those of one letter count as close.
        let given = quote(given.as_str(db)?);
        let values = choices.values.iter().filter_map(|it| it.as_str(db));
        let candidates: Vec<(String, &Name)> = values.map(|it| (quote(it), it)).collect();
        let guess = closest(&given, candidates.iter().map(|(quoted, _)| quoted.as_str()))?;
        let (_, value) = candidates.iter().find(|(quoted, _)| quoted == guess)?;
        Some(*value)
    }
}

/// The code of a mismatch, and the words that its message starts with.
fn code_and_subject(role: Role<'_>, is_misspelt: bool) -> (Code, String) {
    match role {
        Role::Value | Role::Body => (codes::TYPE_MISMATCH, "The value".into()),
        Role::Property(name) | Role::Tag(name) if is_misspelt => {
            (codes::MISSPELT_VALUE, format!("`{name}`"))
        }
        Role::Property(name) | Role::Tag(name) => {
            (codes::PROPERTY_TYPE_MISMATCH, format!("`{name}`"))
        }
        Role::Item => (codes::ITEM_TYPE_MISMATCH, "Each item".into()),
        Role::ArgumentItem => (codes::TYPE_MISMATCH, "Each item".into()),
        Role::Spread => (
            codes::SPREAD_ITEM_MISMATCH,
            "Each item that is spread".into(),
        ),
        Role::Argument => (codes::ARGUMENT_TYPE_MISMATCH, "The argument".into()),
    }
}
