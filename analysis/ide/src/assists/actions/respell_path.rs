//! Replaces the name of a missing file with that of a similar one in the same folder.
//!
//! ```bicep
//! module network $0'modules/netwrok.bicep' = {}
//! //- modules/network.bicep
//! ```
//! Change to `'modules/network.bicep'`
//! ```bicep
//! module network 'modules/network.bicep' = {}
//! ```

use tricep_codes as codes;
use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::files::Folder;
use tricep_analysis::hir::Anchor;
use tricep_analysis::spelling::closest;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, place) = (
        cx.db,
        problem
            .finding
            .filter(|it| it.code == codes::UNREADABLE_FILE)?
            .place,
    );
    let Anchor::Expr(path) = place.anchor else {
        return None;
    };
    let written = place.decl.body(db).string(path)?;
    let (before, name) = written.split_at(written.rfind('/').map_or(0, |slash| slash + 1));
    let missing = cx.file.sibling(db, written);
    let entries = Folder::at(db, missing.parent()?).entries(db)?;
    // The file is there, and only cannot be read.
    if entries.iter().any(|it| it.name == name) {
        return None;
    }
    let others = entries.iter().filter(|it| {
        !it.is_folder
            && missing.with_file_name(&it.name) != cx.file.path(db)
            && is_same_kind(name, &it.name)
    });
    let text = quote(&[before, closest(name, others.map(|it| it.name.as_str()))?].concat());
    cx.offer(Kind::Fix, format!("Change to `{text}`"), || {
        vec![place.replace(db, text)]
    })
}

/// `site.key` is near to `site.pem`, but loading it would put a private key in the template.
fn is_same_kind(written: &str, candidate: &str) -> bool {
    let extension = |name: &str| {
        let (_, extension) = name.rsplit_once('.').unwrap_or_default();
        extension.to_ascii_lowercase()
    };
    let wanted = extension(candidate);
    wanted == extension(written)
        || matches!(&*wanted, "bicep" | "bicepparam" | "json" | "yaml" | "yml")
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn any_path_but_that_of_the_file_itself() {
        let loading = |name: &str| format!("var a = loadTextContent('{name}')\n");
        check(
            "Change to",
            &(loading("$0Setup.sh") + "//- setup.sh\n"),
            &loading("setup.sh"),
        );
        check(
            "Change to",
            "//- p.bicepparam\nusing $0'man.bicep'\n//- main.bicep\n",
            "using 'main.bicep'\n",
        );
        check_absent("Change to", "module m $0'man.bicep' = {}");
        check_absent(
            "Change to",
            &(loading("$0website.pem") + "//- website.key\n"),
        );
    }
}
