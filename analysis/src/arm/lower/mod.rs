//! Lowering: from a checked Bicep file to the [`Template`] that deploys it.
//!
//! Most of Bicep has a direct counterpart: `a + b` is `add(a, b)`, and a parameter `p` is
//! `parameters('p')`. The work lies in what a template lacks. It has no symbol to read a resource's
//! name or id from, no imports, no variable that may depend on a deployed resource, and loops only
//! in a few places. So lowering copies: the name of a resource goes into every id that needs it, an
//! import into every template that uses it, and a variable that reads a resource into each of its
//! uses.
//!
//! There are two types to know:
//!
//! - [`Lowering`] holds the state for one file. Each submodule adds the methods for one part of the
//!   language to it.
//! - [`DeclContext`] says which declaration an `ExprId` belongs to and, for a loop, which iteration
//!   is meant. Copying an expression from another declaration means lowering it with that
//!   declaration's context.
//!
//! Take `output id string = disks[2].id`, where `disks` is a loop of resources. `add_declaration`
//! starts on the output, and `expression` hands its value to `access`. That asks `target` what
//! `disks[2]` is, and gets the context of `disks` with the index `2`. `read` knows that an id needs
//! no request to Azure, so `id` builds `resourceId(type, name)`. The name is lowered in the context
//! of `disks`, where `2` takes the place of `copyIndex()`.
//!
//! What must stay true:
//!
//! - Lowering never panics. A file with errors gives a meaningless template, which callers must not
//!   write.
//! - Methods return an `Expression`, not a `Result`. The first build error is stored by `fail`,
//!   later expressions lower to null at once, and `finish` returns the error. Every entry point
//!   must call `finish`.
//! - Copying can grow exponentially, so recursion goes through `within_limits`, and lowered
//!   expressions are duplicated with `copy`. Both count against the limits.
//! - Decisions that diagnostics need too (what is inlined, scopes, dependencies) are made in
//!   `crate::deployment`. This module only carries them out.
//!
//! The same code runs in three modes: a build, a dry run that only looks for build errors
//! (`dry_run`), and a lowering for the planner that keeps source positions (`sources`). Separate
//! walkers would be simpler each, but `check` and `plan` could then disagree with `build`.

mod accesses;
mod dry_run;
mod expressions;
mod extensions;
mod identity;
mod imports;
mod indirect;
mod json_imports;
mod loads;
mod modules;
mod only_if_modified;
mod reads;
mod resources;
mod schemas;
mod sources;
mod twins;
mod type_paths;

use rustc_hash::FxHashMap;
use tricep_codes as codes;

use self::dry_run::DryRun;
pub use self::dry_run::build_errors;
use self::extensions::add_local_extension;
pub(super) use self::extensions::into_setting;
use self::imports::Imports;
use self::loads::Load;
pub(super) use self::modules::secret_reference;
pub use self::only_if_modified::{
    ModuleObstacle, deployed_types, module_obstacles, resource_obstacle,
};
use self::sources::Sources;
pub use self::sources::lower_test_arguments;
pub(super) use self::sources::lower_with_sources;
use super::expression::NODE_SIZE;
use super::incomplete::completed;
use super::write::copy_members;
use super::{BuildError, Expression, Function, LanguageVersion, Object, Template, object};
use crate::config::config;
use crate::db::Db;
use crate::deployment::{ENGINE_FEATURES, Naming, is_inlined, naming};
use crate::files::{File, FileKind};
use crate::finding::{Finding, Place};
use crate::hir::{Anchor, Body, Decl, DeclKind, ExprId, Name, declarations};
use crate::infer::{Inference, infer};
use crate::limits;
use crate::resolve::{Bindings, TargetScope, bindings, target_scope};
use crate::template::{EXPORT_KEY, EXPORTED_VARIABLES_KEY, FUNCTION_NAMESPACE};
use crate::types::description;

/// The template of a `.bicep` file without errors, or why it cannot have one.
pub(super) fn lower<'db>(db: &'db dyn Db, file: File) -> Result<Template, BuildError<'db>> {
    let mut lowering = Lowering::new(db, file);
    let template = lowering.template();
    lowering.finish(template)
}

/// The state of lowering one file.
pub(super) struct Lowering<'db> {
    db: &'db dyn Db,
    file: File,
    language: LanguageVersion,
    imports: Imports<'db>,
    /// The variable that holds the result of each `load*` call that is not written in place.
    loaded: FxHashMap<Load<'db>, Name>,
    /// Set when only errors are wanted, and no template.
    dry_run: Option<DryRun<'db>>,
    /// Set when the template is for the planner.
    sources: Option<Sources<'db>>,
    /// What `@onlyIfModified` asks for, until the template is complete.
    if_modified: Vec<only_if_modified::Request>,
    /// Set inside an expression whose resources must come with their names: see `arm::incomplete`.
    is_completing: bool,
    /// The first error. From then on every expression lowers to null at once.
    build_error: Option<BuildError<'db>>,
    /// Roughly the bytes produced so far, for `limits::INLINED_BYTES`.
    size: usize,
    /// The length of the modules' templates so far.
    embedded: usize,
    /// How deeply the current expression is nested, for `limits::EXPRESSION_DEPTH`.
    depth: usize,
}

