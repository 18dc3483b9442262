//! The resource types that an id may have, read from how it is put together.

use super::targets::member_of_resource;
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr};
use crate::infer::ReferenceTarget;
use crate::resolve::{ExprRef, Part, ValueSource};
use crate::template::DEPLOYMENT_TYPE;
use crate::types::azure_resource;

/// Stands for a piece of text that is not known.
const UNKNOWN: &str = "\0";

/// How many expressions are read for the text of one id.
const MAX_PIECES: usize = 256;

/// In lower case. `None` if the type of some value of `id` is not written out.
pub(super) fn id_types<'db>(db: &'db dyn Db, id: ExprRef<'db>) -> Option<Vec<String>> {
    let mut types = Vec::new();
    for source in id.sources(db) {
        let mut pieces_left = MAX_PIECES;
        let text = source_text(db, &source, &mut pieces_left).to_ascii_lowercase();
        match text.rsplit_once("/providers/") {
            Some((_, path)) => types.push(type_in(path)?),
            None if text.contains(UNKNOWN) => return None,
            // A name or a symbol.
            None => {}
        }
    }
    Some(types)
}

/// In lower case, of a resource or a module.
pub(super) fn type_name<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<String> {
    match decl.kind(db) {
        DeclKind::Module => Some(DEPLOYMENT_TYPE.to_ascii_lowercase()),
        _ => Some(azure_resource(db, decl)?.name.to_ascii_lowercase()),
    }
}

/// The type in `namespace/type/name/type/name`.
fn type_in(path: &str) -> Option<String> {
    let segments: Vec<&str> = path.trim_end_matches('/').split('/').collect();
    let (namespace, rest) = segments.split_first()?;
    let types = rest.iter().step_by(2);
    let name = Vec::from_iter([namespace].into_iter().chain(types).copied()).join("/");
    (!rest.is_empty() && rest.len().is_multiple_of(2) && !name.contains(UNKNOWN)).then_some(name)
}

/// The text of `value`, as far as it is the same in every deployment.
fn text<'db>(db: &'db dyn Db, value: ExprRef<'db>, pieces_left: &mut usize) -> String {
    let Some(left) = pieces_left.checked_sub(1) else {
        return UNKNOWN.into();
    };
    *pieces_left = left;
    match &value.sources(db)[..] {
        [only] => source_text(db, only, pieces_left),
        _ => UNKNOWN.into(),
    }
}

fn source_text<'db>(db: &'db dyn Db, source: &ValueSource<'db>, pieces_left: &mut usize) -> String {
    let at = source.value;
    if let Some((resource, Part::Property(member))) = member_of_resource(db, source)
        && let Some(name) = type_name(db, resource)
    {
        return match member.as_str() {
            "id" => id_of_type(&name),
            "type" => name,
            _ => UNKNOWN.into(),
        };
    }
    let mut piece = |expr| text(db, at.with_expr(expr), pieces_left);
    match (at.node(db), at.builtin_call(db)) {
        _ if !source.path.is_empty() => UNKNOWN.into(),
        (Expr::Str(text), _) => text.to_string(),
        (Expr::Interpolation { segments, holes }, _) => {
            let mut whole = String::new();
            for (position, segment) in segments.iter().enumerate() {
                whole += segment;
                whole.extend(holes.get(position).map(|&hole| piece(hole)));
            }
            whole
        }
        (_, Some(call)) => match (call.name.text.as_str(), &*call.args) {
            ("concat" | "toLower" | "toUpper" | "trim" | "string" | "any", pieces) => {
                pieces.iter().map(|&it| piece(it)).collect()
            }
            ("format", [pattern, holes @ ..]) => {
                let mut whole = piece(*pattern);
                for (position, &hole) in holes.iter().enumerate() {
                    whole = whole.replacen(&format!("{{{position}}}"), &piece(hole), 1);
                }
                whole.replace('{', UNKNOWN)
            }
            _ => match ReferenceTarget::named_by(db, at) {
                Some(target) => id_of_type(&target.type_name),
                None => UNKNOWN.into(),
            },
        },
        _ => UNKNOWN.into(),
    }
}

/// An id of this type, with unknown names in an unknown scope.
fn id_of_type(name: &str) -> String {
    let (namespace, types) = name.split_once('/').unwrap_or((name, UNKNOWN));
    let levels = types.split('/').map(|it| format!("/{it}/{UNKNOWN}"));
    format!(
        "{UNKNOWN}/providers/{namespace}{}",
        levels.collect::<String>()
    )
}
