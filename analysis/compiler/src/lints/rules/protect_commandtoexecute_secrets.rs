//! A secret in the readable settings of a custom script.

use crate::lints::shared::secrets::named_secrets;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "protect-commandtoexecute-secrets",
    documentation: "
A secret in the `commandToExecute` under the `settings` of a custom script extension.

Anyone who can read the machine can read its `settings`. Azure encrypts `protectedSettings`, and never returns them.",
    bad: "
@secure()
param token string

resource script 'Microsoft.Compute/virtualMachines/extensions@2024-07-01' = {
  name: 'machine/setup'
  location: resourceGroup().location
  properties: {
    publisher: 'Microsoft.Azure.Extensions'
    type: 'CustomScript'
    settings: { commandToExecute: 'sh setup.sh ${token}' }
  }
}",
    good: "
@secure()
param token string

resource script 'Microsoft.Compute/virtualMachines/extensions@2024-07-01' = {
  name: 'machine/setup'
  location: resourceGroup().location
  properties: {
    publisher: 'Microsoft.Azure.Extensions'
    type: 'CustomScript'
    protectedSettings: { commandToExecute: 'sh setup.sh ${token}' }
  }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

const EXTENSIONS: [&str; 3] = [
    "Microsoft.Compute/virtualMachines/extensions",
    "Microsoft.Compute/virtualMachineScaleSets/extensions",
    "Microsoft.HybridCompute/machines/extensions",
];

/// The publisher and type of each.
const SCRIPTS: [(&str, &str); 3] = [
    ("Microsoft.Azure.Extensions", "CustomScript"),
    ("Microsoft.Compute", "CustomScriptExtension"),
    ("Microsoft.OSTCExtensions", "CustomScriptForLinux"),
];

fn check(context: &mut Context<'_>) {
    let is = |property: &str, text: &str| {
        let value = context
            .field(&["properties", property])
            .and_then(|value| context.known_text(value));
        value.is_some_and(|value| value.eq_ignore_ascii_case(text))
    };
    if let Some(command) = context.field(&["properties", "settings", "commandToExecute"])
        && EXTENSIONS.iter().any(|name| context.is_resource_type(name))
        && SCRIPTS
            .iter()
            .any(|(publisher, kind)| is("publisher", publisher) && is("type", kind))
        && let Some(key) = context.body.key_of(command)
        && let Some((_, secret)) = named_secrets(context, command).first()
    {
        context.report(
            key,
            format!(
                "This command uses {secret}. Move it to `protectedSettings`, which nobody can read."
            ),
        );
    }
}
