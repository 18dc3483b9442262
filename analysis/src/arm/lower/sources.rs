//! Lowering for the planner: with the source of each expression, modules as references, and
//! resources as written.

use rustc_hash::FxHashMap;

use super::{DeclContext, Lowering};
use crate::arm::{
    BuildError, Expression, Module, Object, Resource, SourceRef, Template, object,
    overrides_allowed,
};
use crate::db::Db;
use crate::deployment::{ONLY_IF_MODIFIED, ONLY_IF_NOT_EXISTS, WritePolicy, write_policy};
use crate::files::File;
use crate::hir::{Decl, ExprId, declarations};
use crate::resolve::link;

#[derive(Default)]
pub(super) struct Sources<'db> {
    /// Among the declarations of its file. Imports bring in those of other files.
    positions: FxHashMap<Decl<'db>, u32>,
}

pub(in crate::arm) fn lower_with_sources<'db>(
    db: &'db dyn Db,
    file: File,
) -> Result<Template, BuildError<'db>> {
    let mut lowering = Lowering::new(db, file);
    lowering.sources = Some(Sources::default());
    let template = lowering.template();
    lowering.finish(template)
}

/// The template of `file` with one output for each of its `tests`, which holds that test's
/// `params`.
pub fn lower_test_arguments<'db>(
    db: &'db dyn Db,
    file: File,
    tests: &[Decl<'db>],
) -> Result<Template, BuildError<'db>> {
    let mut lowering = Lowering::new(db, file);
    lowering.sources = Some(Sources::default());
    let mut template = lowering.template();
    template.outputs = Object::default();
    for &test in tests {
        let context = DeclContext::of(db, test);
        let params = context.body.field("params");
        let value = params.map(|params| lowering.expression(&context, params));
        let output = object([("value", value.unwrap_or_default())]);
        template.outputs.push(test.name(db), output);
    }
    lowering.finish(template)
}

impl<'db> Lowering<'db> {
    pub(super) fn is_for_plan(&self) -> bool {
        self.sources.is_some()
    }

    pub(super) fn source_ref(
        &mut self,
        decl: Decl<'db>,
        expr: Option<ExprId>,
    ) -> Option<SourceRef> {
        let positions = &mut self.sources.as_mut()?.positions;
        let file = decl.file(self.db);
        if !positions.contains_key(&decl) {
            positions.extend(declarations(self.db, file).iter().copied().zip(0..));
        }
        let position = *positions.get(&decl)?;
        Some(SourceRef {
            file,
            position,
            expr,
        })
    }

    /// Only calls and accesses can fail. An `if` stays bare, because the lowering moves accesses
    /// into its branches.
    pub(super) fn located(
        &mut self,
        decl: Decl<'db>,
        expr: ExprId,
        lowered: Expression,
    ) -> Expression {
        let needs_source = match &lowered {
            Expression::Call(name, _) => name != "if",
            other => matches!(other, Expression::Access(_)),
        };
        if needs_source && let Some(source) = self.source_ref(decl, Some(expr)) {
            return Expression::Located(Box::new((source, lowered)));
        }
        lowered
    }

    pub(super) fn module_reference(&self, module: Decl<'db>) -> Option<Module> {
        if !self.is_for_plan() {
            return None;
        }
        Some(Module::File {
            file: link(self.db, module).file()?,
            overrides_allowed: overrides_allowed(self.db, module),
        })
    }

    /// The decorator becomes an option, whose argument is its condition if it has one.
    pub(super) fn with_policy_as_option(
        &mut self,
        context: &DeclContext<'db>,
        mut resource: Resource,
    ) -> Resource {
        let (name, condition) = match write_policy(self.db, context.decl) {
            WritePolicy::Always => return resource,
            WritePolicy::IfMissing { condition } => (ONLY_IF_NOT_EXISTS, condition),
            WritePolicy::IfModified { condition } => (ONLY_IF_MODIFIED, condition),
        };
        let arguments = self.expressions(context, condition.as_slice());
        resource.options.push(name, arguments);
        resource
    }
}
