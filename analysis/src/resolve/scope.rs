//! The scope that a file is deployed to.

use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{DeclKind, declarations_of};
use crate::template::template;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TargetScope {
    #[default]
    ResourceGroup,
    Subscription,
    ManagementGroup,
    Tenant,
    Local,
}

#[salsa::tracked(returns(copy))]
pub fn target_scope(db: &dyn Db, file: File) -> TargetScope {
    if file.kind(db) == FileKind::Json {
        let schema = template(db, file)
            .as_ref()
            .map_or("", |template| template.schema.as_str());
        return TargetScope::of_schema(schema);
    }
    let statement = declarations_of(db, file, DeclKind::TargetScope).next();
    let name = statement
        .map(|decl| decl.body(db))
        .and_then(|body| body.string(body.value?));
    TargetScope::ALL
        .into_iter()
        .find(|scope| name.is_some_and(|name| name == scope.name()))
        .unwrap_or_default()
}

impl TargetScope {
    /// That of a template with this `$schema`.
    pub fn of_schema(schema: &str) -> TargetScope {
        let schema = schema.to_ascii_lowercase();
        let is_named = |scope: &TargetScope| schema.contains(&scope.schema().to_ascii_lowercase());
        TargetScope::ALL
            .into_iter()
            .find(is_named)
            .unwrap_or_default()
    }

    pub const ALL: [TargetScope; 5] = [
        Self::ResourceGroup,
        Self::Subscription,
        Self::ManagementGroup,
        Self::Tenant,
        Self::Local,
    ];

    /// As written after `targetScope =`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ResourceGroup => "resourceGroup",
            Self::Subscription => "subscription",
            Self::ManagementGroup => "managementGroup",
            Self::Tenant => "tenant",
            Self::Local => "local",
        }
    }

    /// The last segment of a template's `$schema`.
    fn schema(self) -> &'static str {
        match self {
            Self::ResourceGroup | Self::Local => "/deploymentTemplate.json",
            Self::Subscription => "/subscriptionDeploymentTemplate.json",
            Self::ManagementGroup => "/managementGroupDeploymentTemplate.json",
            Self::Tenant => "/tenantDeploymentTemplate.json",
        }
    }

    pub fn schema_url(self) -> String {
        let date = match self {
            Self::ResourceGroup | Self::Local => "2019-04-01",
            Self::Subscription => "2018-05-01",
            Self::ManagementGroup | Self::Tenant => "2019-08-01",
        };
        let file = self.schema();
        format!("https://schema.management.azure.com/schemas/{date}{file}#")
    }
}
