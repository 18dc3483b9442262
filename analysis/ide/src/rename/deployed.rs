//! The two places where a symbol's name is itself deployed: `nameof`, and the name of a module that has none.

use rowan::{TextRange, TextSize};
use tricep_syntax::{is_identifier, quote};

use super::{location, refusal};
use crate::index::Failure;
use crate::symbol::{Mention, MentionSite, mentions};
use tricep_analysis::arm::is_read_function;
use tricep_analysis::builtins::is_list_function;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    CHANGES_LANGUAGE_VERSION, Naming, depends_on_language_version, generated_name_prefix, naming,
    needs_symbols,
};
use tricep_analysis::edit::{
    Names, TextEdit, indent_unit, indentation_at, insert_item, line_ending,
};
use tricep_analysis::hir::{Decl, DeclKind, Entry, Expr, ExprId, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::symbols;

/// If `mention` is what a `nameof` gives, replaces the call with its present value. In the message of `fail`, or in a
/// description, the call stays and follows the rename.
pub(super) fn keep_nameof<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<TextEdit> {
    let MentionSite::Expr(expr) = mention.site else {
        return None;
    };
    let (decl, body) = (mention.decl, mention.decl.body(db));
    let call = body.parent(expr)?;
    let is_call_of = |expr: ExprId, name: &str| {
        matches!(&body[expr], Expr::Call(call) if call.name.text == name)
            && infer(db, decl).builtin(expr).is_some()
    };
    if !is_call_of(call, "nameof") || !matches!(&body[call], Expr::Call(it) if *it.args == [expr]) {
        return None;
    }
    let is_description =
        |outer: ExprId| matches!(&body[outer], Expr::Call(it) if it.name.text == "description");
    let is_only_for_people = body.ancestors(call).any(|outer| {
        is_call_of(outer, "fail") || (is_description(outer) && body.parent(outer).is_none())
    });
    if is_only_for_people {
        return None;
    }

    let (file, range) = (decl.file(db), decl.source(db).range(call));
    let before = &file.text(db)[..range.start().into()];
    let after = &file.text(db)[range.end().into()..];
    // In a multi-line string, a hole may open with several dollar signs.
    let is_plain_hole =
        before.ends_with("${") && !before.ends_with("$${") && after.starts_with('}');
    if is_plain_hole && is_identifier(mention.name) {
        let hole = TextRange::new(
            range.start() - TextSize::of("${"),
            range.end() + TextSize::of("}"),
        );
        return Some(TextEdit::replace(file, hole, mention.name));
    }
    Some(TextEdit::replace(file, range, quote(mention.name)))
}

/// Gives a module without a `name` the one that is generated from its present symbol, before that becomes `new`.
/// The names of resources are often made from the name of their deployment.
pub(super) fn keep_deployment_name<'db>(
    db: &'db dyn Db,
    module: Decl<'db>,
    new: &str,
) -> Result<Vec<TextEdit>, Failure> {
    let (file, body, source) = (module.file(db), module.body(db), module.source(db));
    let Some(object) = body.object() else {
        return Ok(Vec::new());
    };
    if module.kind(db) != DeclKind::Module || body.field("name").is_some() {
        return Ok(Vec::new());
    }
    require_no_symbolic_reference(db, module)?;

    let mut edits = Vec::new();
    let mut index_hole = String::new();
    if let Some(&Expr::For { item, index, .. }) = body.value.map(|value| &body[value]) {
        let index = match index {
            Some(index) => body[index].name.text.to_string(),
            None => {
                let wishes = ["i", "index", "position"]
                    .into_iter()
                    .filter(|it| *it != new);
                let index =
                    Names::of(db, file).fresh(&wishes.map(String::from).collect::<Vec<_>>());
                let item = &body[item].name;
                let both = format!("({}, {index})", item.text);
                edits.push(TextEdit::replace(file, source.range(item.span), both));
                index
            }
        };
        index_hole = format!("-${{{index}}}");
    }

    let function = |namespace: &str, name: &str| {
        let is_local = body.locals.values().any(|local| local.name.text == name);
        if is_local || name == new || symbols(db, file).global(name).is_some() {
            format!("{namespace}.{name}")
        } else {
            name.to_owned()
        }
    };
    let property = format!(
        "name: '{}{index_hole}-${{{}({}, {}().name)}}'",
        generated_name_prefix(db, module),
        function("sys", "uniqueString"),
        quote(module.name(db)),
        function("az", "deployment"),
    );
    edits.push(match body.entries(object).first() {
        Some(&Entry::Property { key, .. }) => {
            insert_item(db, file, source.range(key).start(), &property)
        }
        _ => insert_into_empty(db, module, object, &property),
    });
    Ok(edits)
}

