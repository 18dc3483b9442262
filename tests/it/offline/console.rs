use expect_test::expect;
use tricep_tests::{Output, Project};

use super::{run, with_input};
use crate::project;

const SITE: &str = "
param stage string
param size int = 2
var name = 'web-${stage}'
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: resourceGroup().location
}
//- prod.bicepparam
using 'main.bicep'
param stage = 'prod'
//- note.txt
hello";

fn answers(project: &Project, line: &str, input: &str) -> String {
    let output = Output::of(&mut with_input(project, line, input));
    assert_eq!((output.status, &*output.stderr), (0, ""));
    output.stdout
}

#[test]
fn declarations_print_nothing_and_may_span_lines() {
    let input = "
// A comment, and a bracket in it: {
var sizes = {
  small: 1

  'extra large': [8, ']']
}
sizes
@description('Twice.')
func double(n int) int =>
  n * 2
type pair = [int, int]
var both pair = [double(1), double(2)]
var sizes = both[1]
sizes
'''
two (
lines'''
trim(loadTextContent('note.txt'))
json('0.5')
'kv-${uniqueString(resourceGroup().id)}'
";
    let project = project(SITE);
    let printed = answers(&project, "console", input);
    expect![[r#"
        {
          small: 1
          'extra large': [
            8
            ']'
          ]
        }
        4
        'two (\nlines'
        'hello'
        json('0.5')
        'kv-<13 characters>'
    "#]]
    .assert_eq(&printed);
    let from_windows = format!("\u{feff}{}", input.replace('\n', "\r\n"));
    assert_eq!(answers(&project, "console", &from_windows), printed);
}

#[test]
fn an_error_is_underlined_and_changes_nothing() {
    let input = "var a = 1
var a = a / 0
var a = 1 + [0][0] / 0
param p int
exit
['é', missing]
max(1,
var b = a + 1
b
var a = 'text'
b
a
'\u{1b}[2J' + 1";
    expect![[r#"
        var a = a / 0
                ~ `a` cannot be defined in terms of itself.
        var a = 1 + [0][0] / 0
                    ~~~~~~~~~~ `div` failed. The divisor must not be zero.
        param p int
        ~~~~~ The console takes only expressions, `var`, `type` and `func`.
        exit
        ~~~~ Nothing called `exit` is declared here.
        ['é', missing]
              ~~~~~~~ Nothing called `missing` is declared here.
        max(1,
              ~ Expected a value, but the file ends.
        2
        b
        ~ In `b`: `+` cannot combine `'text'` with `1`. To join strings, write `'${a}${b}'`.
        'text'
        '\u{1b}[2J' + 1
        ~~~~~~~~~~~~~~~ `+` cannot combine `'\u{1B}[2J'` with `1`. To join strings, write `'${a}${b}'`.
    "#]].assert_eq(&answers(&project(""), "console", input));
}

#[test]
fn a_file_lends_its_names_and_is_left_as_it_was() {
    let project = project(SITE);
    let before = project.read("main.bicep");
    let input = "var twice = size * 2\ntwice\nname\nidentity.id";
    let line = "console prod.bicepparam --subscription-id s --resource-group g -p size=4";
    expect![[r#"
        8
        'web-prod'
        '/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/web-prod'
    "#]].assert_eq(&answers(&project, line, input));
    let alone = answers(&project, "console main.bicep", "name");
    assert_eq!(alone, "'web-<unknown>'\n");
    assert_eq!(project.read("main.bicep"), before);

    project.write("main.bicep", "var a = b");
    let output = run(&project, "console main.bicep");
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("BCP057"), "{output:?}");
}

#[test]
fn any_input_is_survived() {
    let pieces = [
        "var ", "func ", "type ", "a", "b", " = ", "=>", "(", ")", "[", "]", "{", "}", "'", "${",
        "@", "1", "é", ".", ":", ",", "\t", "\r", "\n", "\n", "\n", "for ", "#", "output ",
    ];
    let project = project("");
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..10 {
        let noise: String = (0..150).map(|_| random.choice(pieces).unwrap()).collect();
        let printed = answers(&project, "console", &noise);
        assert!(printed.contains('~'), "{noise}");
        assert!(!printed.contains(['\r', '\t']), "{printed:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_terminal_has_completion_and_a_history_that_is_not_saved() {
    use std::fs::{self, File};
    use std::io::{Read, Write};
    use std::time::Duration;

    let project = project(SITE);
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut child = super::command(&project, "console prod.bicepparam")
        .env("TERM", "xterm")
        .stdin(terminal.slave.try_clone().unwrap())
        .stdout(terminal.slave.try_clone().unwrap())
        .stderr(terminal.slave)
        .spawn()
        .unwrap();
    let mut keyboard = File::from(terminal.master);
    let mut screen = keyboard.try_clone().unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut byte = [0];
        while screen.read_exact(&mut byte).is_ok() && sender.send(byte[0]).is_ok() {}
    });
    let wait_for = |text: &str| {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            match receiver.recv_timeout(Duration::from_secs(60)) {
                Ok(byte) => seen.push(byte),
                Err(_) => panic!("no {text:?} in {:?}", String::from_utf8_lossy(&seen)),
            }
        }
    };
    let up = "\u{1b}[A";
    for (keys, answer) in [
        ("toUpp\t(identi\t.nam\t)\r", "'WEB-PROD'"),
        (&format!("{up} == 'x'\r"), "false"),
        ("max(40 + 2,\r1)\r", "42"),
    ] {
        wait_for("> ");
        keyboard.write_all(keys.as_bytes()).unwrap();
        wait_for(&format!("{answer}\r\n"));
    }
    wait_for("> ");
    keyboard.write_all(b"exit\r").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(fs::read_dir(&project.home).unwrap().count(), 0);
}
