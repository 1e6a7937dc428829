tosca_definitions_version: tosca_2_0

imports:
  - ../types.yaml

service_template:
  node_templates:
    old:  # out: it lacks dpdk
      type: Server
      attributes: {architecture: x86, installed_memory: 64 GB, cpu_flags: [avx512]}
    modest:  # penalty 1.5: below the preferred memory, and no avx512
      type: Server
      attributes: {architecture: x86, installed_memory: 8 GB, cpu_flags: [dpdk]}
    efficient:  # penalty 1: the second architecture
      type: Server
      attributes: {architecture: arm, installed_memory: 32 GB, cpu_flags: [dpdk, avx512]}
    fast:  # penalty 0.5: no avx512
      type: Server
      attributes: {architecture: x86, installed_memory: 16 GB, cpu_flags: [dpdk]}
