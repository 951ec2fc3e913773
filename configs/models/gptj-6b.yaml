# GPT-J 6B
pod: {slice: v4-128}
workload:
  transformer:
    layers: 28
    d_model: 4096
    heads: 16
    mlp_dim: 16384
    gated: false
    vocab: 50400
    seq_len: 2048
