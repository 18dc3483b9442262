//! Turns a warning off in the `bicepconfig.json` that applies, or in a new one at the top of the workspace.
//!
//! ```bicep
//! output nothing object? = $0json('null')
//! //- bicepconfig.json
//! {
//!   // Ours
//!   "analyzers": {}
//! }
//! ```
//! Disable `simplify-json-null` for the project
//! ```bicep
//! //- bicepconfig.json
//! {
//!   // Ours
//!   "analyzers": {
//!     "core": {
//!       "rules": {
//!         "simplify-json-null": {
//!           "level": "off"
//!         }
//!       }
//!     }
//!   }
//! }
//! ```

use rowan::{TextRange, TextSize};
use tricep_codes::Tags;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::config::{FILE_NAME, config, with_level};
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, code) = (cx.db, problem.diagnostic.code);
    if !problem.is_suppressible() || !(code.is_numbered() || code.has(Tags::RULE)) {
        return None;
    }
    let target = config(db, cx.file)
        .source
        .or_else(|| new_configuration(cx))?;
    let text = with_level(target.text(db), &code, None)?;
    cx.offer(
        Kind::Fix,
        format!("Disable `{code}` for the project"),
        || {
            vec![TextEdit::replace(
                target,
                TextRange::up_to(TextSize::of(target.text(db))),
                text,
            )]
        },
    )
}

fn new_configuration(cx: &Context<'_, '_>) -> Option<File> {
    let path = cx.file.path(cx.db);
    let root = path
        .ancestors()
        .find(|folder| cx.request.roots.iter().any(|root| root == folder));
    let folder = root.or(path
        .parent()
        .filter(|folder| cx.db.system().list(folder).is_ok()))?;
    cx.request
        .can_create_files
        .then(|| File::at(cx.db, &folder.join(FILE_NAME)))
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn a_missing_file_is_created_and_a_broken_one_left_alone() {
        let (title, code) = (
            "Disable `BCP318` for the project",
            "param a { b: int }?\noutput c int = a.$0b\n",
        );
        let created = "//- bicepconfig.json\n{\n  \"tricep\": {\n    \"diagnostics\": {\n      \"BCP318\": \"off\"\n    }\n  }\n}\n";
        check(title, &format!("//- deep/main.bicep\n{code}"), created);
        check_absent(title, &format!("{code}//- bicepconfig.json\n{{ oops"));
    }
}
