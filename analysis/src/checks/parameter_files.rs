//! The rules of parameter files, chiefly that one and its template have the same parameters.

use rustc_hash::FxHashSet;
use tricep_codes as codes;

use super::Context;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::FixHint;
use crate::hir::{Anchor, DeclKind, Expr, Name, declarations_of};
use crate::interface::{assigned_parameter, linked_interface, parameter_values, using};
use crate::spelling::closest;
use crate::types::{Property, list};

/// Whether this is a parameter file that does not say what it is for.
pub fn lacks_using(db: &dyn Db, file: File) -> bool {
    file.kind(db) == FileKind::Parameters && using(db, file).is_none()
}

pub(super) fn check(context: &mut Context<'_>) {
    if context.file.kind(context.db) == FileKind::Parameters {
        reserved_base(context);
        against_template(context);
    }
}

/// Even a declaration of the file's own cannot be read as `base`.
fn reserved_base(context: &mut Context<'_>) {
    let db = context.db;
    for (expr, target) in context.bindings.values() {
        if target.name(db) == "base"
            && matches!(context.body[expr], Expr::Name(_))
            && declarations_of(db, context.file, DeclKind::Extends)
                .next()
                .is_none()
        {
            let message = "In a parameter file, `base` means the values that `extends` inherits. Give this another name.";
            context.report(codes::BASE_WITHOUT_EXTENDS, expr, message);
        }
    }
}

fn against_template(context: &mut Context<'_>) {
    let (db, decl) = (context.db, context.decl);
    if !matches!(context.kind, DeclKind::Using | DeclKind::ParamValue) {
        return;
    }
    let interface = using(db, context.file).and_then(|using| linked_interface(db, using));
    let Some(params) = interface
        .and_then(|it| it.params.as_object(db))
        .map(|it| it.properties())
    else {
        return;
    };
    let name = decl.name(db);
    if using(db, context.file) == Some(decl) {
        missing(context, params);
    } else if context.kind == DeclKind::ParamValue
        && !name.is_empty()
        && assigned_parameter(db, decl).is_none()
    {
        let guess = closest(name, params.iter().map(|param| param.name.as_str()));
        let hint = guess.map_or("For a value of your own, use `var`.".into(), |guess| {
            format!("Did you mean `{guess}`?")
        });
        let finding = context.report(
            codes::UNKNOWN_PARAMETER,
            Anchor::Name,
            format!("The template has no parameter `{name}`. {hint}"),
        );
        finding.fix_hint = guess.map(|guess| FixHint::Respell(guess.into()));
    }
}

fn missing<'db>(context: &mut Context<'db>, params: &[Property<'db>]) {
    let db = context.db;
    let given: FxHashSet<&Name> = parameter_values(db, context.file)
        .map(|it| it.name(db))
        .collect();
    let missing: Vec<&Property<'db>> = params
        .iter()
        .filter(|it| it.is_required(db) && !given.contains(&it.name))
        .collect();
    if let Some(first) = missing.first() {
        let message = format!(
            "The template needs a value for {}.",
            list(missing.iter().map(|param| &param.name))
        );
        let at = context.body.target.map_or(Anchor::Name, Anchor::Expr);
        let finding = context.report(codes::MISSING_PARAMETER, at, message);
        finding.related = first.origin.map(|origin| (origin, "Declared here.".into()));
        finding.fix_hint = Some(FixHint::AddParameters(
            missing.iter().map(|param| param.name.clone()).collect(),
        ));
    }
}
