//! The names that tell of a secret, where no type does.

/// Azure's types mark few of the properties that take secrets. One whose name ends like this counts too.
const SECRET_NAME_ENDINGS: [&str; 12] = [
    "accesskey",
    "accountkey",
    "apikey",
    "connectionstring",
    "password",
    "primarykey",
    "protectedsettings",
    "sastoken",
    "secondarykey",
    "secret",
    "securevalue",
    "sharedkey",
];

/// By these names, templates pass around the hash that makes their resources' names unique.
const PLAIN_TOKEN_ENDINGS: [&str; 2] = ["resourcetoken", "uniquetoken"];

/// Whether a parameter, a setting or an environment variable holds a secret, to judge by a name such as `API_KEY`.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|it| name.ends_with(it));
    let is_token = name.ends_with("token") && !ends_with_any(&PLAIN_TOKEN_ENDINGS);
    is_token || ends_with_any(&SECRET_NAME_ENDINGS)
}

/// For a value that is `@secure()` already, of which a weaker hint is enough.
pub fn is_credential_name(name: &str) -> bool {
    let lower: String = name.replace(['_', '-'], "").to_ascii_lowercase();
    let singular: &str = lower.trim_end_matches(|it: char| it == 's' || it.is_ascii_digit());
    let endings: [&str; 4] = ["credential", "key", "passphrase", "pwd"];
    let has_hint: bool = endings.iter().any(|it| singular.ends_with(it)) || lower.ends_with("pass");
    is_secret_name(&lower)
        || is_secret_name(singular)
        || has_hint && !singular.ends_with("publickey")
}

/// Whether a resource's property takes a secret to judge by its `name`. `holder` is the nearest property around it.
pub fn is_secret_property(type_name: &str, holder: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    if name != "value" {
        return SECRET_NAME_ENDINGS.iter().any(|it| name.ends_with(it));
    }
    // The value of a Key Vault secret, or of an item of a container app's `secrets`.
    match holder {
        "secrets" => true,
        "properties" => type_name.to_ascii_lowercase().ends_with("/secrets"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_in_any_style() {
        for name in ["API_KEY", "db-password", "githubToken", "CI_TOKEN"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in [
            "resourceToken",
            "solutionUniqueToken",
            "secretName",
            "value",
        ] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
