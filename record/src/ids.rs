//! Ids, each with a type of its own.

use bincode::{Decode, Encode};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
        pub struct $name(pub $inner);
    )*};
}

ids! {
    /// A checksum of a cubin, which names its build within one process.
    CubinCrc(u64);
    /// CUPTI's number for a GPU within one process.
    DeviceId(u32);
    /// The kernel's thread id.
    ThreadId(u32);
    NameId(u32);
    ImageId(u32);
    PythonCodeId(u32);
    StackId(u32);
    RangeId(u32);
    SiteId(u32);
    ShapeId(u32);
    MemorySiteId(u32);
}
