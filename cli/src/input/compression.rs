//! Decompressing a stream of gzip, zstd, xz, bzip2 or lz4 frames.

use std::io::{self, BufRead, ErrorKind, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::lookahead::LookaheadReader;

/// The limit on the dictionary that an xz header can request. `xz -9` uses 64 MiB.
const XZ_MEMORY_LIMIT_KIB: u32 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Format {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Lz4,
    /// Metadata between zstd or lz4 frames, with which `pzstd` starts a file.
    Skippable,
}

/// Returns the format of the frame with which `input` continues.
pub fn detect_format(input: &mut LookaheadReader) -> io::Result<Option<Format>> {
    for level in b'1'..=b'9' {
        // "BZh9" could start a line of text, so the magic number of a block or of the end must follow.
        for magic in [b"1AY&SY", b"\x17\x72\x45\x38\x50\x90"] {
            if input.starts_with(&[&b"BZh"[..], &[level], magic].concat())? {
                return Ok(Some(Format::Bzip2));
            }
        }
    }
    for first_byte in 0x50..=0x5f {
        if input.starts_with(&[first_byte, 0x2a, 0x4d, 0x18])? {
            return Ok(Some(Format::Skippable));
        }
    }
    input.find_signature(&[
        (b"\x1f\x8b\x08", Format::Gzip),
        (b"\x28\xb5\x2f\xfd", Format::Zstd),
        (b"\xfd7zXZ\0", Format::Xz),
        (b"\x04\x22\x4d\x18", Format::Lz4),
        (b"\x02\x21\x4c\x18", Format::Lz4),
    ])
}

/// The decoder of one frame, which gzip calls a member, and xz and bzip2 call a stream.
enum Frame {
    Gzip(Box<GzDecoder<LookaheadReader>>),
    Zstd(Box<StreamingDecoder<LookaheadReader, FrameDecoder>>),
    Xz(Box<XzReader<LookaheadReader>>),
    Bzip2(BzDecoder<LookaheadReader>),
    Lz4(Box<lz4_flex::frame::FrameDecoder<LookaheadReader>>),
    Empty(LookaheadReader),
}

impl Frame {
    fn open(format: Format, mut input: LookaheadReader) -> io::Result<Self> {
        Ok(match format {
            Format::Gzip => Self::Gzip(GzDecoder::new(input).into()),
            Format::Zstd => {
                Self::Zstd(StreamingDecoder::new(input).map_err(io::Error::other)?.into())
            }
            Format::Xz => {
                Self::Xz(XzReader::new_mem_limit(input, false, XZ_MEMORY_LIMIT_KIB).into())
            }
            Format::Bzip2 => Self::Bzip2(BzDecoder::new(input)),
            Format::Lz4 => Self::Lz4(lz4_flex::frame::FrameDecoder::new(input).into()),
            Format::Skippable => {
                let [mut magic, mut len] = [[0; 4]; 2];
                input.read_exact(&mut magic)?;
                input.read_exact(&mut len)?;
                let len = u32::from_le_bytes(len).into();
                if io::copy(&mut input.by_ref().take(len), &mut io::sink())? < len {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                Self::Empty(input)
            }
        })
    }

    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Gzip(decoder) => decoder.read(output),
            Self::Zstd(decoder) => decoder.read(output),
            Self::Xz(decoder) => decoder.read(output),
            Self::Bzip2(decoder) => decoder.read(output),
            Self::Lz4(decoder) => decoder.read(output),
            Self::Empty(_) => Ok(0),
        }
    }

    /// Returns the input after a frame that has been read to its end.
    fn finish(self) -> io::Result<LookaheadReader> {
        Ok(match self {
            Self::Gzip(decoder) => decoder.into_inner(),
            Self::Zstd(decoder) => {
                // Unlike the other decoders, this one leaves the comparison to its caller.
                let (input, frame) = decoder.into_parts();
                let expected_checksum = frame.get_checksum_from_data();
                if expected_checksum.is_some()
                    && expected_checksum != frame.get_calculated_checksum()
                {
                    return Err(io::Error::other("the zstd checksum does not match"));
                }
                input
            }
            Self::Xz(decoder) => decoder.into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner(),
            Self::Lz4(decoder) => decoder.into_inner(),
            Self::Empty(input) => input,
        })
    }
}

/// Reads concatenated frames, and skips the zero padding that tapes and block devices add to them.
pub struct Decompressor {
    /// It is `None` after the last frame.
    frame: Option<Frame>,
}

impl Decompressor {
    pub fn new(input: LookaheadReader) -> Self {
        Self { frame: Some(Frame::Empty(input)) }
    }

    fn read_frames(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while let Some(mut frame) = self.frame.take_if(|_| !output.is_empty()) {
            let result = frame.read(output);
            if !matches!(result, Ok(0)) {
                self.frame = Some(frame);
                return result;
            }
            let mut input = frame.finish()?;
            while input.starts_with(&[0])? {
                input.consume(1);
            }
            if !input.fill_buf()?.is_empty() {
                let format = detect_format(&mut input)?
                    .ok_or_else(|| io::Error::other("other data follows the compressed data"))?;
                self.frame = Some(Frame::open(format, input)?);
            }
        }
        Ok(0)
    }
}

impl Read for Decompressor {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.read_frames(output).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                io::Error::other("cannot decompress: the data is truncated")
            }
            _ => io::Error::other(format!("cannot decompress: {error}")),
        })
    }
}
