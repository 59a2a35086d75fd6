//! The one subscriber, and the callbacks that it has enabled.

use crate::caller::{self, IN_CALLBACK, in_callback};
use crate::ffi::{Code, INVALID_VALUE, Name, Outcome, Ptr};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::ids::{DRIVER_DOMAIN, Resource};
use crate::sampler::claim;
use crate::settings::SETTINGS;
use crate::{catalog, meter, tape};
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const RESOURCE_DOMAIN: u32 = 3;
const DOMAINS: usize = 7;
const IDS: usize = 1024;
const MULTIPLE_SUBSCRIBERS: Code = 39;
const UNKNOWN: Code = 999;
const SUBSCRIBER_HANDLE: Handle = Handle(0x5ab5_0000);

type Callback = extern "C" fn(usize, u32, u32, *const c_void);

static SUBSCRIBER: RwLock<Option<(Callback, usize)>> = RwLock::new(None);
static ENABLED: [[AtomicBool; IDS]; DOMAINS] =
    [const { [const { AtomicBool::new(false) }; IDS] }; DOMAINS];

fn switch(domain: u32, id: u32) -> Option<&'static AtomicBool> {
    ENABLED
        .get(domain as usize)
        .filter(|_| domain != 0)?
        .get(id as usize)
}

fn enabled(domain: u32, id: u32) -> bool {
    switch(domain, id).is_some_and(|on| on.load(Relaxed)) && !claim::poisoned()
}

/// Calls that a callback makes are not traced.
pub fn wants_api(domain: u32, id: u32) -> bool {
    enabled(domain, id) && !in_callback()
}

fn deliver(domain: u32, id: u32, data: *const c_void) {
    let Some((callback, user_data)) = *SUBSCRIBER.read().unwrap() else {
        return;
    };
    let nested = IN_CALLBACK.replace(true);
    match nested {
        true => callback(user_data, domain, id, data),
        false => meter::around(|| callback(user_data, domain, id, data)),
    }
    IN_CALLBACK.set(nested);
}

pub fn resource<T>(what: Resource, context: Handle, stream: Handle, descriptor: &T) {
    resource_by_id(what as u32, context, stream, descriptor);
}

pub fn resource_by_id<T>(id: u32, context: Handle, stream: Handle, descriptor: &T) {
    if enabled(RESOURCE_DOMAIN, id) {
        let descriptor = if size_of::<T>() == 0 {
            0
        } else {
            std::ptr::from_ref(descriptor).expose_provenance()
        };
        deliver(
            RESOURCE_DOMAIN,
            id,
            [context.0, stream.0, descriptor].as_ptr().cast(),
        );
    }
}

/// `CUpti_CallbackData`.
#[repr(C)]
struct CallbackData {
    is_exit: u32,
    function: *const c_char,
    parameters: *mut c_void,
    result: *mut Code,
    symbol: *const c_char,
    context: Handle,
    context_id: u32,
    tool_data: *mut u64,
    correlation: u32,
}

/// The pair of callbacks around one API call.
pub struct ApiCall {
    domain: u32,
    id: u32,
    data: CallbackData,
    tool_data: u64,
}

impl ApiCall {
    pub fn new(
        domain: u32,
        id: u32,
        function: *const c_char,
        parameters: *mut c_void,
        symbol: Option<Name>,
        correlation: u32,
    ) -> Self {
        let data = CallbackData {
            is_exit: 0,
            function,
            parameters,
            result: null_mut(),
            symbol: symbol.map_or(std::ptr::null(), Name::as_ptr),
            context: Handle::NULL,
            context_id: 0,
            tool_data: null_mut(),
            correlation,
        };
        Self {
            domain,
            id,
            data,
            tool_data: 0,
        }
    }

    pub fn enter(&mut self) {
        self.deliver();
    }

    /// Returns the result as the callback left it.
    pub fn exit(&mut self, mut result: Code) -> Code {
        if wants_api(self.domain, self.id) {
            (self.data.is_exit, self.data.result) = (1, &raw mut result);
            self.deliver();
        }
        result
    }

    fn deliver(&mut self) {
        self.data.context = caller::context();
        self.data.context_id = gpu()
            .context(self.data.context)
            .map_or(0, |context| context.id);
        self.data.tool_data = &raw mut self.tool_data;
        deliver(self.domain, self.id, (&raw const self.data).cast());
    }
}

pub fn count_enabled() -> usize {
    ENABLED
        .iter()
        .flatten()
        .filter(|on| on.load(Relaxed))
        .count()
}

pub fn has_subscriber() -> bool {
    SUBSCRIBER.read().unwrap().is_some()
}

fn check_subscriber(handle: Handle) -> Outcome {
    if handle == SUBSCRIBER_HANDLE && SUBSCRIBER.read().unwrap().is_some() {
        Ok(())
    } else {
        Err(INVALID_VALUE)
    }
}

cupti_api! {
    cuptiSubscribe(handle: Ptr<Handle>, callback: Option<Callback>, user_data: usize) {
        if SETTINGS.devices == 0 {
            return Err(if SETTINGS.cupti_version < 130_000 { super::errors::NOT_INITIALIZED } else { UNKNOWN });
        }
        let mut subscriber = SUBSCRIBER.write().unwrap();
        if subscriber.is_some() || SETTINGS.other_subscriber {
            return Err(MULTIPLE_SUBSCRIBERS);
        }
        handle.set(SUBSCRIBER_HANDLE)?;
        *subscriber = Some((callback.ok_or(INVALID_VALUE)?, user_data));
        Ok(())
    }
    cuptiUnsubscribe(handle: Handle) {
        check_subscriber(handle)?;
        ENABLED.iter().flatten().for_each(|on| on.store(false, Relaxed));
        *SUBSCRIBER.write().unwrap() = None;
        Ok(())
    }
    cuptiEnableCallback(enable: u32, handle: Handle, domain: u32, id: u32) {
        check_subscriber(handle)?;
        switch(domain, id).ok_or(INVALID_VALUE)?.store(enable != 0, Relaxed);
        Ok(())
    }
    cuptiEnableDomain(enable: u32, handle: Handle, domain: u32) {
        check_subscriber(handle)?;
        switch(domain, 0).ok_or(INVALID_VALUE)?;
        ENABLED[domain as usize].iter().for_each(|on| on.store(enable != 0, Relaxed));
        Ok(())
    }
    cuptiGetCallbackName(domain: u32, id: u32, name: Ptr<*const c_char>) {
        let served = catalog::callback_name(id).filter(|_| domain == DRIVER_DOMAIN);
        let taped = || Some(tape::tape()?.callback_names.get(&(domain, id))?.as_ptr());
        name.set(served.or_else(taped).ok_or(INVALID_VALUE)?)
    }
}
