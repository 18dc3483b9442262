//! The logins of `cloud.credentialPrecedence`. One server on loopback plays the registry and every token service.

use std::process::Command;

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use super::logins::{azure_login, azure_registry, install_program};
use super::mock::{Response, Server};
use super::{assert_ends, caller, online};

const APPLICATION: [(&str, &str); 2] = [
    ("AZURE_TENANT_ID", "tenant-1"),
    ("AZURE_CLIENT_ID", "app-1"),
];

struct Cloud {
    server: Server,
    project: Project,
    origin: String,
}

impl Cloud {
    /// `settings` is the `cloud` section, to which a profile for the server is added.
    fn start(mut settings: Value) -> Cloud {
        let server = Server::start(|request| match request.path.split('?').next() {
            Some("/tenant-1/oauth2/v2.0/token") if request.body.contains("wrong") => {
                Response::error(401, "wrong")
            }
            Some("/tenant-1/oauth2/v2.0/token") => token("application"),
            Some("/metadata/identity/oauth2/token" | "/hosted") => token("identity"),
            _ => azure_registry(request),
        });
        let cloud = Cloud {
            project: caller(&server.host),
            origin: format!("http://{}", server.host),
            server,
        };
        settings["currentProfile"] = "Own".into();
        settings["profiles"] = json!({"Own": cloud.profile()});
        cloud
            .project
            .write("bicepconfig.json", json!({"cloud": settings}).to_string());
        cloud
    }

    fn profile(&self) -> Value {
        json!({"resourceManagerEndpoint": self.origin, "activeDirectoryAuthority": self.origin})
    }

    fn restore(&self) -> Command {
        let mut command = online(&self.project, &self.server.host);
        command
            .args(["restore", "--force"])
            .env("BICEP_TRUSTED_CLOUDS", json!([self.profile()]).to_string())
            .env("AZURE_POD_IDENTITY_AUTHORITY_HOST", &self.origin);
        command
    }

    /// The token that a successful run of `command` gave the registry.
    #[track_caller]
    fn token_used_by(&self, command: &mut Command) -> String {
        let output = Output::of(command);
        assert_eq!(output.status, 0, "{output:?}");
        let exchange = self.server.requests("/oauth2/exchange").pop().unwrap();
        exchange.body.rsplit('=').next().unwrap().to_owned()
    }
}

fn token(secret: &str) -> Response {
    Response::ok(json!({"access_token": secret}).to_string())
}

fn powershell_login(project: &Project, suffix: &str) {
    let answer = json!({"accessToken": "powershell", "tenant": "own", "registrySuffix": suffix});
    let script = format!(
        "echo \"$TRICEP_TOKEN_AUDIENCE\" > \"$HOME/pwsh.log\"\necho 'A notice.'\necho '{answer}'"
    );
    install_program(project, "pwsh", &script);
}

#[test]
fn powershell_follows_the_azure_cli_unless_it_is_put_first() {
    let cloud = Cloud::start(json!({}));
    powershell_login(&cloud.project, "0.0.1");
    assert_eq!(cloud.token_used_by(&mut cloud.restore()), "powershell");
    assert_eq!(
        cloud.project.read("~/pwsh.log"),
        "https://containerregistry.azure.net\n"
    );
    azure_login(&cloud.project, ".0.0.1");
    assert_eq!(cloud.token_used_by(&mut cloud.restore()), "entra");

    let cloud = Cloud::start(
        json!({"credentialPrecedence": ["VisualStudio", "azurepowershell", "AzureCLI"]}),
    );
    powershell_login(&cloud.project, "0.0.1");
    azure_login(&cloud.project, ".0.0.1");
    assert_eq!(cloud.token_used_by(&mut cloud.restore()), "powershell");
    assert!(!cloud.project.path("~/az.log").exists());
}

#[test]
fn the_powershell_login_stays_in_its_cloud() {
    let cloud = Cloud::start(json!({}));
    powershell_login(&cloud.project, "example");
    assert_ends(
        &Output::of(&mut cloud.restore()),
        1,
        "not in Azure PowerShell's current cloud",
    );
    assert!(cloud.server.requests("/oauth2/exchange").is_empty());
}

