//! What `@onlyIfNotExists` and `@onlyIfModified` mean for the resource that they stand on.

use crate::markdown;
use crate::symbol::{Mention, MentionSite};
use tricep_analysis::arm::resource_obstacle;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, WritePolicy, modified_options, write_policy,
};
use tricep_analysis::hir::DeclKind;

const HOW: &str = "A nested deployment compares digests of the body and of the live state with a record of the last \
    write, and writes the resource unless both match. The first run writes, and so does the one after a failed write.";

const COSTS: &str = "What-if and preflight cannot see this resource: build previews with `--config alwaysDeploy=true`. \
    It takes three of the scope's 800 history entries, and two runs at once collide on their names.";

const VERSION: &str = "**Secrets are not compared.** A changed secret is deployed only along with a new `secretsVersion`, \
    and drift in secrets and in properties that Azure does not return is not seen.";

const IN_MODULE: &str = "In this call's copy of the module, at any depth, each resource of the listed types is written \
    only if it is modified.";

pub(super) fn section<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<String> {
    let (decl, body) = (mention.decl, mention.decl.body(db));
    let is_module = decl.kind(db) == DeclKind::Module;
    if !(is_module || decl.kind(db) == DeclKind::Resource) || decl.header(db).is_existing {
        return None;
    }
    let is_decorator = matches!(mention.site, MentionSite::Expr(expr) if body.decorators.contains(&expr))
        && [ONLY_IF_NOT_EXISTS, ONLY_IF_MODIFIED].contains(&mention.name);
    let is_property = matches!(mention.site, MentionSite::Key { object, key, .. }
        if body.ancestors(key).any(|it| Some(it) == body.object())
            && (Some(object) != body.object() || mention.name != "dependsOn"));
    let unless = |condition: Option<_>| {
        let text = |it| {
            markdown::code(&markdown::shortened(
                decl.at(tricep_analysis::hir::Anchor::Expr(it)).text(db),
                80,
            ))
        };
        condition.map_or(String::new(), |it| {
            format!(" When {} is false, it is deployed normally.", text(it))
        })
    };
    let name = decl.name(db);
    let options = modified_options(db, decl);
    let version = match options.as_ref().and_then(|it| it.secrets_version) {
        Some(_) => format!("\n\n{VERSION}"),
        None => String::new(),
    };
    if is_module && let Some(options) = options {
        let is_shown = is_decorator || mention.site == MentionSite::Name;
        let unless = unless(options.when);
        return is_shown.then(|| format!("{IN_MODULE} {HOW}{unless}{version}\n\n{COSTS}"));
    }
    match write_policy(db, decl) {
        WritePolicy::IfMissing { condition }
            if is_property || is_decorator || mention.site == MentionSite::Name =>
        {
            Some(format!(
                "**Applied only at creation.** `@onlyIfNotExists` skips `{name}` once it exists, so edits and drift stay as \
             they are.{}",
                unless(condition)
            ))
        }
        WritePolicy::IfModified { condition }
            if is_decorator || mention.site == MentionSite::Name =>
        {
            Some(match resource_obstacle(db, decl) {
                None => format!("{HOW}{}{version}\n\n{COSTS}", unless(condition)),
                Some(obstacle) => format!(
                    "**Warning:** `{name}` is deployed every time, because {}.",
                    markdown::description(&obstacle.reason)
                ),
            })
        }
        WritePolicy::Always if is_decorator => Some(format!(
            "The condition is always false, so `{name}` is deployed normally."
        )),
        _ => None,
    }
}
