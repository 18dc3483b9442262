//! `tricep restore`, and what it does when things go wrong.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;

use serde_json::json;
use tricep_tests::Output;

use super::mock::{Artifact, Response, Server, TEMPLATE, TYPES_LAYER};
use super::{assert_ends, cached, caller, online, run};
use crate::project;

#[test]
fn restores_once_unless_forced() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    assert_eq!(
        run(&project, host, &["restore"]).stderr,
        format!("Restored br:{host}/net:1\n")
    );
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
    assert_eq!(
        project.read(&cached(host, "manifest")),
        Artifact::module().manifest.to_string()
    );
    assert_eq!(
        project.read(&cached(host, "metadata")),
        json!({"manifestDigest": Artifact::module().digest()}).to_string()
    );

    assert_eq!(
        run(&project, host, &["restore"]).stderr,
        "Nothing to download.\n"
    );
    assert_eq!(server.requests("/blobs/").len(), 1);
    project.write(&cached(host, "main.json"), "changed");
    assert_eq!(run(&project, host, &["restore", "--force"]).status, 0);
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn check_restores_unless_told_not_to() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    assert!(
        run(&project, host, &["check", "--no-restore"])
            .stdout
            .contains("BCP190")
    );
    assert!(
        Output::of(
            online(&project, host)
                .env("TRICEP_OFFLINE", "1")
                .arg("check")
        )
        .stdout
        .contains("BCP190")
    );
    assert_ends(
        &Output::of(
            online(&project, host)
                .env("TRICEP_OFFLINE", "1")
                .arg("restore"),
        ),
        2,
        "turned off",
    );
    assert_eq!(server.requests("").len(), 0);
    assert_eq!(run(&project, host, &["check"]).status, 0);
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn build_restores_unless_told_not_to() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    assert_ends(
        &run(&project, host, &["build", "main.bicep", "--no-restore"]),
        1,
        "BCP190",
    );
    assert_eq!(run(&project, host, &["build", "main.bicep"]).status, 0);
    assert!(
        project
            .read("main.json")
            .contains("Microsoft.Resources/deployments")
    );
}

