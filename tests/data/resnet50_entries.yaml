# A step of ResNet-50 in a few entries, for tests that need its figures to be simple.
pod: {slice: v3-512}
precision: {policy: mixed_bfloat16}
data: {global_batch: 8192}  # 16 images a replica
model: {group_size: 4}      # so batch norm sees 64

workload:
  entries:
    # 2 x 4,089 M FLOPs; 2 x (10.66 M + 11.11 M) bytes, and the variables once. Padding each
    # kernel's matrix to 128 x 128 makes 5,153 M multiply-adds of the 4,089 M: an efficiency of 0.79.
    - {type: compute, name: forward, flops_per_example: 8.178 GFLOP, efficiency: 0.79,
       bytes_per_example: 43.5 MB, bytes: 102.2 MB}
    # Batch norm and ReLU read each output twice and write it once: 3 x 2 x 11.11 M bytes.
    - {type: compute, name: normalize, bytes_per_example: 66.7 MB}
    # Each layer waits for its group's mean and variance: 2 x 4 x 26,560 / 53 bytes on average.
    - {type: all-reduce, name: statistics, over: group, bytes: 4009, repeat: 53}

    # Going back, batch norm reads two tensors twice and writes one, and sums two values a channel.
    - {type: compute, name: normalize_back, bytes_per_example: 111.1 MB}
    - {type: all-reduce, name: statistics_back, over: group, bytes: 4009, repeat: 53}
    # Two convolutions for each forward one. Gradients leave as they become ready: 4 x 25.56 M bytes.
    - {type: compute, name: backward, flops_per_example: 16.356 GFLOP, efficiency: 0.79,
       bytes_per_example: 87.1 MB, bytes: 204.5 MB}
    - {type: all-reduce, name: gradients, over: replicas, bytes: 102.2 MB, overlap: true}
    # Momentum reads three arrays and writes two.
    - {type: compute, name: update, bytes: 511 MB}

  memory:
    - {name: variables, bytes: 102.2 MB}
    - {name: gradients, bytes: 102.2 MB}
    - {name: optimizer, bytes: 102.2 MB}
    - {name: activations, bytes_per_example: 43.5 MB}  # each convolution's input and output
