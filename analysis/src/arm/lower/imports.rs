//! Imported types, variables and functions.
//!
//! A template cannot refer to another file, so each import is copied into it, along with all that
//! the import refers to in turn. Those indirect imports, and the members of an `import * as`, have
//! no name in the importing file. They get the generated name `_N.name`, where `N` numbers the file
//! that they come from.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tricep_syntax::is_identifier;

use super::json_imports::{json_function, json_references};
use super::loads::{Load, hoisted};
use super::{DeclContext, Lowering};
use crate::arm::{Expression, Template, object};
use crate::db::Db;
use crate::files::{File, FileKind, relative_path};
use crate::hir::{
    Decl, DeclKind, Expr, ExprId, Name, TypeExpr, TypeId, declarations, declarations_of,
};
use crate::infer::Callee;
use crate::resolve::artifact::Artifact;
use crate::resolve::{Export, bindings, exported_through, exports, imported, link};
use crate::template::ORIGIN_KEY;

/// Everything that a file imports, directly or not, with its name in the template.
#[derive(Default)]
pub(super) struct Imports<'db> {
    /// Each with the name that the importing file gives it, if any.
    symbols: IndexMap<Export<'db>, Option<Name>, FxBuildHasher>,
    /// Each with its path from the importing file, or its registry reference.
    pub(super) files: FxHashMap<File, String>,
    generated_names: FxHashMap<Unnamed<'db>, Name>,
}

/// What needs a name in the template, and gets none from the importing file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unnamed<'db> {
    Symbol(Export<'db>),
    Load(Load<'db>),
}

impl<'db> Imports<'db> {
    pub(super) fn of(db: &'db dyn Db, file: File) -> Imports<'db> {
        let mut imports = Imports::default();
        for &decl in declarations(db, file) {
            match decl.kind(db) {
                DeclKind::ImportedName => imports
                    .symbols
                    .extend(imported(db, decl).map(|it| (it.clone(), Some(decl.name(db).clone())))),
                DeclKind::ImportedAll => {
                    for export in link(db, decl)
                        .file()
                        .into_iter()
                        .flat_map(|file| exports(db, file))
                    {
                        imports.symbols.entry(export.clone()).or_default();
                    }
                }
                _ => {}
            }
        }
        // Add what the imports refer to. The map is its own work list.
        let mut next = 0;
        while let Some((symbol, _)) = imports.symbols.get_index(next) {
            for referred in references(db, symbol) {
                imports.symbols.entry(referred).or_default();
            }
            next += 1;
        }
        let files: IndexSet<File> = imports.symbols.keys().map(|symbol| symbol.file).collect();
        imports.files = files
            .iter()
            .map(|&source| (source, source_name(db, file, &files, source)))
            .collect();
        imports.generate_names(db);
        imports
    }

    /// The variable that holds the result of each `load*` call in an imported declaration.
    pub(super) fn loads(&self) -> impl Iterator<Item = (Load<'db>, Name)> {
        self.generated_names
            .iter()
            .filter_map(|(it, name)| match it {
                Unnamed::Load(load) => Some((*load, name.clone())),
                Unnamed::Symbol(_) => None,
            })
    }

    /// Names all that the importing file does not name, with the official compiler's numbering.
    fn generate_names(&mut self, db: &'db dyn Db) {
        let mut all: Vec<(File, &str, Unnamed<'db>)> = Vec::new();
        for (symbol, given_name) in &self.symbols {
            if given_name.is_none() {
                all.push((symbol.file, &symbol.name, Unnamed::Symbol(symbol.clone())));
            }
            if let Some(decl) = symbol.decl {
                for load in hoisted(db, decl) {
                    all.push((symbol.file, "$", Unnamed::Load(load)));
                }
            }
        }
        all.sort_by_cached_key(|(file, name, unnamed)| {
            let path = self.files[file].to_ascii_uppercase();
            // An underscore sorts before `$`.
            let name = name.to_lowercase().replace('_', " ");
            let offset = match unnamed {
                Unnamed::Load((decl, expr)) => Some(decl.source(db).range(*expr).start()),
                Unnamed::Symbol(_) => None,
            };
            (path, name, offset)
        });

        // Official quirk: one counter numbers both the files and whatever has no identifier to put
        // after the dot, which gives names such as `_1._2`.
        let mut count = 0;
        let mut next_number = || {
            count += 1;
            format!("_{count}")
        };
        let mut prefixes = FxHashMap::default();
        for (file, name, unnamed) in all {
            let prefix: &String = prefixes.entry(file).or_insert_with(&mut next_number);
            let suffix = if is_identifier(name) {
                name.to_owned()
            } else {
                next_number()
            };
            self.generated_names
                .insert(unnamed, format!("{prefix}.{suffix}").into());
        }
    }
}

impl<'db> Lowering<'db> {
    /// What the template calls a type, variable or function of any file.
    pub(super) fn template_name(&self, symbol: &Export<'db>) -> Name {
        let given = self.imports.symbols.get(symbol).and_then(Option::as_ref);
        given
            .or_else(|| {
                self.imports
                    .generated_names
                    .get(&Unnamed::Symbol(symbol.clone()))
            })
            .unwrap_or(&symbol.name)
            .clone()
    }

    pub(super) fn own_name(&self, decl: Decl<'db>) -> Name {
        self.template_name(&declared(self.db, decl))
    }

    pub(in crate::arm) fn add_imports(&mut self, template: &mut Template) {
        let mut all: Vec<(Name, Export<'db>)> = self
            .imports
            .symbols
            .keys()
            .map(|symbol| (self.template_name(symbol), symbol.clone()))
            .collect();
        // Official quirk: functions go by the names that they were declared with, which orders
        // their namespaces.
        all.sort_by_cached_key(|(name, symbol)| match symbol.kind {
            DeclKind::Func => (symbol.name.to_lowercase(), name.clone()),
            _ => (String::new(), name.clone()),
        });
        for (name, symbol) in all {
            let context = symbol.decl.map(|decl| DeclContext::of(self.db, decl));
            match (symbol.kind, context) {
                (DeclKind::Var, Some(context)) => {
                    template.variables.push(&name, self.value(&context))
                }
                (DeclKind::Var, None) => template.variables.push(&name, self.copied(&symbol)),
                (DeclKind::Type, context) => {
                    let mut schema = match context {
                        Some(context) => self.declared_schema(&context),
                        None => self.copied(&symbol).into_object(),
                    };
                    schema.annotate(ORIGIN_KEY, self.origin(&symbol));
                    template.definitions.push(&name, schema);
                }
                (_, context) => {
                    let mut function = match context {
                        Some(context) => self.function(&context, &name),
                        None => json_function(&name, self.copied(&symbol).into_object()),
                    };
                    function.metadata.set(ORIGIN_KEY, self.origin(&symbol));
                    template.functions.push(function);
                }
            }
        }
    }

    /// The metadata that says which file an import came from, and under which name.
    fn origin(&self, symbol: &Export<'db>) -> Expression {
        let source = (
            "sourceTemplate",
            self.imports.files[&symbol.file].as_str().into(),
        );
        let is_renamed = self.imports.symbols[symbol]
            .as_ref()
            .is_some_and(|given| *given != symbol.name);
        object(
            std::iter::once(source)
                .chain(is_renamed.then(|| ("originalIdentifier", (&symbol.name).into()))),
        )
    }
}

/// The variable or function, of any file, that `expr` names or calls.
pub(super) fn symbol<'db>(
    db: &'db dyn Db,
    context: &DeclContext<'db>,
    expr: ExprId,
) -> Option<Export<'db>> {
    match &context.body[expr] {
        Expr::Name(_) => named(db, context.bindings.value(expr)?),
        Expr::Call(_) => match context.inference.callee(expr)? {
            Callee::User(function) => Some(function.clone()),
            _ => None,
        },
        _ => {
            let (base, name) = context.body.named_access(expr)?;
            through(db, context.bindings.value(base)?, name)
        }
    }
}

/// The type, of any file, that `ty` names.
pub(super) fn type_symbol<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    ty: TypeId,
) -> Option<Export<'db>> {
    let (body, bindings) = (decl.body(db), bindings(db, decl));
    match &body[ty] {
        TypeExpr::Member { base, name } => through(db, bindings.ty(*base)?, &name.text),
        TypeExpr::Index { base, index } => match &body[*index] {
            TypeExpr::Str(name) => through(db, bindings.ty(*base)?, name),
            _ => None,
        },
        _ => named(db, bindings.ty(ty)?),
    }
}

