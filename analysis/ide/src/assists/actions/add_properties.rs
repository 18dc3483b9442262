//! Adds the properties that an object lacks, with the text that completion's snippets have.
//!
//! ```bicep
//! param location string
//! module $0vm 'vm.bicep' = {
//!   name: 'vm' // fixed
//! }
//! //- vm.bicep
//! param location string
//! param os 'win10' | 'linux'
//! param disk { size: int, label: string? }
//! ```
//! Add the required properties
//! ```bicep
//! param location string
//! module vm 'vm.bicep' = {
//!   name: 'vm' // fixed
//!   params: {
//!     location: location
//!     os: 'win10'
//!     disk: {
//!       size: 0
//!     }
//!   }
//! }
//! ```

use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::completion::required_properties;
use tricep_analysis::edit::append;
use tricep_analysis::edit::{indent_unit, line_ending};
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::Name;
use tricep_analysis::infer::infer;
use tricep_analysis::types::{self, Ty};

/// Of a tagged union. The others are a completion away.
const MAX_VARIANTS: usize = 8;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (place, FixHint::AddProperties(object, names)) = problem.fix_hint()? else {
        return None;
    };
    let (db, file, decl) = (cx.db, cx.file, place.decl);
    let (expected, given) = (
        infer(db, decl).expected(*object)?.non_null(db),
        infer(db, decl).ty(*object),
    );
    let mut add = |kind: Kind, title: String, ty: Ty<'db>, wanted: &dyn Fn(&Name) -> bool| {
        let properties =
            Some(required_properties(db, decl, ty, wanted)).filter(|it| !it.is_empty())?;
        cx.offer(kind, title, || {
            let (indent, ending) = (indent_unit(db, file), line_ending(db, file));
            let texts = |margin: &str| {
                properties
                    .iter()
                    .map(|it| it.plain(margin, indent, ending))
                    .collect()
            };
            vec![append(db, file, &decl.at(*object).node(db), texts)]
        })
    };
    let types::Kind::Tagged(tagged) = expected.kind(db) else {
        return add(
            Kind::PreferredFix,
            "Add the required properties".into(),
            expected,
            &|name| names.contains(name),
        );
    };
    for ((tag, _), variant) in tagged
        .variants
        .iter()
        .zip(tagged.complete_variants(db))
        .take(MAX_VARIANTS)
    {
        let title = format!("Add `{}: {}` and what it requires", tagged.tag, quote(tag));
        add(Kind::Fix, title, variant, &|name| {
            given.property(db, name).is_none()
        });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::check;

    #[test]
    fn the_values_satisfy_their_limits() {
        let ty = "type t = {\n  @minLength(3)\n  'a-b': string\n  @maxValue(-5)\n  c: int\n  d: [bool, object]\n}\n";
        let filled = "param p t = {\n  'a-b': 'xxx'\n  c: -5\n  d: [false, {}]\n}";
        check(
            "Add the required",
            &format!("{ty}param $0p t = {{}}"),
            &format!("{ty}{filled}"),
        );
    }

    #[test]
    fn each_variant_is_a_choice() {
        let ty = "@discriminator('k')\ntype t = { k: 'a', n: int } | { k: 'b', n: int, m: bool }\n";
        check(
            "Add `k: 'b'`",
            &format!("{ty}param $0p t = {{ n: 1 }}"),
            &format!("{ty}param p t = {{ n: 1, k: 'b', m: false }}"),
        );
    }

    #[test]
    fn a_resource_and_a_scope() {
        let start = "resource a 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {";
        let before = format!("{}\n  name: 'a'\n}}", start.replace(" a ", " $0a "));
        check(
            "Add the required",
            &before,
            &format!("{start}\n  name: 'a'\n  location: ''\n}}"),
        );
        check(
            "Add the required",
            "targetScope = 'subscription'\nmodule $0m 'm.bicep' = {}\n//- m.bicep\n",
            "targetScope = 'subscription'\nmodule m 'm.bicep' = {\n  scope: resourceGroup('')\n}\n",
        );
    }
}
