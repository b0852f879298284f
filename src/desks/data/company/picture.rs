//! Tells a chart from empty axes, by what lies inside its frames and is no grid line.

use std::io::Cursor;
use std::ops::Range;

use png::{Decoder, Limits, Transformations};
use sha2::{Digest, Sha256};

pub const MAX_BYTES: u64 = 8 << 20;
const MAX_SIDE: usize = 6000;
/// A larger picture is sampled down to this, a row at a time, so it is never held.
const WORKING_SIDE: usize = 1500;
/// The least difference in grey that is seen.
const CONTRAST: u8 = 10;
const MIN_MARKS: usize = 20;

/// Shades of grey, row by row.
struct Grey {
    width: usize,
    shades: Vec<u8>,
}

/// A hash of where the chart's marks are, which a new title or new metadata leaves the same.
pub fn marks(png: &[u8]) -> Result<[u8; 32], &'static str> {
    let Grey { width, shades } = decode(png)?;
    let (height, paper) = (shades.len() / width, shades[0]);
    let ink = |x: usize, y: usize| shades[y * width + x].abs_diff(paper);
    let (columns, rows) = (framed(width, height, ink), framed(height, width, |y, x| ink(x, y)));

    let mut counts = [0_usize; 256];
    for &y in &rows {
        for &x in &columns {
            counts[usize::from(shades[y * width + x])] += 1;
        }
    }
    let ground = (0..=u8::MAX).max_by_key(|&shade| counts[usize::from(shade)]).unwrap_or(paper);
    let stands_out = |x: usize, y: usize| shades[y * width + x].abs_diff(ground) > CONTRAST;
    let (columns, rows) =
        (off_grid(&columns, &rows, stands_out), off_grid(&rows, &columns, |y, x| stands_out(x, y)));

    let (mut hash, mut count) = (Sha256::new(), 0);
    for &y in &rows {
        let row = Vec::from_iter(columns.iter().map(|&x| u8::from(stands_out(x, y))));
        count += row.iter().filter(|&&is_mark| is_mark == 1).count();
        hash.update(row);
    }
    if count < MIN_MARKS { Err("is blank") } else { Ok(hash.finalize().into()) }
}

/// The positions along one side that lie well within a long stroke, such as an axis or a shaded panel. Titles
/// and labels lie outside. Without any such stroke, it is all of them.
fn framed(length: usize, breadth: usize, ink: impl Fn(usize, usize) -> u8) -> Vec<usize> {
    // White grid lines break a shaded panel into pieces of one shade, each wider than a small letter.
    const MAX_BREAK: usize = 5;
    let (mut is_covered, margin) = (vec![false; length], length / 60);
    for across in 0..breadth {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for along in 0..=length {
            if along == length || ink(along, across) <= CONTRAST {
                if along - start > margin.max(10) {
                    pieces.push(start..along);
                }
                start = along + 1;
            }
        }
        let shade = |piece: &Range<usize>| ink(piece.start.midpoint(piece.end), across);
        for stroke in
            pieces.chunk_by(|one, next| next.start - one.end <= MAX_BREAK && shade(one) == shade(next))
        {
            let (start, end) = (stroke[0].start, stroke[stroke.len() - 1].end);
            if end - start > length / 6 {
                is_covered[start + margin..end - margin].fill(true);
            }
        }
    }
    let has_frame = is_covered.contains(&true);
    (0..length).filter(|&along| is_covered[along] || !has_frame).collect()
}

/// Those of `lines` that hold no grid line, which is long, perhaps dotted, and thinner than any bar.
fn off_grid(lines: &[usize], along: &[usize], stands_out: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    const MAX_THICKNESS: usize = 5;
    let is_full = |line| along.iter().filter(|&&at| stands_out(line, at)).count() > along.len() / 4;
    let are_full = Vec::from_iter(lines.iter().map(|&line| is_full(line)));
    let (mut are_kept, mut start) = (vec![true; lines.len()], 0_usize);
    for band in are_full.chunk_by(bool::eq) {
        let end = start + band.len();
        if band[0] && band.len() <= MAX_THICKNESS {
            // With its blurred edges, which show where two lines cross.
            are_kept[start.saturating_sub(1)..lines.len().min(end + 1)].fill(false);
        }
        start = end;
    }
    lines.iter().zip(are_kept).filter_map(|(&line, is_kept)| is_kept.then_some(line)).collect()
}