fn declared<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Export<'db> {
    Export {
        name: decl.name(db).clone(),
        kind: decl.kind(db),
        file: decl.file(db),
        decl: Some(decl),
    }
}

fn named<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Export<'db>> {
    match decl.kind(db) {
        DeclKind::Var | DeclKind::Type | DeclKind::Func => Some(declared(db, decl)),
        DeclKind::ImportedName => imported(db, decl).cloned(),
        _ => None,
    }
}

/// The export `name` of an `import * as namespace`.
fn through<'db>(db: &'db dyn Db, namespace: Decl<'db>, name: &str) -> Option<Export<'db>> {
    (namespace.kind(db) == DeclKind::ImportedAll)
        .then(|| exported_through(db, namespace, name))?
        .cloned()
}

/// The types, variables and functions that the definition of `of` refers to.
fn references<'db>(db: &'db dyn Db, of: &Export<'db>) -> Vec<Export<'db>> {
    let Some(decl) = of.decl else {
        return json_references(db, of);
    };
    let context = DeclContext::of(db, decl);
    let (body, bindings) = (context.body, context.bindings);
    let mut found = Vec::new();
    for (expr, _) in body.exprs.iter() {
        found.extend(symbol(db, &context, expr));
    }
    for (ty, _) in body.types.iter() {
        found.extend(type_symbol(db, decl, ty));
    }

    // Official quirk: to use one member of `import * as` brings in all that its file exports.
    let values = bindings.values().map(|(_, it)| it);
    let types = body.types.iter().filter_map(|(ty, _)| bindings.ty(ty));
    let namespaces: IndexSet<Decl<'db>> = values
        .chain(types)
        .filter(|it| it.kind(db) == DeclKind::ImportedAll)
        .collect();
    for file in namespaces.into_iter().filter_map(|it| link(db, it).file()) {
        found.extend(exports(db, file).iter().cloned());
    }
    found
}

/// How `root`'s template names `source`, which it or one of `others` imports from.
fn source_name(db: &dyn Db, root: File, others: &IndexSet<File>, source: File) -> String {
    let importers = std::iter::once(&root)
        .chain(others)
        .filter(|it| it.kind(db) != FileKind::Json);
    let mut statements = importers.flat_map(|&file| declarations_of(db, file, DeclKind::Import));
    let artifact = statements
        .find(|&decl| link(db, decl).file() == Some(source))
        .and_then(|decl| Artifact::linked_by(db, decl));
    artifact.map_or_else(
        || relative_path(root.path(db), source.path(db)),
        |artifact| artifact.to_string(),
    )
}
