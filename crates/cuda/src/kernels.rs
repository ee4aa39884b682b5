//! Compiles the kernels, once for each kind of GPU.

use cudarc::nvrtc;
use etcetera::BaseStrategy;
use planarem_linalg::{DeviceError, DeviceResult};
use sha2::{Digest, Sha256};
use std::ffi::{CStr, CString};
use std::io::Write;
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(
    include_str!("../kernels/a_complex.cu"),
    include_str!("../kernels/b_blocks.cu"),
    include_str!("../kernels/c_reactions.cu"),
    include_str!("../kernels/d_fill.cu"),
    include_str!("../kernels/e_ldlt.cu"),
    include_str!("../kernels/f_bicgstab.cu"),
    include_str!("../kernels/g_term_fill.cu"),
    include_str!("../kernels/h_terms.cu"),
    include_str!("../kernels/i_panels.cu"),
    include_str!("../kernels/z_layout.cu"),
);

/// From the user's cache, if it is there. The compiler's own cache serves only one working folder.
pub fn binary(architecture: &str) -> DeviceResult<Vec<u8>> {
    let path = cache_path(architecture);
    let stored = path.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    if let Some((binary, sum)) = stored.split_last_chunk::<32>()
        && Sha256::digest(binary)[..] == *sum
    {
        return Ok(binary.to_vec());
    }
    let binary = compile(architecture)?;
    // Without a cache the next start only takes longer.
    let _ = path.map(|path| store(&path, &binary));
    Ok(binary)
}

fn cache_path(architecture: &str) -> Option<PathBuf> {
    let [mut major, mut minor] = [0; 2];
    // SAFETY: it writes two numbers.
    unsafe { nvrtc::sys::nvrtcVersion(&mut major, &mut minor) }.result().ok()?;
    let sum = Sha256::digest(format!("{major}.{minor} {architecture} {SOURCE}"));
    let name = format!("kernels-{:016x}", u64::from_be_bytes(*sum.first_chunk()?));
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("planarem").join(name))
}

fn store(path: &Path, binary: &[u8]) -> std::io::Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[binary, &Sha256::digest(binary)].concat())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// To machine code rather than PTX, which a driver older than the compiler could not read.
fn compile(architecture: &str) -> DeviceResult<Vec<u8>> {
    let failed = |why: String| {
        DeviceError::Failed(format!("the kernels do not compile for this GPU: {why}"))
    };
    let refused = |error: nvrtc::result::NvrtcError| failed(format!("{:?}", error.0));
    let source = CString::new(SOURCE).expect("the kernels are text");
    let program = nvrtc::result::create_program(&source, None).map_err(refused)?;
    // SAFETY: the program lives until it is destroyed here, and the buffer has the size asked for.
    unsafe {
        let binary = nvrtc::result::compile_program(program, &[architecture]).and_then(|()| {
            let mut size = 0;
            nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut binary = vec![0u8; size];
            nvrtc::sys::nvrtcGetCUBIN(program, binary.as_mut_ptr().cast()).result().map(|()| binary)
        });
        let log = nvrtc::result::get_program_log(program).map_err(refused)?;
        nvrtc::result::destroy_program(program).map_err(refused)?;
        binary.map_err(|_| failed(CStr::from_ptr(log.as_ptr()).to_string_lossy().into()))
    }
}
