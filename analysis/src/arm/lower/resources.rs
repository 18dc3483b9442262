//! Resources, and what they share with modules: loops, conditions and dependencies.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{DeclContext, Lowering};
use crate::arm::{CopyLoop, Expression, LanguageVersion, Object, Resource};
use crate::deployment::{
    ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, dependencies, has_late_guard, is_omitted_from_template,
    naming,
};
use crate::hir::{Anchor, Decl, DeclKind, Expr, declarations};

impl<'db> Lowering<'db> {
    /// In the official compiler's order: nested resources from the inside out, other resources, then modules.
    pub(super) fn resources(&mut self) -> Vec<Resource> {
        let db = self.db;
        let is_deployed =
            |decl: &&Decl<'db>| matches!(decl.kind(db), DeclKind::Resource | DeclKind::Module);
        let mut decls: Vec<Decl<'db>> = declarations(db, self.file)
            .iter()
            .filter(is_deployed)
            .copied()
            .collect();
        let outer_end = |decl: &Decl<'db>| {
            decl.parent(db)
                .map(|outer| Reverse(outer.source(db).whole.end()))
        };
        decls.sort_by_key(|decl| (decl.kind(db) == DeclKind::Module, Reverse(outer_end(decl))));
        let mut resources = Vec::with_capacity(decls.len());
        for decl in decls {
            resources.extend(self.deployed(&DeclContext::of(db, decl)));
        }
        resources
    }

    /// What stands in the template for a resource or a module.
    pub(super) fn deployed(&mut self, context: &DeclContext<'db>) -> Vec<Resource> {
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
        self.under_policy(context, undecorated)
    }

    /// All but the `identity` and the `body`.
    pub(super) fn outline(&mut self, context: &DeclContext<'db>) -> Resource {
        let repeat = match context.body.value.map(|value| &context.body[value]) {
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
            repeat,
            condition: self.condition(context),
            is_existing: context.decl.header(self.db).is_existing,
            depends_on: self.depends_on(context),
            ..Resource::default()
        }
    }

    fn resource(&mut self, context: &DeclContext<'db>) -> Resource {
        if has_late_guard(self.db, context.decl) {
            let what = "a resource inside one whose condition is a runtime value. Move it out, with `parent`";
            self.unsupported(context.decl.at(Anchor::Name), what);
        }
        let mut resource = Resource {
            options: self.options(context),
            ..self.outline(context)
        };
        let entries = context
            .body
            .object()
            .map_or(&[][..], |object| context.body.entries(object));
        let identity = &mut resource.identity;
        if context.body.decorator("patch").is_some() && !resource.is_existing {
            identity.push("method", "PATCH");
        }
        match self.resource_type(context).filter(|it| !it.is_azure()) {
            Some(foreign) => {
                let key = if self.language == LanguageVersion::V2_2Experimental {
                    "extension"
                } else {
                    "import"
                };
                identity.push(key, &foreign.extension);
                if self.language == LanguageVersion::V2_2Experimental && !foreign.version.is_empty()
                {
                    identity.push("type", foreign.name.as_str());
                    identity.push("apiVersion", &*foreign.version);
                } else {
                    identity.push("type", foreign.to_string().as_str());
                }
                resource
                    .body
                    .push("properties", self.members(context, entries, &["dependsOn"]));
            }
            None => {
                identity.push("type", self.type_name(context));
                identity.push("apiVersion", self.api_version(context));
                self.add_placement(context, identity);
                identity.push("name", self.full_name(context));
                resource.body =
                    self.members(context, entries, &["name", "scope", "parent", "dependsOn"]);
            }
        }
        self.add_metadata(context.decl, &context.body.decorators, &mut resource.body);
        resource
    }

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
            // Official quirk: an item of a loop is listed once for each index that is written, even if two are alike.
            // An index in another declaration counts once, however often that declaration is used.
            if let Some(index) = reference.index.filter(|it| it.decl != context.decl)
                && !inherited.insert((index.decl, index.expr, own.clone()))
            {
                continue;
            }
            entries.push(own);
            entries.extend(self.also_awaited(&target));
        }
        entries
    }
}
