//! Private registries and template specs. A shell script stands in for the Azure CLI.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};
use tricep_tests::{Output, Project};

use super::mock::{Artifact, Request, Response, Server, TEMPLATE};
use super::{DOCKER_LOGIN, assert_ends, cached, caller, docker_login, online, run};

/// The all-zero user, with the password `refresh`.
const REFRESH_LOGIN: &str = "MDAwMDAwMDAtMDAwMC0wMDAwLTAwMDAtMDAwMDAwMDAwMDAwOnJlZnJlc2g=";
const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";

#[test]
fn a_public_registry_gets_no_login() {
    let server = Server::start(|request| with_tokens(request, ""));
    let project = caller(&server.host);
    docker_login(&project, &server.host);
    azure_login(&project, ".0.0.1");
    assert_eq!(run(&project, &server.host, &["restore"]).status, 0);
    assert!(
        server
            .requests("")
            .iter()
            .all(|request| !request.authorization.starts_with("Basic"))
    );
    assert!(!project.path("~/az.log").exists());
}

#[test]
fn a_busy_token_service_is_not_taken_for_a_refusal() {
    for (status, code, times) in [(503, "UNAVAILABLE", 2), (429, "TOOMANYREQUESTS", 3)] {
        let asked = AtomicUsize::new(0);
        let server = Server::start(move |request| {
            let is_busy =
                request.path.contains("/token") && asked.fetch_add(1, Ordering::Relaxed) < times;
            if is_busy {
                Response::error(status, code).with("Retry-After", "0")
            } else {
                with_tokens(request, "")
            }
        });
        let output = run(&caller(&server.host), &server.host, &["restore"]);
        assert_eq!(output.status, 0, "{output:?}");
    }
}

#[test]
fn the_docker_login_is_used_and_does_not_follow_a_redirect() {
    let storage = Server::start(|request| {
        if request.path == "/blob" {
            Response::redirect("/moved")
        } else {
            Response::ok(TEMPLATE)
        }
    });
    let location = format!("http://{}/blob", storage.host);
    let server = Server::start(move |request| {
        match with_tokens(request, &format!("Basic {DOCKER_LOGIN}")) {
            Response { status: 200, .. } if request.path.contains("/blobs/") => {
                Response::redirect(&location)
            }
            response => response,
        }
    });
    let (host, project) = (&server.host, caller(&server.host));
    let reasons = "(Docker has no login for it, the Azure CLI (`az`) is not installed, Azure PowerShell is not installed); sign in with";
    assert_ends(&run(&project, host, &["restore"]), 1, reasons);

    docker_login(&project, host);
    assert_eq!(run(&project, host, &["restore"]).status, 0);
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
    assert_eq!(
        storage
            .requests("")
            .iter()
            .map(|it| &it.authorization)
            .collect::<Vec<_>>(),
        ["", ""]
    );
}

#[test]
fn a_token_service_without_tls_is_not_asked() {
    // The name is not that of loopback, and the proxy keeps any request for it here.
    let proxy = Server::start(|_| Response::error(401, "UNAUTHORIZED"));
    let challenge = r#"Bearer realm="http://tokens.invalid/token""#;
    let server = Server::start(move |_| {
        Response::error(401, "UNAUTHORIZED").with("WWW-Authenticate", challenge)
    });
    let project = caller(&server.host);
    docker_login(&project, &server.host);
    let mut command = online(&project, &server.host);
    command
        .env_remove("http_proxy")
        .env("HTTP_PROXY", format!("http://{}", proxy.host));
    assert_ends(
        &Output::of(command.arg("restore")),
        1,
        "token service is not safe to use",
    );
    assert!(proxy.requests("").is_empty());
}

#[test]
fn a_host_that_the_registry_redirects_to_cannot_ask_for_the_login() {
    let other = Server::start(|request| with_tokens(request, &format!("Basic {DOCKER_LOGIN}")));
    let origin = format!("http://{}", other.host);
    let server =
        Server::start(move |request| Response::redirect(&format!("{origin}{}", request.path)));
    let project = caller(&server.host);
    docker_login(&project, &server.host);
    assert_ends(
        &run(&project, &server.host, &["restore"]),
        1,
        "refused access",
    );
    assert!(
        other
            .requests("")
            .iter()
            .all(|request| request.authorization.is_empty())
    );
}

