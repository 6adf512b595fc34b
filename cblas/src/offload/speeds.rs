//! What was measured of one routine on this machine. Times are in seconds.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speeds {
    NoDevice,
    NoDoublePrecision,
    Measured(Model),
}

/// ```text
/// host   = flops / host_flops
/// device = latencies * latency + bytes / bandwidth + flops / device_flops
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// That of GEMM, which no other routine or shape beats by much.
    pub host_flops: f64,
    pub device_flops: f64,
    pub bandwidth: f64,
    pub latency: f64,
    /// What a process pays once, to open the device.
    pub opening: f64,
}

impl Model {
    pub fn host_time(&self, flops: f64) -> f64 {
        flops / self.host_flops
    }

    pub fn device_time(&self, flops: f64, bytes: f64, latencies: f64) -> f64 {
        latencies * self.latency + bytes / self.bandwidth + flops / self.device_flops
    }
}
