//! The hardest small case for a profiler: the driver is opened by hand, the kernel is compiled
//! just in time with no request for line information, and it runs once, for microseconds.

mod driver;
#[path = "../../source_path.rs"]
mod source_path;

use std::ffi::{CStr, CString, c_void};
use std::process::ExitCode;
use std::ptr::null_mut;

use driver::{DeviceAddress, Driver, Handle};

const ROWS: u32 = 192;
const INNER: u32 = 128;
const COLUMNS: u32 = 128;
const BLOCK_SIDE: u32 = 32;

const JIT_INFO_LOG_BUFFER: u32 = 3;
const JIT_INFO_LOG_BUFFER_SIZE_BYTES: u32 = 4;
const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;

/// Small whole numbers, so that the product is exact however the compiler orders its arithmetic.
fn matrix(rows: u32, columns: u32, modulus: u32) -> Vec<f32> {
    (0..rows * columns)
        .map(|index| (index % modulus) as f32 - 3.0)
        .collect()
}

fn check_product(a: &[f32], b: &[f32], c: &[f32]) -> Result<(), String> {
    let (inner, columns) = (INNER as usize, COLUMNS as usize);
    for (index, &got) in c.iter().enumerate() {
        let (row, column) = (index / columns, index % columns);
        let expected: f32 = (0..inner)
            .map(|i| a[row * inner + i] * b[i * columns + column])
            .sum();
        if got != expected {
            return Err(format!(
                "the product is wrong: C[{row}][{column}] is {got}, not {expected}"
            ));
        }
    }
    Ok(())
}

fn compile(driver: &Driver) -> Result<Handle, String> {
    let ptx =
        source_path::with_real_source(include_str!("../kernels/matrix_mul.ptx"), "matrix_mul.cu");
    let ptx = CString::new(ptx).map_err(|error| error.to_string())?;
    let (mut info, mut errors) = ([0_u8; 4096], [0_u8; 4096]);
    let mut options = [
        JIT_INFO_LOG_BUFFER,
        JIT_INFO_LOG_BUFFER_SIZE_BYTES,
        JIT_ERROR_LOG_BUFFER,
        JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        info.as_mut_ptr() as usize,
        info.len(),
        errors.as_mut_ptr() as usize,
        errors.len(),
    ];
    let (mut module, mut kernel) = (null_mut(), null_mut());
    // SAFETY: each option has its value, and each log has the room stated.
    let loaded = unsafe {
        driver.cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr(),
            options.len() as u32,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    let log = CStr::from_bytes_until_nul(&errors)
        .unwrap_or_default()
        .to_string_lossy();
    loaded.map_err(|error| format!("{error}\n{log}"))?;
    // SAFETY: the module has just been loaded.
    unsafe { driver.cuModuleGetFunction(&mut kernel, module, c"matrix_mul".as_ptr()) }?;
    Ok(kernel)
}

fn upload(driver: &Driver, values: &[f32]) -> Result<DeviceAddress, String> {
    let mut address = 0;
    // SAFETY: the allocation and the copy have the slice's size.
    unsafe {
        driver.cuMemAlloc_v2(&mut address, size_of_val(values))?;
        driver.cuMemcpyHtoD_v2(address, values.as_ptr(), size_of_val(values))?;
    }
    Ok(address)
}

fn multiply(driver: &Driver, a: &[f32], b: &[f32]) -> Result<Vec<f32>, String> {
    let kernel = compile(driver)?;
    let mut c = vec![0.0; (ROWS * COLUMNS) as usize];
    let addresses = [upload(driver, a)?, upload(driver, b)?, upload(driver, &c)?];
    let sizes = [INNER, COLUMNS];
    let matrices = addresses
        .iter()
        .map(|address| std::ptr::from_ref(address).cast());
    let mut arguments: Vec<*const c_void> = matrices
        .chain(sizes.iter().map(|size| std::ptr::from_ref(size).cast()))
        .collect();
    let (grid_x, grid_y) = (COLUMNS / BLOCK_SIDE, ROWS / BLOCK_SIDE);
    // SAFETY: the arguments are the kernel's five, and the grid covers C exactly.
    unsafe {
        driver.cuLaunchKernel(
            kernel,
            grid_x,
            grid_y,
            1,
            BLOCK_SIDE,
            BLOCK_SIDE,
            1,
            0,
            null_mut(),
            arguments.as_mut_ptr(),
            null_mut(),
        )?;
        driver.cuCtxSynchronize()?;
        driver.cuMemcpyDtoH_v2(c.as_mut_ptr(), addresses[2], size_of_val(c.as_slice()))?;
    }
    Ok(c)
}

fn run() -> Result<(), String> {
    let driver = Driver::load()?;
    let (mut device, mut context) = (0, null_mut());
    // SAFETY: the outputs are live locals.
    unsafe {
        driver.cuInit(0)?;
        driver.cuDeviceGet(&mut device, 0)?;
        driver.cuCtxCreate_v2(&mut context, 0, device)?;
    }
    let (a, b) = (matrix(ROWS, INNER, 7), matrix(INNER, COLUMNS, 11));
    let c = multiply(&driver, &a, &b)?;
    // SAFETY: nothing uses the context again.
    unsafe { driver.cuCtxDestroy_v2(context) }?;
    check_product(&a, &b, &c)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => {
            println!("{ROWS}x{INNER} times {INNER}x{COLUMNS}: the product is right");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("matrixMulDynlinkJIT: {error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_element_fails_the_check() {
        let a = matrix(ROWS, INNER, 7);
        let identity: Vec<f32> = (0..INNER * COLUMNS)
            .map(|index| f32::from(index / COLUMNS == index % COLUMNS))
            .collect();
        let mut c = a.clone();
        assert_eq!(check_product(&a, &identity, &c), Ok(()));
        c[COLUMNS as usize + 2] += 1.0;
        assert!(
            check_product(&a, &identity, &c)
                .unwrap_err()
                .contains("C[1][2]")
        );
    }
}
