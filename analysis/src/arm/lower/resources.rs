//! Resource declarations, and what they share with modules: loops, conditions and `dependsOn`.
//!
//! A resource is first lowered as if it had no write policy (`@onlyIfNotExists`,
//! `@onlyIfModified`). `twins` and `only_if_modified` then replace it with the resources that carry
//! the policy out.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{DeclContext, Lowering};
use crate::arm::{CopyLoop, Expression, LanguageVersion, Object, Resource};
use crate::deployment::{
    ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, dependencies, has_runtime_guard,
    is_omitted_from_template, naming,
};
use crate::hir::{Anchor, Decl, DeclKind, Expr, declarations};

impl<'db> Lowering<'db> {
    /// All of the template's resources, modules included.
    pub(super) fn resources(&mut self) -> Vec<Resource> {
        let db = self.db;
        let is_deployed =
            |decl: &&Decl<'db>| matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module);
        let mut decls: Vec<Decl<'db>> = declarations(db, self.file)
            .iter()
            .filter(is_deployed)
            .copied()
            .collect();
        // Official quirk: nested resources come first, from the inside out, then other resources,
        // then modules.
        let outer_end = |decl: &Decl<'db>| {
            decl.parent(db)
                .map(|outer| Reverse(outer.source(db).whole.end()))
        };
        decls.sort_by_key(|decl| (decl.kind(db) == DeclKind::Module, Reverse(outer_end(decl))));
        let mut resources = Vec::with_capacity(decls.len());
        for decl in decls {
            resources.extend(self.lower_deployed(&DeclContext::of(db, decl)));
        }
        resources
    }

    /// What stands in the template for a resource or a module.
    pub(super) fn lower_deployed(&mut self, context: &DeclContext<'db>) -> Vec<Resource> {
        let (db, decl) = (self.db, context.decl);
        if decl.kind(db) == DeclKind::Module {
            return vec![self.module(context)];
        }
        if decl.header(db).is_existing
            && (!self.is_symbolic() || is_omitted_from_template(db, decl))
        {
            return Vec::new();
        }
        let undecorated = self.resource(context);
        if self.is_for_plan() {
            return vec![self.with_policy_as_option(context, undecorated)];
        }
        self.apply_write_policy(context, undecorated)
    }

    /// What resources and modules have in common: all but the `identity` and the `body`.
    pub(super) fn outline(&mut self, context: &DeclContext<'db>) -> Resource {
        let copy_loop = match context.body.value.map(|value| &context.body[value]) {
            Some(&Expr::For { iterable, .. }) => {
                let size = context
                    .body
                    .decorator("batchSize")
                    .and_then(|(_, call)| call.args.first());
                Some(CopyLoop {
                    count: self.count(context, iterable),
                    batch_size: size.map(|&it| self.expression(context, it)),
                })
            }
            _ => None,
        };
        Resource {
            symbol: self.symbol_name(context.decl),
            source: self.source_ref(context.decl, None),
            copy_loop,
            condition: self.condition(context),
            is_existing: context.decl.header(self.db).is_existing,
            depends_on: self.depends_on(context),
            ..Resource::default()
        }
    }

    fn resource(&mut self, context: &DeclContext<'db>) -> Resource {
        if has_runtime_guard(self.db, context.decl) {
            let what = "a resource inside one whose condition is a runtime value. Move it out, with `parent`";
            self.unsupported(context.decl.at(Anchor::Name), what);
        }
        let mut resource = Resource {
            options: self.options(context),
            ..self.outline(context)
        };
        let entries = match context.body.object() {
            Some(object) => context.body.entries(object),
            None => &[],
        };
        let identity = &mut resource.identity;
        if context.body.decorator("patch").is_some() && !resource.is_existing {
            identity.push("method", "PATCH");
        }
        if let Some(ty) = self.resource_type(context)
            && !ty.is_azure()
        {
            // An extension gets the whole body as `properties`, even the name.
            self.add_extension_type(ty, identity);
            let properties = self.members(context, entries, &["dependsOn"]);
            resource.body.push("properties", properties);
        } else {
            identity.push("type", self.type_name(context));
            identity.push("apiVersion", self.api_version(context));
            self.add_placement(context, identity);
            identity.push("name", self.full_name(context));
            let lowered_elsewhere = ["name", "scope", "parent", "dependsOn"];
            resource.body = self.members(context, entries, &lowered_elsewhere);
            // Official quirk: the body may replace these, with a warning.
            for key in ["type", "apiVersion"] {
                if let Some(value) = resource.body.remove(key) {
                    resource.identity.set(key, value);
                }
            }
            // A deployment that is declared as a resource says in its body where it runs.
            for key in ["subscriptionId", "resourceGroup"] {
                if self.is_for_plan()
                    && self.type_name(context).as_str() == Some(crate::arm::DEPLOYMENT_TYPE)
                    && let Some(value) = resource.body.remove(key)
                {
                    resource.identity.set(key, value);
                }
            }
        }
        self.add_metadata(context.decl, &context.body.decorators, &mut resource.body);
        resource
    }

    /// Adds the members that name an extension and one of its resource types.
    fn add_extension_type(&self, ty: &crate::types::Resource<'db>, identity: &mut Object) {
        let is_v2_2 = self.language == LanguageVersion::V2_2Experimental;
        let key = if is_v2_2 { "extension" } else { "import" };
        identity.push(key, &ty.extension);
        if is_v2_2 && !ty.version.is_empty() {
            identity.push("type", ty.name.as_str());
            identity.push("apiVersion", &*ty.version);
        } else {
            identity.push("type", ty.to_string().as_str());
        }
    }

    /// The `@options` of a resource: the decorators that Resource Manager itself acts on.
    fn options(&mut self, context: &DeclContext<'db>) -> Object {
        let mut options = Object::default();
        for &decorator in context.body.decorators.iter().rev() {
            let Expr::Call(call) = &context.body[decorator] else {
                continue;
            };
            match (call.name.text.as_str(), &*call.args) {
                ("nullIfNotFound", []) | ("retryOn" | "waitUntil", _) => {
                    options.push(&call.name.text, self.expressions(context, &call.args))
                }
                (
                    "description" | "batchSize" | "patch" | ONLY_IF_MODIFIED | ONLY_IF_NOT_EXISTS,
                    _,
                ) => {}
                (name, _) => {
                    _ = self.unsupported(context.decl.at(decorator), &format!("this `@{name}`"))
                }
            }
        }
        options
    }

    fn depends_on(&mut self, context: &DeclContext<'db>) -> Vec<Expression> {
        let naming = naming(self.db, self.file);
        let mut references: Vec<_> = dependencies(self.db, context.decl, naming).iter().collect();
        references.sort_by_key(|reference| reference.target.name(self.db));
        let mut entries = Vec::new();
        let mut inherited = FxHashSet::default();
        for reference in references {
            let target = self.referred(context, reference);
            let is_whole_loop = target.index.is_none() && target.decl.header(self.db).is_loop;
            let own: Expression = if is_whole_loop {
                (&self.symbol_name(target.decl)).into()
            } else {
                self.address(&target)
            };
            // Official quirk: an item of a loop is listed once for each index that is written, even
            // if two are alike. An index in another declaration counts once, however often that
            // declaration is used.
            if let Some(index) = reference.index.filter(|it| it.decl != context.decl)
                && !inherited.insert((index.decl, index.expr, own.clone()))
            {
                continue;
            }
            entries.push(own);
            entries.extend(self.extra_dependency(&target));
        }
        entries
    }
}
