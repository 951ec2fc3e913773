# What does twisting a v4 slice gain? See docs/studies.md.
#
#   podsim sweep configs/study_twisted.yaml
#
# A mixture of experts: L = 24 layers of width d = 2,048, and examples of s = 2,048 tokens. Every
# replica has the attention variables, 4 L d^2 = 402.7 M. Each layer's 256 experts, of 8 d^2
# variables each, are spread over the replicas, and each token visits two. Values are bfloat16.
pod: {slice: "v4:4x8x8"}
precision: {policy: mixed_bfloat16}
data: {global_batch: 1024}

workload:
  entries:
    # A layer's attention takes 8 s d^2 + 4 s^2 d FLOPs, and its experts 2 x 16 s d^2. The backward
    # pass takes twice as much, so there are 3 L repeats.
    - {type: compute, name: experts, repeat: 72, flops_per_example: 274.9 GFLOP}
    # 2 x 2 s d bytes go to the experts and come back, in each layer and in both passes.
    - {type: all-to-all, name: tokens, over: replicas, repeat: 96, bytes_per_example: 16.78 MB}
    - {type: compute, name: attention, repeat: 72, flops_per_example: 103.1 GFLOP}
    - {type: all-reduce, name: gradients, over: replicas, bytes: 805.3 MB, overlap: true}
  memory:
    # 2 bytes a variable, 2 for its gradient and 4 for its momentum.
    - {name: variables, bytes: 805.3 MB}
    - {name: gradients, bytes: 805.3 MB}
    - {name: optimizer, bytes: 1.611 GB}
    # The experts have 256 x 8 L d^2 = 206.2 G variables.
    - {name: variables, bytes: 412.3 GB, split: all}
    - {name: gradients, bytes: 412.3 GB, split: all}
    - {name: optimizer, bytes: 824.6 GB, split: all}
    - {name: activations, bytes_per_example: 1.208 GB}  # 12 s d L

sweep:
  vary:
    pod.slice: ["v4:4x4x8", "v4:4x4x16", "v4:4x8x8"]
    pod.twisted: [false, true]
