//! What a search can tell from how one mention, declaration or file is written.

use super::{Identity, Layer, Tie};
use crate::symbol::{Mention, MentionSite};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, Entry, Expr, declarations, declarations_of};
use tricep_analysis::interface::{linked_interface, parameter_values, using};
use tricep_analysis::resolve::ExprRef;
use tricep_analysis::types::OUTPUTS;

pub(super) fn layer_of<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Layer {
    let body = mention.decl.body(db);
    let is_property = match mention.site {
        MentionSite::Key { .. } | MentionSite::Argument(_) | MentionSite::TypeMember(..) => true,
        MentionSite::Expr(expr) => matches!(body[expr], Expr::Member { .. } | Expr::Index { .. }),
        MentionSite::Type(ty) => body[ty].accessed().is_some(),
        _ => false,
    };
    if is_property && mention.namespace(db).is_none() {
        Layer::Properties
    } else {
        Layer::Names
    }
}

/// Between the values called `name` in the parameter files that `file` extends, and its template's parameter.
pub(super) fn inherited<'db>(db: &'db dyn Db, file: File, name: &str) -> Option<Tie<'db>> {
    if file.kind(db) != FileKind::Parameters {
        return None;
    }
    let place = declarations_of(db, file, DeclKind::Extends)
        .next()?
        .at(Anchor::Whole);
    let values = parameter_values(db, file).filter(|it| it.name(db) == name);
    let parameter =
        using(db, file).and_then(|using| linked_interface(db, using)?.params.property(db, name));
    let parameter = parameter.map(|parameter| Identity::of_property(None, parameter));
    Some(Tie {
        identities: values.map(Identity::Declaration).chain(parameter).collect(),
        place,
        mention: None,
    })
}

/// Whether this is a key of the literal after `params:`.
pub(super) fn is_module_argument<'db>(db: &'db dyn Db, key: Place<'db>) -> bool {
    let (Anchor::Expr(expr), body) = (key.anchor, key.decl.body(db)) else {
        return false;
    };
    key.decl.kind(db) == DeclKind::Module && body.parent(expr) == body.field("params")
}

/// Whether a module's `params` are more than a literal with one key for each parameter.
pub(super) fn has_computed_arguments<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    let is_call = matches!(decl.kind(db), DeclKind::Module | DeclKind::Test);
    let Some(params) = body.field("params").filter(|_| is_call) else {
        return false;
    };
    let Expr::Object(entries) = &body[params] else {
        return true;
    };
    entries.iter().any(|entry| match *entry {
        Entry::Property { key, .. } => body.string(key).is_none(),
        Entry::Spread(_) => true,
    })
}

/// Whether it does more with some `outputs` than to pick one by name.
pub(super) fn uses_all_outputs<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let body = decl.body(db);
    body.exprs.iter().any(|(expr, _)| {
        let is_outputs = body.named_access(expr).is_some_and(|it| it.1 == OUTPUTS);
        let pick = || body.named_access(body.access_into(expr)?);
        is_outputs && pick().is_none()
    })
}

/// The first read like `reference(id).outputs.name` or `deployment().properties.parameters.name` in `file`.
pub(super) fn read_of_deployment<'db>(
    db: &'db dyn Db,
    file: File,
    section: &str,
    name: &str,
) -> Option<Place<'db>> {
    if file.kind(db) != FileKind::Bicep {
        return None;
    }
    for &decl in declarations(db, file) {
        let body = decl.body(db);
        let owner_of = |access, key: &str| {
            let (owner, written) = body.named_access(access)?;
            written.eq_ignore_ascii_case(key).then_some(owner)
        };
        for (expr, _) in body.exprs.iter() {
            if let Some(entries) = owner_of(expr, name)
                && let Some(record) = owner_of(entries, section)
                && is_record(
                    db,
                    decl.expr_ref(owner_of(record, "properties").unwrap_or(record)),
                )
            {
                return Some(decl.at(expr));
            }
        }
    }
    None
}

fn is_record<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let call = value.resolve_value(db).builtin_call(db);
    call.is_some_and(|call| matches!(call.name.text.as_str(), "reference" | "deployment"))
}
