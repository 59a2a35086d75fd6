//! Finds CUPTI and subscribes.

use cupti_sys::raw::{Callback, Handle};
use cupti_sys::{Cupti, Domain, Driver, Error, Origin, ResourceId, StateId, Status};
use gpuprof_process::{Aside, clock};
use gpuprof_record::Notice;
use gpuprof_record::options::Options;

const RESOURCES: [ResourceId; 7] = [
    ResourceId::CU_INIT_FINISHED,
    ResourceId::CONTEXT_CREATED,
    ResourceId::CONTEXT_DESTROY_STARTING,
    ResourceId::MODULE_LOADED,
    ResourceId::MODULE_UNLOAD_STARTING,
    ResourceId::GRAPHNODE_CREATED,
    ResourceId::GRAPHNODE_CLONED,
];

pub struct Subscription {
    pub cupti: Cupti,
    handle: Handle,
    origin: Origin,
}

impl Subscription {
    pub fn new(_: Aside, options: &Options, callback: Callback) -> Result<Self, Notice> {
        if options.yield_cupti {
            return Err(Notice::Yielded);
        }
        let driver_version = Driver::loaded().and_then(|driver| driver.version().ok());
        let found = Cupti::find(options.cupti.as_deref(), driver_version).map_err(|missing| {
            Notice::NoCupti {
                cure: missing.cure(),
                search: missing.to_string(),
            }
        })?;
        let mut subscription = Self {
            cupti: found.cupti,
            handle: Handle::default(),
            origin: found.origin,
        };
        match subscription.subscribe(callback) {
            Ok(()) => Ok(subscription),
            Err(error) => Err(subscription.failure(error)),
        }
    }

    fn subscribe(&mut self, callback: Callback) -> cupti_sys::Result<()> {
        extern "C" fn now_ns() -> u64 {
            clock::now_ns()
        }
        // The clock is known to work when it is registered before the subscription. It is the whole
        // process's, so a trial first shows that no other tool is here to have its times changed.
        self.cupti.unsubscribe(self.cupti.subscribe(callback)?)?;
        self.cupti.register_clock(now_ns)?;
        self.handle = self.cupti.subscribe(callback)?;
        self.watch_resources(true)
    }

    pub fn watch_resources(&self, on: bool) -> cupti_sys::Result<()> {
        // CUPTI before 12.3 has no such domain.
        self.watch(Domain::STATE, StateId::FATAL_ERROR.0, on).ok();
        (RESOURCES.iter()).try_for_each(|id| self.watch(Domain::RESOURCE, id.0, on))
    }

    pub fn watch(&self, domain: Domain, id: u32, on: bool) -> cupti_sys::Result<()> {
        self.cupti.enable_callback(self.handle, domain, id, on)
    }

    pub fn failure(&self, error: Error) -> Notice {
        match error.status {
            Status::MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED => Notice::OtherSubscriber,
            _ => Notice::CuptiFailed {
                path: self.origin.path.display().to_string(),
                version: self.cupti.version().0,
                error: error.to_string(),
            },
        }
    }

    pub fn silence(&self) -> Notice {
        Notice::NoKernelRecords {
            path: self.origin.path.display().to_string(),
            version: self.cupti.version().to_string(),
        }
    }

    /// What the user should know about the copy of CUPTI in use.
    pub fn caveats(&self) -> impl Iterator<Item = Notice> {
        let version = self.cupti.version();
        let newer = version.is_newer_than_checked().then(|| Notice::CuptiNewer {
            path: self.origin.path.display().to_string(),
            version: version.0,
        });
        let ignored = self
            .origin
            .ignored_override()
            .map(|refused| Notice::CuptiOverrideIgnored {
                why: refused.to_string(),
            });
        newer.into_iter().chain(ignored)
    }
}
