//! The declarations whose values must not be shown.
//!
//! Whole declarations are hidden, not single expressions: a type that spells out a secret spreads to all that is
//! computed from it, and to the object that holds it.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::destinations::{is_in_secure_place, secure_places, secure_sources};
use crate::builtins::loads_file;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::finding::Finding;
use crate::hir::{Decl, DeclKind, Entry, Expr, ExprId, Name, declarations};
use crate::infer::{Redaction, findings_if_over_budget, infer, redacted_findings};
use crate::interface::assigned_parameter;
use crate::resolve::{ExprRef, bindings, dependency_order, link, reachable};
use crate::types::declared_type;

/// The functions whose result gives their arguments away.
const KEEPS_TEXT: [&str; 9] = [
    "any", "base64", "concat", "format", "json", "string", "toLower", "toUpper", "union",
];

/// Whether a value that is computed in `decl` may be a secret that the source does not show: content of a file that
/// goes to a secure place, or in a parameter file also a secure value or one from the environment.
pub fn hides_values<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let file = decl.file(db);
    (file.kind(db) == FileKind::Parameters && secret_assignments(db, file).contains(&decl))
        || loaded_secrets(db, file).contains(&decl)
}

/// Whether the value of `at` itself is a secret or a part of one. The caller must also ask `hides_values`.
pub fn hides_value_at<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    let mut picked_from = body.access(at.expr);
    while let Some((base, _)) = picked_from {
        if inference.ty(base).is_secure(db) {
            return true;
        }
        picked_from = body.access(body.unasserted(base));
    }
    is_in_secure_place(db, at)
}

/// Messages end up in logs, away from the source, so they also hide the secrets that the source spells out.
pub fn hides_values_in_messages<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    hides_values(db, decl)
        || (decl.kind(db) == DeclKind::Param && declared_type(db, decl).contains_secrets(db))
        || written_secrets(db, decl.file(db)).contains(&decl)
}

/// The strings in `file` that are written where a secret is asked for, or in a variable that goes there whole.
/// An excerpt of the source must leave them out.
#[salsa::tracked]
pub fn spelled_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<ExprRef<'db>> {
    // In a template, the text around the holes is usually the frame of a connection string.
    secret_strings(db, file, file.kind(db) == FileKind::Parameters)
}

/// Those, and each string that a secret is put together from. Text that is published must leave them out.
pub fn parts_of_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<ExprRef<'db>> {
    secret_strings(db, file, true)
}

fn secret_strings<'db>(db: &'db dyn Db, file: File, has_parts: bool) -> FxHashSet<ExprRef<'db>> {
    let mut strings = FxHashSet::default();
    if file.kind(db) == FileKind::Json || findings_if_over_budget(db, file).is_some() {
        return strings;
    }
    let mut pending: Vec<ExprRef<'db>> = Vec::new();
    for &decl in dependency_order(db, file) {
        if is_secure_assignment(db, decl) {
            pending.extend(decl.body(db).value.map(|value| decl.expr_ref(value)));
        }
        for &place in secure_places(db, decl) {
            // A variable with a whole resource's properties may hold one secret, but is not one.
            let expected = infer(db, decl).expected(place);
            if !expected.is_some_and(|ty| ty.contains_secrets(db) && !ty.is_secure(db)) {
                pending.push(decl.expr_ref(place));
            }
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        if !seen.insert((at.decl, at.expr)) {
            continue;
        }
        let sources = at.sources(db);
        if sources.iter().all(|it| it.value != at) {
            // A part that cannot be told from the rest of its value, such as a parameter's property, is not written here.
            let whole = sources.iter().filter(|it| it.path.is_empty());
            pending.extend(whole.map(|it| it.value.decl.expr_ref(it.value.expr)));
            continue;
        }
        let mut visit = |part: ExprId| pending.push(at.decl.expr_ref(part));
        match at.node(db) {
            Expr::Str(text) if !text.is_empty() => _ = strings.insert(at.decl.expr_ref(at.expr)),
            Expr::Interpolation { holes, .. } => {
                if has_parts {
                    strings.insert(at.decl.expr_ref(at.expr));
                }
                holes.iter().copied().for_each(visit);
            }
            Expr::Object(_) => {
                for (_, _, value) in at.decl.body(db).properties(at.expr) {
                    visit(value);
                }
            }
            Expr::Call(call) if call.name.text == "readEnvironmentVariable" => {
                call.args.iter().skip(1).copied().for_each(visit);
            }
            Expr::Call(call) if has_parts && KEEPS_TEXT.contains(&call.name.text.as_str()) => {
                call.args.iter().copied().for_each(visit);
            }
            // A variable has been followed already, so this is a parameter.
            Expr::Name(_) if has_parts => {
                let target = bindings(db, at.decl).value(at.expr);
                let parameter = target.filter(|it| it.kind(db) == DeclKind::Param);
                pending.extend(parameter.and_then(|it| Some(it.expr_ref(it.body(db).value?))));
            }
            node @ (Expr::Array(_) | Expr::Spread(_) | Expr::Binary { .. }) => {
                node.for_each_child(visit)
            }
            &Expr::For { body, .. } => visit(body),
            _ => {}
        }
    }
    strings
}

