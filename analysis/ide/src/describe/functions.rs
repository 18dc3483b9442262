//! The descriptions of functions and decorators.

use super::{Description, export};
use crate::markdown::code;
use tricep_analysis::builtins::{self, Arity, is_list_function};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::infer::{Callee, Signature, SignatureParam, signatures};
use tricep_analysis::resolve::Export;
use tricep_analysis::types::Ty;

/// A function of any kind or a decorator, as it can be called in `file`.
pub(super) fn function<'db>(db: &'db dyn Db, file: File, callee: &Callee<'db>) -> Description {
    let (name, chosen, doc) = match callee {
        Callee::User(it) => return export(db, it),
        Callee::Builtin { name, overload } => {
            (*name, *overload, builtins::function(name).map(|it| it.doc))
        }
        Callee::Decorator(name) => (*name, 0, builtins::decorator(name).map(|it| it.doc)),
        Callee::Method { name, .. } => (name.as_str(), 0, Some(method_doc(name))),
    };
    let all = signatures(db, file, callee);
    let Some(signature) = all.get(chosen).or(all.first()) else {
        return Description::new(format!("{name}()"), []);
    };
    let line = match callee {
        Callee::Decorator(_) => format!("@{name}({})", parameter_list(db, signature)),
        _ => format!(
            "{name}({}): {}",
            parameter_list(db, signature),
            signature.returns.display(db)
        ),
    };
    let documented = signature
        .params
        .iter()
        .filter(|param| !param.doc.is_empty());
    let params: Vec<String> = documented
        .map(|param| format!("- {}: {}", code(&param.name), param.doc))
        .collect();
    Description::new(
        line,
        [doc.unwrap_or_default().to_owned(), params.join("\n")],
    )
}

/// `a: string, [b: int], ...c: any`.
fn parameter_list<'db>(db: &'db dyn Db, signature: &Signature<'db>) -> String {
    signature
        .params
        .iter()
        .map(|param| parameter(db, param))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn parameter<'db>(db: &'db dyn Db, param: &SignatureParam<'db>) -> String {
    let typed = format!("{}: {}", param.name, param.ty.display(db));
    match param.arity {
        Arity::Required => typed,
        Arity::Optional => format!("[{typed}]"),
        Arity::Variadic { .. } => format!("...{typed}"),
    }
}

pub(super) fn user_function<'db>(
    db: &'db dyn Db,
    export: &Export<'db>,
    written: String,
) -> Description {
    let signature = signatures(db, export.file, &Callee::User(export.clone())).pop();
    let params = signature
        .iter()
        .flat_map(|it| &it.params)
        .map(|it| format!("{} {}", it.name, it.ty.display(db)));
    let params = params.collect::<Vec<_>>().join(", ");
    let returns = signature
        .map_or(Ty::Any, |signature| signature.returns)
        .display(db);
    Description::new(
        format!("func {}({params}) {returns}", export.name),
        [written],
    )
}

pub(crate) fn method_doc(name: &str) -> &'static str {
    match name {
        "getSecret" => {
            "Passes a secret of this key vault to a module's secure parameter, without reading it here."
        }
        "exists" => "Whether this resource exists already.",
        "existingResource" => "This resource as it exists already, or null.",
        _ if is_list_function(name) => "Calls this action of the resource during the deployment.",
        _ => "",
    }
}