#[test]
fn a_repository_cannot_add_trusted_hosts() {
    let server = Server::registry();
    let project = caller(&server.host);
    let settings = json!({"trustedRegistries": [server.host]});
    project.write(
        "bicepconfig.json",
        json!({"tricep": settings, "security": settings}).to_string(),
    );
    assert_ends(&run(&project, "", &["restore"]), 1, "BCP446");
    assert!(run(&project, "", &["check"]).stdout.contains("BCP446"));
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn restores_an_extension_but_not_as_a_module() {
    let server =
        Server::start(|request| Artifact::new(TYPES_LAYER, b"types".into()).answer(request));
    let (host, project) = (&server.host, caller(&server.host));
    assert_ends(
        &run(&project, host, &["restore"]),
        1,
        "it is an extension, not a module",
    );
    project.write("main.bicep", format!("extension 'br:{host}/net:1'\n"));
    assert_eq!(run(&project, host, &["restore"]).status, 0);
    assert_eq!(project.read(&cached(host, "types.tgz")), "types");
}

#[test]
fn one_failure_does_not_stop_the_others() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    project.write("a.bicep", format!("module gone 'br:{host}/net:2' = {{}}\n"));
    assert_ends(
        &run(&project, host, &["restore"]),
        1,
        "net:2 (BCP192): the registry has no such path or version",
    );
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn a_pinned_digest_is_checked() {
    let server = Server::registry();
    let host = &server.host;
    let pinned = |digest: &str| project(&format!("module net 'br:{host}/net@{digest}' = {{}}\n"));
    assert_eq!(
        run(&pinned(&Artifact::module().digest()), host, &["restore"]).status,
        0
    );
    let other = format!("sha256:{}", "0".repeat(64));
    assert_ends(
        &run(&pinned(&other), host, &["restore"]),
        1,
        "does not match its digest",
    );
}

#[test]
fn unsound_artifacts_leave_nothing() {
    let check = |spoil: fn(&mut Artifact), reason: &str| {
        let mut artifact = Artifact::module();
        spoil(&mut artifact);
        let server = Server::start(move |request| artifact.answer(request));
        let project = caller(&server.host);
        assert_ends(&run(&project, &server.host, &["restore"]), 1, reason);
        assert!(!project.path("~/.bicep").exists());
    };
    check(|it| it.layer[5] ^= 1, "does not match its digest");
    check(|it| it.layer.push(b' '), "more than its manifest announced");
    check(
        |it| it.manifest["layers"][0]["size"] = json!(1_u64 << 40),
        "larger than the limit of 32 MiB",
    );
    check(
        |it| it.manifest["layers"] = json!([]),
        "neither a Bicep module nor an extension",
    );
    check(
        |it| it.manifest = json!("<html>"),
        "did not send an OCI manifest",
    );
    check(
        |it| it.manifest["mediaType"] = json!("text/plain"),
        "did not send an OCI manifest",
    );
    check(
        |it| it.manifest["layers"][0]["digest"] = json!("sha256:/../../other"),
        "digest is malformed",
    );
}

#[test]
fn a_manifest_must_match_the_digest_that_the_registry_announces() {
    let server = Server::start(|request| {
        let mut response = Artifact::module().answer(request);
        response
            .body
            .extend(request.path.contains("/manifests/").then_some(b' '));
        response
    });
    assert_ends(
        &run(&caller(&server.host), &server.host, &["restore"]),
        1,
        "does not match its digest",
    );
}

#[test]
fn an_oversized_manifest_is_not_waited_for() {
    let server = Server::start(|request| match request.path.contains("/manifests/") {
        true => Response {
            stalls: true,
            ..Response::ok(vec![b' '; 5 << 20])
        },
        false => Artifact::module().answer(request),
    });
    assert_ends(
        &run(&caller(&server.host), &server.host, &["restore"]),
        1,
        "larger than the limit of 4 MiB",
    );
}

#[test]
fn an_endless_body_is_cut_off() {
    for (part, status, reason) in [
        (
            "/manifests/",
            200,
            "its manifest is not usable: it is larger than the limit of 4 MiB",
        ),
        ("/manifests/", 404, "no such path or version"),
        ("/blobs/", 200, "more than its manifest announced"),
        (
            "/token",
            200,
            "token is not usable: it is larger than the limit of 1 MiB",
        ),
        ("/token", 401, "refused access"),
    ] {
        let server = Server::start(move |request| match &*request.path {
            path if path.contains(part) => Response {
                status,
                is_endless: true,
                ..Response::default()
            },
            "/v2/" => {
                let challenge = format!(r#"Bearer realm="http://{}/token""#, request.host);
                Response {
                    is_endless: true,
                    ..Response::error(401, "UNAUTHORIZED").with("WWW-Authenticate", &challenge)
                }
            }
            path if path.starts_with("/token") => Response::ok(r#"{"token": "t"}"#),
            _ => Artifact::module().answer(request),
        });
        let project = caller(&server.host);
        assert_ends(&run(&project, &server.host, &["restore"]), 1, reason);
        assert!(!project.path("~/.bicep").exists());
    }
}

#[test]
fn a_registry_that_wants_no_token_is_asked_so_only_once() {
    let server = Server::registry();
    assert_eq!(
        run(&caller(&server.host), &server.host, &["restore"]).status,
        0
    );
    assert_eq!(
        server
            .requests("")
            .iter()
            .filter(|request| request.path == "/v2/")
            .count(),
        1
    );
}

#[test]
fn a_registry_that_asks_for_a_long_pause_is_not_asked_again() {
    for part in ["/v2/", "/manifests/"] {
        let server = Server::start(move |request| match request.path.contains(part) {
            true => Response::error(429, "TOOMANYREQUESTS").with("Retry-After", "3600"),
            false => Artifact::module().answer(request),
        });
        assert_ends(
            &run(&caller(&server.host), &server.host, &["restore"]),
            1,
            "429 Too Many Requests",
        );
        assert_eq!(server.requests(part).len(), 1, "{part}");
    }
}

#[test]
fn addresses_in_a_manifest_are_not_followed() {
    let elsewhere = Server::start(|_| Response::ok(TEMPLATE));
    let mut artifact = Artifact::module();
    artifact.manifest["layers"][0]["urls"] = json!([format!("http://{}/", elsewhere.host)]);
    let server = Server::start(move |request| match request.path.contains("/blobs/") {
        true => Response::error(404, "BLOB_UNKNOWN"),
        false => artifact.answer(request),
    });
    assert_eq!(
        run(&caller(&server.host), &server.host, &["restore"]).status,
        1
    );
    assert_eq!(elsewhere.requests("").len(), 0);
}

#[test]
fn throttling_and_server_errors_are_retried() {
    let attempts = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        match request
            .path
            .contains("/manifests/")
            .then(|| attempts.fetch_add(1, Ordering::Relaxed))
        {
            Some(0) => Response::error(429, "TOOMANYREQUESTS"),
            Some(1) => Response::error(503, "UNAVAILABLE"),
            Some(2) => Response::error(429, "TOOMANYREQUESTS"),
            _ => Artifact::module().answer(request),
        }
    });
    assert_eq!(
        run(&caller(&server.host), &server.host, &["restore"]).status,
        0
    );
    assert_eq!(server.requests("/manifests/").len(), 4);
}

#[test]
fn a_silent_server_is_given_up() {
    let server = Server::start(|request| Response {
        stalls: request.path.contains("/blobs/"),
        ..Artifact::module().answer(request)
    });
    let project = caller(&server.host);
    let output = Output::of(
        online(&project, &server.host)
            .env("TRICEP_TIMEOUT", "1")
            .arg("restore"),
    );
    assert_ends(&output, 1, "did not answer in time");
}

#[test]
fn a_proxy_is_used() {
    let server = Server::start(|_| Response::error(400, "UNSUPPORTED"));
    let proxy = Server::start(|request| {
        let mut request = request.clone();
        request.path = request
            .path
            .replace(&format!("http://{}", request.host), "");
        Artifact::module().answer(&request)
    });
    let project = caller(&server.host);
    let mut command = online(&project, &server.host);
    command
        .env_remove("NO_PROXY")
        .env_remove("http_proxy")
        .env("HTTP_PROXY", format!("http://{}", proxy.host));
    assert_eq!(Output::of(command.arg("restore")).status, 0);
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn a_killed_restore_is_done_again() {
    let ((reached, midway), is_first) = (mpsc::channel(), AtomicBool::new(true));
    let server = Server::start(move |request| {
        let stalls = request.path.contains("/blobs/") && is_first.swap(false, Ordering::Relaxed);
        if stalls {
            reached.send(()).unwrap();
        }
        Response {
            stalls,
            ..Artifact::module().answer(request)
        }
    });
    let (host, project) = (&server.host, caller(&server.host));
    let mut child = online(&project, host).arg("restore").spawn().unwrap();
    midway.recv().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!project.path(&cached(host, "main.json")).exists());

    // The most that a later kill can leave.
    for name in ["manifest", "metadata", ".tricep-draft"] {
        project.write(&cached(host, name), "{");
    }
    assert_eq!(
        run(&project, host, &["restore"]).stderr,
        format!("Restored br:{host}/net:1\n")
    );
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
}

#[test]
fn several_processes_restore_at_once() {
    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    let start = |()| {
        online(&project, host)
            .args(["restore", "--force"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    assert!(
        [(); 4]
            .map(start)
            .iter_mut()
            .all(|child| child.wait().unwrap().success())
    );
    assert_eq!(project.read(&cached(host, "main.json")), TEMPLATE);
    assert_eq!(
        std::fs::read_dir(project.path(&cached(host, "")))
            .unwrap()
            .count(),
        3
    );
}

#[cfg(unix)]
#[test]
fn links_in_a_cache_that_the_repository_holds_are_not_followed() {
    use std::os::unix::fs::symlink;

    let server = Server::registry();
    let (host, project) = (&server.host, caller(&server.host));
    project.write(
        "bicepconfig.json",
        json!({"cacheRootDirectory": project.path(".bicep")}).to_string(),
    );
    project.write("~/notes/manifest", "mine");
    let entry = project.path(
        cached(host, "")
            .trim_start_matches("~/")
            .trim_end_matches('/'),
    );
    std::fs::create_dir_all(entry.parent().unwrap()).unwrap();
    symlink(project.path("~/notes"), &entry).unwrap();
    assert_ends(
        &run(&project, host, &["restore"]),
        1,
        "behind a symbolic link",
    );

    std::fs::remove_file(&entry).unwrap();
    std::fs::create_dir(&entry).unwrap();
    symlink(project.path("~/notes/manifest"), entry.join("manifest")).unwrap();
    assert_eq!(run(&project, host, &["restore"]).status, 0);
    assert_eq!(project.read("~/notes/manifest"), "mine");
}
