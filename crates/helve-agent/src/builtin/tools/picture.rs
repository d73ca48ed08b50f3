//! `ViewImage`: a picture in a type and at a size that every provider takes.

use std::io::Cursor;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Code, Effect, Error, Object, Result, text};
use helve_exec::{Cx, Handler, Operation};
use image::error::LimitErrorKind;
use image::metadata::Orientation;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits,
};
use serde_json::{Value, json};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Whatever size a small file claims.
const MAX_DECODED_BYTES: u64 = 512 << 20;

const MAX_SIDE: u32 = 2000;

/// As base64, this many are 4,999,000.
const MAX_BYTES: usize = 4_999_000 / 4 * 3;

pub(super) fn view() -> Operation {
    let about = "Look at a JPEG, PNG, WebP, GIF, BMP or TIFF file.";
    Operation::new(
        super::contract("view-image", about, Effect::Read, vec![super::files::path()]),
        View,
    )
}

struct View;

fn encoded(picture: &DynamicImage, format: ImageFormat) -> ImageResult<(ImageFormat, Vec<u8>)> {
    let has_alpha = format == ImageFormat::Png && picture.color().has_alpha();
    let (plain, mut bytes): (DynamicImage, _) = (
        if has_alpha { picture.to_rgba8().into() } else { picture.to_rgb8().into() },
        Cursor::new(Vec::new()),
    );
    plain.write_to(&mut bytes, format).map(|()| (format, bytes.into_inner()))
}

fn prepare(bytes: Vec<u8>) -> ImageResult<Value> {
    let original = image::guess_format(&bytes)?;
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), original).into_decoder()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    let (width, height) = (picture.width(), picture.height());
    let mut text = format!("{}, {width}x{height}", original.to_mime_type());
    let is_fit = matches!(original, ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::WebP)
        && orientation == Orientation::NoTransforms;
    if width.max(height) > MAX_SIDE {
        picture = picture.thumbnail(MAX_SIDE, MAX_SIDE);
        let scale = f64::from(MAX_SIDE) / f64::from(width.max(height));
        text += &format!(", shown at {}x{} (scale {scale:.3})", picture.width(), picture.height());
    }
    let (format, bytes) = match is_fit && width.max(height) <= MAX_SIDE && bytes.len() <= MAX_BYTES
    {
        true => (original, bytes),
        false => match encoded(
            &picture,
            if original == ImageFormat::Jpeg { original } else { ImageFormat::Png },
        )? {
            (_, bytes) if bytes.len() > MAX_BYTES => encoded(&picture, ImageFormat::Jpeg)?,
            small => small,
        },
    };
    Ok(
        json!({ "text": text, "mime": format.to_mime_type(), "data": BASE64_STANDARD.encode(bytes) }),
    )
}

fn complaint(error: ImageError) -> String {
    match error {
        ImageError::Limits(limit) if limit.kind() == LimitErrorKind::InsufficientMemory => {
            format!("decoded, it is over the size limit of {}", text::size(MAX_DECODED_BYTES))
        }
        other => other.to_string(),
    }
}

#[async_trait]
impl Handler for View {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let path = cx.path(args["path"].as_str().unwrap_or_default());
        let bytes = cx.read_file(&path, MAX_FILE_BYTES).await?;
        let unreadable = |why: String| {
            Error::new(Code::InvalidContent, format!("{} cannot be shown: {why}", path.display()))
        };
        let prepared = tokio::task::spawn_blocking(|| prepare(bytes).map_err(complaint)).await;
        prepared.unwrap_or_else(|_| Err("it is damaged".to_owned())).map_err(unreadable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_file_that_claims_too_much_names_the_limit() {
        let (_, mut bitmap) = encoded(&DynamicImage::new_rgb8(1, 1), ImageFormat::Bmp).unwrap();
        // Its width and its height.
        bitmap[18..26].copy_from_slice(&[20_000_u32.to_le_bytes(); 2].concat());
        let said = complaint(prepare(bitmap).unwrap_err());
        assert_eq!(said, "decoded, it is over the size limit of 512 MiB");
    }
}
