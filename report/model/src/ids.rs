//! What the model's tables refer to each other by.

use std::sync::Arc;

/// Text from the profile. It is not trusted: views escape it.
pub type Text = Arc<str>;

macro_rules! ids {
    ($($id:ident),*) => {$(
        /// A position in the profile's table of that name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(
    ProcessId, GpuId, KernelId, ShapeId, SiteId, RangeId, StackId, FrameId
);

impl GpuId {
    /// Its one name, in every view, note and export.
    pub fn label(self) -> String {
        format!("GPU {}", self.0)
    }
}
