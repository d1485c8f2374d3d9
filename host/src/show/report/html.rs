//! Assembles the page. Text from a task appears only in data blocks, and the script never parses it as HTML.

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::overview::Overview;
use crate::system::text::with_json_escapes;

const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/filters.js"),
    include_str!("page/checks.js"),
    include_str!("page/rates.js"),
    include_str!("page/mutants.js"),
    include_str!("page/duplicates.js"),
    include_str!("page/detail.js"),
    include_str!("page/grid.js"),
    include_str!("page/sidebar.js"),
    include_str!("page/csv.js"),
    include_str!("page/main.js"),
);

pub fn document(overview: &Overview, details: &str) -> Result<String> {
    let hash = |text: &str| format!("'sha256-{}'", BASE64.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash(SCRIPT),
        hash(STYLE)
    );
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>programgen report</title>\n<style>{STYLE}</style>\n</head>\n<body>\n\
         <noscript><p>{}. The rest of this report needs JavaScript.</p></noscript>\n\
         {}{details}<script>{SCRIPT}</script>\n</body>\n</html>\n",
        overview.tally(),
        data_block("overview", overview, false)?,
    ))
}

/// Embeds JSON that the browser doesn't run. Neither encoding contains `<`, so the data can't end the element.
pub fn data_block(class: &str, value: &impl Serialize, pack: bool) -> Result<String> {
    let json = serde_json::to_string(value)?;
    let (kind, text) = if pack {
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        packer.write_all(json.as_bytes())?;
        ("gzip", BASE64.encode(packer.finish()?))
    } else {
        ("json", with_json_escapes(&json).replace('<', "\\u003c"))
    };
    Ok(format!("<script type=\"application/{kind}\" class=\"{class}\">{text}</script>\n"))
}
