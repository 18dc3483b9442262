//! Moves one resource, or all, to the newest API version under which the file gets no new error or warning.
//! A stable version is never replaced with a preview, nor any with one that would change a value made from an id.
//!
//! ```bicep
//! resource cache 'Microsoft.Sql/servers/communicationLinks@$02000-01-01' existing = {
//!   name: 'server/link'
//! }
//! ```
//! Update to the newest API version that still checks
//! ```bicep
//! resource cache 'Microsoft.Sql/servers/communicationLinks@2014-04-01' existing = {
//!   name: 'server/link'
//! }
//! ```

use rowan::TextRange;

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::trial::Trial;
use crate::upgrade::{newer_api_versions, version_range};
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::effects::respelled_id_reader;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, declarations};
use tricep_analysis::types::azure_resource;
use tricep_compiler::diagnostics::Severity;

struct Outdated<'db> {
    resource: Decl<'db>,
    /// Where its version is written.
    range: TextRange,
    /// Newest first.
    newer: Vec<&'static str>,
}

/// How much text may be checked in all, which takes a few seconds.
const TRIED_BYTES: usize = 32 << 20;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, file, decl) = (cx.db, cx.file, cx.decl?);
    decl.body(db)
        .target
        .filter(|&it| decl.source(db).range(it).contains_range(cx.range))?;
    let outdated = outdated(db, decl)?;
    cx.offer_costly(
        Kind::Rewrite,
        "Update to the newest API version that still checks",
        || update(db, file, vec![outdated]),
    )
}

pub(super) fn offer_all(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, file) = (cx.db, cx.file);
    let mut all = declarations(db, file)
        .iter()
        .filter_map(|&decl| outdated(db, decl))
        .peekable();
    all.peek()?;
    let title = "Update all API versions to the newest that still check";
    cx.offer_costly(Kind::Source, title, || update(db, file, all.collect()))
}

fn outdated<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Outdated<'db>> {
    let (resource, range) = (azure_resource(db, decl)?, version_range(db, decl)?);
    let newer = newer_api_versions(db, &resource.name, &resource.version);
    (!newer.is_empty()).then_some(Outdated {
        resource: decl,
        range,
        newer,
    })
}

/// Drops the versions that spell the type in another letter case, where that matters. Returns why, if it dropped any.
fn drop_respelling_versions<'db>(db: &'db dyn Db, outdated: &mut Outdated<'db>) -> Option<String> {
    let mut reason = None;
    outdated.newer.retain(|version| {
        let Some(reader) = respelled_id_reader(db, outdated.resource, version) else {
            return true;
        };
        reason = Some(format!(
            "Nothing was changed. {version} spells the type in another letter case, which would change the id that \
             `{}` uses as text.",
            reader.name(db)
        ));
        false
    });
    reason
}

fn update<'db>(
    db: &'db dyn Db,
    file: File,
    mut all: Vec<Outdated<'db>>,
) -> Result<Vec<TextEdit>, String> {
    let (mut trial, mut edits, mut obstacle) = (Trial::new(db), Vec::new(), String::new());
    for outdated in &mut all {
        if let Some(reason) = drop_respelling_versions(db, outdated) {
            obstacle = reason;
        }
    }
    all.retain(|it| !it.newer.is_empty());
    if all.is_empty() {
        return Err(obstacle);
    }
    let mut trials_left = TRIED_BYTES / file.text(db).len();
    // Most resources take the newest version, so many are tried at once. A group that fails is halved.
    let mut pending: Vec<(&[Outdated<'db>], usize)> = vec![(&all, 0)];
    while let Some((group, rank)) = pending.pop() {
        trials_left = trials_left
            .checked_sub(1)
            .ok_or("Too many versions need trying. Update a few resources first.")?;
        let settled = edits.len();
        edits.extend(
            group
                .iter()
                .map(|it| TextEdit::replace(file, it.range, it.newer[rank])),
        );
        let Some(problem) = trial.new_problem(&[file], &edits, Severity::Warning) else {
            continue;
        };
        edits.truncate(settled);
        if let [
            Outdated {
                newer: versions, ..
            },
        ] = group
        {
            obstacle = format!(
                "No newer version checks. {} gives {problem}",
                versions[rank]
            );
            pending.extend((rank + 1 < versions.len()).then_some((group, rank + 1)));
        } else {
            let (first, second) = group.split_at(group.len() / 2);
            pending.extend([(second, 0), (first, 0)]);
        }
    }
    if edits.is_empty() {
        Err(obstacle)
    } else {
        Ok(edits)
    }
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent, check_applies, check_refused};

    /// `accountType` gave way to `sku` in 2016.
    fn account(version: &str) -> String {
        format!(
            "resource a 'Microsoft.Storage/storageAccounts@{version}' = {{\n  name: 'abc'\n  location: 'x'\n  \
             properties: {{ accountType: 'Standard_LRS' }}\n}}\n"
        )
    }

    #[test]
    fn it_stops_before_a_version_that_breaks() {
        check(
            "Update to",
            &account("$02015-01-01"),
            &account("2015-06-15"),
        );
        check(
            "Update all",
            &format!("$0{}", account("2015-05-01-preview")),
            &account("2015-06-15"),
        );
        check_refused("Update to", &account("$02015-06-15"));
        check_absent("Update", &account("$02999-01-01"));
    }

    #[test]
    fn an_id_that_is_used_as_text_keeps_its_letter_case() {
        let scope = "resource links 'microsoft.insights/privateLinkScopes@$02021-07-01-preview' existing = { name: 'a' }\n";
        let lock = "resource lock 'Microsoft.Authorization/locks@2020-05-01' existing = { scope: links, name: 'b' }\n";
        for user in [
            "var name = uniqueString(links.id)",
            "var alias = links\nvar name = guid(alias.id)",
            "output kind string = links.type",
            &format!("{lock}var name = guid(lock.id)"),
        ] {
            check_refused("Update to", &format!("{scope}{user}"));
        }
        for user in [
            "var name = uniqueString(links.name)",
            lock,
            "resource p 'Microsoft.Network/privateEndpoints@2024-05-01' = {\n  name: 'p'\n  \
             properties: { privateLinkServiceConnections: [{ properties: { privateLinkServiceId: links.id } }] }\n}",
        ] {
            check_applies("Update to", &format!("{scope}{user}"));
        }
    }

    #[test]
    fn a_resource_that_must_stay_behind_does_not_hold_back_the_others() {
        let link = |name: &str, version: &str| {
            format!(
                "resource {name} 'Microsoft.Sql/servers/communicationLinks@{version}' existing = {{ name: 'a/b' }}\n"
            )
        };
        let file =
            |old: &str, version: &str| link("b", version) + &account(old) + &link("c", version);
        check(
            "Update all",
            &format!("$0{}", file("2015-01-01", "2000-01-01")),
            &file("2015-06-15", "2014-04-01"),
        );
    }
}
