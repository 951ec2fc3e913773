# Llama 2 7B
pod: {slice: v5p-128}
workload:
  transformer:
    layers: 32
    d_model: 4096
    heads: 32
    mlp_dim: 11008
    vocab: 32000
    seq_len: 4096
