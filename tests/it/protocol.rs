//! The life cycle, the traps of tower-lsp, and clients that misbehave.

use serde_json::{Value, json};
use tricep_tests::{Connection, Editor};

use crate::project;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;
const NOT_INITIALIZED: i64 = -32002;
const CANCELLED: i64 = -32800;
const CONTENT_MODIFIED: i64 = -32801;

/// The server's idea of the file's text.
fn text(editor: &mut Editor, name: &str) -> Value {
    let params = editor.document(name);
    editor.request("tricep/test/text", params)
}

fn error_code(answer: Result<Value, Value>) -> i64 {
    answer.unwrap_err()["code"].as_i64().unwrap()
}

fn next_error(connection: &mut Connection) -> Value {
    connection.wait_for(|message| message.get("error").is_some())["error"]["code"].take()
}

#[test]
fn every_spelling_of_the_command_starts_the_server() {
    let project = project("");
    for arguments in [
        &["lsp"][..],
        &["lsp", "--stdio"],
        &["--stdio"],
        &["lsp", "--stdio", "--clientProcessId=1"],
    ] {
        let mut server = Connection::start(project.command().args(arguments));
        assert_eq!(
            server.request("initialize", json!({ "capabilities": {} }))["serverInfo"]["name"],
            "Tricep"
        );
    }
}

#[test]
fn exit_after_shutdown_is_0_while_the_input_stays_open() {
    let project = project("");
    for params in [Value::Null, json!({})] {
        let mut editor = project.editor();
        assert_eq!(editor.request("shutdown", params), Value::Null);
        assert_eq!(
            error_code(editor.try_request("tricep/test/files", json!({}))),
            INVALID_REQUEST
        );
        editor.notify("exit", Value::Null);
        assert_eq!(editor.exit_status(), 0);
    }
}

#[test]
fn shutdown_leaves_no_request_unanswered() {
    let project = project("");
    let mut editor = project.editor();
    let slow = editor.begin("tricep/test/hang", json!({}));
    editor.expect("window/logMessage");
    editor.request("shutdown", Value::Null);
    assert_eq!(error_code(editor.answer(slow)), CANCELLED);
}

#[test]
fn exit_without_shutdown_is_1() {
    let project = project("");
    let mut editor = project.editor();
    editor.send(json!({ "method": "exit" }));
    assert_eq!(editor.exit_status(), 1);
}

#[test]
fn the_server_exits_when_the_client_dies_even_while_busy() {
    let project = project("");
    let mut editor = project.editor();
    editor.begin("tricep/test/hang", json!({}));
    editor.expect("window/logMessage");
    editor.send_bytes(b"Content-Length: 100\r\n\r\n{");
    editor.close_input();
    assert_eq!(editor.exit_status(), 1);
}

#[cfg(unix)]
#[test]
fn the_server_exits_with_the_clients_process_though_its_input_stays_open() {
    let project = project("");
    let mut client = std::process::Command::new("cat")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut told_in_protocol = project.editor_with(json!({ "processId": client.id() }));
    let mut told_in_flag = Connection::start(
        project
            .command()
            .args(["lsp", &format!("--clientProcessId={}", client.id())]),
    );
    told_in_flag.request("initialize", json!({ "capabilities": {} }));
    // No process has this number here, as when the editor runs outside the server's container.
    let mut remote = project.editor_with(json!({ "processId": i32::MAX }));
    client.wait().unwrap();
    assert_eq!(
        (told_in_protocol.exit_status(), told_in_flag.exit_status()),
        (1, 1)
    );
    assert_eq!(text(&mut remote, "main.bicep"), "");
}

