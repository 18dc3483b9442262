//! A full disk, or a kill in the middle of a write, leaves every file whole.

use std::fs;
use std::process::Command;

use tricep_tests::Output;

use crate::project;

#[test]
fn an_interrupted_write_loses_nothing() {
    let text: String = (0..60)
        .map(|number| format!("output a{number} object? =   json('null')\n"))
        .collect();
    for command in ["format", "check --fix", "build"] {
        let project = project(&format!("{text}//- main.json\nold\n"));
        // A write past the limit raises a signal, which kills. If that is ignored, the write fails as on a full disk.
        let limited = |trap: &str| {
            let mut shell = Command::new("sh");
            shell.arg("-c").arg(format!(
                "{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" {command} main.bicep"
            ));
            shell
                .arg(&project.program)
                .current_dir(&project.root)
                .env("HOME", &project.home);
            shell
        };
        let output = Output::of(&mut limited("trap '' XFSZ;"));
        assert!(
            output.status == 2 && output.stderr.contains("cannot write"),
            "{command}: {output:?}"
        );
        assert_eq!(
            fs::read_dir(&project.root).unwrap().count(),
            2,
            "{command} left a draft"
        );
        assert_eq!(
            limited("").output().unwrap().status.code(),
            None,
            "{command} was not killed"
        );
        assert_eq!(
            [project.read("main.bicep"), project.read("main.json")],
            [&text, "old\n"],
            "{command}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_to_a_full_device_is_a_failure() {
    let project = project("");
    let full = fs::OpenOptions::new()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let output = Output::of(
        project
            .command()
            .args(["build", "main.bicep", "--stdout"])
            .stdout(full),
    );
    assert!(
        output.status == 2 && output.stderr.contains("cannot print"),
        "{output:?}"
    );
}
