//! Replaces a resource type that is not known with the one that was probably meant, at a version that it has.
//!
//! ```bicep
//! resource logs $0'Microsoft.Storage/storageAcounts@2023-05-01' existing = { name: 'logs' }
//! ```
//! Change to `'Microsoft.Storage/storageAccounts@2023-05-01'`
//! ```bicep
//! resource logs 'Microsoft.Storage/storageAccounts@2023-05-01' existing = { name: 'logs' }
//! ```

use tricep_codes as codes;
use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::catalog::{self, Catalog};
use tricep_analysis::effects::{RESPELLS_ID, respelled_id_reader};
use tricep_analysis::hir::{Anchor, DeclKind};
use tricep_analysis::spelling::closest;
use tricep_analysis::types::resource_of;

/// The names are long and alike, so one that differs by more is rather a type that is too new for the catalog.
const MAX_TYPOS: usize = 2;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, place) = (
        cx.db,
        problem
            .finding
            .filter(|it| {
                matches!(
                    it.code,
                    codes::UNKNOWN_RESOURCE_TYPE | codes::INVALID_RESOURCE_TYPE
                )
            })?
            .place,
    );
    let (decl, catalog) = (place.decl, catalog::azure(db));
    if decl.kind(db) != DeclKind::Resource
        || decl.body(db).target.map(Anchor::Expr) != Some(place.anchor)
    {
        return None;
    }
    let written = decl.header(db).target.as_ref()?;
    let (own, version) = written.split_once('@').unwrap_or((written, ""));
    let outer = decl
        .parent(db)
        .map(|it| resource_of(db, it).as_ref())
        .transpose()
        .ok()?;
    let name = known_name(
        catalog,
        &outer.map_or_else(|| own.to_owned(), |outer| format!("{}/{own}", outer.name)),
    )?;
    let own = if outer.is_some() {
        name.rsplit('/').next()?
    } else {
        name
    };
    let inherited =
        outer.filter(|it| version.is_empty() && catalog.resource(name, &it.version).is_some());
    let (text, version) = match inherited {
        Some(outer) => (quote(own), outer.version.as_str()),
        None => {
            let version = known_version(catalog, name, version)?;
            (quote(&format!("{own}@{version}")), version)
        }
    };
    let title = match respelled_id_reader(db, decl, version) {
        Some(_) => format!("Change to `{text}`, {RESPELLS_ID}"),
        None => format!("Change to `{text}`"),
    };
    cx.offer(Kind::Fix, title, || vec![place.replace(db, text)])
}

fn known_name(catalog: &'static Catalog, written: &str) -> Option<&'static str> {
    let names = catalog.type_names().iter().copied();
    let is_near = |name: &&str| {
        strsim::levenshtein(&name.to_lowercase(), &written.to_lowercase()) <= MAX_TYPOS
    };
    names
        .clone()
        .find(|it| it.eq_ignore_ascii_case(written))
        .or_else(|| closest(written, names).filter(is_near))
}

/// The version that was current on the date written. A preview only if one was asked for.
fn known_version(catalog: &'static Catalog, name: &str, written: &str) -> Option<&'static str> {
    let mut versions = catalog.versions(name).iter().map(|it| it.api_version());
    versions
        .find(|it| *it <= written && it.len() <= written.len())
        .or_else(|| Some(catalog.preferred_version(name)?.api_version()))
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    fn account(ty: &str, more: &str) -> String {
        format!("resource a 'Microsoft.{ty}' existing = {{\n  name: 'abc'\n{more}}}")
    }

    #[test]
    fn a_wrong_or_missing_version_becomes_a_known_one() {
        let known = account("Storage/storageAccounts@2023-01-01", "");
        check(
            "Change to",
            &account("$0Storage/storageAccounts@2023-01-02", ""),
            &known,
        );
        let links = "Sql/servers/communicationLinks";
        let link = |ty: &str| account(ty, "").replace("abc", "a/b");
        check(
            "Change to",
            &link(&format!("$0{links}")),
            &link(&format!("{links}@2014-04-01")),
        );
    }

    #[test]
    fn a_nested_type_keeps_its_short_form() {
        let with = |child: &str| {
            let nested = format!("  resource b '{child}' existing = {{ name: 'default' }}\n");
            account("Storage/storageAccounts@2023-01-01", &nested)
        };
        check(
            "Change to `'blobServices'`",
            &with("$0blobService"),
            &with("blobServices"),
        );
    }

    #[test]
    fn a_type_that_is_only_new_is_left_alone() {
        check_absent(
            "Change to",
            &account("$0Storage/storageCabinets@2023-01-01", ""),
        );
    }
}
