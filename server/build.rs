//! Builds the front end and embeds it, so that plain `cargo build` and `cargo install` give the whole program.

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "ui")]
    ui::embed()?;
    Ok(())
}

#[cfg(feature = "ui")]
mod ui {
    use std::io::{Read, Write};
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    use anyhow::{Context, Result, ensure};
    use sha2::{Digest, Sha256};

    const TARGET: &str = "wasm32-unknown-unknown";

    pub fn embed() -> Result<()> {
        for input in [
            "app",
            "frontend",
            "style",
            "public",
            "Cargo.lock",
            "Cargo.toml",
        ] {
            println!("cargo::rerun-if-changed=../{input}");
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let release = env::var("PROFILE")? == "release";
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen
            .input_path(build_wasm(&out, release)?)
            .web(true)?
            .out_name("console");
        bindgen
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(&out)?;

        let mut sheets: Vec<_> = fs::read_dir("../style")?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<_>>()?;
        sheets.sort();
        let style = sheets
            .iter()
            .map(fs::read)
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        let assets = [
            (
                "console.js",
                "text/javascript",
                fs::read(out.join("console.js"))?,
            ),
            (
                "console_bg.wasm",
                "application/wasm",
                fs::read(out.join("console_bg.wasm"))?,
            ),
            ("style.css", "text/css; charset=utf-8", style),
            (
                "start.js",
                "text/javascript",
                fs::read("../public/start.js")?,
            ),
            ("icon.svg", "image/svg+xml", fs::read("../public/icon.svg")?),
        ];

        let mut hash = Sha256::new();
        let mut table = String::new();
        for (name, content_type, bytes) in assets {
            hash.update(&bytes);
            let include = |suffix: &str, bytes: &[u8]| {
                let path = out.join(format!("{name}.{suffix}"));
                fs::write(&path, bytes).map(|()| format!("include_bytes!({path:?})"))
            };
            // A debug build's wasm is large, and compressing it would be most of a rebuild.
            let (brotli, gzip) = if release {
                compress(&bytes)?
            } else {
                Default::default()
            };
            let plain = include("plain", &bytes)?;
            let brotli = include("br", &brotli)?;
            let gzip = include("gz", &gzip)?;
            table += &format!(
                "Asset {{ name: {name:?}, content_type: {content_type:?}, plain: {plain}, compressed: [(\"br\", {brotli}), (\"gzip\", {gzip})] }},\n"
            );
        }
        let hash = hex::encode(&hash.finalize()[..8]);
        Ok(fs::write(
            out.join("assets.rs"),
            format!("const HASH: &str = {hash:?};\nstatic ASSETS: &[Asset] = &[\n{table}];\n"),
        )?)
    }

    fn build_wasm(out: &Path, release: bool) -> Result<PathBuf> {
        let libraries = Command::new(env::var("RUSTC")?)
            .args(["--print", "target-libdir", "--target", TARGET])
            .output()?;
        let installed = Path::new(String::from_utf8(libraries.stdout)?.trim()).exists();
        ensure!(
            installed,
            "the pages need Rust's wasm target. Run: rustup target add {TARGET}"
        );

        // The folder is beside those of the profiles, so that check, test and release builds share it.
        let folder = out
            .ancestors()
            .nth(4)
            .context("OUT_DIR is not inside a target folder")?
            .join("wasm");
        let profile = if release { "wasm-release" } else { "wasm-dev" };
        let status = Command::new(env::var("CARGO")?)
            .args([
                "build",
                "--locked",
                "-p",
                "mcp-console-frontend",
                "--target",
                TARGET,
                "--profile",
                profile,
            ])
            .arg("--target-dir")
            .arg(&folder)
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("RUSTFLAGS")
            .status()?;
        ensure!(status.success(), "the front end did not build");
        Ok(folder
            .join(TARGET)
            .join(profile)
            .join("mcp_console_frontend.wasm"))
    }

    fn compress(bytes: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let mut brotli = Vec::new();
        brotli::CompressorReader::new(bytes, 4096, 11, 22).read_to_end(&mut brotli)?;
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        gzip.write_all(bytes)?;
        Ok((brotli, gzip.finish()?))
    }
}