fn insert_into_empty(db: &dyn Db, module: Decl<'_>, object: ExprId, property: &str) -> TextEdit {
    let (file, range) = (module.file(db), module.source(db).range(object));
    let (newline, indentation) = (
        line_ending(db, file),
        indentation_at(db, file, range.start()),
    );
    let mut text = format!("{newline}{indentation}{}{property}", indent_unit(db, file));
    let rest = file.text(db)[range][1..].trim_start_matches([' ', '\t']);
    if !rest.starts_with(['\r', '\n']) {
        text += &format!("{newline}{indentation}");
    }
    TextEdit::insert(file, range.start() + TextSize::of("{"), text)
}

/// A module without a name may be all that makes its template symbolic, which `reference('symbol')` depends on.
fn require_no_symbolic_reference<'db>(db: &'db dyn Db, module: Decl<'db>) -> Result<(), Failure> {
    let all = declarations(db, module.file(db));
    if all.iter().any(|&it| it != module && needs_symbols(db, it)) {
        return Ok(());
    }
    let reference = all
        .iter()
        .flat_map(|&decl| mentions(db, decl))
        .find(|it| it.site == MentionSite::SymbolicName && it.symbol(db).is_some());
    let Some(reference) = reference else {
        let file = module.file(db);
        if depends_on_language_version(db, file) {
            return Err(refusal(format!(
                "The module needs a `name` to keep that of its deployment, {CHANGES_LANGUAGE_VERSION}. A read or a \
                 nested template in this file depends on that."
            )));
        }
        return Ok(());
    };
    Err(refusal(format!(
        "The module needs a `name` to keep that of its deployment, but then the string `{}` would no longer name \
         a resource in the declaration {}.",
        reference.name,
        location(db, reference.place(db))
    )))
}

/// A template with symbols can name a resource by a string. Only `reference('name')` itself is renamed with it.
pub(super) fn require_no_string_left<'db>(
    db: &'db dyn Db,
    renamed: Decl<'db>,
) -> Result<(), Failure> {
    let (file, name) = (renamed.file(db), renamed.name(db));
    let is_deployed = matches!(renamed.kind(db), DeclKind::Resource | DeclKind::Module);
    if !is_deployed || naming(db, file) != Naming::Symbolic {
        return Ok(());
    }
    for &decl in declarations(db, file) {
        for (expr, _) in decl.body(db).exprs.iter() {
            let call = decl.expr_ref(expr).builtin_call(db);
            let Some(call) =
                call.filter(|it| is_read_function(&it.name.text) && !it.args.is_empty())
            else {
                continue;
            };
            let address = decl.expr_ref(call.args[0]);
            let written = address.resolve_value(db);
            let text = match written.node(db) {
                Expr::Str(text) => text,
                Expr::Interpolation { segments, .. } if segments[0].ends_with('[') => &segments[0],
                _ => continue,
            };
            let mut symbols = text.split('[').take(1).flat_map(|it| it.split("::"));
            let is_mention =
                written == address && text == name && !is_list_function(&call.name.text);
            if !is_mention && symbols.any(|it| it == name) {
                let place = location(db, written.place());
                return Err(refusal(format!(
                    "The string {place} names `{name}`. Use the symbol there first."
                )));
            }
        }
    }
    Ok(())
}
