//! Resources and modules that would deploy to one and the same id.
//!
//! Only ids that are constants are compared, and only of declarations without a
//! condition. Names that differ in letter case alone are one id to Azure, and get a warning.
//! `existing` resources are compared among themselves, since a template can list each id only once.

use rustc_hash::FxHashMap;
use tricep_codes as codes;

use super::clashes;
use crate::db::Db;
use crate::deployment::{Identity, identity};
use crate::files::File;
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, ExprId, Name, declarations};
use crate::infer::infer;

pub(super) fn find<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let deployed = declarations(db, file)
        .iter()
        .filter(|it| matches!(it.kind(db), DeclKind::Resource | DeclKind::Module));
    let mut identities = Vec::new();
    for &decl in deployed {
        if let Some(identity) = constant_identity(db, decl) {
            identities.push(((identity, decl.header(db).is_existing), decl));
        }
    }
    let spelt = identities
        .iter()
        .map(|&(identity, decl)| ((identity, spelling(db, decl)), decl));
    let same_spelling: FxHashMap<Decl<'db>, Decl<'db>> = clashes(spelt).into_iter().collect();

    let mut findings = Vec::new();
    for (decl, other) in clashes(identities) {
        let exact = same_spelling.get(&decl).copied();
        findings.extend(clash(db, decl, exact.unwrap_or(other), exact.is_some()));
    }
    findings
}

fn clash<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    other: Decl<'db>,
    is_spelt_alike: bool,
) -> Option<Finding<'db>> {
    let (code, what) = match decl.kind(db) {
        DeclKind::Module => (codes::DUPLICATE_MODULE, "name and scope"),
        _ => (codes::DUPLICATE_RESOURCE, "type, name and scope"),
    };
    let (place, other_name) = (decl.at(name(db, decl)?), other.name(db));
    let mut finding = if decl.header(db).is_existing {
        if !is_spelt_alike {
            return None;
        }
        let message = format!("`{other_name}` already stands for this resource. Keep one.");
        Finding::new(code, place, message)
    } else if is_spelt_alike {
        let message =
            format!("`{other_name}` has the same {what}, and one deployment cannot hold both.");
        Finding::new(code, place, message)
    } else {
        // The official compiler builds this, so it cannot be an error.
        let message = format!(
            "`{other_name}` has the same {what} apart from letter case, which Azure ignores. One deployment cannot hold both."
        );
        Finding::new(codes::RESOURCE_NAMES_DIFFER_IN_CASE, place, message)
    };
    finding.point_to(other.at(name(db, other)?), "The other one.");
    Some(finding)
}

/// The name in the author's letter case. A query of its own, so that `find` reads no bodies.
#[salsa::tracked(returns(as_ref))]
fn spelling<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Name> {
    infer(db, decl).ty(name(db, decl)?).as_str(db).cloned()
}

/// `None` unless all of it is known at compile time, and the declaration has no condition that may fail.
#[salsa::tracked(returns(as_ref))]
fn constant_identity<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Identity<'db>> {
    // Conditions may exclude each other.
    let is_conditional = decl
        .body(db)
        .condition()
        .is_some_and(|condition| infer(db, decl).ty(condition).as_bool(db) != Some(true));
    if is_conditional {
        return None;
    }
    identity(db, decl).filter(Identity::is_constant)
}

fn name(db: &dyn Db, decl: Decl<'_>) -> Option<ExprId> {
    decl.body(db).field("name")
}
