//! `extension` declarations.

use tricep_syntax::quote;

use super::{Declaration, Place, Writer};
use crate::read::Extension;

const GRAPH_REPOSITORY: &str = "br:mcr.microsoft.com/bicep/extensions/microsoftgraph";

impl Writer<'_> {
    pub(super) fn extensions(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for extension in self.template.extensions.clone() {
            if extension.is_implicit() && extension.config.is_none() {
                continue;
            }
            self.place = Place::new(&extension.json.line, None, false);
            let source = self.source_of(&extension);
            let mut text = format!("extension {source}");
            if let Some(config) = &extension.config {
                text += &format!(" with {}", self.text(config));
            }
            let symbol = self.symbol("extensions", extension.alias);
            if symbol != source {
                text += &format!(" as {symbol}");
            }
            declarations.push(Declaration::new(&extension.json.line, &[], text));
        }
        declarations
    }

    /// A template does not say where an extension is published, so for any other the configuration must.
    fn source_of(&self, extension: &Extension<'_>) -> String {
        match extension.provider {
            "Kubernetes" => "kubernetes".to_owned(),
            "MicrosoftGraph" | "MicrosoftGraphBeta" => {
                let resources = self.template.resources.iter();
                let mut own = resources.filter(|it| it.extension == Some(extension.alias));
                let is_beta = extension.provider.ends_with("Beta")
                    || own.any(|it| it.api_version == Some("beta".into()));
                let channel = if is_beta { "beta" } else { "v1.0" };
                let version = extension.json.text("version").unwrap_or_default();
                quote(&format!("{GRAPH_REPOSITORY}/{channel}:{version}"))
            }
            _ => crate::names::identifier(extension.alias),
        }
    }
}