fn decode(png: &[u8]) -> Result<Grey, &'static str> {
    const BROKEN: &str = "is not a whole PNG";
    let mut decoder = Decoder::new_with_limits(Cursor::new(png), Limits { bytes: MAX_BYTES as usize });
    // Both are compressed, and could unfold to any size.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_transformations(Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(|_| BROKEN)?.size();
    let (width, height) = (width as usize, height as usize);
    if !(400..=MAX_SIDE).contains(&width) || !(300..=MAX_SIDE).contains(&height) {
        return Err("is too small or too large");
    }
    let mut reader = decoder.read_info().map_err(|_| BROKEN)?;
    let (channels, step) = (reader.output_color_type().0.samples(), width.max(height).div_ceil(WORKING_SIDE));
    let (mut shades, mut whole_rows) = (Vec::new(), 0_usize);
    while let Some(row) = reader.next_row().map_err(|_| BROKEN)? {
        // Of an interlaced picture this keeps every other row, which is enough.
        if row.data().len() == width * channels {
            if whole_rows.is_multiple_of(step) {
                shades.extend(row.data().chunks(channels * step).map(|pixels| shade(pixels, channels)));
            }
            whole_rows += 1;
        }
    }
    if shades.is_empty() { Err(BROKEN) } else { Ok(Grey { width: width.div_ceil(step), shades }) }
}

/// Of the first of `pixels`, on white paper.
fn shade(pixels: &[u8], channels: usize) -> u8 {
    let grey = if channels < 3 {
        pixels[0] as u32
    } else {
        (pixels[0] as u32 + pixels[1] as u32 + pixels[2] as u32) / 3
    };
    let alpha = if channels.is_multiple_of(2) { pixels[channels - 1] as u32 } else { 255 };
    (255 - (255 - grey) * alpha / 255) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(width: u32, height: u32, is_black: impl Fn(u32, u32) -> bool) -> Vec<u8> {
        let pixels = (0..width * height).map(|at| if is_black(at % width, at / width) { 0 } else { 255 });
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, width, height).write_header().unwrap();
        writer.write_image_data(&Vec::from_iter(pixels)).unwrap();
        writer.finish().unwrap();
        bytes
    }

    fn is_grid(x: u32, y: u32) -> bool {
        (50..=350).contains(&x) && (50..=250).contains(&y) && (x.is_multiple_of(50) || y.is_multiple_of(50))
    }

    fn is_title(x: u32, y: u32) -> bool {
        (150..250).contains(&x) && (20..35).contains(&y) && (x + y).is_multiple_of(3)
    }

    fn is_curve(x: u32, y: u32) -> bool {
        (60..340).contains(&x) && y == 60 + x / 2
    }

    #[test]
    fn axes_with_a_grid_and_a_title_are_blank() {
        assert_eq!(marks(&png(400, 300, |x, y| is_grid(x, y) || is_title(x, y))), Err("is blank"));
        assert_eq!(marks(&png(400, 300, |_, _| true)), Err("is blank"));
    }

    #[test]
    fn a_title_makes_no_new_chart() {
        let chart = |has_title| {
            marks(&png(400, 300, |x, y| is_grid(x, y) || is_curve(x, y) || has_title && is_title(x, y)))
        };
        assert_eq!(chart(true).unwrap(), chart(false).unwrap());
        assert_ne!(
            chart(true).unwrap(),
            marks(&png(400, 300, |x, y| is_grid(x, y) || is_curve(399 - x, y))).unwrap()
        );
    }

    #[test]
    fn sizes_past_the_limits_and_broken_files_are_refused() {
        for (width, height) in [(399, 300), (400, 299), (6001, 300)] {
            assert_eq!(marks(&png(width, height, is_curve)), Err("is too small or too large"));
        }
        let whole = png(400, 300, is_curve);
        assert!(marks(&whole).is_ok());
        for broken in [&b""[..], b"<svg/>", &whole[..whole.len() / 2]] {
            assert_eq!(marks(broken), Err("is not a whole PNG"));
        }
    }
}
