//! Screenshots.

use std::io::Cursor;

use crate::Rect;

/// A screenshot.
#[derive(Clone, Debug)]
pub struct Picture {
    /// As a PNG.
    pub png: Vec<u8>,
    /// The part of the screen that it shows.
    pub area: Rect,
}

impl Picture {
    /// One that has no place on the screen.
    pub fn of_png(png: Vec<u8>) -> Self {
        let size = png::Decoder::new(Cursor::new(&png)).read_header_info().map(|info| info.size());
        let (w, h) = size.unwrap_or_default();
        Self { png, area: Rect { x: 0, y: 0, w: w.cast_signed(), h: h.cast_signed() } }
    }

    /// The bytes of the pixels in a part of the screen. A point may be several pixels wide.
    fn pixels(&self, part: Rect) -> Option<Vec<u8>> {
        let mut reader = png::Decoder::new(Cursor::new(&self.png)).read_info().ok()?;
        let mut all = vec![0; reader.output_buffer_size()?];
        let (frame, part) = (reader.next_frame(&mut all).ok()?, part.within(self.area)?);
        let scaled = |points: i32, whole: i32, size: usize| points as usize * size / whole as usize;
        let across = |x| scaled(x - self.area.x, self.area.w, frame.line_size);
        let down = |y| scaled(y - self.area.y, self.area.h, frame.height as usize);
        let rows = all.chunks(frame.line_size).take(down(part.y + part.h)).skip(down(part.y));
        Some(rows.flat_map(|row| &row[across(part.x)..across(part.x + part.w)]).copied().collect())
    }

    /// Whether it and another show the same in a part of the screen.
    pub fn agrees_with(&self, other: &Self, part: Rect) -> bool {
        self.area == other.area
            && self.pixels(part).is_some_and(|own| Some(own) == other.pixels(part))
    }
}