/// Without its template, any value of a parameter file may be a secure one.
fn is_secure_assignment<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    decl.kind(db) == DeclKind::ParamValue
        && assigned_parameter(db, decl).is_none_or(|it| it.contains_secrets(db))
}

/// What the checker found in `decl`, with no secret in a message or a fix hint.
pub fn reported_findings<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
    let inference = infer(db, decl);
    if inference.findings.is_empty() {
        return Vec::new();
    }
    let keys = computed_keys(db, decl);
    if !inference.shows_values && keys.is_empty() {
        return inference.findings.clone();
    }
    let hidden = if hides_values_in_messages(db, decl) {
        Redaction::All
    } else if reached_by_loads(db, decl.file(db)).contains(&decl) {
        // The error may be all that keeps the content from reaching a secure place.
        Redaction::UnlessPassedAsPlain
    } else {
        return inference.findings.clone();
    };
    let mut findings = redacted_findings(db, decl, hidden);
    for finding in &mut findings {
        for key in &keys {
            finding.message = finding.message.replace(&format!("`{key}`"), "`***`");
        }
    }
    findings
}

/// The known values that `decl` uses as names of properties, as in `a[key]`. Messages quote such names.
fn computed_keys<'db>(db: &'db dyn Db, decl: Decl<'db>) -> FxHashSet<&'db Name> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let mut keys = Vec::new();
    for (expr, node) in body.exprs.iter() {
        if let Expr::Index { index, .. } = node {
            keys.push(*index);
        }
        for entry in body.entries(expr) {
            if let Entry::Property { key, .. } = entry {
                keys.push(*key);
            }
        }
    }
    keys.into_iter()
        .filter(|&key| body.string(key).is_none())
        .filter_map(|key| inference.ty(key).as_str(db))
        .collect()
}

/// The variables that spell out a value for a secure place, and all that use them.
#[salsa::tracked]
fn written_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let texts = parts_of_secrets(db, file).into_iter();
    let mut variables: FxHashSet<Decl<'db>> = texts
        .filter(|it| it.decl.kind(db) == DeclKind::Var && matches!(it.node(db), Expr::Str(_)))
        .map(|it| it.decl)
        .collect();
    for &decl in dependency_order(db, file) {
        for &place in secure_places(db, decl) {
            let source = decl.expr_ref(place).resolve_value(db);
            let is_known = infer(db, decl)
                .ty(place)
                .as_str(db)
                .is_some_and(|text| !text.is_empty());
            if is_known && source.decl != decl {
                variables.insert(source.decl);
            }
        }
    }
    with_users(db, file, variables)
}

/// The secure values of a parameter file with the variables that they are made of, what reads the environment, and all
/// that use any of those.
#[salsa::tracked]
fn secret_assignments<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let all = declarations(db, file).iter().copied();
    let is_secure = |decl: &Decl<'db>| is_secure_assignment(db, *decl);
    let mut roots = reachable(all.clone().filter(is_secure), |decl| {
        used_by(db, decl).filter(move |&it| carries_value(db, it))
    });
    roots.extend(all.filter(|&decl| reads_environment(db, decl)));
    with_users(db, file, roots)
}

fn reads_environment<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    // What an extended file assigns may come from the environment too.
    if used_by(db, decl).any(|it| it.file(db) != decl.file(db)) {
        return true;
    }
    decl.body(db).exprs.values().any(|expr| match expr {
        Expr::Call(call) => matches!(
            &*call.name.text,
            "readEnvironmentVariable" | "readEnvVar" | "readCliArg"
        ),
        Expr::Name(name) => name == "base",
        _ => false,
    })
}