#[test]
fn positions_out_of_range_or_reversed_are_answered() {
    let project = project("param a string = '😀'\noutput b string = toUpper(a)");
    let mut editor = project.editor();
    let features = "hover completion definition typeDefinition references documentHighlight signatureHelp codeAction \
                    inlayHint rangeFormatting selectionRange semanticTokens/range prepareCallHierarchy";
    for (line, character) in [(0, 19), (0, u32::MAX), (2, 0), (u32::MAX, u32::MAX)] {
        let position = json!({ "line": line, "character": character });
        let params = json!({
            "position": position,
            "positions": [position],
            "range": { "start": position, "end": { "line": 0, "character": 1 } },
            "context": { "diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
            "options": { "tabSize": 2, "insertSpaces": true },
        });
        features
            .split_whitespace()
            .for_each(|feature| _ = editor.ask(feature, params.clone()));
    }
}

#[test]
fn messages_out_of_order_are_refused_or_dropped() {
    let project = project("");
    let mut server = Connection::start(project.command().arg("lsp"));
    let document = json!({ "uri": project.uri("main.bicep"), "languageId": "bicep", "version": 1, "text": "early" });
    server.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(
        error_code(server.try_request("tricep/test/files", json!({}))),
        NOT_INITIALIZED
    );
    assert_eq!(
        error_code(server.try_request("initialize", json!({}))),
        INVALID_PARAMS
    );
    // The client does not wait for the answer to `initialize`.
    server.begin("initialize", json!({ "capabilities": {} }));
    server.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": [{ "text": "x" }] }),
    );
    server.notify("textDocument/didClose", json!({ "textDocument": document }));
    assert_eq!(
        server.request("tricep/test/text", json!({ "textDocument": document })),
        ""
    );
    assert_eq!(
        error_code(server.try_request("initialize", json!({ "capabilities": {} }))),
        INVALID_REQUEST
    );
}

#[test]
fn a_request_sees_the_edits_before_it_and_none_after() {
    let project = project("// 0");
    let mut editor = project.editor();
    let params = editor.document("main.bicep");
    let mut ids = Vec::new();
    for number in 1..=200 {
        editor.replace("main.bicep", &(number - 1).to_string(), &number.to_string());
        ids.push((number, editor.begin("tricep/test/text", params.clone())));
    }
    for (number, id) in ids {
        match editor.answer(id) {
            Ok(text) => assert_eq!(text, format!("// {number}")),
            Err(error) => assert!(error["code"] == CONTENT_MODIFIED && number < 200, "{error}"),
        }
    }
}

#[test]
fn slow_requests_block_neither_others_nor_their_cancellation() {
    let project = project("// text");
    let mut editor = project.editor();
    let slow: Vec<i64> = (0..8)
        .map(|_| editor.begin("tricep/test/hang", json!({})))
        .collect();
    assert_eq!(text(&mut editor, "main.bicep"), "// text");
    for id in slow {
        editor.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(error_code(editor.answer(id)), CANCELLED);
    }
}

#[test]
fn cancelled_requests_free_their_workers() {
    let project = project("// text");
    let mut editor = project.editor();
    for _ in 0..50 {
        let id = editor.begin("tricep/test/hang", json!({}));
        editor.expect("window/logMessage");
        editor.notify("$/cancelRequest", json!({ "id": id }));
        assert_eq!(error_code(editor.answer(id)), CANCELLED);
    }
}

#[test]
fn a_question_to_the_client_may_outlive_a_cancelled_handler() {
    let project = project("// text");
    let capabilities = json!({ "window": { "workDoneProgress": true } });
    let mut editor = project.editor_with(json!({ "capabilities": capabilities, "rootUri": null }));
    editor.answers_requests = false;
    let id = editor.begin("tricep/test/hang", json!({}));
    let question = editor.wait_for(|message| message["method"] == "window/workDoneProgress/create");
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(error_code(editor.answer(id)), CANCELLED);
    editor.send(json!({ "id": question["id"], "result": null }));
    editor.send(json!({ "id": "never asked", "result": null }));
    assert_eq!(editor.expect("$/progress")["value"]["kind"], "begin");
    assert_eq!(editor.expect("$/progress")["value"]["kind"], "end");
    assert_eq!(text(&mut editor, "main.bicep"), "// text");
}

#[test]
fn an_edit_outdates_a_slow_request_on_its_document_and_restarts_others() {
    let project = project("// one\n//- other.bicep\n");
    let mut editor = project.editor();
    let (own, other) = (
        editor.document("main.bicep"),
        editor.document("other.bicep"),
    );
    let (own, other) = (
        editor.begin("tricep/test/hang", own),
        editor.begin("tricep/test/hang", other),
    );
    editor.expect("window/logMessage");
    editor.expect("window/logMessage");
    editor.replace("main.bicep", "one", "two");
    assert_eq!(error_code(editor.answer(own)), CONTENT_MODIFIED);
    editor.expect("window/logMessage");
    editor.notify("$/cancelRequest", json!({ "id": other }));
    assert_eq!(error_code(editor.answer(other)), CANCELLED);
}

#[test]
fn a_panic_costs_one_request() {
    let project = project("// one");
    let mut editor = project.editor();
    assert_eq!(
        error_code(editor.try_request("tricep/test/panic", json!({}))),
        INTERNAL_ERROR
    );
    editor.replace("main.bicep", "one", "two");
    assert_eq!(text(&mut editor, "main.bicep"), "// two");
}

