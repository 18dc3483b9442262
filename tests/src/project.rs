//! A project in a temporary folder, with a home folder of its own, and runs of the real program in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::{IndexAddOption, Repository, Signature};
use tempfile::TempDir;
use tricep_analysis::testing::Fixture;
use tricep_syntax::TextSize;
use url::Url;

/// Larger files are pictures and archives, which no template can load.
const MAX_COPIED: u64 = 4 << 20;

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

    /// Copies the files below `folder` into the project's folder `name`, without any git repository.
    pub fn copy(&self, folder: &Path, name: impl AsRef<Path>) {
        fs::create_dir_all(self.root.join(&name)).unwrap();
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let metadata = entry.metadata().unwrap();
            let target = name.as_ref().join(entry.file_name());
            if metadata.is_dir() && entry.file_name() != ".git" {
                self.copy(&entry.path(), target);
            } else if metadata.is_file() && metadata.len() <= MAX_COPIED {
                fs::copy(entry.path(), self.root.join(target)).unwrap();
            }
        }
    }

    /// Commits every file, in a git repository that is made on first use.
    pub fn commit(&self) {
        let repository = Repository::init(&self.root).unwrap();
        let mut index = repository.index().unwrap();
        index.add_all(["*"], IndexAddOption::FORCE, None).unwrap();
        let tree = repository.find_tree(index.write_tree().unwrap()).unwrap();
        let author = Signature::now("test", "test@example.com").unwrap();
        let parent = repository.head().and_then(|it| it.peel_to_commit());
        let parents = Vec::from_iter(parent.as_ref().ok());
        let commit = repository.commit(Some("HEAD"), &author, &author, "test", &tree, &parents);
        commit.unwrap();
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
    /// Standard output, which must be JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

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
