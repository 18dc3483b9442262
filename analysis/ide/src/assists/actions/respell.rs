//! Replaces a name or a string with the one that was probably meant.
//!
//! ```bicep
//! param location string
//! output region string = $0locaton
//! ```
//! Change to `location`
//! ```bicep
//! param location string
//! output region string = location
//! ```

use tricep_codes::{self as codes, Tags};
use tricep_syntax::{SyntaxKind, is_identifier, quote};

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::finding::FixHint;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (
        place,
        FixHint::Respell(guess)
        | FixHint::NotAllowed {
            guess: Some(guess), ..
        },
    ) = problem.fix_hint()?
    else {
        return None;
    };
    // A rule has a fix of its own, which knows what part of the text its guess is for.
    if problem.diagnostic.code.has(Tags::RULE) {
        return None;
    }
    let (db, node) = (cx.db, place.node(cx.db));
    let is_unknown_name = matches!(
        problem.diagnostic.code,
        codes::UNKNOWN_NAME | codes::MISSPELT_NAME
    );
    let text = match node.kind() {
        SyntaxKind::StringExpr if node.first_child().is_none() => quote(guess),
        SyntaxKind::Property if !is_identifier(guess) => quote(guess),
        // The typo is in the value that the name stands for, and not in the name.
        SyntaxKind::NameExpr if !is_unknown_name => return None,
        _ if is_identifier(place.text(db)) && is_identifier(guess) => guess.to_string(),
        _ => return None,
    };
    cx.offer(Kind::PreferredFix, format!("Change to `{text}`"), || {
        vec![place.replace(db, text)]
    })
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn each_kind_of_name_keeps_its_form() {
        check("Change to", "param a $0strng", "param a string");
        check("Change to", "var a = $0toLowr('A')", "var a = toLower('A')");
        check(
            "Change to",
            "var a = { size: 1 }['$0siza']",
            "var a = { size: 1 }['size']",
        );
        check(
            "Change to",
            "var a = { size: 1 }.$0siza",
            "var a = { size: 1 }.size",
        );
        check(
            "Change to",
            "param a { 'my-key': int? } = { $0mykey: 1 }",
            "param a { 'my-key': int? } = { 'my-key': 1 }",
        );
        check(
            "Change to",
            "param a 'linux' | 'bsd' = $0'Linux'",
            "param a 'linux' | 'bsd' = 'linux'",
        );
        check_absent(
            "Change to",
            "var b = 'Linux'\noutput a 'linux' | 'bsd' = $0b",
        );
    }

    #[test]
    fn a_newer_version_does_not_replace_the_whole_type() {
        let config = r#"{ "analyzers": { "core": { "rules": { "use-recent-api-versions": { "level": "warning" } } } } }"#;
        let zone =
            "resource zone $0'Microsoft.Network/dnsZones@2016-04-01' existing = { name: 'a.b' }";
        check_absent(
            "Change to",
            &format!("{zone}\n//- bicepconfig.json\n{config}"),
        );
    }
}
