//! A whole session with the server. Each line is a message's body, or after `!` bytes between messages.
//! Nothing may panic, the output must be well-formed, and each request must get its answer.

#![no_main]

use std::io::{BufReader, Write, pipe};

use serde_json::{Value, json};
use tricep_tests::{pulling, read_message, usual_capabilities};

libfuzzer_sys::fuzz_target!(
    // SAFETY: no other thread reads the environment yet.
    init: unsafe { std::env::set_var("TRICEP_OFFLINE", "1") },
    |bytes: &[u8]| session(bytes)
);

fn session(bytes: &[u8]) {
    let ((input, mut to_server), (from_server, output)) = (pipe().unwrap(), pipe().unwrap());
    let server = std::thread::spawn(move || tricep::lsp::serve(input, output, Vec::new(), None));
    let (script, mut unanswered) = script(bytes);
    _ = to_server.write_all(&script);
    let mut from_server = BufReader::new(from_server);
    while !unanswered.is_empty() {
        let (_, message) = read_message(&mut from_server).expect("the server is still there");
        if let Some(position) = unanswered
            .iter()
            .position(|id| *id == message["id"] && message["method"].is_null())
        {
            assert!(
                message.get("result").is_some() != message.get("error").is_some(),
                "{message}"
            );
            unanswered.swap_remove(position);
        }
    }
    drop(to_server);
    while read_message(&mut from_server).is_some() {}
    server.join().unwrap();
}

/// The bytes to send, and the ids of the requests that must be answered.
fn script(bytes: &[u8]) -> (Vec<u8>, Vec<Value>) {
    let mut capabilities = if bytes.len().is_multiple_of(4) {
        json!({})
    } else {
        usual_capabilities()
    };
    if bytes.len() % 2 == 1 {
        capabilities["general"] = json!({ "positionEncodings": ["utf-8"] });
        capabilities = pulling(capabilities);
    }
    let initialize =
        json!({ "id": 0, "method": "initialize", "params": { "capabilities": capabilities } })
            .to_string();
    let (mut script, mut ids, mut is_in_step) = (Vec::new(), Vec::new(), true);
    for line in [initialize.as_bytes()]
        .into_iter()
        .chain(bytes.split(|&byte| byte == b'\n'))
        .take(100)
    {
        let (text, message) = (
            String::from_utf8_lossy(line),
            serde_json::from_slice(line).unwrap_or(Value::Null),
        );
        // These would write to the real disk or search it, and the last ends the session before the answers.
        if ["Command", "Folders", "exit"]
            .iter()
            .any(|word| text.contains(word))
        {
            continue;
        }
        if let Some(noise) = line.strip_prefix(b"!") {
            script.extend(
                noise
                    .iter()
                    .map(|&byte| if byte == b'!' { b'\n' } else { byte }),
            );
            is_in_step = false;
            continue;
        }
        script.extend(
            format!("Content-Length: {}\r\n\r\n", line.len())
                .bytes()
                .chain(line.iter().copied()),
        );
        // The workspace's diagnostics are answered only when there is news.
        let is_request = message["method"]
            .as_str()
            .is_some_and(|method| method != "workspace/diagnostic");
        if is_in_step && is_request && (message["id"].is_i64() || message["id"].is_string()) {
            ids.push(message["id"].clone());
        }
    }
    (script, ids)
}
