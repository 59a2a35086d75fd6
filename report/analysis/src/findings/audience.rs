//! Advice for a library's kernel speaks to its caller, who cannot edit it.

use gpuprof_model::{Kernel, Library, LineKind, Origin};
use gpuprof_report_types::Rule;

use super::finding::Finding;

/// Takes a finding about `kernel` with advice for its author.
pub fn addressed(mut finding: Finding, kernel: &Kernel) -> Finding {
    let place = (finding.line.as_ref()).filter(|_| kernel.line_kind == LineKind::Source);
    let library = match (kernel.library(), place.map(|place| Origin::of(&place.file))) {
        // Their lines are those of generated code.
        (Some(library @ (Library::TorchCompile | Library::Jax)), _) => Some(library),
        // Such as a functor in a library's kernel.
        (_, Some(Origin::User)) => None,
        (named, Some(_)) => named.or(Some(Library::Other)),
        (named, None) => named,
    };
    let has_place = !matches!(finding.rule, Rule::SmallGrid | Rule::LowOccupancy);
    if let Some(library) = library {
        finding.advice = for_caller(finding.rule, library, &kernel.demangled);
        finding.is_for_caller = true;
    } else if has_place && kernel.line_kind == LineKind::None {
        finding.advice += &format!(" To see the line, {}.", kernel.maker().line_cure());
    }
    finding
}

fn for_caller(rule: Rule, library: Library, name: &str) -> String {
    let advice = match (rule, library) {
        (Rule::MemoryLatency, _) => {
            return format!("{}{}.", fewer_passes(library, name), narrower(name));
        }
        (Rule::SmallGrid, Library::Products) => {
            "The library sizes the grid by the problem: use a larger batch, or one batched call for several small ones."
        }
        (Rule::SmallGrid, _) => {
            "The library sizes the grid by the input: pass more at once, or run independent calls on separate streams."
        }
        (Rule::Fp64Pipe, _) => {
            "Pass float32 data where it is precise enough; NumPy's arrays are float64 unless told otherwise."
        }
        (Rule::Atomics, _) => {
            "Many threads add to the same elements: sort or merge repeated indices first, or use a segmented reduction."
        }
        (Rule::SpecialFunctionPipe, _) => {
            "The library's kernel is bound by its maths: apply it to fewer elements, keep results that repeat, or choose a cheaper function."
        }
        (_, Library::TorchCompile) => {
            "torch.compile chose this kernel's tiles: try mode=\"max-autotune\", and keep shapes static."
        }
        (_, Library::Products) => {
            "The library chose this kernel by type and shape: try 16-bit types, sizes that are multiples of 64, or its autotuning."
        }
        _ => {
            "The library chose this kernel by type and shape: try other sizes, or a layout whose last dimension is the long one."
        }
    };
    advice.into()
}

fn fewer_passes(library: Library, name: &str) -> &'static str {
    // PyTorch's other kernels of that name are `vectorized_` or `unrolled_`.
    let is_strided = name.contains("::elementwise_kernel<");
    match library {
        Library::PyTorch if is_strided && name.contains("copy_kernel") => {
            "PyTorch copies a strided tensor here: drop the permute or .contiguous() behind it, or fuse it with torch.compile"
        }
        Library::PyTorch if is_strided => {
            "This is PyTorch's slower path, for strided or broadcast tensors: give the operands one layout, or fuse it with torch.compile"
        }
        Library::PyTorch if name.contains("multi_tensor_apply") && !name.contains("Fused") => {
            "Each foreach operation is a pass over all its tensors: for an optimizer, pass fused=True"
        }
        Library::PyTorch => {
            "Each operation is a pass over memory: fuse it with its neighbours (torch.compile)"
        }
        Library::TorchCompile => {
            "It is fused already, but for graph breaks: remove those, or keep the tensors smaller"
        }
        Library::Jax => {
            "Put the operations around it under the same jax.jit, so that XLA can fuse them"
        }
        Library::CuPy => {
            "Each operation is a pass over memory: join them with cupy.fuse or one ElementwiseKernel"
        }
        Library::Primitives => {
            "Each call is a pass over memory: join passes with transform iterators"
        }
        Library::Products => {
            "The library does little arithmetic for each byte at this shape: batch several calls into a larger one"
        }
        Library::Other => {
            "The library mostly moves data here: pass it contiguous data, in fewer and larger calls"
        }
    }
}

/// Only where the name shows a wide type and no narrow one.
fn narrower(name: &str) -> &'static str {
    let has = |wanted: &[&str]| {
        name.split(|letter: char| !letter.is_alphanumeric())
            .any(|word| wanted.contains(&word))
    };
    if has(&["BFloat16", "Half", "half", "bfloat16", "float16"])
        || name.contains("multi_tensor_apply")
    {
        ""
    } else if has(&["double", "float64"]) {
        ". In float32 it would move half the bytes"
    } else if has(&["float", "float32"]) {
        ". In a 16-bit type it would move half the bytes"
    } else {
        ""
    }
}
