//! Large copies to and from the device, through pinned memory that all threads fill or empty.
//!
//! The driver would stage them too, but on one thread.

use crate::error::Checked;
use cudarc::driver::{CudaEvent, CudaStream, result};
use planarem_linalg::DeviceResult;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const BUFFER_BYTES: usize = 8 << 20;
/// With so many buffers in flight, a copy waits for the oldest.
const MOST_BUFFERS: usize = 4;
/// What one thread copies at a time. A smaller copy is left to the driver.
const PIECE_BYTES: usize = 256 << 10;

/// It lives as long as the process does.
struct Buffer {
    bytes: &'static mut [u8],
    /// After its last copy.
    free: Option<CudaEvent>,
}

fn pool() -> MutexGuard<'static, VecDeque<Buffer>> {
    static POOL: Mutex<VecDeque<Buffer>> = Mutex::new(VecDeque::new());
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `copy` must leave all that it does to the buffer on `stream`.
fn through_buffer(
    stream: &Arc<CudaStream>,
    length: usize,
    copy: impl FnOnce(&mut [u8]) -> DeviceResult<()>,
) -> DeviceResult<()> {
    stream.context().bind_to_thread().checked()?;
    if length <= PIECE_BYTES {
        return copy(&mut vec![0; length]);
    }
    let known = {
        let mut pool = pool();
        let free = pool.iter().position(|own| own.free.as_ref().is_none_or(CudaEvent::is_complete));
        free.or((pool.len() >= MOST_BUFFERS).then_some(0)).and_then(|own| pool.remove(own))
    };
    let mut buffer = match known {
        Some(buffer) => buffer,
        // SAFETY: the memory is new, and is never freed.
        None => unsafe {
            let start = result::malloc_host(BUFFER_BYTES, 0).checked()?;
            Buffer { bytes: std::slice::from_raw_parts_mut(start.cast(), BUFFER_BYTES), free: None }
        },
    };
    buffer.free.take().map_or(Ok(()), |event| event.synchronize()).checked()?;
    copy(&mut buffer.bytes[..length])?;
    buffer.free = Some(stream.record_event(None).checked()?);
    pool().push_back(buffer);
    Ok(())
}

/// Pieces of memory in runs that each fit into a buffer: each piece with its place there, and their length.
fn runs<T: AsRef<[u8]>>(pieces: impl Iterator<Item = T>) -> Vec<(Vec<(usize, T)>, usize)> {
    let mut runs = Vec::<(Vec<_>, usize)>::new();
    for piece in pieces {
        let length = piece.as_ref().len();
        match runs.last_mut().filter(|(_, end)| end + length <= BUFFER_BYTES) {
            Some((run, end)) => run.push((std::mem::replace(end, *end + length), piece)),
            None => runs.push((vec![(0, piece)], length)),
        }
    }
    runs
}

/// Writes `parts` one after another.
///
/// # Safety
/// The device has room for them from `start` on.
pub unsafe fn upload(
    stream: &Arc<CudaStream>,
    mut start: u64,
    parts: &[&[u8]],
) -> DeviceResult<()> {
    for (pieces, length) in runs(parts.iter().flat_map(|part| part.chunks(PIECE_BYTES))) {
        through_buffer(stream, length, |buffer| {
            let places =
                planarem_mom::parallel::split(buffer, pieces.iter().map(|own| own.1.len()));
            places
                .into_par_iter()
                .zip(&pieces)
                .with_min_len(per_task(pieces.len(), length))
                .for_each(|(to, (_, from))| to.copy_from_slice(from));
            // SAFETY: the caller's promise. The driver has copied unpinned memory when it returns.
            unsafe { result::memcpy_htod_async(start, buffer, stream.cu_stream()) }.checked()
        })?;
        start += length as u64;
    }
    Ok(())
}

/// Fills `parts` one after another.
///
/// # Safety
/// The device has that many bytes from `start` on.
pub unsafe fn download(
    stream: &Arc<CudaStream>,
    mut start: u64,
    parts: Vec<&mut [u8]>,
) -> DeviceResult<()> {
    for (pieces, length) in runs(parts.into_iter().flat_map(|part| part.chunks_mut(PIECE_BYTES))) {
        through_buffer(stream, length, |buffer| {
            // SAFETY: the caller's promise.
            unsafe { result::memcpy_dtoh_async(buffer, start, stream.cu_stream()) }.checked()?;
            stream.synchronize().checked()?;
            let least = per_task(pieces.len(), length);
            pieces
                .into_par_iter()
                .with_min_len(least)
                .for_each(|(first, to)| to.copy_from_slice(&buffer[first..][..to.len()]));
            Ok(())
        })?;
        start += length as u64;
    }
    Ok(())
}

fn per_task(pieces: usize, length: usize) -> usize {
    pieces * PIECE_BYTES / length
}
