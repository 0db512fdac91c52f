//! Generates the JavaScript binding of a module, and compresses the module to `engine.wasm.xz`.
//!
//! Usage: hordescript-bindgen MODULE.wasm OUTPUT_DIRECTORY

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use lzma_rust2::{XzOptions, XzWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, output_directory] = &arguments[..] else {
        return Err("expected two arguments: MODULE.wasm OUTPUT_DIRECTORY".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("engine").web(true)?.typescript(true).remove_name_section(true);
    bindgen.omit_default_module_path(true);
    bindgen.remove_producers_section(true).generate(output_directory)?;

    let output_directory = Path::new(output_directory);
    // The dictionary of preset 6 is 8 MiB, which holds the whole module.
    let mut options = XzOptions::with_preset(6);
    // WebAssembly is not aligned, so the position of a byte predicts nothing. 273 is the longest match.
    (options.lzma_options.pb, options.lzma_options.lc, options.lzma_options.nice_len) = (0, 4, 273);
    let mut writer = XzWriter::new(File::create(output_directory.join("engine.wasm.xz"))?, options)?;
    writer.write_all(&fs::read(output_directory.join("engine_bg.wasm"))?)?;
    writer.finish()?;
    Ok(())
}
