//! What can be called, and with which signatures.
//!
//! The checker and the editor both ask here, so that completion and signature help offer exactly
//! what checking accepts.

use crate::builtins::{self, Arity, Function, FunctionFlags, Overload, ScopeSet, is_list_function};
use crate::config::config;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, Name};
use crate::resolve::{Export, TargetScope, target_scope};
use crate::template::{field, template};
use crate::types::{Kind, Namespace, Ty, View, annotations, declared_type, json_type, resource_of};

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum Callee<'db> {
    /// `overload` is a position in `signatures`: the one that fits, or else the likeliest.
    Builtin {
        name: &'static str,
        overload: usize,
    },
    Decorator(&'static str),
    /// A `func` of this file or of another.
    User(Export<'db>),
    /// A function of a resource or of `this`, with the type of the receiver.
    Method {
        receiver: Ty<'db>,
        name: Name,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'db> {
    pub params: Vec<SignatureParam<'db>>,
    pub returns: Ty<'db>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureParam<'db> {
    pub name: Name,
    pub ty: Ty<'db>,
    pub arity: Arity,
    pub doc: &'static str,
}

/// The built-in functions that exist in `file`, apart from `list*`.
pub fn builtin_functions(db: &dyn Db, file: File) -> impl Iterator<Item = &'static Function> {
    builtins::functions().filter(move |function| is_available(db, file, function))
}

/// The names of the functions that can be called on a resource or on `this`. Azure's also have any
/// `list*` function.
pub fn methods<'db>(db: &'db dyn Db, receiver: Ty<'db>) -> Vec<&'static str> {
    match receiver.non_null(db).kind(db) {
        Kind::Namespace(Namespace::This(_)) => vec!["exists", "existingResource"],
        Kind::Resource(resource) => {
            let all = resource
                .catalog
                .into_iter()
                .flat_map(|it| it.functions())
                .map(|function| function.name);
            let callable = all.filter(|name| !resource.is_azure() || is_list_function(name));
            let mut names: Vec<&str> = callable.collect();
            if resource
                .name
                .eq_ignore_ascii_case("Microsoft.KeyVault/vaults")
            {
                names.push("getSecret");
            }
            names
        }
        _ => Vec::new(),
    }
}

/// Every way to call `callee` in `file`. Empty for a method that the receiver lacks.
pub fn signatures<'db>(db: &'db dyn Db, file: File, callee: &Callee<'db>) -> Vec<Signature<'db>> {
    let params = |params: &[builtins::Param]| {
        let param = |it: &builtins::Param| SignatureParam {
            doc: it.doc,
            ..param(it.name, Ty::from_spec(db, &it.spec), it.arity)
        };
        params.iter().map(param).collect()
    };
    match callee {
        Callee::Builtin { name, .. } => {
            let overloads = builtins::function(name)
                .into_iter()
                .flat_map(|function| overloads(db, file, function));
            overloads
                .map(|it| Signature {
                    params: params(it.params),
                    returns: Ty::from_spec(db, &it.returns),
                })
                .collect()
        }
        Callee::Decorator(name) => Vec::from_iter(builtins::decorator(name).map(|it| Signature {
            params: params(it.params),
            returns: Ty::Never,
        })),
        Callee::User(Export {
            decl: Some(decl), ..
        }) => vec![declared_signature(db, *decl)],
        Callee::User(export) => Vec::from_iter(json_signature(db, export)),
        Callee::Method { receiver, name } => Vec::from_iter(method_signature(db, *receiver, name)),
    }
}

/// Whether `function` exists in this kind of file, with the features that its configuration has on.
pub(super) fn is_available(db: &dyn Db, file: File, function: &Function) -> bool {
    let is_parameter_file = || file.kind(db) == FileKind::Parameters;
    if function.flags.contains(FunctionFlags::PARAMETERS_ONLY) {
        if !is_parameter_file() {
            return false;
        }
    } else if function.flags.contains(FunctionFlags::BICEP_ONLY) && is_parameter_file() {
        return false;
    }
    function
        .feature
        .is_none_or(|feature| config(db, file).feature(feature))
}

/// The overloads that exist at the file's target scope.
pub(super) fn overloads(
    db: &dyn Db,
    file: File,
    function: &Function,
) -> impl Iterator<Item = &'static Overload> + Clone + use<> {
    // Asking only where it matters keeps most calls from depending on `targetScope`.
    let depends_on_scope = function
        .overloads
        .iter()
        .any(|overload| overload.scopes != ScopeSet::ALL);
    let scope = match depends_on_scope.then(|| target_scope(db, file)) {
        Some(TargetScope::ResourceGroup) => ScopeSet::RESOURCE_GROUP,
        Some(TargetScope::Subscription) => ScopeSet::SUBSCRIPTION,
        Some(TargetScope::ManagementGroup) => ScopeSet::MANAGEMENT_GROUP,
        Some(TargetScope::Tenant | TargetScope::Local) | None => ScopeSet::TENANT,
    };
    function
        .overloads
        .iter()
        .filter(move |overload| overload.scopes.contains(scope))
}

fn param<'db>(name: impl Into<Name>, ty: Ty<'db>, arity: Arity) -> SignatureParam<'db> {
    SignatureParam {
        name: name.into(),
        ty,
        arity,
        doc: "",
    }
}

