//! The actions, in the order in which they are offered.

mod add_decorator;
mod add_parameters;
mod add_properties;
mod allow_value;
mod assert_non_null;
mod close_enum;
mod create_declaration;
mod disable_for_file;
mod disable_for_line;
mod disable_for_project;
mod extract_module;
mod extract_parameter;
mod extract_type;
mod extract_variable;
mod fix_all;
mod import_name;
mod inline_variable;
mod multiline_string;
mod null_if_not_found;
mod open_enum;
mod organize_imports;
mod override_list;
mod qualify;
mod remove_suppression;
mod respell;
mod respell_enum;
mod respell_path;
mod respell_type;
mod rule_fix;
mod safe_access;
mod single_quotes;
mod update_api_version;

use super::Kind;
use super::context::{Action, FixAction};

pub(super) const FIXES: &[FixAction] = &[
    import_name::offer,
    respell::offer,
    respell_type::offer,
    respell_path::offer,
    single_quotes::offer,
    rule_fix::offer,
    qualify::offer,
    add_properties::offer,
    add_parameters::offer,
    create_declaration::offer,
    safe_access::offer,
    assert_non_null::offer,
    open_enum::offer_for_value,
    allow_value::offer,
    override_list::offer,
    remove_suppression::offer,
];

pub(super) const REFACTORINGS: &[Action] = &[
    open_enum::offer,
    close_enum::offer,
    respell_enum::offer,
    update_api_version::offer,
    null_if_not_found::offer,
    extract_variable::offer,
    extract_parameter::offer,
    extract_type::offer,
    extract_module::offer,
    inline_variable::offer,
    multiline_string::offer,
    add_decorator::offer,
];

pub(super) const SUPPRESSIONS: &[FixAction] = &[
    disable_for_line::offer,
    disable_for_file::offer,
    disable_for_project::offer,
];

pub(super) const SOURCE_ACTIONS: &[(Kind, Action)] = &[
    (Kind::FixAll, fix_all::offer),
    (Kind::OrganizeImports, organize_imports::offer),
    (Kind::Source, update_api_version::offer_all),
];
