//! Data inside a `<script>` element.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;

/// Smaller data stays plain, so that the file can be searched.
const PACK_FROM_BYTES: usize = 512 * 1024;

/// Its `text` holds no `<`, so nothing in the data can end the element.
pub struct Embedded {
    id: &'static str,
    media_type: &'static str,
    text: String,
}

impl Embedded {
    pub fn of(id: &'static str, data: &impl serde::Serialize) -> io::Result<Self> {
        let json = serde_json::to_string(data)?;
        let (media_type, text) = if json.len() < PACK_FROM_BYTES {
            ("application/json", json.replace('<', "\\u003c"))
        } else {
            let mut packed = GzEncoder::new(Vec::new(), Compression::new(4));
            packed.write_all(json.as_bytes())?;
            ("application/gzip", STANDARD.encode(packed.finish()?))
        };
        Ok(Self {
            id,
            media_type,
            text,
        })
    }

    pub fn element(&self) -> String {
        let Self {
            id,
            media_type,
            text,
        } = self;
        format!("<script id=\"{id}\" type=\"{media_type}\">{text}</script>")
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    const HOSTILE: &str = "</script><!--<script>\"'\n\\u003c\0";

    #[test]
    fn no_text_can_end_the_element() {
        let text = Embedded::of("data", &HOSTILE).unwrap().text;
        assert!(!text.contains(['<', '\n', '\0']));
        assert_eq!(serde_json::from_str::<String>(&text).unwrap(), HOSTILE);
    }

    #[test]
    fn large_data_is_packed_and_comes_back_whole() {
        let data = HOSTILE.repeat(20_000);
        let embedded = Embedded::of("data", &data).unwrap();
        assert!(embedded.text.len() < data.len() / 10);
        let (packed, mut json) = (STANDARD.decode(embedded.text).unwrap(), String::new());
        flate2::read::GzDecoder::new(&packed[..])
            .read_to_string(&mut json)
            .unwrap();
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), data);
    }
}
