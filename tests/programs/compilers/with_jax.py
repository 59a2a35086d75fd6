"""Has JAX compile one kernel for an H100, which need not be there, with its cache in ./cache."""

import jax
import jax.numpy as jnp
from jax.experimental import topologies

H100 = """
platform_name: "CUDA"
gpu_device_info {
  cuda_compute_capability { major: 9 }
  core_count: 132 fpus_per_core: 128 clock_rate_ghz: 2 threads_per_warp: 32
  threads_per_block_limit: 1024 threads_per_core_limit: 2048
  registers_per_block_limit: 65536 registers_per_core_limit: 65536
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448 shared_memory_per_core: 233472
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  device_memory_size: 80000000000 memory_bandwidth: 3000000000000 l2_cache_size: 50000000
}
"""

jax.config.update("jax_compilation_cache_dir", "cache")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

devices = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1").devices
everywhere = jax.NamedSharding(jax.sharding.Mesh(devices, "all"), jax.P())
shape = jax.ShapeDtypeStruct((1024, 1024), jnp.float32, sharding=everywhere)
jax.jit(lambda x: jnp.argmax(jnp.sin(x), 1)).lower(shape).compile()
