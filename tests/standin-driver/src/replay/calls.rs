//! Plausible arguments for taped calls, of which the tape keeps only the name.

use crate::caller;
use crate::cupti::callbacks::{self, ApiCall};
use crate::ffi::Name;
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::ids::DRIVER_DOMAIN;
use crate::jit::FATBIN_MAGIC;
use crate::tape::steps::Call;

const PTX: &std::ffi::CStr = c".version 8.0\n.target sm_90\n.address_size 64\n";
/// The magic number, version 1, a 16-byte header and no content.
static FATBIN: [u32; 4] = [u32::from_le_bytes(FATBIN_MAGIC), 0x0010_0001, 0, 0];
const STREAM_TAG: usize = 9 << 40;
const OBJECT_TAG: usize = 10 << 40;

/// The parameter block as machine words, and the memory that it points to.
#[derive(Default)]
struct Block {
    words: [usize; 16],
    output: usize,
    launch_config: [usize; 8],
}

/// The handles that the latest calls gave out.
#[derive(Default)]
pub struct Recent {
    module: usize,
    executable: usize,
    graph: usize,
    captured_stream: usize,
}

pub struct OpenCall {
    name: &'static [u8],
    traced: Option<ApiCall>,
    _block: Box<Block>,
}

/// The name without its version and stream suffixes.
fn stem(name: Name) -> &'static [u8] {
    name.0
        .to_bytes()
        .split(|&byte| byte == b'_')
        .next()
        .unwrap_or_default()
}

fn fill(block: &mut Block, call: &Call, recent: &mut Recent) {
    let ([gx, gy, gz], [bx, by, bz]) = (
        call.shape.grid.map(|n| n.max(1)),
        call.shape.block.map(|n| n.max(1)),
    );
    let [a, b, c] =
        [(gx, gy), (gz, bx), (by, bz)].map(|(low, high)| low as usize | (high as usize) << 32);
    let taped_stream = STREAM_TAG + call.shape.stream as usize * 16;
    let stream = if call.shape.stream == 0 {
        recent.captured_stream
    } else {
        taped_stream
    };
    let function = || {
        call.kernel
            .map_or(0, |name| gpu().function(Handle::NULL, name).0)
    };
    let text = |name: Option<Name>| name.map_or(c"".as_ptr(), Name::as_ptr).expose_provenance();
    let (made, output) = (
        OBJECT_TAG + call.correlation as usize * 16,
        (&raw mut block.output).expose_provenance(),
    );
    block.output = made;
    let words = match stem(call.name) {
        b"cuLaunchKernel" | b"cuLaunchCooperativeKernel" => vec![function(), a, b, c, 0, stream],
        b"cuLaunchKernelEx" => {
            block.launch_config[..5].copy_from_slice(&[a, b, c, 0, stream]);
            vec![block.launch_config.as_ptr().expose_provenance(), function()]
        }
        b"cuModuleLoadData" | b"cuModuleLoadDataEx" => {
            recent.module = made;
            vec![output, PTX.as_ptr().expose_provenance()]
        }
        b"cuLibraryLoadData" | b"cuModuleLoadFatBinary" => {
            recent.module = made;
            vec![output, FATBIN.as_ptr().expose_provenance()]
        }
        b"cuLinkCreate" => vec![0, 0, 0, output],
        b"cuLinkAddData" => vec![
            made,
            1,
            PTX.as_ptr().expose_provenance(),
            PTX.count_bytes() + 1,
            text(None),
        ],
        b"cuModuleGetFunction" | b"cuLibraryGetKernel" => {
            block.output = function();
            vec![output, recent.module, text(call.kernel)]
        }
        b"cuKernelGetFunction" => {
            block.output = function();
            vec![output, block.output]
        }
        b"cuLibraryGetModule" => vec![output, recent.module],
        b"cuStreamBeginCapture" => {
            recent.captured_stream = made;
            vec![made]
        }
        b"cuStreamEndCapture" => {
            recent.graph = made;
            vec![recent.captured_stream, output]
        }
        b"cuGraphLaunch" => vec![recent.executable, stream],
        name if name.starts_with(b"cuGraphInstantiate") => {
            recent.executable = made;
            vec![output, recent.graph]
        }
        name if name.starts_with(b"cuMemcpy") => {
            vec![made, made, call.shape.bytes as usize, stream]
        }
        b"cuCtxDestroy" | b"cuCtxSetCurrent" => vec![caller::context().0],
        _ => vec![output],
    };
    block.words[..words.len()].copy_from_slice(&words);
}

impl OpenCall {
    pub fn new(call: &Call, recent: &mut Recent) -> Self {
        let mut block = Box::<Block>::default();
        if call.domain == DRIVER_DOMAIN {
            fill(&mut block, call, recent);
        }
        let parameters = block.words.as_mut_ptr().cast();
        let traced = callbacks::wants_api(call.domain, call.id).then(|| {
            ApiCall::new(
                call.domain,
                call.id,
                call.name.as_ptr(),
                parameters,
                call.symbol,
                call.correlation,
            )
        });
        Self {
            name: stem(call.name),
            traced,
            _block: block,
        }
    }

    pub fn enter(&mut self) {
        if let Some(call) = &mut self.traced {
            call.enter();
        }
    }

    pub fn exit(mut self) {
        let mut gpu = gpu();
        match self.name {
            b"cuStreamBeginCapture" => gpu.open_captures += 1,
            b"cuStreamEndCapture" => gpu.open_captures = gpu.open_captures.saturating_sub(1),
            _ => {}
        }
        drop(gpu);
        if let Some(call) = &mut self.traced {
            call.exit(0);
        }
    }
}
