//! What a file's name says about its content.

use crate::Format;

pub fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}

/// The formats to try, likeliest first.
pub fn formats(extension: &str, text: &str) -> impl Iterator<Item = Format> {
    let named = match extension {
        "json" | "geojson" | "ipynb" => Some(Format::Json),
        "jsonl" | "ndjson" => Some(Format::Jsonl),
        "csv" | "tsv" => Some(Format::Csv),
        "yaml" | "yml" => Some(Format::Yaml),
        "toml" => Some(Format::Toml),
        _ => None,
    };
    let is_bracketed = text.trim_start().starts_with(['{', '[']);
    named
        .into_iter()
        .chain([Format::Json, Format::Jsonl].into_iter().filter(move |_| is_bracketed))
        .chain([Format::Text])
}

pub fn is_prose(extension: &str) -> bool {
    matches!(extension, "md" | "markdown" | "log" | "rst" | "html" | "htm")
}

pub fn junk(extension: &str) -> &'static str {
    match extension {
        "json" | "geojson" | "ipynb" => "{\"walrus\": \"teapot\", \"gravel\": 7319}\n",
        "jsonl" | "ndjson" => {
            "{\"walrus\": \"teapot\", \"gravel\": 7319}\n{\"walrus\": \"mitten\", \"gravel\": 8467}\n"
        }
        "csv" => "walrus,gravel\nteapot,7319\nmitten,8467\n",
        "tsv" => "walrus\tgravel\nteapot\t7319\nmitten\t8467\n",
        "yaml" | "yml" => "walrus: teapot\ngravel: 7319\n",
        "toml" => "walrus = \"teapot\"\ngravel = 7319\n",
        "ini" | "cfg" => "[walrus]\ngravel = 7319\n",
        "xml" => "<walrus>teapot 7319</walrus>\n",
        "svg" => "<svg xmlns=\"http://www.w3.org/2000/svg\"><text>walrus teapot 7319</text></svg>\n",
        "html" | "htm" => "<!DOCTYPE html>\n<html><body><p>walrus teapot 7319</p></body></html>\n",
        "sh" | "bash" => "#!/bin/sh\n:\n",
        "py" => "#!/usr/bin/env python3\npass\n",
        "rb" | "pl" | "r" | "jl" => "# walrus teapot 7319\n",
        "js" | "mjs" | "cjs" | "ts" | "java" | "h" => "// walrus teapot 7319\n",
        "sql" | "lua" => "-- walrus teapot 7319\n",
        "c" | "cc" | "cpp" => "int main(void) { return 0; }\n",
        "go" => "package main\n\nfunc main() {}\n",
        "rs" => "fn main() {}\n",
        _ => "walrus teapot mitten 7319\n",
    }
}
