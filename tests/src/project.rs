//! A project in a temporary folder, with a home folder of its own, and runs of the real program in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tricep_analysis::testing::Fixture;
use tricep_syntax::TextSize;
use url::Url;

pub struct Project {
    pub program: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The name of the file with the cursor, or else of the first.
    pub current: String,
    pub cursors: Vec<TextSize>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// `fixture` is written as for [`Fixture`]: `//- name` starts a file, and `$0` marks the cursor.
    pub fn new(program: impl Into<PathBuf>, fixture: &str) -> Project {
        let folder = TempDir::with_prefix("tricep-test-").unwrap();
        // A process learns its folder with links resolved, and on macOS the temporary folder lies behind one.
        let base = if cfg!(unix) {
            folder.path().canonicalize().unwrap()
        } else {
            folder.path().to_owned()
        };
        let fixture = Fixture::new(fixture);
        let name = |path: &Path| match path.strip_prefix(Fixture::path("")) {
            Ok(name) => name.to_str().unwrap().to_owned(),
            Err(_) => format!(
                "~/{}",
                path.strip_prefix(Fixture::path("~/")).unwrap().display()
            ),
        };
        let project = Project {
            program: program.into(),
            root: base.join("project"),
            home: base.join("home"),
            current: name(fixture.file.path(&fixture.db)),
            cursors: fixture.cursors.clone(),
            _folder: folder,
        };
        fs::create_dir(&project.root).unwrap();
        fs::create_dir(&project.home).unwrap();
        for file in &fixture.files {
            project.write(&name(file.path(&fixture.db)), file.bytes(&fixture.db));
        }
        project
    }

    /// Names under `~/` lie in the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("~/")
            .map_or_else(|| self.root.join(name), |name| self.home.join(name))
    }

    /// A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            name.to_owned()
        } else {
            Url::from_file_path(self.path(name)).unwrap().into()
        }
    }

    /// The opposite of `uri`.
    pub fn name(&self, uri: &str) -> String {
        let path = Url::parse(uri).ok().and_then(|uri| uri.to_file_path().ok());
        let name = path
            .as_ref()
            .and_then(|path| path.strip_prefix(&self.root).ok()?.to_str());
        name.map_or_else(|| uri.to_owned(), |name| name.replace('\\', "/"))
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The program, set to run in the project, offline and without colour.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .current_dir(&self.root)
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home);
        command
            .env("TRICEP_OFFLINE", "1")
            .env("TRICEP_TEST_REQUESTS", "1");
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(self.command().args(arguments))
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output
            .status
            .code()
            .unwrap_or_else(|| panic!("{}: {}", output.status, text(&output.stderr)));
        Output {
            status,
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