#[test]
fn an_application_signs_in_with_a_secret_or_a_federated_token() {
    let cloud = Cloud::start(json!({"credentialPrecedence": ["Environment"]}));
    let last_form = || cloud.server.requests("/v2.0/token").pop().unwrap().body;
    assert_ends(&Output::of(&mut cloud.restore()), 1, "are not both set");

    let mut with_secret = cloud.restore();
    with_secret
        .envs(APPLICATION)
        .env("AZURE_CLIENT_SECRET", "a&b");
    assert_eq!(cloud.token_used_by(&mut with_secret), "application");
    assert_eq!(
        last_form(),
        "grant_type=client_credentials&client_id=app-1\
         &scope=https%3A%2F%2Fcontainerregistry.azure.net%2F.default&client_secret=a%26b"
    );
    let refused = Output::of(with_secret.env("AZURE_CLIENT_SECRET", "wrong"));
    assert_ends(&refused, 1, "could not sign in");
    assert!(!refused.stderr.contains("wrong"), "{refused:?}");

    cloud.project.write("~/token", "signed\n");
    let mut federated = cloud.restore();
    federated
        .envs(APPLICATION)
        .env("AZURE_FEDERATED_TOKEN_FILE", cloud.project.path("~/token"));
    assert_eq!(cloud.token_used_by(&mut federated), "application");
    assert!(last_form().ends_with("jwt-bearer&client_assertion=signed"));
}

#[test]
fn a_managed_identity_is_asked_of_the_service_that_the_host_provides() {
    let cloud = Cloud::start(json!({
        "credentialPrecedence": ["Environment", "ManagedIdentity"],
        "credentialOptions": {"managedIdentity": {"type": "UserAssigned", "resourceId": "mine"}},
    }));
    let resource = "resource=https%3A%2F%2Fcontainerregistry.azure.net";
    assert_eq!(cloud.token_used_by(&mut cloud.restore()), "identity");
    let request = &cloud.server.requests("/metadata")[0];
    assert!(request.path.ends_with(&format!(
        "?api-version=2018-02-01&{resource}&msi_res_id=mine"
    )));
    assert!(request.headers.contains(&"metadata: true".to_owned()));

    let mut in_app = cloud.restore();
    in_app
        .env("IDENTITY_ENDPOINT", format!("{}/hosted", cloud.origin))
        .env("IDENTITY_HEADER", "proof");
    assert_eq!(cloud.token_used_by(&mut in_app), "identity");
    let request = &cloud.server.requests("/hosted")[0];
    assert!(request.path.ends_with(&format!(
        "?api-version=2019-08-01&{resource}&mi_res_id=mine"
    )));
    assert!(
        request
            .headers
            .contains(&"x-identity-header: proof".to_owned())
    );
}

#[test]
fn no_login_is_tried_offline_or_for_an_untrusted_cloud() {
    let cloud = Cloud::start(
        json!({"credentialPrecedence": ["ManagedIdentity", "Environment", "AzurePowerShell"]}),
    );
    powershell_login(&cloud.project, "0.0.1");
    let mut command = cloud.restore();
    command
        .envs(APPLICATION)
        .env("AZURE_CLIENT_SECRET", "secret");

    assert_ends(
        &Output::of(command.env("TRICEP_OFFLINE", "1")),
        2,
        "turned off",
    );
    assert!(cloud.server.requests("").is_empty());

    command
        .env_remove("TRICEP_OFFLINE")
        .env_remove("BICEP_TRUSTED_CLOUDS");
    assert_ends(&Output::of(&mut command), 1, "is not trusted");
    assert!(
        cloud.server.requests("/metadata").is_empty() && cloud.server.requests("/v2.0").is_empty()
    );
    assert!(!cloud.project.path("~/pwsh.log").exists());
}

#[test]
fn a_token_of_azure_is_not_given_to_another_registry() {
    let cloud = Cloud::start(json!({}));
    let settings = json!({"cloud": {"credentialPrecedence": ["ManagedIdentity"]}});
    cloud
        .project
        .write("bicepconfig.json", settings.to_string());
    assert_ends(
        &Output::of(&mut cloud.restore()),
        1,
        "not in the cloud of the current profile",
    );
    assert!(cloud.server.requests("/metadata").is_empty());
}