/// A declaration whose expressions are being lowered. For a loop of resources or modules, it stands
/// for one of them.
#[derive(Clone)]
pub(super) struct DeclContext<'db> {
    decl: Decl<'db>,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
    inference: &'db Inference<'db>,
    /// The expressions that set `Lowering::is_completing`.
    completed: &'db [ExprId],
    /// The iteration that another declaration refers to, such as the `2` of `disks[2]`. It takes
    /// the place of `copyIndex()`.
    index: Option<Expression>,
}

impl<'db> DeclContext<'db> {
    pub(super) fn of(db: &'db dyn Db, decl: Decl<'db>) -> DeclContext<'db> {
        DeclContext {
            decl,
            body: decl.body(db),
            bindings: bindings(db, decl),
            inference: infer(db, decl),
            completed: completed(db, decl),
            index: None,
        }
    }
}

impl<'db> Lowering<'db> {
    pub(super) fn new(db: &'db dyn Db, file: File) -> Lowering<'db> {
        let mut lowering = Lowering {
            imports: Imports::of(db, file),
            ..Lowering::without_names(db, file)
        };
        lowering.name_loads();
        lowering
    }

    /// Like `new`, but imports and loaded files get no generated names.
    fn without_names(db: &'db dyn Db, file: File) -> Lowering<'db> {
        Lowering {
            db,
            file,
            language: language(db, file),
            imports: Imports::default(),
            loaded: FxHashMap::default(),
            dry_run: None,
            sources: None,
            if_modified: Vec::new(),
            is_completing: false,
            build_error: None,
            size: 0,
            embedded: 0,
            depth: 0,
        }
    }

    /// `result`, or the build error that was recorded since the last call.
    pub(super) fn finish<T>(&mut self, result: T) -> Result<T, BuildError<'db>> {
        self.build_error.take().map_or(Ok(result), Err)
    }

    /// The value after a declaration's `=`.
    pub(super) fn value(&mut self, context: &DeclContext<'db>) -> Expression {
        context
            .body
            .value
            .map(|value| self.expression(context, value))
            .unwrap_or_default()
    }

    fn template(&mut self) -> Template {
        let (db, file) = (self.db, self.file);
        let mut template = Template {
            scope: target_scope(db, file),
            language: self.language,
            ..Template::default()
        };
        let mut exported_variables: Vec<(&Name, Expression)> = Vec::new();
        self.add_loaded(&mut template.variables);
        for &decl in declarations(db, file) {
            self.add_declaration(
                &DeclContext::of(db, decl),
                &mut template,
                &mut exported_variables,
            );
        }
        if template.scope == TargetScope::Local {
            add_local_extension(self.language, &mut template.extensions);
        }
        if !exported_variables.is_empty() {
            exported_variables.sort_by_key(|(name, _)| *name);
            let entries: Vec<Expression> = exported_variables
                .into_iter()
                .map(|(_, entry)| entry)
                .collect();
            template.metadata.push(EXPORTED_VARIABLES_KEY, entries);
        }
        template.resources = self.resources();
        self.add_imports(&mut template);
        self.lower_if_modified(&mut template);
        template
    }

    /// Adds any declaration but a resource or a module.
    fn add_declaration(
        &mut self,
        context: &DeclContext<'db>,
        template: &mut Template,
        exported_variables: &mut Vec<(&'db Name, Expression)>,
    ) {
        let (db, decl) = (self.db, context.decl);
        let name = decl.name(db);
        match decl.kind(db) {
            DeclKind::Metadata => template.metadata.push(name, self.value(context)),
            DeclKind::Type => template
                .definitions
                .push(name, self.exported(context, Self::declared_schema)),
            DeclKind::Func => template.functions.push(self.function(context, name)),
            DeclKind::Param => template.parameters.push(name, self.parameter(context)),
            DeclKind::Var if !is_inlined(db, decl) => {
                template.variables.push(name, self.value(context));
                if decl.header(db).is_exported {
                    exported_variables.push((name, self.exported_variable(context)));
                }
            }
            DeclKind::Extension => self.add_extension(context, &mut template.extensions),
            DeclKind::Output => template.outputs.push(name, self.output(context)),
            DeclKind::Assert => template.asserts.push(name, self.value(context)),
            _ => {}
        }
    }

    fn parameter(&mut self, context: &DeclContext<'db>) -> Object {
        let mut schema = self.declared_schema(context);
        if context.body.value.is_some() {
            schema.push("defaultValue", self.value(context));
        }
        schema
    }

    fn output(&mut self, context: &DeclContext<'db>) -> Object {
        let mut schema = self.declared_schema(context);
        let passed = context
            .body
            .value
            .and_then(|value| self.passed_resource(context, value));
        match passed.unwrap_or_else(|| self.value(context)) {
            Expression::Loop(repeated) => schema.push("copy", object(copy_members(&repeated))),
            value => schema.push("value", value),
        }
        schema
    }

    /// Lowers a `func`. `name` is what the template calls it: `namespace.name`, or a bare name in
    /// the default namespace.
    fn function(&mut self, context: &DeclContext<'db>, name: &str) -> Function {
        let parameter = |&local| {
            let local: &crate::hir::Local = &context.body[local];
            let mut schema = local
                .annotation
                .map(|ty| self.schema(context.decl, ty))
                .unwrap_or_default();
            schema.push("name", &local.name.text);
            schema
        };
        let parameters = context.body.params.iter().map(parameter).collect();
        let mut output = context
            .body
            .annotation
            .map(|ty| self.schema(context.decl, ty))
            .unwrap_or_default();
        output.push("value", self.value(context));
        let annotations = self.exported(context, |lowering, context| {
            let mut annotations = Object::default();
            // Official quirk: `@metadata` on a function is dropped.
            if let Some((described, _)) = context.body.decorator("description") {
                lowering.add_metadata(context.decl, &[described], &mut annotations);
            }
            annotations
        });
        let (namespace, name) = function_name(name);
        Function {
            namespace,
            name,
            parameters,
            output,
            metadata: metadata_of(annotations),
        }
    }

    /// The schema that `schema` builds, with the export mark if this file exports the declaration.
    fn exported(
        &mut self,
        context: &DeclContext<'db>,
        schema: fn(&mut Self, &DeclContext<'db>) -> Object,
    ) -> Object {
        let mut schema = schema(self, context);
        if context.decl.header(self.db).is_exported && context.decl.file(self.db) == self.file {
            schema.annotate(EXPORT_KEY, true);
        }
        schema
    }

    fn exported_variable(&mut self, context: &DeclContext<'db>) -> Expression {
        let name = Some(("name", context.decl.name(self.db).into()));
        let description = description(context.body, &context.body.decorators)
            .map(|text| ("description", text.into()));
        let ty = context
            .body
            .annotation
            .map(|ty| ("type", self.schema(context.decl, ty).into()));
        object([name, description, ty].into_iter().flatten())
    }

    /// Whether the template keys its resources by symbolic name, and does not list them in an
    /// array.
    fn is_symbolic(&self) -> bool {
        self.language != LanguageVersion::V1
    }

    fn is_parameter_file(&self) -> bool {
        self.file.kind(self.db) == FileKind::Parameters
    }

    /// Runs one step of the recursion within the bounds on depth and size.
    fn within_limits<T: Default>(
        &mut self,
        place: Place<'db>,
        step: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.size += NODE_SIZE;
        if self.depth >= limits::EXPRESSION_DEPTH || self.size > limits::INLINED_BYTES {
            let message = "The template grows too large or too deep here. Variables that read a resource or module, \
                           and the names of resources, are copied to each place that uses them.";
            self.fail(Finding::new(codes::LIMIT_EXCEEDED, place, message));
        }
        if self.build_error.is_some() {
            return T::default();
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Clones `expression`, and counts the clone against the limit on size.
    fn copy(&mut self, expression: &Expression) -> Expression {
        self.size += expression.size();
        if self.size > limits::INLINED_BYTES {
            self.overflow()
        } else {
            expression.clone()
        }
    }

    /// Records that the limit on size was passed, where no better place is known than the first
    /// declaration.
    fn overflow(&mut self) -> Expression {
        let first = declarations(self.db, self.file)[0];
        self.within_limits(first.at(Anchor::Name), |_| Expression::Null)
    }

    /// Records a build error, unless there is one already. Returns a placeholder to carry on with.
    fn fail(&mut self, finding: Finding<'db>) -> Expression {
        self.build_error.get_or_insert_with(|| Box::new(finding));
        Expression::Null
    }

    /// Fails with "A template cannot express `what`."
    pub(super) fn unsupported(&mut self, place: Place<'db>, what: &str) -> Expression {
        self.fail(Finding::new(
            codes::NO_TEMPLATE_FORM,
            place,
            format!("A template cannot express {what}."),
        ))
    }
}

fn language(db: &dyn Db, file: File) -> LanguageVersion {
    let is_on = |feature: &str| config(db, file).feature(feature);
    match naming(db, file) {
        Naming::Classic => LanguageVersion::V1,
        _ if is_on("moduleExtensionConfigs") => LanguageVersion::V2_2Experimental,
        _ if ENGINE_FEATURES.into_iter().any(is_on) => LanguageVersion::V2_1Experimental,
        Naming::Symbolic => LanguageVersion::V2,
    }
}

/// Splits `namespace.name`. A name without a dot is in the default namespace.
fn function_name(name: &str) -> (Name, Name) {
    let (namespace, name) = name.split_once('.').unwrap_or((FUNCTION_NAMESPACE, name));
    (namespace.into(), name.into())
}

fn metadata_of(mut owner: Object) -> Object {
    owner.remove("metadata").unwrap_or_default().into_object()
}