/// The declarations that load or import content that goes to a secure place, and all that use them.
/// Only the declarations that loaded content reaches are inferred for this.
#[salsa::tracked]
fn loaded_secrets<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let reached = reached_by_loads(db, file);
    if reached.is_empty() {
        return FxHashSet::default();
    }
    let defaults = reached.iter().filter(|it| it.kind(db) == DeclKind::Param);
    let default_users = users_of(db, file, defaults.copied().collect(), |_| true);
    let sources = secure_sources(db, reached.iter().chain(&default_users).copied());
    // What is exported may be a secret to any importer.
    let exported = reached.iter().filter(|it| it.header(db).is_exported);
    let mut roots = reachable(exported.copied(), |decl| {
        used_by(db, decl).filter(|it| reached.contains(it))
    });

    let mut secret_paths: FxHashSet<PathBuf> = FxHashSet::default();
    for &ExprRef { decl, expr, .. } in &sources {
        secret_paths.extend(loaded_path(db, decl, expr));
        let import = bindings(db, decl)
            .value(expr)
            .filter(|it| it.kind(db).is_imported());
        roots.extend(import.filter(|it| reached.contains(it)));
    }
    // A file is as secret in one place as in another, and two imports may name the same variable.
    let imported_file =
        |decl: Decl<'db>| decl.kind(db).is_imported().then(|| link(db, decl).file())?;
    let secret_imports: FxHashSet<File> =
        roots.iter().filter_map(|&it| imported_file(it)).collect();
    for &decl in reached {
        let exprs = decl.body(db).exprs.iter();
        let mut paths = exprs.filter_map(|(expr, _)| loaded_path(db, decl, expr));
        if paths.any(|path| secret_paths.contains(&path))
            || imported_file(decl).is_some_and(|it| secret_imports.contains(&it))
        {
            roots.insert(decl);
        }
    }
    with_users(db, file, roots)
}

/// The file that `expr` loads, if it calls a `load*` function.
fn loaded_path<'db>(db: &'db dyn Db, decl: Decl<'db>, expr: ExprId) -> Option<PathBuf> {
    match &decl.body(db)[expr] {
        Expr::Call(call) if loads_file(&call.name.text) => {
            let path = infer(db, decl).ty(*call.args.first()?).as_str(db)?;
            Some(decl.file(db).sibling(db, path))
        }
        _ => None,
    }
}

/// The declarations that call a `load*` function, the imports of such variables, and all that use them.
#[salsa::tracked]
fn reached_by_loads<'db>(db: &'db dyn Db, file: File) -> FxHashSet<Decl<'db>> {
    let roots = declarations(db, file).iter().copied().filter(|&decl| {
        if decl.kind(db).is_imported() {
            imports_loaded_content(db, decl)
        } else {
            calls_load(db, decl)
        }
    });
    with_users(db, file, roots.collect())
}

#[salsa::tracked(returns(copy))]
fn calls_load<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    let mut exprs = decl.body(db).exprs.values();
    exprs.any(|expr| matches!(expr, Expr::Call(call) if loads_file(&call.name.text)))
}

fn imports_loaded_content<'db>(db: &'db dyn Db, import: Decl<'db>) -> bool {
    let source = link(db, import).file();
    let Some(source) = source.filter(|it| it.kind(db) != FileKind::Json) else {
        return false;
    };
    // `import *` names nothing, and takes every export.
    let wanted = import.header(db).target.as_ref();
    reached_by_loads(db, source).iter().any(|export| {
        export.header(db).is_exported && wanted.is_none_or(|name| name == export.name(db))
    })
}

/// Whether the type of a use of `decl` can spell out a value that is written or loaded in it.
fn carries_value<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    decl.kind(db) == DeclKind::Var || decl.kind(db).is_imported()
}

fn used_by<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = Decl<'db>> {
    bindings(db, decl).values().map(|(_, target)| target)
}

/// `roots`, and the declarations that use their values, directly or through variables and a parameter file's values.
fn with_users<'db>(
    db: &'db dyn Db,
    file: File,
    roots: FxHashSet<Decl<'db>>,
) -> FxHashSet<Decl<'db>> {
    users_of(db, file, roots, |decl| {
        file.kind(db) == FileKind::Parameters || carries_value(db, decl)
    })
}

/// `roots`, and the declarations that use them through those that `passes_on` accepts.
fn users_of<'db>(
    db: &'db dyn Db,
    file: File,
    roots: FxHashSet<Decl<'db>>,
    passes_on: impl Fn(Decl<'db>) -> bool,
) -> FxHashSet<Decl<'db>> {
    if roots.is_empty() {
        return roots;
    }
    let mut users: FxHashMap<Decl<'db>, Vec<Decl<'db>>> = FxHashMap::default();
    for &decl in declarations(db, file) {
        for target in used_by(db, decl).filter(|&it| passes_on(it)) {
            users.entry(target).or_default().push(decl);
        }
    }
    reachable(roots.into_iter(), |decl| {
        users.get(&decl).into_iter().flatten().copied()
    })
}
