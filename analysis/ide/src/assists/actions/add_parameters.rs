//! Gives a value to each required parameter that a parameter file lacks.
//!
//! ```bicep
//! //- main.bicepparam
//! using $0'main.bicep'
//!
//! param name = 'web'
//! //- main.bicep
//! param name string
//! param count int
//! param os 'win10' | 'linux'
//! param size int = 1
//! ```
//! Add the required parameters
//! ```bicep
//! using 'main.bicep'
//!
//! param name = 'web'
//! param count = 0
//! param os = 'win10'
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::completion::placeholder;
use tricep_analysis::edit::{declare_below, indent_unit, line_ending};
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::{DeclKind, Name, declarations};
use tricep_analysis::interface::linked_interface;
use tricep_syntax::is_identifier;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (place, FixHint::AddParameters(names)) = problem.fix_hint()? else {
        return None;
    };
    // A JSON template may have names that Bicep cannot spell.
    let names: Vec<&Name> = names.iter().filter(|it| is_identifier(it)).collect();
    if names.is_empty() {
        return None;
    }
    let (db, file, params) = (cx.db, cx.file, linked_interface(cx.db, place.decl)?.params);
    let mut kept = declarations(db, file)
        .iter()
        .filter(|it| it.parent(db).is_none() && it.kind(db) != DeclKind::Var);
    let last = *kept.next_back()?;
    cx.offer(Kind::PreferredFix, "Add the required parameters", || {
        let (indent, ending) = (indent_unit(db, file), line_ending(db, file));
        let line = |name: &Name| {
            let value = placeholder(db, place.decl, params.property(db, name)?);
            Some(format!(
                "param {name} = {}",
                value.plain("", indent, ending)
            ))
        };
        vec![declare_below(
            db,
            last,
            &names
                .iter()
                .copied()
                .filter_map(line)
                .collect::<Vec<_>>()
                .join(ending),
        )]
    })
}
