//! Turns a `reference()` that fails the deployment when its target is missing into a read that gives null.
//!
//! ```bicep
//! param name string
//! output uri string? = $0reference(resourceId('Microsoft.KeyVault/vaults', name), '2023-07-01').vaultUri
//! ```
//! Read through an `existing` resource with `@nullIfNotFound`
//! ```bicep
//! param name string
//! @nullIfNotFound()
//! resource existingVault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {
//!   name: name
//! }
//!
//! output uri string? = existingVault.?properties.vaultUri
//! ```

use tricep_syntax::literals::escape;
use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::{is_safe_to_evaluate, stands_alone};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::possible_targets;
use tricep_analysis::edit::{
    Names, camel_case, declare_above, decorator_name, indent_unit, line_ending, singular,
};
use tricep_analysis::hir::{DeclKind, Expr, ExprId, Name};
use tricep_analysis::resolve::{ExprRef, TargetScope, target_scope};

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>) -> Option<()> {
    let (db, file, decl) = (cx.db, cx.file, cx.decl?);
    let body = decl.body(db);
    let arguments = |expr: ExprId, name: &str| {
        Some(
            &*decl
                .expr_ref(expr)
                .builtin_call(db)
                .filter(|it| it.name.text == name)?
                .args,
        )
    };
    let mut around = body.ancestors(decl.source(db).expr_at(cx.range.start())?);
    let (call, args) = around.find_map(|it| Some((it, arguments(it, "reference")?)))?;
    let constant = |expr: ExprId| {
        let at = decl.expr_ref(expr).resolve_value(db);
        at.decl.body(db).string(at.expr)
    };
    let (&[id, version], mode) = args.split_first_chunk()?;
    let (&ty, names) = arguments(id, "resourceId")?.split_first()?;
    let (ty, version) = (constant(ty)?.trim_end_matches('/'), constant(version)?);
    let (replaced, member) = match (mode, body.parent(call).map(|outer| (outer, &body[outer]))) {
        ([], _) => (call, "properties"),
        (&[mode], Some((outer, Expr::Member { name, .. })))
            if constant(mode)?.eq_ignore_ascii_case("full") =>
        {
            (outer, name.text.as_str())
        }
        _ => return None,
    };
    let is_possible = matches!(
        decl.kind(db),
        DeclKind::Var | DeclKind::Resource | DeclKind::Module | DeclKind::Output
    ) && target_scope(db, file) == TargetScope::ResourceGroup
        && !names.is_empty()
        && ty.matches('/').count() == names.len()
        // An `existing` resource would not wait for one that this file deploys, and would give null in its place.
        && possible_targets(db, decl.expr_ref(id))
            .iter()
            .all(|it| it.header(db).is_existing)
        && stands_alone(db, decl.expr_ref(id))
        && names
            .iter()
            .all(|&it| is_safe_to_evaluate(db, decl.expr_ref(it)))
        && !decl.at(replaced).has_comment(db);
    let edits = is_possible.then_some(|| {
        let noun = ty.rsplit('/').next().unwrap_or(ty);
        let symbol = Names::of(db, file).fresh(&[camel_case(&["existing", &singular(noun)])]);
        let (ending, indent, decorator) =
            (line_ending(db, file), indent_unit(db, file), decorator_name(db, decl, "nullIfNotFound"));
        let (ty, name) =
            (quote(&format!("{ty}@{version}")), joined(db, names.iter().map(|&it| decl.expr_ref(it)).collect()));
        let declaration =
            format!("@{decorator}(){ending}resource {symbol} {ty} existing = {{{ending}{indent}name: {name}{ending}}}");
        vec![declare_above(db, decl, &declaration), decl.at(replaced).replace(db, format!("{symbol}.?{member}"))]
    })?;
    cx.offer_tried(
        Kind::Rewrite,
        "Read through an `existing` resource with `@nullIfNotFound`",
        edits,
    )
}

/// A child's name holds those of its ancestors.
fn joined<'db>(db: &'db dyn Db, names: Vec<ExprRef<'db>>) -> String {
    if let [only] = names[..] {
        return only.text(db).to_owned();
    }
    let segment = |at: &ExprRef<'db>| {
        let literal: Option<&Name> = at.decl.body(db).string(at.expr);
        literal.map_or_else(|| format!("${{{}}}", at.text(db)), |text| escape(text))
    };
    format!(
        "'{}'",
        names.iter().map(segment).collect::<Vec<_>>().join("/")
    )
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn a_child_and_a_full_read() {
        check(
            "Read through",
            "param a string\nvar b = $0reference(resourceId('Microsoft.Sql/servers/databases', a, 'db'), '2021-11-01', 'Full').location",
            "param a string\n@nullIfNotFound()\nresource existingDatabase 'Microsoft.Sql/servers/databases@2021-11-01' existing = {\n  \
             name: '${a}/db'\n}\n\nvar b = existingDatabase.?location",
        );
    }

    #[test]
    fn a_resource_of_this_file_is_not_read_before_it_exists() {
        check_absent(
            "Read through",
            "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.com', location: 'global' }\n\
             output b object? = $0reference(resourceId('Microsoft.Network/dnsZones', 'a.com'), '2018-05-01')",
        );
    }

    #[test]
    fn the_target_must_be_one_resource_of_this_group() {
        let read = |arguments: &str| format!("$0reference(resourceId({arguments}), '2023-07-01')");
        check_absent(
            "Read through",
            &format!(
                "var a = {}",
                read("'other', 'Microsoft.KeyVault/vaults', 'v'")
            ),
        );
        check_absent(
            "Read through",
            &format!(
                "output a array = [for n in ['v']: {}]",
                read("'Microsoft.KeyVault/vaults', n")
            ),
        );
    }
}