#[test]
fn a_registry_without_tokens_gets_the_login_itself() {
    let server =
        Server::start(
            |request| match request.authorization == format!("Basic {DOCKER_LOGIN}") {
                true => Artifact::module().answer(request),
                false => Response::error(401, "UNAUTHORIZED")
                    .with("WWW-Authenticate", r#"Basic realm="mock""#),
            },
        );
    let project = caller(&server.host);
    docker_login(&project, &server.host);
    assert_eq!(run(&project, &server.host, &["restore"]).status, 0);
}

#[test]
fn the_azure_login_is_exchanged_when_the_docker_login_has_expired() {
    let server = Server::start(azure_registry);
    let (host, project) = (&server.host, caller(&server.host));
    docker_login(&project, host);
    azure_login(&project, ".0.0.1");
    assert_eq!(run(&project, host, &["restore"]).status, 0);
    let form = format!(
        "grant_type=access_token&service={}&tenant=own&access_token=entra",
        host.replace(':', "%3A")
    );
    assert_eq!(server.requests("/oauth2/exchange")[0].body, form);
    assert!(
        project
            .read("~/az.log")
            .contains("get-access-token --resource https://containerregistry.azure.net")
    );
}

#[test]
fn the_azure_login_stays_in_its_cloud() {
    let server = Server::start(azure_registry);
    let project = caller(&server.host);
    azure_login(&project, ".example");
    assert_ends(
        &run(&project, &server.host, &["restore"]),
        1,
        "not in the Azure CLI's current cloud",
    );
    assert!(!project.read("~/az.log").contains("get-access-token"));
}

#[test]
fn a_template_spec_comes_only_from_an_endpoint_that_the_user_trusts() {
    let resource =
        json!({"properties": {"mainTemplate": serde_json::from_str::<Value>(TEMPLATE).unwrap()}})
            .to_string();
    let (answer, is_first) = (resource.clone(), AtomicBool::new(true));
    let server = Server::start(move |_| match is_first.swap(false, Ordering::Relaxed) {
        true => Response::error(429, "TooManyRequests").with("Retry-After", "0"),
        false => Response::ok(answer.clone()),
    });
    let project = crate::project(&format!(
        "module net 'ts:{SUBSCRIPTION}/Specs/Net:1' = {{}}\n"
    ));
    let origin = format!("http://{}", server.host);
    let profile = json!({"resourceManagerEndpoint": origin, "activeDirectoryAuthority": origin});
    project.write(
        "bicepconfig.json",
        json!({"cloud": {"currentProfile": "Own", "profiles": {"Own": profile}}}).to_string(),
    );
    azure_login(&project, ".example");
    assert_ends(
        &run(&project, &server.host, &["restore"]),
        1,
        "is not trusted",
    );
    assert!(server.requests("").is_empty() && !project.path("~/az.log").exists());

    let mut trusting = online(&project, "");
    trusting.env("BICEP_TRUSTED_CLOUDS", json!([profile]).to_string());
    assert_eq!(Output::of(trusting.arg("check")).status, 0);
    assert_eq!(
        project.read(&format!("~/.bicep/ts/{SUBSCRIPTION}/specs/net/1/main.json")),
        resource
    );
    let request = &server.requests("")[1];
    let path = "resourceGroups/Specs/providers/Microsoft.Resources/templateSpecs/Net/versions/1?api-version=2022-02-01";
    assert_eq!(
        request.path,
        format!("/subscriptions/{SUBSCRIPTION}/{path}")
    );
    assert_eq!(request.authorization, "Bearer entra");
}

/// A registry with bearer tokens, which gives one only for `login`.
fn with_tokens(request: &Request, login: &str) -> Response {
    let is_token_request = request
        .path
        .starts_with("/oauth2/token?scope=repository%3Anet%3Apull&service=mock");
    if is_token_request && request.authorization == login {
        Response::ok(json!({"access_token": "pass"}).to_string())
    } else if request.authorization == "Bearer pass" {
        Artifact::module().answer(request)
    } else {
        let challenge = format!(
            r#"Bearer realm="http://{}/oauth2/token",service="mock""#,
            request.host
        );
        Response::error(401, "UNAUTHORIZED").with("WWW-Authenticate", &challenge)
    }
}

pub(super) fn azure_registry(request: &Request) -> Response {
    match &*request.path {
        "/oauth2/exchange" => Response::ok(json!({"refresh_token": "refresh"}).to_string()),
        _ => with_tokens(request, &format!("Basic {REFRESH_LOGIN}")),
    }
}

/// `suffix` is the end of the names of the current cloud's registries.
pub(super) fn azure_login(project: &Project, suffix: &str) {
    let answer = json!({"accessToken": "entra", "tenant": "own", "suffixes": {"acrLoginServerEndpoint": suffix}});
    install_program(
        project,
        "az",
        &format!("echo \"$@\" >> \"$HOME/az.log\"\necho '{answer}'"),
    );
}

pub(super) fn install_program(project: &Project, name: &str, script: &str) {
    let path = format!("~/bin/{name}");
    project.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(project.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
}
