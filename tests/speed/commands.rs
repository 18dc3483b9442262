//! Whole processes: each command on one file, and on the whole folder.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::Setup;
use crate::table::{compare, heading, median, milliseconds, row};

/// None of them writes in the folder. The official compiler has the first three under the same names.
const ON_ONE_FILE: [&[&str]; 8] = [
    &["lint", "--no-restore"],
    &["build", "--stdout", "--no-restore"],
    &["format", "--stdout"],
    &["generate-params", "--stdout", "--no-restore"],
    &["graph"],
    &["docs generate", "--stdout", "--no-restore"],
    &["schema", "--no-restore"],
    &["upgrade", "--dry-run", "--api-versions", "--no-restore"],
];

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) milliseconds: Option<f64>,
    pub(crate) megabytes: Option<f64>,
}

pub(crate) fn run(setup: &Setup) -> Result<()> {
    for file in &setup.files {
        heading(&setup.title(file)?, &["ms", "Tricep", "peer", "ratio"]);
        for (index, arguments) in ON_ONE_FILE.into_iter().enumerate() {
            let mut times = [None; 2];
            for (compiler, time) in
                setup
                    .compilers
                    .iter()
                    .zip(&mut times)
                    .take(if index < 3 { 2 } else { 1 })
            {
                let mut command = compiler.command();
                *time = cost(
                    command
                        .args(arguments[0].split(' '))
                        .arg(file)
                        .args(&arguments[1..]),
                    setup.rounds,
                )?
                .milliseconds;
            }
            compare(&format!("`{}`", arguments[0]), times[0], times[1]);
        }
        decompile_built(setup, file)?;
    }
    for template in &setup.json_templates {
        heading(&setup.title(template)?, &["ms", "Tricep", "peer", "ratio"]);
        decompile(setup, template)?;
    }
    whole_folder(setup)
}

/// Both programs get the template that Tricep builds from `file`.
fn decompile_built(setup: &Setup, file: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let template = folder.path().join("main.json");
    let mut build = setup.compilers[0].command();
    build.args(["build", "--no-restore", "--outfile"]);
    cost(build.arg(&template).arg(file), 1)?;
    decompile(setup, &template)
}

fn decompile(setup: &Setup, template: &Path) -> Result<()> {
    let mut times = [None; 2];
    for (compiler, time) in setup.compilers.iter().zip(&mut times) {
        let mut command = compiler.command();
        command.args(["decompile", "--stdout"]).arg(template);
        // A program that gives up is quick, and exits with the same status as for a finding.
        if !command.output()?.stdout.is_empty() {
            *time = cost(&mut command, setup.rounds)?.milliseconds;
        }
    }
    compare("`decompile`", times[0], times[1]);
    Ok(())
}

/// The median time and the greatest memory.
pub(crate) fn cost(command: &mut Command, rounds: usize) -> Result<Cost> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let (mut times, mut bytes) = (Vec::new(), 0);
    for _ in 0..rounds {
        let started = Instant::now();
        let usage = command
            .spawn()
            .with_context(|| format!("cannot run {command:?}"))?
            .wait4()?;
        times.push(milliseconds(started.elapsed()));
        // Findings give 1, and are part of the work.
        ensure!(
            matches!(usage.status.code(), Some(0 | 1)),
            "{command:?} ended with {}",
            usage.status
        );
        bytes = bytes.max(usage.rusage.maxrss);
    }
    Ok(Cost {
        milliseconds: median(times),
        megabytes: Some(bytes as f64 / f64::from(1 << 20)),
    })
}

fn whole_folder(setup: &Setup) -> Result<()> {
    let count = |path: &Path| {
        fs::read(path).map_or(0, |bytes| {
            bytes.iter().filter(|byte| **byte == b'\n').count()
        })
    };
    let lines: usize = setup.sources.iter().map(|path| count(path)).sum();
    let title = format!(
        "The whole folder ({} files, {lines} lines)",
        setup.sources.len()
    );
    heading(
        &title,
        &[
            "command",
            "ms",
            "lines a second",
            "peak MB",
            "ms on one thread",
            "speed-up",
        ],
    );
    let output = tempfile::tempdir()?;
    let build = [
        "build",
        "--no-restore",
        "--outdir",
        &output.path().to_string_lossy(),
    ];
    for arguments in [
        &["check", "--no-restore"][..],
        &["format", "--check"],
        &build,
    ] {
        let mut command = setup.compilers[0].command();
        command.args(arguments).arg(&setup.folder);
        let all = cost(&mut command, setup.rounds.min(5))?;
        let one = cost(command.env("RAYON_NUM_THREADS", "1"), setup.rounds.min(5))?.milliseconds;
        let rate = all.milliseconds.map(|time| 1000.0 * lines as f64 / time);
        let gain = one.zip(all.milliseconds).map(|(one, all)| one / all);
        row(
            &format!("`{}`", arguments[0]),
            &[all.milliseconds, rate, all.megabytes, one, gain],
        );
    }
    Ok(())
}
