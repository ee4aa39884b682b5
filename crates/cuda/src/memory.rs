//! Arrays of plain values on the device.

use crate::error::Checked;
use crate::queue::Queue;
use crate::staging;
use bytemuck::{Pod, Zeroable};
use cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use cudarc::driver::{CudaSlice, DevicePtr, result, sys};
use planarem_linalg::DeviceResult;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A pointer into device memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Address<T>(u64, PhantomData<T>);

impl<T> Address<T> {
    pub const NULL: Self = Self(0, PhantomData);

    pub fn offset(self, count: usize) -> Self {
        Self(self.0 + (count * size_of::<T>()) as u64, PhantomData)
    }

    /// As a library's own type.
    pub fn cast<U>(self) -> *mut U {
        self.0 as *mut U
    }
}

pub struct Array<T> {
    bytes: CudaSlice<u8>,
    pub start: Address<T>,
    pub len: usize,
}

impl<T: Pod> Array<T> {
    pub fn uninitialised(queue: &Queue, len: usize) -> DeviceResult<Self> {
        // SAFETY: any bits are valid values.
        let bytes = unsafe { queue.stream.alloc((len * size_of::<T>()).max(1)) }.checked()?;
        let start = Address(bytes.device_ptr(&queue.stream).0, PhantomData);
        Ok(Self { bytes, start, len })
    }

    pub fn zeros(queue: &Queue, len: usize) -> DeviceResult<Self> {
        let mut array = Self::uninitialised(queue, len)?;
        queue.stream.memset_zeros(&mut array.bytes).checked().map(|()| array)
    }

    pub fn upload(queue: &Queue, values: &[T]) -> DeviceResult<Self> {
        let mut array = Self::uninitialised(queue, values.len())?;
        array.write(values).map(|()| array)
    }

    pub fn at(&self, index: usize) -> Address<T> {
        assert!(index <= self.len);
        self.start.offset(index)
    }

    /// Overwrites the first values.
    pub fn write(&mut self, values: &[T]) -> DeviceResult<()> {
        self.write_parts(&[values])
    }

    pub fn write_parts(&mut self, parts: &[&[T]]) -> DeviceResult<()> {
        assert!(parts.iter().map(|part| part.len()).sum::<usize>() <= self.len);
        let parts = Vec::from_iter(parts.iter().map(|part| bytemuck::cast_slice(part)));
        // SAFETY: the length is checked above.
        unsafe { staging::upload(self.bytes.stream(), self.start.0, &parts) }
    }

    /// Fills `parts` with the values from `first` on.
    pub fn read_parts(&self, first: usize, parts: Vec<&mut [T]>) -> DeviceResult<()> {
        assert!(first + parts.iter().map(|part| part.len()).sum::<usize>() <= self.len);
        let parts = parts.into_iter().map(bytemuck::cast_slice_mut).collect();
        // SAFETY: the length is checked above.
        unsafe { staging::download(self.bytes.stream(), self.at(first).0, parts) }
    }

    /// Waits for the stream, unless the range is empty.
    pub fn read(&self, range: std::ops::Range<usize>) -> DeviceResult<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(range.len());
        self.read_parts(range.start, vec![&mut values]).map(|()| values)
    }

    pub fn download(&self) -> DeviceResult<Vec<T>> {
        self.read(0..self.len)
    }
}

/// While this lives, freed arrays are kept for the next ones. Mapping memory afresh for each
/// product would cost more than the product.
pub struct PoolLease(Queue);

impl PoolLease {
    pub fn new(queue: &Queue) -> DeviceResult<Self> {
        let lease = Self(queue.clone());
        lease.keep(u64::MAX).map(|()| lease)
    }

    fn keep(&self, mut bytes: u64) -> DeviceResult<()> {
        self.0.wait()?;
        let device = self.0.stream.context().cu_device();
        // SAFETY: the device is current, and the attribute is a 64-bit count.
        unsafe {
            let Ok(pool) = result::device::get_default_mem_pool(device) else {
                return Ok(());
            };
            let value = std::ptr::from_mut(&mut bytes).cast();
            sys::cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, value).checked()?;
            sys::cuMemPoolTrimTo(pool, bytes as usize).checked()
        }
    }
}

impl Drop for PoolLease {
    fn drop(&mut self) {
        // A failure only leaves the memory with this process.
        let _ = self.keep(0);
    }
}

/// The device's copy of each of some values on the host, for as long as that value lives.
pub struct Resident<K, V>(Mutex<Vec<(Weak<K>, Arc<V>)>>);

impl<K, V> Resident<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(
        &self,
        host: &Arc<K>,
        upload: impl FnOnce() -> DeviceResult<V>,
    ) -> DeviceResult<Arc<V>> {
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        copies.retain(|(key, _)| key.strong_count() > 0);
        if let Some((_, copy)) = copies.iter().find(|(key, _)| key.as_ptr() == Arc::as_ptr(host)) {
            return Ok(copy.clone());
        }
        let copy = Arc::new(upload()?);
        copies.push((Arc::downgrade(host), copy.clone()));
        Ok(copy)
    }
}
