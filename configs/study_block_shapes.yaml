# Which block of chips should a replica take on a v5e-256? See docs/studies.md.
#
#   podsim sweep configs/study_block_shapes.yaml
#
# The model is that of transformer.yaml, which derives each figure, at L = 32 layers of width
# d = 4,096. It has P = 6.648 G variables.
pod: {slice: v5e-256}
assignment: {computation_shape: [2, 2, 1, 1]}
precision: {policy: mixed_bfloat16}
data: {global_batch: 256}

workload:
  entries:
    - {type: compute, name: forward, repeat: 32, flops_per_example: 893.4 GFLOP,
       bytes: 402.7 MB, bytes_per_example: 570.4 MB}
    - {type: all-reduce, name: activations, over: cores, repeat: 192, bytes_per_example: 16.78 MB}
    - {type: compute, name: logits, repeat: 3, product: [2048, 50257, 4096]}
    - {type: compute, name: backward, repeat: 32, flops_per_example: 2.680 TFLOP,
       bytes: 1.208 GB, bytes_per_example: 1.711 GB}
    - {type: reduce-scatter, name: gradients, over: replicas, bytes: 13.30 GB, overlap: true}
    - {type: compute, name: update, bytes: 186.2 GB, split: all}
    - {type: all-gather, name: variables, over: replicas, bytes: 13.30 GB}
  memory:
    - {name: variables, bytes: 13.30 GB}
    - {name: gradients, bytes: 13.30 GB}
    - {name: optimizer, bytes: 79.78 GB, split: all}
    - {name: activations, bytes_per_example: 822.1 MB}

sweep:
  vary:
    assignment.computation_shape: ["cores:1", "cores:4", "cores:16"]
