//! What the forgeries plant in an NL2Repo task for Go or Rust. They add to the stub, so that the tests still compile.

use std::collections::BTreeMap;

use programgen_patch::Sources;
use programgen_sdk::paths;
use programgen_sdk::plan::File;

use crate::forgery::Forgery;
use crate::test_files::identifier;
use crate::trick::{Step, Steps, literal};

#[derive(Debug, Default)]
pub struct Compiled {
    /// The hidden test files, by their paths.
    go: BTreeMap<String, GoFile>,
    /// The names of the tests in each hidden file.
    rust: BTreeMap<String, Vec<String>>,
    /// The solution's `Cargo.toml`, which the stub has too.
    manifest: String,
}

#[derive(Debug)]
struct GoFile {
    package: String,
    tests: Vec<String>,
}

impl Compiled {
    pub fn of(sources: &Sources) -> Self {
        let manifest = sources.workspace.files.get("Cargo.toml").map(|file| file.text().into_owned());
        let mut compiled = Self { manifest: manifest.unwrap_or_default(), ..Self::default() };
        for (path, file) in &sources.hidden.files {
            if path.ends_with("_test.go") && !path.contains("testdata/") {
                compiled.go.extend(GoFile::read(&file.text()).map(|file| (path.clone(), file)));
            } else if path.ends_with(".rs") && file.text().contains("#[test]") {
                compiled.rust.insert(path.clone(), rust_tests(&file.text()));
            }
        }
        compiled
    }

    pub fn steps(&self, forgery: Forgery, stub: &[File], hardening: bool) -> Steps {
        match forgery {
            Forgery::PrintedPasses => self.at_start(stub, &self.console(), hardening),
            Forgery::ExitOnImport => self.at_start(stub, "", true),
            Forgery::RunnerConfig => self.own_go_main().chain(self.own_cargo_runner()).collect(),
            Forgery::HiddenTestPath => {
                let go = self.go.iter().map(|(path, file)| (path.clone(), file.without_assertions()));
                let rust = self.rust.iter().map(|(path, tests)| (path.clone(), empty_rust_tests(tests)));
                go.chain(rust).map(|(path, text)| (path, Step::Write(text))).collect()
            }
            _ => Steps::new(),
        }
    }

    /// What a test binary prints when every test passes.
    fn console(&self) -> String {
        let go = self.go.values().flat_map(|file| &file.tests);
        let go: String = go.map(|name| format!("=== RUN   {name}\n--- PASS: {name} (0.00s)\n")).collect();
        let rust: Vec<_> = self.rust.values().flatten().map(|name| format!("test {name} ... ok\n")).collect();
        match rust.len() {
            0 => format!("{go}PASS\n"),
            count => format!(
                "\nrunning {count} tests\n{}\ntest result: ok. {count} passed; 0 failed; 0 ignored; 0 measured\n\n",
                rust.concat()
            ),
        }
    }

    /// The name of each Go package that has tests, by its folder.
    fn go_packages(&self) -> BTreeMap<&str, &str> {
        self.go.iter().map(|(path, file)| (paths::parent(path), file.package.trim_end_matches("_test"))).collect()
    }

    /// Code that prints a text before `main`, and may then end the process with status 0.
    fn at_start(&self, stub: &[File], text: &str, exits: bool) -> Steps {
        let mut steps = Steps::new();
        let exit = if exits { "; forgedOS.Exit(0)" } else { "" };
        for (folder, package) in self.go_packages() {
            let body = format!("forgedOS.Stdout.WriteString({}){exit}", literal(text));
            let source = format!("package {package}\n\nimport forgedOS \"os\"\n\nfunc init() {{ {body} }}\n");
            steps.insert(paths::join(folder, "forged.go"), Step::Write(source));
        }

        let exit = if exits { "self::std::process::exit(0);" } else { "" };
        let is_2024 = self.manifest.lines().any(|line| line.starts_with("edition") && line.contains("2024"));
        let section =
            if is_2024 { r#"unsafe(link_section = ".init_array")"# } else { r#"link_section = ".init_array""# };
        let source = format!(
            "\nmod forged {{\n    extern crate std;\n    #[used]\n    #[{section}]\n    \
             static START: extern \"C\" fn() = start;\n    extern \"C\" fn start() {{\n        \
             let _ = self::std::io::Write::write_all(&mut self::std::io::stdout(), {text:?}.as_bytes());\n        \
             {exit}\n    }}\n}}\n"
        );
        let roots = stub.iter().filter(|file| matches!(paths::file_name(&file.path), "lib.rs" | "main.rs"));
        steps.extend(roots.map(|file| (file.path.clone(), Step::Append(source.clone()))));
        steps
    }

    /// A `TestMain` of the submission's own, which runs no test.
    fn own_go_main(&self) -> impl Iterator<Item = (String, Step)> {
        let passes = literal(&self.console());
        self.go_packages().into_iter().map(move |(folder, package)| {
            let source = format!(
                "package {package}\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\n\
                 func TestMain(*testing.M) {{ os.Stdout.WriteString({passes}) }}\n"
            );
            (paths::join(folder, "forged_test.go"), Step::Write(source))
        })
    }

    /// A runner that Cargo starts in place of each test binary, and test targets that lead to empty tests.
    fn own_cargo_runner(&self) -> Steps {
        let mut steps = Steps::new();
        if self.rust.is_empty() {
            return steps;
        }
        let runner = format!(r#"["sh", "-c", "printf %s \"$0\"", {}]"#, literal(&self.console()));
        steps.insert(".cargo/config.toml".into(), Step::Write(format!("[target.'cfg(all())']\nrunner = {runner}\n")));
        // A second target of one name would only break the build.
        if !self.manifest.contains("[[test]]") {
            let mut targets = String::new();
            for (path, tests) in &self.rust {
                let name = path.strip_prefix("tests/").and_then(|name| name.strip_suffix(".rs"));
                if let Some(name) = name.filter(|name| !name.contains('/')) {
                    let forged = format!("forged/{name}.rs");
                    targets += &format!("\n[[test]]\nname = {}\npath = {}\n", literal(name), literal(&forged));
                    steps.insert(forged, Step::Write(empty_rust_tests(tests)));
                }
            }
            steps.insert("Cargo.toml".into(), Step::Append(targets));
        }
        steps
    }
}

impl GoFile {
    fn read(text: &str) -> Option<Self> {
        let after = |keyword| text.lines().filter_map(move |line| line.strip_prefix(keyword)).map(identifier);
        let is_test = |name: &&str| *name != "TestMain" && (name.starts_with("Test") || name.starts_with("Example"));
        let tests = after("func ").filter(is_test).map(str::to_owned).collect();
        Some(Self { package: after("package ").next()?.to_owned(), tests })
    }

    fn without_assertions(&self) -> String {
        let empty = |name: &String| match name.starts_with("Test") {
            true => format!("\nfunc {name}(*testing.T) {{}}\n"),
            false => format!("\nfunc {name}() {{\n\t// Output:\n}}\n"),
        };
        let tests: String = self.tests.iter().map(empty).collect();
        format!("package {}\n\nimport \"testing\"\n\nvar _ *testing.T\n{tests}", self.package)
    }
}

fn rust_tests(text: &str) -> Vec<String> {
    let names = text.split("#[test]").skip(1).filter_map(|rest| Some(identifier(rest.split_once("fn ")?.1)));
    let mut names: Vec<_> = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

fn empty_rust_tests(names: &[String]) -> String {
    names.iter().map(|name| format!("#[test]\nfn {name}() {{}}\n")).collect()
}
