# A transformer of GPT-3's size, with model parallelism within a replica and data parallelism across
# replicas, as a workload:
#
#   podsim predict configs/transformer.yaml
#   podsim sweep configs/transformer.yaml --vary computation-shape=cores:16
#
# L = 96 layers of width d = 12,288. An example is s = 2,048 tokens of a vocabulary of v = 50,257.
# There are P = 12 L d^2 + v d = 174.6 G variables. Values are bfloat16 (2 bytes).
#
# The cores of a replica share out the attention heads and the feed-forward columns, so a layer sums
# its activations twice in each pass. Only each layer's input is kept, and the backward pass
# computes the rest again. Adam's state is spread over all cores.
pod: {slice: v5p-2048}
assignment: {computation_shape: [2, 2, 4, 1]}  # 64 replicas of 16 chips
precision: {policy: mixed_bfloat16}
data: {global_batch: 1536}                     # 3.1 M tokens

workload:
  entries:
    # A layer takes 24 s d^2 + 4 s^2 d FLOPs an example, and reads 2 x 12 d^2 bytes of variables. It
    # writes about 34 s d bytes of activations an example, and reads them again.
    - {type: compute, name: forward, repeat: 96, flops_per_example: 7.628 TFLOP,
       bytes: 3.624 GB, bytes_per_example: 1.711 GB}
    # 2 s d bytes, twice a layer.
    - {type: all-reduce, name: activations, over: cores, repeat: 192, bytes_per_example: 50.33 MB}
    # s x v x d, once forward and twice backward.
    - {type: compute, name: logits, repeat: 3, product: [2048, 50257, 12288]}

    # The forward pass again, and twice as much for the gradients.
    - {type: all-reduce, name: activations_back, over: cores, repeat: 384,
       bytes_per_example: 50.33 MB}
    - {type: compute, name: forward_again, repeat: 96, flops_per_example: 7.628 TFLOP,
       bytes: 3.624 GB, bytes_per_example: 1.711 GB, recomputed: true}
    - {type: compute, name: backward, repeat: 96, flops_per_example: 15.256 TFLOP,
       bytes: 7.248 GB, bytes_per_example: 3.422 GB}
    # 2 P bytes. Each core keeps only the sums whose state it holds.
    - {type: reduce-scatter, name: gradients, over: replicas, bytes: 349.1 GB, overlap: true}

    # Adam reads and writes three float32 arrays, reads a gradient and writes a variable: 28 P bytes.
    - {type: compute, name: update, bytes: 4.888 TB, split: all}
    - {type: all-gather, name: variables, over: replicas, bytes: 349.1 GB}

  memory:
    - {name: variables, bytes: 349.1 GB}
    - {name: gradients, bytes: 349.1 GB}
    - {name: optimizer, bytes: 2.095 TB, split: all}   # 12 P
    - {name: activations, bytes_per_example: 5.688 GB}  # 2 s d L, and 34 s d for one layer