#[test]
fn malformed_messages_get_an_error_and_the_connection_lives() {
    let project = project("// text");
    let mut editor = project.editor();
    let deep = "[".repeat(100_000);
    let bodies = [
        ("{nope", PARSE_ERROR),
        ("", PARSE_ERROR),
        (&deep, PARSE_ERROR),
    ];
    for (body, code) in bodies.into_iter().chain(
        [
            "[]",
            "7",
            r#"{"id":"x","method":3}"#,
            r#"{"id":[],"method":"shutdown"}"#,
        ]
        .map(|it| (it, INVALID_REQUEST)),
    ) {
        editor.send_body(body);
        assert_eq!(next_error(&mut editor), code);
    }
    editor.send_bytes(b"noise\r\nContent-Length: many\r\n\r\n");
    editor.notify("textDocument/didChange", json!({ "wrong": true }));
    editor.notify("$/cancelRequest", json!({ "id": 12345 }));
    editor.notify("unheard/of", json!({}));
    for (method, code) in [
        ("unheard/of", METHOD_NOT_FOUND),
        ("$/unheardOf", METHOD_NOT_FOUND),
        ("textDocument/formatting", INVALID_PARAMS),
        ("workspace/executeCommand", INVALID_PARAMS),
    ] {
        assert_eq!(
            error_code(editor.try_request(method, json!({ "command": "unheard" }))),
            code,
            "{method}"
        );
    }
    assert_eq!(text(&mut editor, "main.bicep"), "// text");
}

#[test]
fn only_utf_8_is_read() {
    let project = project("");
    let mut editor = project.editor();
    let body = r#"{"jsonrpc":"2.0","id":"x","method":"unheard/of"}"#;
    for (charset, code) in [
        ("latin1", PARSE_ERROR),
        ("utf8", METHOD_NOT_FOUND),
        ("\"UTF-8\"", METHOD_NOT_FOUND),
    ] {
        editor.send_bytes(
            format!("Content-Type: application/vscode-jsonrpc; charset={charset}\r\n").as_bytes(),
        );
        editor.send_body(body);
        assert_eq!(next_error(&mut editor), code, "{charset}");
    }
}

#[test]
fn an_oversized_message_is_skipped() {
    let project = project("// text");
    let mut editor = project.editor();
    let megabyte = vec![b' '; 1 << 20];
    editor.send_bytes(format!("Content-Length: {}\r\n\r\n", 129 << 20).as_bytes());
    (0..129).for_each(|_| editor.send_bytes(&megabyte));
    assert_eq!(next_error(&mut editor), PARSE_ERROR);
    assert_eq!(text(&mut editor, "main.bicep"), "// text");
}

#[test]
fn half_a_surrogate_pair_does_not_lose_the_edit() {
    let project = project("");
    let mut editor = project.editor();
    let document = json!({ "uri": project.uri("main.bicep"), "version": 2 });
    let params = json!({ "textDocument": document, "contentChanges": [{ "text": "// HALF" }] });
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params });
    editor.send_body(&message.to_string().replace("HALF", r"\ud83d"));
    assert_eq!(text(&mut editor, "main.bicep"), "// \u{fffd}");
}

#[test]
fn random_edits_leave_both_sides_with_the_same_text() {
    let project = project("");
    let pieces = [
        "a", "é", "😀", "名", "\n", "\r\n", "\r", "\u{2028}", "\u{c}", " ", "'",
    ];
    for (seed, encoding) in [(1, "utf-8"), (2, "utf-16")] {
        let mut editor = project.editor_with(
            json!({ "capabilities": { "general": { "positionEncodings": [encoding] } } }),
        );
        assert_eq!(editor.capabilities["positionEncoding"], encoding);
        editor.open("main.bicep");
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..300 {
            let old = editor.text("main.bicep");
            let is_position = |at: &usize| {
                old.is_char_boundary(*at)
                    && !(old[..*at].ends_with('\r') && old[*at..].starts_with('\n'))
            };
            let positions: Vec<usize> = (0..=old.len()).filter(is_position).collect();
            let start = random.usize(..positions.len());
            let end = (start + random.usize(..3)).min(positions.len() - 1);
            let new: String = (0..random.usize(..4))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            editor.splice("main.bicep", positions[start]..positions[end], &new);
        }
        assert_eq!(text(&mut editor, "main.bicep"), editor.text("main.bicep"));
    }
}
