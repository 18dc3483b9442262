//! Imports from an ARM JSON template.
//!
//! There is no Bicep to lower here. The definition, variable or function is read from the JSON and
//! copied, and each `$ref`, `variables(...)` and call of a user function in it is changed to the
//! name that `imports` chose. The same walk tells `imports` what else must be copied.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::type_paths::DEFINITIONS;
use super::{Lowering, function_name, metadata_of};
use crate::arm::{Expression, Function, Loop, Object, call, read_loop, read_template_value};
use crate::db::Db;
use crate::files::File;
use crate::hir::{Anchor, DeclKind, Name, declarations_of};
use crate::resolve::Export;
use crate::template::{
    EXPORT_KEY, FUNCTION_NAMESPACE, entry, escape_pointer, field, split_reference, template,
};

/// The keys of a schema or a function that are looked for in the copy, where only this spelling
/// counts.
const KEYWORDS: [&str; 12] = [
    "$ref",
    "additionalProperties",
    "discriminator",
    "items",
    "mapping",
    "metadata",
    "name",
    "output",
    "parameters",
    "prefixItems",
    "properties",
    "value",
];

impl<'db> Lowering<'db> {
    /// A schema of the ARM template `file`, whose references have the names that they have here.
    pub(super) fn copied_schema(&self, file: File, schema: &Value) -> Expression {
        let copy = Copier::new(self.db, file, |it| self.template_name(&it))
            .and_then(|mut it| it.schema(schema));
        copy.unwrap_or_default()
    }

    /// The JSON definition of `symbol`, with the names that the importing template uses.
    pub(super) fn copied(&mut self, symbol: &Export<'db>) -> Expression {
        let part = Copier::new(self.db, symbol.file, |it| self.template_name(&it))
            .and_then(|mut it| it.part(symbol));
        let mut part = part.unwrap_or_else(|reason| {
            let statement = declarations_of(self.db, self.file, DeclKind::Import).next();
            let what = format!(
                "the import of `{}` from {}: {reason}",
                symbol.name, self.imports.files[&symbol.file]
            );
            statement
                .map(|decl| self.unsupported(decl.at(Anchor::Whole), &what))
                .unwrap_or_default()
        });
        match &mut part {
            Expression::Loop(repeated) if symbol.kind == DeclKind::Var => {
                rename_loop(repeated, &symbol.name, &self.template_name(symbol));
            }
            Expression::Object(members) if symbol.kind != DeclKind::Var => {
                if let Some(Expression::Object(mut metadata)) = members.remove("metadata") {
                    metadata.remove(EXPORT_KEY);
                    members.push("metadata", metadata);
                }
            }
            _ => {}
        }
        part
    }
}

/// Adapts a loop variable to its new name, by which its `copyIndex` calls refer to it.
fn rename_loop(repeated: &mut Loop, old_name: &str, new_name: &Name) {
    let count = std::mem::take(&mut repeated.count);
    repeated.count = call("length", [call("range", [0.into(), count])]);
    let index = call("copyIndex", [new_name.into()]);
    repeated.input.replace_index(old_name, &index);
}

/// The other parts of its template that `of` refers to.
pub(super) fn json_references<'db>(db: &'db dyn Db, of: &Export<'db>) -> Vec<Export<'db>> {
    let mut found = Vec::new();
    let note = |symbol: Export<'db>| found.push_mut(symbol).name.clone();
    _ = Copier::new(db, of.file, note).and_then(|mut copier| copier.part(of));
    found
}

/// Reads parts of one template. `rename` gets each part that they refer to, spelt as where it is
/// declared.
struct Copier<'db, Rename> {
    file: File,
    parts: &'db Parts,
    rename: Rename,
}

/// By their kind, and their name in lower case.
type Parts = FxHashMap<(DeclKind, String), Part>;

#[derive(PartialEq, Eq)]
struct Part {
    /// As it is spelt where it is declared.
    name: Name,
    value: Value,
    is_loop: bool,
}

type Copied = Result<Expression, String>;

