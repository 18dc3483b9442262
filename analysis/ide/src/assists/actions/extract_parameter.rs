//! Makes an expression the default value of a new parameter.
//!
//! ```bicep
//! param prefix string
//!
//! output settings object = {
//!   location: $0resourceGroup().location
//! }
//! ```
//! Extract a parameter
//! ```bicep
//! param prefix string
//! param location string = resourceGroup().location
//!
//! output settings object = {
//!   location: location
//! }
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::{is_loaded, movable, name_for, outdented, reads_at_runtime};
use tricep_analysis::edit::{declare_with_its_kind, plain_type, secured};
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{DeclKind, Expr};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::bindings;
use tricep_analysis::secrets::goes_to_secure_place;
use tricep_analysis::types::Ty;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, at) = (cx.db, movable(cx)?);
    let (decl, body, inference) = (at.decl, at.decl.body(db), infer(db, at.decl));
    let (ty, expected) = (inference.ty(at.expr), inference.expected(at.expr));
    let suits_default = |inner| {
        // A default may not even read the variable of a lambda of its own.
        !matches!(body[inner], Expr::For { .. } | Expr::Local(_))
            && bindings(db, decl)
                .value(inner)
                .is_none_or(|it| it.kind(db) == DeclKind::Param)
    };
    let is_possible = decl.file(db).kind(db) == FileKind::Bicep
        && !decl.header(db).is_exported
        && !ty.is_nullable(db)
        && ty.base(db).is_some()
        && body.descendants(at.expr).all(suits_default)
        && !reads_at_runtime(db, at)
        && !is_loaded(db, at);
    if !is_possible {
        return None;
    }
    // The deployment history shows the value of a plain parameter, so no secret may become one.
    let is_secret = body
        .descendants(at.expr)
        .any(|part| goes_to_secure_place(db, at.with_expr(part)));
    let title = match ty.base(db) {
        _ if !is_secret => "Extract a parameter",
        Some(Ty::String | Ty::Object) => "Extract a secure parameter",
        _ => return None,
    };
    let edits = || {
        let name = name_for(db, at);
        let declaration = format!(
            "param {name} {} = {}",
            plain_type(db, ty),
            outdented(db, at)
        );
        let declaration = secured(db, decl, is_secret, declaration);
        vec![
            declare_with_its_kind(db, decl, DeclKind::Param, &declaration),
            at.place().replace(db, name),
        ]
    };
    // The value is no longer a constant, which the users of a variable or a tagged union may need.
    let is_index = body
        .parent(at.expr)
        .is_some_and(|outer| matches!(body[outer], Expr::Index { .. }));
    if decl.kind(db) == DeclKind::Var
        || is_index
        || expected.is_some_and(|it| it.choices(db).is_some())
    {
        return cx.offer_tried(Kind::Extract, title, edits);
    }
    cx.offer(Kind::Extract, title, edits)
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check_absent, check_applies, check_refused};

    #[test]
    fn a_default_reads_only_parameters_and_is_no_constant() {
        check_absent("Extract a parameter", "var a = 1\noutput b int = $0a + 1$0");
        check_absent("Extract a parameter", "output b object = $0reference('x')");
        check_absent(
            "Extract a parameter",
            "var a = loadTextContent($0'a.txt')\n//- a.txt\n",
        );
        check_refused(
            "Extract a parameter",
            "var a = $0'a.txt'\nvar b = loadTextContent(a)\n//- a.txt\n",
        );
    }

    #[test]
    fn a_value_on_its_way_to_a_secure_place_becomes_a_secure_parameter() {
        let file = |login: &str| {
            format!(
                "var login = {login}\nresource s 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {{\n  \
                 name: login.user\n  properties: {{ value: login.key }}\n}}"
            )
        };
        let secret = file("{ user: 'a/b', key: $0'k' }");
        check_absent("Extract a parameter", &secret);
        let after = check_applies("Extract a secure parameter", &secret);
        assert!(after.starts_with("@secure()\nparam key string"), "{after}");
        check_absent(
            "Extract a parameter",
            &file("$0{ user: 'a/b', key: 'k' }$0"),
        );
        check_applies("Extract a parameter", &file("{ user: $0'a/b', key: 'k' }"));
    }

    #[test]
    fn no_part_of_a_secret_becomes_a_plain_parameter() {
        for (value, param) in [
            ("{ key: $0'a' }", "@secure()\nparam login object"),
            (
                "$0{ key: 'a' }$0",
                "param login {\n@secure()\nkey: string\n}",
            ),
        ] {
            let call = format!("module m 'm.bicep' = {{ params: {{ login: {value} }} }}");
            check_absent(
                "Extract a parameter",
                &format!("{call}\n//- m.bicep\n{param}"),
            );
        }
    }
}