fn declared_signature<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Signature<'db> {
    let (body, annotations) = (decl.body(db), annotations(db, decl));
    let params = body.params.iter().map(|&local| &body[local]);
    let params = params.map(|it| {
        param(
            it.name.text.clone(),
            it.annotation.map_or(Ty::Error, |ty| annotations.ty(ty)),
            Arity::Required,
        )
    });
    Signature {
        params: params.collect(),
        returns: declared_type(db, decl),
    }
}

fn json_signature<'db>(db: &'db dyn Db, export: &Export<'db>) -> Option<Signature<'db>> {
    let (_, function) = template(db, export.file)
        .as_ref()
        .ok()?
        .all_functions()
        .find(|(name, _)| *name == export.name)?;
    let params = field(function, "parameters")
        .and_then(|it| it.as_array())
        .into_iter()
        .flatten()
        .map(|schema| {
            let name = field(schema, "name")
                .and_then(|name| name.as_str())
                .unwrap_or_default();
            param(name, json_type(db, export.file, schema), Arity::Required)
        });
    let returns =
        field(function, "output").map_or(Ty::Any, |schema| json_type(db, export.file, schema));
    Some(Signature {
        params: params.collect(),
        returns,
    })
}

fn method_signature<'db>(db: &'db dyn Db, receiver: Ty<'db>, name: &str) -> Option<Signature<'db>> {
    let typed = |ty| Ty::Catalog(ty, View::Resource);
    let list = |input: Ty<'db>, returns: Ty<'db>| Signature {
        params: vec![
            param("apiVersion", Ty::String, Arity::Optional),
            param("params", input, Arity::Optional),
        ],
        returns,
    };
    match receiver.non_null(db).kind(db) {
        Kind::Namespace(Namespace::This(decl)) => {
            let returns = match name {
                "exists" => Ty::Bool,
                "existingResource" => resource_of(db, *decl)
                    .as_ref()
                    .ok()?
                    .declared_body(View::Resource)
                    .or_null(db),
                _ => return None,
            };
            Some(Signature {
                params: Vec::new(),
                returns,
            })
        }
        Kind::Resource(_) if name == "getSecret" && methods(db, receiver).contains(&name) => {
            Some(Signature {
                params: vec![
                    param("secretName", Ty::String, Arity::Required),
                    param("secretVersion", Ty::String, Arity::Optional),
                ],
                returns: Ty::secure_string(db),
            })
        }
        Kind::Resource(resource) if resource.is_azure() && !is_list_function(name) => None,
        Kind::Resource(resource) => {
            let mut functions = resource.catalog.into_iter().flat_map(|it| it.functions());
            let Some(function) = functions.find(|it| it.name == name) else {
                // Azure has `list*` functions that the catalog lacks.
                return resource.is_azure().then(|| list(Ty::Object, Ty::Any));
            };
            let returns = typed(function.output);
            let Some(params) = &function.parameters else {
                return Some(list(function.input.map_or(Ty::Object, typed), returns));
            };
            let params = params
                .iter()
                .map(|it| param(it.name, typed(it.ty), Arity::Required))
                .collect();
            Some(Signature { params, returns })
        }
        _ => None,
    }
}
