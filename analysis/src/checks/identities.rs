//! Resources and modules that would deploy to one and the same id.

use super::clashes;
use crate::db::Db;
use crate::deployment::{Operand, Scope, denoted, parent, written_scope};
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, ExprId, declarations};
use crate::infer::{infer, module_body};
use crate::resolve::{TargetScope, target_scope};
use crate::types::azure_resource;

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let deployed = declarations(db, file)
        .iter()
        .filter(|it| matches!(it.kind(db), DeclKind::Resource | DeclKind::Module));
    let named = deployed.filter_map(|&decl| identity(db, decl).map(|identity| (identity, decl)));
    let report = |(decl, other): (Decl<'db>, Decl<'db>)| {
        let (code, what) = match decl.kind(db) {
            DeclKind::Module => ("BCP122", "name and scope"),
            _ => ("BCP121", "type, name and scope"),
        };
        let message = format!(
            "`{}` has the same {what}, and one deployment cannot hold both.",
            other.name(db)
        );
        let mut finding = Finding::error(code, decl.at(name(db, decl)?), message);
        finding.point_to(other.at(name(db, other)?), "The other one.");
        Some(finding)
    };
    clashes(named).into_iter().filter_map(report).collect()
}

#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
struct Identity<'db> {
    /// The parent, or the resource that is the scope.
    holder: Option<Decl<'db>>,
    /// Without a holder, the kind of scope and its ids. Then the type and the name. All in lower case.
    parts: Vec<String>,
}

/// `None` unless all of it is known at compile time.
#[salsa::tracked(returns(as_ref))]
fn identity<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Identity<'db>> {
    let literal = |it: &Operand<'db>| {
        infer(db, it.decl)
            .ty(it.expr)
            .as_str(db)
            .map(|text| text.to_lowercase())
    };
    let name = literal(&Operand::new(decl, name(db, decl)?))?;
    let kind = match decl.kind(db) {
        DeclKind::Module => module_body(db, decl).map(|_| String::new())?,
        _ if decl.header(db).is_existing => return None,
        _ => azure_resource(db, decl)?.name.to_lowercase(),
    };
    let body = decl.body(db);
    // Conditions may exclude each other.
    if body
        .condition()
        .is_some_and(|condition| infer(db, decl).ty(condition).as_bool(db) != Some(true))
    {
        return None;
    }
    let holder = parent(db, decl)
        .cloned()
        .or_else(|| denoted(db, decl, body.field("scope")?));
    let mut parts = Vec::new();
    match (&holder, written_scope(db, decl)) {
        (Some(holder), _) if holder.index.is_none() => {}
        (None, Ok(scope)) if body.field("parent").is_none() => {
            parts.push(
                Scope::level(&scope, target_scope(db, decl.file(db)))
                    .map(TargetScope::name)?
                    .to_owned(),
            );
            parts.extend(
                scope
                    .operands()
                    .map(literal)
                    .collect::<Option<Vec<String>>>()?,
            );
        }
        _ => return None,
    }
    parts.extend([kind, name]);
    Some(Identity {
        holder: holder.map(|holder| holder.target),
        parts,
    })
}

fn name(db: &dyn Db, decl: Decl<'_>) -> Option<ExprId> {
    decl.body(db).field("name")
}
