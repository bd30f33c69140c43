//! Builds the page and embeds it, so that `cargo build` alone makes a binary that has everything.
//!
//! It writes `files.rs`, the table that `src/http/assets.rs` includes.

use std::{
    env,
    fmt::Write as _,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use brotli::enc::BrotliEncoderParams;
use wasm_bindgen_cli_support::Bindgen;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// All that the page is made from, from the top of the repository.
const INPUTS: [&str; 7] = [
    "app",
    "frontend",
    "style",
    "crates/model/src",
    "crates/layout/src",
    "Cargo.toml",
    "Cargo.lock",
];
/// With either set, no WASM is built here: `cargo leptos` builds its own, and the other is for
/// quick work on the server, whose pages are then drawn but not live.
const NO_WASM: [&str; 2] = ["LEPTOS_OUTPUT_NAME", "ORCA_DAG_NO_WASM"];

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    for name in NO_WASM {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let release = env::var("PROFILE")? == "release";
    let mut bundle = Bundle { folder: env::var("OUT_DIR")?.into(), release, table: String::new() };

    bundle.add_style(&root.join("style"))?;
    bundle.add("layout-worker.js", &fs::read(root.join("frontend/layout-worker.js"))?)?;
    if NO_WASM.iter().all(|name| env::var_os(name).is_none()) {
        let module = compile_frontend(&root, &bundle.folder, release)?;
        bundle.add_bound(&module)?;
    }
    Ok(fs::write(bundle.folder.join("files.rs"), format!("&[\n{}]", bundle.table))?)
}

fn compile_frontend(root: &Path, out_dir: &Path, release: bool) -> Result<PathBuf> {
    require_wasm_target()?;
    // Its own folder, as the outer cargo holds the lock on the usual one. `out_dir` is
    // `target/PROFILE/build/CRATE/HASH/out`, and going up lets builds, tests and lints share work.
    let target_dir =
        out_dir.ancestors().nth(5).context("OUT_DIR is not in a target folder")?.join("page");
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["build", "--locked", "--package", "orca-dag-frontend"])
        .args(["--target", WASM_TARGET, "--profile", profile, "--target-dir"])
        .arg(&target_dir)
        // These are meant for the native build.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the page did not compile for {WASM_TARGET}; the reason is above");
    Ok(target_dir.join(WASM_TARGET).join(profile).join("orca_dag_frontend.wasm"))
}

fn require_wasm_target() -> Result<()> {
    let asked = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", WASM_TARGET])
        .output()
        .context("cannot run rustc")?;
    ensure!(
        Path::new(String::from_utf8_lossy(&asked.stdout).trim()).is_dir(),
        "the page is compiled to WebAssembly, and this Rust has no {WASM_TARGET} target. \
         To add it, run `rustup target add {WASM_TARGET}`"
    );
    Ok(())
}

/// The static files so far: copies in `folder`, and a row of Rust for each in `table`.
struct Bundle {
    folder: PathBuf,
    release: bool,
    table: String,
}

impl Bundle {
    /// Returns the name it is served under, which changes with its contents.
    fn add(&mut self, source: &str, contents: &[u8]) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        contents.hash(&mut hasher);
        let name = source.replacen('.', &format!(".{:016x}.", hasher.finish()), 1);

        let quality = if self.release { 11 } else { 0 };
        let mut compressed = Vec::new();
        let params = BrotliEncoderParams { quality, ..BrotliEncoderParams::default() };
        brotli::BrotliCompress(&mut &*contents, &mut compressed, &params)?;

        let brotli = self.folder.join(format!("{source}.br"));
        fs::write(&brotli, compressed)?;
        writeln!(
            self.table,
            "File {{ source: {source:?}, name: {name:?}, brotli: include_bytes!({brotli:?}) }},"
        )?;
        Ok(name)
    }

    /// The icon, the fonts with their licence, and one style sheet of all that `main.css` imports.
    fn add_style(&mut self, folder: &Path) -> Result<()> {
        let mut sheet = String::new();
        for import in fs::read_to_string(folder.join("main.css"))?.split('"').skip(1).step_by(2) {
            sheet += &fs::read_to_string(folder.join(import)).context(import.to_owned())?;
        }
        for font in ["patrick-hand.woff2", "patrick-hand-extended.woff2"] {
            let name = self.add(font, &fs::read(folder.join("fonts").join(font))?)?;
            sheet = sheet.replace(&format!("fonts/{font}"), &name);
        }
        let licence = self.add("OFL.txt", &fs::read(folder.join("fonts/OFL.txt"))?)?;
        self.add("main.css", format!("/* The font's licence: {licence} */\n{sheet}").as_bytes())?;
        self.add("icon.svg", &fs::read(folder.join("icon.svg"))?).map(drop)
    }

    /// The WASM module and its JavaScript glue, under the names that `cargo leptos` gives them.
    fn add_bound(&mut self, module: &Path) -> Result<()> {
        let mut bound = Bindgen::new()
            .input_path(module)
            .web(true)?
            .omit_default_module_path(true)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate_output()?;
        drop_async_hydration(bound.wasm_mut());
        self.add("orca-dag.js", bound.js().as_bytes())?;
        self.add("orca-dag.wasm", &bound.wasm_mut().emit_wasm()).map(drop)
    }
}

/// Each type-erased Leptos view points to code that would hydrate it asynchronously, so the linker
/// keeps that: a seventh of the module. Only lazy routes call it, and the page has none.
fn drop_async_hydration(module: &mut walrus::Module) {
    let mut has_found = false;
    for function in module.funcs.iter_mut() {
        let name = function.name.as_deref().unwrap_or_default();
        if let walrus::FunctionKind::Local(code) = &mut function.kind
            // Not what merely has it as a type argument, which may share its code with others.
            && let Some((owner, _)) = name.split_once("::into_any::hydrate_async")
            && owner.starts_with("<_ as tachys")
        {
            has_found = true;
            let mut body = code.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    if !has_found {
        println!("cargo::warning=found no `hydrate_async` to drop, so the page may be larger");
    }
    walrus::passes::gc::run(module);
}
