//! A deployment script on a retired image.

use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-recent-az-powershell-version",
    documentation: "
A deployment script with an `azPowerShellVersion` below 11.0.

The images of those versions no longer get security updates. Try the script with a newer one.",
    bad: "
resource script 'Microsoft.Resources/deploymentScripts@2023-08-01' = {
  name: 'script'
  location: resourceGroup().location
  kind: 'AzurePowerShell'
  properties: { azPowerShellVersion: '9.7', scriptContent: 'Get-Date', retentionInterval: 'PT1H' }
}",
    good: "
resource script 'Microsoft.Resources/deploymentScripts@2023-08-01' = {
  name: 'script'
  location: resourceGroup().location
  kind: 'AzurePowerShell'
  properties: { azPowerShellVersion: '14.0', scriptContent: 'Get-Date', retentionInterval: 'PT1H' }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    if let Some(value) = context.field(&["properties", "azPowerShellVersion"])
        && context.is_resource_type("Microsoft.Resources/deploymentScripts")
        && let Some(major) = context
            .known_text(value)
            .and_then(|version| version.split('.').next())
        && major.parse::<u32>().is_ok_and(|major| major < 11)
    {
        context.report(
            value,
            "This version of Az PowerShell gets no more updates. Use 11.0 or later.",
        );
    }
}
