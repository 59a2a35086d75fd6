//! Puts styles, code and data into the one file.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::assets;
use crate::embedded::Embedded;

pub fn write(title: &str, detail: &str, parts: &[Embedded], out: &mut dyn Write) -> io::Result<()> {
    let (styles, highlighter, code) = (assets::styles(), assets::highlighter(), assets::code());
    // One pass over the template alone, so that what is put in is never searched for names.
    let mut rest = assets::TEMPLATE;
    while let Some((text, after)) = rest.split_once("{{ ") {
        let name;
        (name, rest) = after.split_once(" }}").unwrap_or((after, ""));
        let value: String = match name {
            "title" => escaped(title),
            "detail" => escaped(detail),
            "version" => env!("CARGO_PKG_VERSION").into(),
            "styles_hash" => hash(&styles),
            "highlighter_hash" => hash(&highlighter),
            "code_hash" => hash(&code),
            "styles" => styles.clone(),
            "highlighter" => highlighter.clone(),
            "code" => code.clone(),
            "parts" => parts.iter().map(Embedded::element).collect(),
            _ => return Err(io::Error::other(format!("shell.html names `{name}`"))),
        };
        write!(out, "{text}{value}")?;
    }
    out.write_all(rest.as_bytes())
}

/// For an element's text, not for an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// For the content security policy, which lets nothing else run.
fn hash(text: &str) -> String {
    STANDARD.encode(Sha256::digest(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heading_stays_text() {
        let mut page = Vec::new();
        write("</title><img src=x>", "&lt; {{ code }}<b>", &[], &mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        assert!(page.contains("<h1>&lt;/title>&lt;img src=x></h1>"));
        assert!(page.contains("<p>&amp;lt; {{ code }}&lt;b></p>"));
        assert!(!page.contains("<img") && !page.contains("<b>"));
    }
}
