//! A web server on loopback, and the answers of a registry as the OCI distribution specification gives them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use oci_client::client::ImageLayer;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::{Value, json};

pub(super) const TEMPLATE_LAYER: &str = "application/vnd.ms.bicep.module.layer.v1+json";
pub(super) const TYPES_LAYER: &str = "application/vnd.ms.bicep.provider.layer.v1.tar+gzip";
pub(super) const TEMPLATE: &str = r#"{
  "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
  "contentVersion": "1.0.0.0",
  "resources": []
}"#;

pub(super) struct Server {
    pub(super) host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub(super) host: String,
    /// With the query.
    pub(super) path: String,
    pub(super) authorization: String,
    pub(super) body: String,
    /// Each as `name: value`, in lower case.
    pub(super) headers: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Response {
    pub(super) status: u16,
    pub(super) headers: String,
    pub(super) body: Vec<u8>,
    /// Sends half of the body, and then nothing until the client leaves.
    pub(super) stalls: bool,
    /// Announces no length, and sends spaces after the body until the client leaves.
    pub(super) is_endless: bool,
}

/// The only artifact of a registry, `net:1`.
pub(super) struct Artifact {
    pub(super) manifest: Value,
    pub(super) layer: Vec<u8>,
}

impl Server {
    pub(super) fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server {
            host: listener.local_addr().unwrap().to_string(),
            requests: Arc::default(),
        };
        let (answer, requests) = (Arc::new(answer), server.requests.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, requests) = (answer.clone(), requests.clone());
                thread::spawn(move || {
                    let request = Request::read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    answer(&request).write(stream).ok()
                });
            }
        });
        server
    }

    pub(super) fn registry() -> Server {
        Server::start(|request| Artifact::module().answer(request))
    }

    /// The requests so far whose path holds `part`.
    pub(super) fn requests(&self, part: &str) -> Vec<Request> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.path.contains(part))
            .cloned()
            .collect()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        let lines: Vec<String> = (&mut reader)
            .lines()
            .map_while(Result::ok)
            .take_while(|it| !it.is_empty())
            .collect();
        let header = |wanted: &str| {
            let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
            headers
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map_or("", |(_, value)| value)
                .to_owned()
        };
        let mut body = String::new();
        reader
            .take(header("content-length").parse().unwrap_or(0))
            .read_to_string(&mut body)
            .ok()?;
        let path = lines.first()?.split(' ').nth(1)?.to_owned();
        Some(Request {
            host: header("host"),
            path,
            authorization: header("authorization"),
            body,
            headers: lines[1..].iter().map(|line| line.to_lowercase()).collect(),
        })
    }
}

impl Response {
    pub(super) fn ok(body: impl Into<Vec<u8>>) -> Response {
        Response {
            status: 200,
            body: body.into(),
            ..Response::default()
        }
    }

    pub(super) fn error(status: u16, code: &str) -> Response {
        Response {
            status,
            ..Response::ok(json!({"errors": [{"code": code, "message": "No."}]}).to_string())
        }
    }

    pub(super) fn redirect(location: &str) -> Response {
        Response {
            status: 307,
            ..Response::default()
        }
        .with("Location", location)
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Response {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    fn write(self, mut stream: TcpStream) -> std::io::Result<()> {
        let Response {
            status,
            headers,
            body,
            stalls,
            is_endless,
        } = self;
        if is_endless {
            write!(
                stream,
                "HTTP/1.1 {status} \r\n{headers}Connection: close\r\n\r\n"
            )?;
            return std::io::copy(&mut body.chain(std::io::repeat(b' ')), &mut stream).map(drop);
        }
        write!(
            stream,
            "HTTP/1.1 {status} \r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        stream.write_all(&body[..if stalls { body.len() / 2 } else { body.len() }])?;
        if stalls {
            stream.read_exact(&mut [0])
        } else {
            Ok(())
        }
    }
}

impl Artifact {
    pub(super) fn module() -> Artifact {
        Artifact::new(TEMPLATE_LAYER, TEMPLATE.into())
    }

    pub(super) fn new(media_type: &str, layer: Vec<u8>) -> Artifact {
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_MEDIA_TYPE,
            "config": {"mediaType": "application/vnd.ms.bicep.module.config.v1+json", "digest": digest(b""), "size": 0},
            "layers": [{"mediaType": media_type, "digest": digest(&layer), "size": layer.len()}],
        });
        Artifact { manifest, layer }
    }

    pub(super) fn answer(&self, request: &Request) -> Response {
        match request.path.split('/').collect::<Vec<_>>()[..] {
            ["", "v2", ""] => Response::ok("{}"),
            ["", "v2", "net", "manifests", version]
                if version == "1" || version.starts_with("sha256:") =>
            {
                Response::ok(self.manifest.to_string())
                    .with("Docker-Content-Digest", &self.digest())
                    .with(
                        "Content-Type",
                        &format!("{OCI_IMAGE_MEDIA_TYPE}; charset=utf-8"),
                    )
            }
            ["", "v2", "net", "blobs", _] => Response::ok(self.layer.clone()),
            _ => Response::error(404, "MANIFEST_UNKNOWN"),
        }
    }

    pub(super) fn digest(&self) -> String {
        digest(self.manifest.to_string().as_bytes())
    }
}

fn digest(bytes: &[u8]) -> String {
    ImageLayer::oci_v1(bytes.to_vec(), None).sha256_digest()
}
