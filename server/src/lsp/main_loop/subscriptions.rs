//! Asks the editor for its settings, and to report changes to them and to files.

use serde_json::{Value, json};
use tower_lsp::lsp_types::notification::{
    DidChangeConfiguration, DidChangeWatchedFiles, Notification,
};
use tower_lsp::lsp_types::{
    ConfigurationItem, ConfigurationParams, Registration, RegistrationParams, request,
};

use super::{Event, MainLoop};

impl MainLoop {
    pub(super) fn subscribe(&mut self) {
        self.due.start_hooks = true;
        self.ask_for_settings();
        if self.session.supports(|it| {
            it.workspace
                .as_ref()?
                .did_change_watched_files?
                .dynamic_registration
        }) {
            // Everything, since `load*` reads files of any name, and a moved folder is reported by its own name alone.
            let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
            let host = self.session.host.clone();
            self.register::<DidChangeWatchedFiles>(options, move || host.send(Event::Watching));
        }
        // An editor that is asked for its settings need not tell of their changes otherwise.
        if self.session.supports(|it| {
            it.workspace
                .as_ref()?
                .did_change_configuration?
                .dynamic_registration
        }) {
            self.register::<DidChangeConfiguration>(json!({}), || {});
        }
    }

    fn register<N: Notification>(
        &self,
        options: Value,
        if_accepted: impl FnOnce() + Send + 'static,
    ) {
        let registration = Registration {
            id: N::METHOD.into(),
            method: N::METHOD.into(),
            register_options: Some(options),
        };
        let params = RegistrationParams {
            registrations: vec![registration],
        };
        self.session
            .host
            .client
            .request::<request::RegisterCapability>(params, |answer| {
                _ = answer.map(|()| if_accepted())
            });
    }

    pub(super) fn ask_for_settings(&self) {
        if self
            .session
            .supports(|it| it.workspace.as_ref()?.configuration)
        {
            let items = vec![ConfigurationItem {
                scope_uri: None,
                section: Some("tricep".to_owned()),
            }];
            let host = self.session.host.clone();
            self.session
                .host
                .client
                .request::<request::WorkspaceConfiguration>(
                    ConfigurationParams { items },
                    move |it| {
                        if let Some(section) = it.unwrap_or_default().pop() {
                            host.send(Event::Configure(Some(section)));
                        }
                    },
                );
        }
    }
}