impl<'db, Rename: FnMut(Export<'db>) -> Name> Copier<'db, Rename> {
    fn new(db: &'db dyn Db, file: File, rename: Rename) -> Result<Self, String> {
        Ok(Copier {
            file,
            parts: parts(db, file).as_ref()?,
            rename,
        })
    }

    /// A definition, variable or function.
    fn part(&mut self, symbol: &Export<'db>) -> Copied {
        let part = self
            .declared(symbol.kind, &symbol.name)
            .ok_or("its template does not define it")?;
        if symbol.kind != DeclKind::Var {
            return self.schema(&part.value);
        }
        let value = if part.is_loop {
            read_loop(&part.value)
        } else {
            read_template_value(&part.value)
        }?;
        let reads_parameter = |part: &Expression| match part {
            Expression::Call(name, _) => name.eq_ignore_ascii_case("parameters"),
            _ => false,
        };
        if value.any(&reads_parameter) {
            return Err("it reads a parameter of its template".into());
        }
        self.renamed(value)
    }

    /// A schema, or a function with those of its parameters and output. Only the output's `value`
    /// is computed.
    fn schema(&mut self, schema: &Value) -> Copied {
        let members = match schema {
            Value::Array(all) => {
                return Ok(all
                    .iter()
                    .map(|it| self.schema(it))
                    .collect::<Result<Vec<_>, _>>()?
                    .into());
            }
            Value::Object(members) => members,
            _ => return Ok(schema.into()),
        };
        let mut copy = Object::default();
        for (key, value) in members {
            let key = KEYWORDS
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(key))
                .unwrap_or(key);
            let value = match (key, value) {
                ("$ref", Value::String(reference))
                    if let Some((name, rest)) = split_reference(reference) =>
                {
                    let name = escape_pointer(&self.new_name(DeclKind::Type, &name));
                    format!("{DEFINITIONS}{name}{rest}").as_str().into()
                }
                ("properties" | "mapping", Value::Object(named)) => {
                    let copies = named
                        .iter()
                        .map(|(name, it)| Ok((unescaped(&name.as_str().into()), self.schema(it)?)));
                    copies.collect::<Result<Object, String>>()?.into()
                }
                (
                    "additionalProperties"
                    | "discriminator"
                    | "items"
                    | "output"
                    | "parameters"
                    | "prefixItems",
                    _,
                ) => self.schema(value)?,
                ("type", Value::String(name)) => usual_spelling(name).into(),
                ("value", _) => self.renamed(read_template_value(value)?)?,
                _ => unescaped(value),
            };
            copy.push(key, value);
        }
        Ok(copy.into())
    }

    fn renamed(&mut self, mut value: Expression) -> Copied {
        let mut is_computed = false;
        value.rewrite(&mut |inner| match inner {
            Expression::Call(function, args) if function.eq_ignore_ascii_case("variables") => {
                match args.first_mut() {
                    Some(Expression::String(name)) => *name = self.new_name(DeclKind::Var, name),
                    _ => is_computed = true,
                }
            }
            Expression::Call(function, _)
                if let Some((namespace, name)) = function.split_once('.') =>
            {
                let written = if namespace.eq_ignore_ascii_case(FUNCTION_NAMESPACE) {
                    name
                } else {
                    function.as_str()
                };
                let (namespace, name) = function_name(&self.new_name(DeclKind::Func, written));
                *function = format!("{namespace}.{name}").into();
            }
            _ => {}
        });
        if is_computed {
            Err("it computes the name of a variable".into())
        } else {
            Ok(value)
        }
    }

    fn new_name(&mut self, kind: DeclKind, written: &str) -> Name {
        let name = self
            .declared(kind, written)
            .map_or_else(|| written.into(), |part| part.name.clone());
        (self.rename)(Export {
            name,
            kind,
            file: self.file,
            decl: None,
        })
    }

    /// The part that has this name in any letter case.
    fn declared(&self, kind: DeclKind, name: &str) -> Option<&'db Part> {
        self.parts.get(&(kind, name.to_ascii_lowercase()))
    }
}

/// The definitions, functions and variables of a template.
#[salsa::tracked]
fn parts(db: &dyn Db, file: File) -> Result<Parts, String> {
    let source = template(db, file).as_ref()?;
    let mut parts = Parts::default();
    // Of two parts with one name, the first counts.
    let mut add = |kind: DeclKind, name: Name, value: &Value, is_loop: bool| {
        let key = (kind, name.as_str().to_ascii_lowercase());
        parts.entry(key).or_insert_with(|| Part {
            name,
            value: value.clone(),
            is_loop,
        });
    };
    if let Some((_, Value::Array(loops))) = entry(&source.variables, "copy") {
        for copy in loops {
            if let Some(name) = field(copy, "name").and_then(Value::as_str) {
                add(DeclKind::Var, name.into(), copy, true);
            }
        }
    }
    for (name, value) in &source.variables {
        add(DeclKind::Var, name.into(), value, false);
    }
    for (name, schema) in &source.definitions {
        add(DeclKind::Type, name.into(), schema, false);
    }
    for (name, function) in source.all_functions() {
        add(DeclKind::Func, name, function, false);
    }
    Ok(parts)
}

/// Resource Manager ignores the letter case of a type's name.
fn usual_spelling(type_name: &str) -> &str {
    let names = [
        "array",
        "bool",
        "int",
        "object",
        "secureObject",
        "securestring",
        "string",
    ];
    let usual = names
        .into_iter()
        .find(|it| it.eq_ignore_ascii_case(type_name));
    usual.unwrap_or(type_name)
}

/// What is written back as `value`. A description may look like an expression without being one.
fn unescaped(value: &Value) -> Expression {
    read_template_value(value).unwrap_or_else(|_| value.into())
}

pub(super) fn json_function(name: &str, mut written: Object) -> Function {
    let (namespace, name) = function_name(name);
    let parameters = match written.remove("parameters") {
        Some(Expression::Array(parameters)) => parameters
            .into_iter()
            .map(Expression::into_object)
            .collect(),
        _ => Vec::new(),
    };
    let output = written.remove("output").unwrap_or_default().into_object();
    Function {
        namespace,
        name,
        parameters,
        output,
        metadata: metadata_of(written),
    }
}
