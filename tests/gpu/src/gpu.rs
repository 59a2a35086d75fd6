//! The GPUs of this machine, as its driver tells.

use std::fmt;

use anyhow::Result;
use cupti_sys::{Driver, DriverError};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Gpu {
    /// That of the first, on which the tests run.
    name: String,
    cuda: String,
    /// Of each visible GPU, spelt as in a report.
    pub uuids: Vec<String>,
}

impl Gpu {
    fn ask_driver() -> Result<Self, DriverError> {
        let driver = Driver::load()?;
        driver.init()?;
        let uuid = |ordinal| {
            let bytes = driver.device_uuid(driver.device(ordinal)?)?;
            Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
        };
        Ok(Self {
            name: driver.device_name(driver.device(0)?)?,
            cuda: driver.version()?.to_string(),
            uuids: (0..driver.device_count()?)
                .map(uuid)
                .collect::<Result<_, _>>()?,
        })
    }

    /// Runs in a child, since a driver can hang. Prints JSON, or else why there is no GPU.
    pub fn print() -> Result<bool> {
        let found = Self::ask_driver();
        match &found {
            Ok(gpu) => println!("{}", serde_json::to_string(gpu)?),
            Err(why) => println!("{why}"),
        }
        Ok(found.is_ok())
    }

    pub fn is_standin(&self) -> bool {
        self.name == "Stand-in GPU"
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_standin() {
            write!(
                out,
                "No GPU: this is the stand-in. No test can pass here, and no figure is a GPU's."
            )
        } else {
            write!(out, "GPU: {}, CUDA {}", self.name, self.cuda)
        }
    }
}
