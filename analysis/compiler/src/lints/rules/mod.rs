//! One file a lint, named after its code.

macro_rules! rules {
    ($($name:ident,)*) => {
        /// Sorted by code.
        pub static ALL: &[&super::Lint] = &[$(&$name::LINT,)*];
    };
}

mod adminusername_should_not_be_literal;
pub(super) mod allowed_value_overridden;
mod always_modified;
mod artifacts_parameters;
mod change_not_deployed;
mod decompiler_cleanup;
mod deployment_fails;
mod deployment_race;
mod duplicate_resource;
mod explicit_values_for_loc_params;
mod invalid_resource_name;
mod likely_typo;
mod max_asserts;
mod max_outputs;
mod max_params;
mod max_resources;
mod max_variables;
pub(super) mod nested_deployment_template_scoping;
mod no_conflicting_metadata;
pub(super) mod no_conflicting_version_constraints;
mod no_deployments_resources;
mod no_explicit_any;
mod no_hardcoded_env_urls;
mod no_hardcoded_location;
mod no_hardcoded_outputs;
pub(super) mod no_incompatible_entrypoint_version;
mod no_loc_expr_outside_params;
mod no_module_name;
mod no_unnecessary_dependson;
mod no_unused_existing_resources;
mod no_unused_imports;
mod no_unused_params;
mod no_unused_types;
mod no_unused_vars;
mod outputs_should_not_contain_secrets;
mod partial_reference;
mod prefer_interpolation;
mod prefer_unquoted_property_names;
mod protect_commandtoexecute_secrets;
mod reference_property_missing;
mod secret_reaches_output;
mod secret_reaches_parameter;
mod secure_parameter_default;
mod secure_params_in_nested_deploy;
mod secure_params_in_parameters_file;
mod secure_secrets_in_params;
mod simplify_interpolation;
mod simplify_json_null;
mod stacks_extensibility_compat;
mod template_too_large;
pub(super) mod unused_suppression;
mod use_description_outputs;
mod use_description_params;
mod use_description_type_properties;
mod use_description_types;
mod use_description_vars;
mod use_parent_property;
mod use_recent_api_versions;
mod use_recent_az_powershell_version;
mod use_recent_module_versions;
mod use_recognized_resource_type;
mod use_resource_id_functions;
mod use_resource_symbol_reference;
mod use_safe_access;
mod use_secure_value_for_secure_inputs;
mod use_stable_resource_identifiers;
mod use_stable_vm_image;
mod use_user_defined_types;
mod value_not_recommended;
mod what_if_short_circuiting;

rules! {
    adminusername_should_not_be_literal,
    allowed_value_overridden,
    always_modified,
    artifacts_parameters,
    change_not_deployed,
    decompiler_cleanup,
    deployment_fails,
    deployment_race,
    duplicate_resource,
    explicit_values_for_loc_params,
    invalid_resource_name,
    likely_typo,
    max_asserts,
    max_outputs,
    max_params,
    max_resources,
    max_variables,
    nested_deployment_template_scoping,
    no_conflicting_metadata,
    no_conflicting_version_constraints,
    no_deployments_resources,
    no_explicit_any,
    no_hardcoded_env_urls,
    no_hardcoded_location,
    no_hardcoded_outputs,
    no_incompatible_entrypoint_version,
    no_loc_expr_outside_params,
    no_module_name,
    no_unnecessary_dependson,
    no_unused_existing_resources,
    no_unused_imports,
    no_unused_params,
    no_unused_types,
    no_unused_vars,
    outputs_should_not_contain_secrets,
    partial_reference,
    prefer_interpolation,
    prefer_unquoted_property_names,
    protect_commandtoexecute_secrets,
    reference_property_missing,
    secret_reaches_output,
    secret_reaches_parameter,
    secure_parameter_default,
    secure_params_in_nested_deploy,
    secure_params_in_parameters_file,
    secure_secrets_in_params,
    simplify_interpolation,
    simplify_json_null,
    stacks_extensibility_compat,
    template_too_large,
    unused_suppression,
    use_description_outputs,
    use_description_params,
    use_description_type_properties,
    use_description_types,
    use_description_vars,
    use_parent_property,
    use_recent_api_versions,
    use_recent_az_powershell_version,
    use_recent_module_versions,
    use_recognized_resource_type,
    use_resource_id_functions,
    use_resource_symbol_reference,
    use_safe_access,
    use_secure_value_for_secure_inputs,
    use_stable_resource_identifiers,
    use_stable_vm_image,
    use_user_defined_types,
    value_not_recommended,
    what_if_short_circuiting,
}
