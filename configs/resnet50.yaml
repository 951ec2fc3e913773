# ResNet-50 (v1.5, 224x224 images) with batch norm over groups of replicas, as a workload:
#
#   podsim predict configs/resnet50.yaml
#   podsim sweep configs/resnet50.yaml --vary group-size=1..512:x2 --vary packer=tensorflow,locality
#
# Sums over its 53 convolutions, for one image:
#
#   stage   convolutions   multiply-adds   values in   values out   channels
#   stem               1          118 M       0.15 M       0.80 M         64
#   1                 10          668 M       3.21 M       4.42 M      1,408
#   2                 13        1,028 M       3.91 M       3.11 M      3,584
#   3                 19        1,464 M       2.56 M       2.16 M     10,240
#   4                 10          809 M       0.83 M       0.63 M     11,264
#   all               53        4,087 M      10.66 M      11.11 M     26,560
#
# The classifier adds 2 M multiply-adds, and there are 25.56 M variables. Activations are bfloat16
# (2 bytes); variables, gradients and statistics are float32 (4 bytes).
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
