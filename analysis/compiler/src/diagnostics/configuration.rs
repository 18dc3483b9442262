//! What is wrong with the `bicepconfig.json` of a file, or between it and those of the file's modules.
//!
//! None of it has a place in the Bicep file, so it is shown on the first line.

use indexmap::IndexMap;
use rowan::TextRange;
use tricep_analysis::config::{
    ConfigProblem, Key, RuleKeys, VersionConstraint, config, is_compiler_code,
};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind, relative_path};
use tricep_analysis::hir::{DeclKind, declarations_of};
use tricep_analysis::resolve::link;

use super::{Diagnostic, Related, plain};
use crate::lints;

/// Rules that older official compilers had, and that their documentation told people to configure.
const RETIRED_RULES: &[&str] = &["use-protectedsettings-for-commandtoexecute-secrets"];
/// Each warning is repeated on every file, so a long list of unknown rules is cut short.
const MAX_RULE_WARNINGS: usize = 20;

/// Before levels and suppression.
pub(super) fn configuration_diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let config = config(db, file);
    let mut diagnostics: Vec<Diagnostic> = config.problems.iter().map(on_first_line).collect();
    if let Some(source) = config.source {
        diagnostics.extend(unknown_rules(db, source).iter().map(on_first_line));
    }
    diagnostics.extend(conflicting_versions(db, file));
    diagnostics.extend(incompatible_entry_version(db, file));
    diagnostics
}

fn on_first_line(problem: &ConfigProblem) -> Diagnostic {
    Diagnostic {
        related: vec![Related {
            file: problem.file,
            range: problem.range,
            message: "The setting is here.".into(),
        }],
        ..plain(problem.code, TextRange::default(), &problem.message)
            .with_severity(problem.severity)
    }
}

/// `source` is a configuration file, and so is its own nearest one.
#[salsa::tracked(returns(deref))]
fn unknown_rules(db: &dyn Db, source: File) -> Vec<ConfigProblem> {
    config(db, source)
        .rule_keys
        .iter()
        .flat_map(rule_complaints)
        .take(MAX_RULE_WARNINGS)
        .map(|(key, reason)| key.warning(db, &reason))
        .collect()
}

fn rule_complaints(rule: &RuleKeys) -> Vec<(&Key, String)> {
    let code = &rule.code.name;
    if rule.code.is_comment() || RETIRED_RULES.contains(&code.as_str()) {
        return Vec::new();
    }
    let Some(lint) = lints::find(code) else {
        return vec![(&rule.code, why_no_rule(&rule.code))];
    };
    let mut known: Vec<&str> = lint.options.iter().map(|(name, _)| *name).collect();
    known.push("level");
    let mut complaints = Vec::new();
    for option in &rule.options {
        if known.contains(&option.name.as_str()) {
            continue;
        }
        if let Some(meant) = option.meant(known.iter().copied()) {
            let reason = format!(
                "`{}` is not a setting of this rule; write `{meant}`",
                option.name
            );
            complaints.push((option, reason));
        }
    }
    complaints
}

fn why_no_rule(key: &Key) -> String {
    let code = &key.name;
    if is_compiler_code(code) {
        return format!(
            "`{code}` is not a rule; set the level of a compiler warning under `tricep.diagnostics`"
        );
    }
    match key.meant(lints::ALL.iter().map(|lint| lint.code)) {
        Some(meant) => format!("there is no rule `{code}`; write `{meant}`"),
        None => format!("there is no rule `{code}`; `tricep explain` lists them"),
    }
}

/// Each distinct `bicep.version` among the local modules behind `file`, with the first module that has it.
#[salsa::tracked(returns(deref))]
fn module_constraints(db: &dyn Db, file: File) -> Vec<(VersionConstraint, File)> {
    let mut found: IndexMap<VersionConstraint, File> = IndexMap::new();
    for declaration in declarations_of(db, file, DeclKind::Module) {
        // A link never leads back to this file, so the recursion ends.
        let Some(module) = link(db, declaration).file() else {
            continue;
        };
        if module.kind(db) != FileKind::Bicep {
            continue;
        }
        if let Some(constraint) = &config(db, module).version {
            found.entry(constraint.clone()).or_insert(module);
        }
        for (constraint, inner) in module_constraints(db, module) {
            found.entry(constraint.clone()).or_insert(*inner);
        }
    }
    found.into_iter().collect()
}

fn conflicting_versions(db: &dyn Db, file: File) -> Option<Diagnostic> {
    let own = config(db, file)
        .version
        .iter()
        .map(|constraint| (constraint, file));
    let modules = module_constraints(db, file)
        .iter()
        .map(|(constraint, module)| (constraint, *module));
    let all: Vec<(&VersionConstraint, File)> = own.chain(modules).collect();
    // Ranges have a version in common unless the one that starts last lies beyond the one that ends first.
    let &(newer, newer_file) = all
        .iter()
        .max_by_key(|(constraint, _)| constraint.start())?;
    let &(older, older_file) = all.iter().min_by_key(|(constraint, _)| constraint.end())?;
    if newer == older || newer.overlaps(older) {
        return None;
    }
    let message = format!(
        "No version of Bicep can build both `{}`, whose `bicep.version` is `{}`, and `{}`, whose is `{}`. Widen one of them.",
        path_from(db, file, older_file),
        older.text,
        path_from(db, file, newer_file),
        newer.text
    );
    let code = lints::CONFLICTING_VERSIONS.as_code();
    Some(plain(code, TextRange::default(), &message))
}

fn incompatible_entry_version(db: &dyn Db, file: File) -> Option<Diagnostic> {
    let own = config(db, file).version.as_ref();
    let (needed, module) = module_constraints(db, file)
        .iter()
        .find(|(needed, _)| !needed.includes(own))?;
    let allowed = match own {
        Some(own) => format!("allows `{}`", own.text),
        None => "allows any version".to_owned(),
    };
    let message = format!(
        "`{}` needs Bicep `{}`, but this file {allowed}. Narrow `bicep.version` in this file's bicepconfig.json.",
        path_from(db, file, *module),
        needed.text
    );
    let code = lints::INCOMPATIBLE_ENTRY_VERSION.as_code();
    Some(plain(code, TextRange::default(), &message))
}

fn path_from(db: &dyn Db, from: File, to: File) -> String {
    relative_path(from.path(db), to.path(db))
}
