//! A machine made from a preview image.

use crate::lints::shared::contains_ignoring_case;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::hir::DeclKind;

pub(super) static LINT: Lint = Lint {
    code: "use-stable-vm-image",
    documentation: "
The word `preview` in the offer, SKU or version of a virtual machine's image.

A preview image has no support, and can be withdrawn.",
    bad: "
resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { storageProfile: { imageReference: { offer: 'WindowsServer', sku: '2025-preview' } } }
}",
    good: "
resource machine 'Microsoft.Compute/virtualMachines@2024-07-01' = {
  name: 'machine'
  location: resourceGroup().location
  properties: { storageProfile: { imageReference: { offer: 'WindowsServer', sku: '2025-datacenter' } } }
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    let Some(image) = context.field(&["properties", "storageProfile", "imageReference"]) else {
        return;
    };
    if !context.is_resource_type("Microsoft.Compute/virtualMachines") {
        return;
    }
    let image = context.decl.expr_ref(image).resolve_value(context.db);
    if image.decl.file(context.db) != context.file() {
        return;
    }
    let holder = Context::new(context.db, image.decl);
    for (name, _, value) in holder.body.properties(image.expr) {
        let is_preview = holder
            .known_text(value)
            .is_some_and(|text| contains_ignoring_case(text, "preview"));
        if is_preview && matches!(&**name, "offer" | "sku" | "version") {
            let message = format!(
                "This `{name}` is a preview, which can be withdrawn. Choose a stable image."
            );
            context.report_at(image.decl.at(value), message);
        }
    }
}
