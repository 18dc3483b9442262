//! `@onlyIfModified({ types: [...] })` on a module call.
//!
//! A registry module exists only as JSON, so every module is treated as its finished template.
//! `survey` goes down through the nested deployments with a sketch of each one's arguments, and
//! decides for each resource of the listed types. `always-modified` reports its obstacles, and the
//! build carries out its [`Changes`], so the two cannot disagree.
//!
//! `when` and `secretsVersion` reach each level through one added parameter. So do the
//! ingredients of the secrets that were computed on the way.

mod refusals;
mod repeats;
mod rewrite;
mod survey;

use std::sync::Arc;

use self::repeats::would_collide;
use self::survey::{Changes, survey};
use super::finished::{declared_types, finished_template, linked_file};
use super::{DeclContext, Lowering};
use crate::arm::{Expression, JsonText, Object, Resource, call, object, write};
use crate::config::config;
use crate::db::Db;
use crate::deployment::modified_options;
use crate::files::File;
use crate::hir::{Anchor, Decl, ExprId, Name};
use crate::template::from_arm_json;

/// The parameter that is added to each template on the way, with `when` and `secretsVersion`.
const OPTIONS: &str = "tricepOnlyIfModified";
/// Its member for what the secrets in the arguments are computed from.
const INGREDIENTS: &str = "ingredients";

/// Why some resources of a listed type are deployed every time.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct ModuleObstacle {
    /// The item of `types`.
    pub item: ExprId,
    /// A clause that can follow "because".
    pub reason: String,
    /// Whether a `secretsVersion` would remove it.
    pub needs_version: bool,
}

/// The types that a module call could list, as its template spells them.
pub fn deployed_types<'db>(db: &'db dyn Db, module: Decl<'db>) -> Option<&'db [Name]> {
    Some(types_in_file(db, linked_file(db, module)?).as_ref()?)
}

#[salsa::tracked(returns(deref))]
pub fn module_obstacles<'db>(db: &'db dyn Db, module: Decl<'db>) -> Vec<ModuleObstacle> {
    let Some(options) = modified_options(db, module) else {
        return Vec::new();
    };
    let context = DeclContext::of(db, module);
    let mut lowering = Lowering::new(db, module.file(db));
    let params = context.body.field("params");
    let arguments = params.map(|it| lowering.arguments(&context, it));
    let mut outline = lowering.outline(&context);
    lowering.add_placement(&context, &mut outline.identity);
    survey(db, module, &options, &outline, arguments.as_ref()).1
}

impl<'db> Lowering<'db> {
    /// Makes a loop of modules serial if its iterations would collide on a decorated resource.
    pub(in crate::arm::lower) fn keep_probes_apart(
        &self,
        module: Decl<'db>,
        deployment: &mut Resource,
    ) {
        let db = self.db;
        let is_built = !self.is_for_plan() && self.dry_run.is_none() && self.build_error.is_none();
        if is_built
            && linked_file(db, module).is_some_and(|it| would_collide(db, deployment, it))
            && let Some(copy_loop) = &mut deployment.copy_loop
        {
            copy_loop.batch_size = Some(1.into());
        }
    }

    /// Applies the decorator of a module call, if it has one, to its `arguments` and `template`.
    /// `outline` is its deployment so far.
    pub(in crate::arm::lower) fn decorate_module(
        &mut self,
        context: &DeclContext<'db>,
        outline: &Resource,
        arguments: &mut Option<Expression>,
        template: &mut Expression,
    ) {
        let db = self.db;
        let Some(options) = modified_options(db, context.decl) else {
            return;
        };
        let mut passed = Object::default();
        for (name, value) in [
            ("when", options.when),
            ("secretsVersion", options.secrets_version),
        ] {
            if let Some(value) = value {
                passed.push(name, self.expression(context, value));
            }
        }
        let Expression::Json(text) = template else {
            return;
        };
        if config(db, self.file).always_deploy {
            return;
        }
        let Some(changes) = survey(db, context.decl, &options, outline, arguments.as_ref()).0
        else {
            return;
        };
        if !changes.ingredients.is_empty() {
            passed.push(
                INGREDIENTS,
                call("createArray", changes.ingredients.clone()),
            );
        }
        let Some(decorated) = rewritten(text, changes, !passed.is_empty()) else {
            let what = "`@onlyIfModified` in a module that is so large";
            self.unsupported(context.decl.at(Anchor::Name), what);
            return;
        };
        *text = Arc::new(decorated);
        if !passed.is_empty() {
            let mut all = arguments.take().unwrap_or_default().into_object();
            all.push(OPTIONS, object([("value", passed.into())]));
            *arguments = Some(all.into());
        }
    }
}

fn rewritten(text: &JsonText, changes: Changes<'_>, has_options: bool) -> Option<JsonText> {
    let json = from_arm_json(&text.written()).ok()?;
    write(&rewrite::template(json, changes, has_options)?).ok()
}

#[salsa::tracked]
fn types_in_file(db: &dyn Db, file: File) -> Option<Vec<Name>> {
    let found = declared_types(finished_template(db, file).as_ref()?);
    Some(found.into_iter().map(Name::from).collect())
}

fn received_ingredients() -> Expression {
    let options = call("parameters", [OPTIONS.into()]);
    call("tryGet", [options, INGREDIENTS.into()])
}
