//! Reads what a PNG plots, from the record that `sandbox/programs/chart_record.py` left in it.

use std::io::Cursor;

use png::{Decoder, Limits};
use serde::Deserialize;
use sha2::{Digest, Sha256};

pub const MAX_BYTES: u64 = 8 << 20;
const MAX_SIDE: u32 = 6000;
/// Bounds the work of comparing each panel with its twins.
const MAX_PANELS: usize = 64;
const KEYWORD: &str = "Plotted";
const MAX_RECORD_BYTES: usize = 512 << 10;

#[derive(Deserialize)]
struct Record {
    /// The SHA-256 of the pixels that the record describes.
    pixels: [u8; 32],
    panels: Vec<Panel>,
}

/// One set of axes.
#[derive(Deserialize)]
pub struct Panel {
    /// Only those that can be seen.
    pub marks: Vec<Mark>,
    /// Where it lies in the picture. Twin axes have the same frame.
    pub frame: [f64; 4],
    /// The places and labels on x, then on y.
    pub ticks: [Vec<(f64, String)>; 2],
    /// Its titles, its axes' labels and its annotations.
    pub texts: Vec<String>,
}

/// A point of a line, a marker, a bar or a point of an area.
#[derive(Deserialize)]
pub struct Mark {
    pub at: [f64; 2],
    pub is_area: bool,
    /// What its panel's legend calls its colour and style.
    pub legend: String,
    /// The legend's words for the rest of its series, its colour in other panels, and its style in grey.
    pub hints: Vec<String>,
    /// The text that stands next to it.
    pub beside: String,
    /// The texts that stand next to any mark of its series.
    pub beside_series: Vec<String>,
}

pub fn panels(png: &[u8]) -> Result<Vec<Panel>, &'static str> {
    const BROKEN: &str = "is not a whole PNG";
    let mut decoder = Decoder::new_with_limits(Cursor::new(png), Limits { bytes: MAX_BYTES as usize });
    // A colour profile is compressed, and could unfold to any size.
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(|_| BROKEN)?.size();
    if !(400..=MAX_SIDE).contains(&width) || !(300..=MAX_SIDE).contains(&height) {
        return Err("is too small or too large");
    }
    let mut reader = decoder.read_info().map_err(|_| BROKEN)?;
    let record = record_in(reader.info()).ok_or("was not saved by matplotlib")?;
    let mut pixels = Sha256::new();
    while let Some(row) = reader.next_row().map_err(|_| BROKEN)? {
        pixels.update(row.data());
    }
    if pixels.finalize()[..] != record.pixels {
        return Err("was changed after it was saved");
    }
    Ok(record.panels.into_iter().take(MAX_PANELS).collect())
}

fn record_in(info: &png::Info<'_>) -> Option<Record> {
    let mut chunk = info.compressed_latin1_text.iter().find(|chunk| chunk.keyword == KEYWORD)?.clone();
    chunk.decompress_text_with_limit(MAX_RECORD_BYTES).ok()?;
    serde_json::from_str(&chunk.get_text().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn png(width: u32, height: u32, shade: u8, record: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.add_ztxt_chunk(KEYWORD.into(), record.into()).unwrap();
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(&vec![shade; (width * height) as usize]).unwrap();
        writer.finish().unwrap();
        bytes
    }

    #[test]
    fn only_a_whole_picture_with_its_own_record_is_read() {
        let record = json!({"pixels": Sha256::digest(vec![7; 400 * 300])[..], "panels": []}).to_string();
        let fault = |png: &[u8]| panels(png).err().unwrap_or_default();
        let whole = png(400, 300, 7, &record);
        assert_eq!(fault(&whole), "");
        assert_eq!(fault(&png(400, 300, 8, &record)), "was changed after it was saved");
        for unreadable in ["{}", &format!("{record}{}", " ".repeat(2 * MAX_RECORD_BYTES))] {
            assert_eq!(fault(&png(400, 300, 7, unreadable)), "was not saved by matplotlib");
        }
        for (width, height) in [(399, 300), (400, 299), (6001, 300)] {
            assert_eq!(fault(&png(width, height, 7, &record)), "is too small or too large");
        }
        for broken in [&b""[..], b"<svg/>", &whole[..whole.len() - 60]] {
            assert_eq!(fault(broken), "is not a whole PNG");
        }
    }
}
