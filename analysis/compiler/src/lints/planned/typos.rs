//! Finds the string in the source that a typo in a computed value comes from.
//!
//! The plan does not keep where a value was written. But a typo is rare text, so a search for it is enough.

use indexmap::IndexSet;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, Place};
use tricep_analysis::hir::declarations;
use tricep_analysis::resolve::linked_files;
use tricep_analysis::secrets::hides_values_in_messages;
use tricep_analysis::suggestions::LIKELY_TYPO;
use tricep_plan::Respelling;

use super::{Report, report_behind};
use crate::lints;

/// A shorter string may be a part of the value by chance.
const MIN_PART: usize = 3;

/// Moves `report` to the string at fault, and gives it its fix.
pub(super) fn locate<'db>(
    db: &'db dyn Db,
    file: File,
    respellings: &[Respelling],
    report: &mut Report<'db>,
) {
    if respellings.is_empty() {
        return;
    }
    let files = source_files(db, file);
    let is_same = |it: &&Finding<'db>| it.code == LIKELY_TYPO && it.message == report.message;
    let mut spelt_out = files.iter().flat_map(|&it| lints::findings(db, it));
    if let Some(finding) = spelt_out.find(is_same) {
        report.origin = Some(finding.place);
        report.is_inherited = true;
        return;
    }
    for file_with_strings in files {
        for respelling in respellings {
            let Some((string, text)) = only_string(db, file_with_strings, respelling) else {
                continue;
            };
            if file_with_strings == file {
                report.home = Some(string);
            } else {
                report.stops.push((string, "It is written here.".into()));
            }
            let is_right = respelling.written.eq_ignore_ascii_case(&respelling.meant);
            report.respelling = (!is_right).then_some((string, text));
            return;
        }
    }
}

/// The string to change for one of the plan's typos, and its new value.
pub(in crate::lints) fn respelling<'db>(
    db: &'db dyn Db,
    finding: &Finding<'db>,
) -> Option<(Place<'db>, String)> {
    report_behind(db, finding)?.respelling.clone()
}

/// `file` and the Bicep files that it leads to, nearest first.
fn source_files(db: &dyn Db, file: File) -> IndexSet<File> {
    let mut files = IndexSet::from([file]);
    let mut done = 0;
    while let Some(&next) = files.get_index(done) {
        let linked = linked_files(db, next).iter().copied();
        files.extend(linked.filter(|it| it.kind(db) != FileKind::Json));
        done += 1;
    }
    files
}

/// The string of `file` that holds the slip, with its corrected value. `None` if there are several.
fn only_string<'db>(
    db: &'db dyn Db,
    file: File,
    respelling: &Respelling,
) -> Option<(Place<'db>, String)> {
    let mut found = Vec::new();
    for &decl in declarations(db, file) {
        let body = decl.body(db);
        for expr in body.value.into_iter().flat_map(|it| body.descendants(it)) {
            if let Some(text) = body.string(expr).and_then(|it| corrected(it, respelling))
                && !body.is_key(expr)
                && !hides_values_in_messages(db, decl)
            {
                found.push((decl.at(expr), text));
            }
        }
    }
    found.pop().filter(|_| found.is_empty())
}

/// What `string` must become, if the computed value holds it and the rest of that is right.
fn corrected(string: &str, respelling: &Respelling) -> Option<String> {
    let lowered = string.to_ascii_lowercase();
    let written = respelling.written.to_ascii_lowercase();
    let meant = respelling.meant.to_ascii_lowercase();
    // The string may also be a whole id that ends with the value.
    if let Some(start) = lowered
        .strip_suffix(&written)
        .filter(|it| it.ends_with('/'))
    {
        return Some([&string[..start.len()], respelling.meant.as_str()].concat());
    }
    if string.len() < MIN_PART || (written == meant && lowered != written) {
        return None;
    }
    let (before, after) = written.split_once(&lowered)?;
    let middle = meant.strip_prefix(before)?.strip_suffix(after)?;
    Some(respelling.meant[before.len()..][..middle.len()].into())
}
